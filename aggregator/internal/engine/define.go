package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/bind"
	"daybreak/aggregator/internal/catalog"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
)

// Outcome is what a client is told of a statement that returns no rows.
type Outcome struct {
	Tag     string
	Notices []string
}

// Creates reports whether a statement makes a view or a function.
func Creates(node *pg.Node) bool {
	return node.GetCreateTableAsStmt().GetObjtype() == pg.ObjectType_OBJECT_MATVIEW || catalog.IsDeclaration(node)
}

// Defines reports whether a statement is one for Define.
func Defines(node *pg.Node) bool {
	return Creates(node) || node.GetDropStmt().GetRemoveType() == pg.ObjectType_OBJECT_MATVIEW || routineKinds[node.GetDropStmt().GetRemoveType()] != "" ||
		node.GetRenameStmt().GetRenameType() == pg.ObjectType_OBJECT_MATVIEW
}

// Define carries out one statement that creates, drops or renames a view or a function. When it returns, that is durable and visible.
func (e *Engine) Define(ctx context.Context, text string, scope Scope) (Outcome, error) {
	statements, err := sql.Parse(text)
	if err != nil {
		return Outcome{}, err
	}
	switch node := statements[0].Stmt; {
	case scope.Grant.IsLimited() && (catalog.IsDeclaration(node) || routineKinds[node.GetDropStmt().GetRemoveType()] != ""):
		return Outcome{}, ErrLimitedFunctions
	case catalog.IsDeclaration(node):
		return e.createFunction(ctx, text, scope)
	case routineKinds[node.GetDropStmt().GetRemoveType()] != "":
		return e.dropFunctions(ctx, node.GetDropStmt(), scope)
	case node.GetDropStmt() != nil:
		return e.drop(ctx, node.GetDropStmt(), scope)
	case node.GetRenameStmt() != nil:
		return e.rename(ctx, node.GetRenameStmt(), scope)
	default:
		return e.create(ctx, node.GetCreateTableAsStmt(), text, scope)
	}
}

// draft returns the creation for a statement, whose name may still lack its schema.
func draft(name *pg.RangeVar, text string, scope Scope) (creation, error) {
	c := creation{Name: bind.NameOf(name), Statement: text, SearchPath: scope.SearchPath, TimeZone: scope.Zone.String(), Grant: scope.Grant,
		isDraft: true, parsed: parseOnce(text)}
	_, err := c.parsed()
	return c, err
}

func (e *Engine) create(ctx context.Context, stmt *pg.CreateTableAsStmt, text string, scope Scope) (Outcome, error) {
	written, err := draft(stmt.Into.Rel, text, scope)
	if err != nil {
		return Outcome{}, err
	}
	var name catalog.Name
	s, err := e.changeWithin(ctx, scope, func(s *State) (definition, error) {
		c := written
		if err := s.qualify(&c.Name, scope.SearchPath); err != nil {
			return definition{}, err
		}
		name = c.Name
		return definition{Put: []*creation{&c}}, s.checkFree(name)
	})
	switch {
	case err == nil:
		return s.seenBy(scope.Grant).created(ctx, s.views.views[viewKey{name: name}]), nil
	case stmt.IfNotExists && sqlstate.From(err).Code == sqlstate.DuplicateTable:
		return Outcome{"CREATE MATERIALIZED VIEW", []string{err.Error() + ", skipping"}}, nil
	default:
		return Outcome{}, err
	}
}

// created counts the rows of a new view. It exists even if they cannot be read at present.
func (s *State) created(ctx context.Context, v *view) (outcome Outcome) {
	var rows int
	var err error
	switch {
	case v == nil || s.readView(v).err != nil:
	case v.spread == nil:
		rows = s.readView(v).snapshot.Rows
	default:
		if rows, err = s.countSpread(ctx, v); err != nil {
			outcome.Notices = []string{"the view was created, and cannot be read at present: " + err.Error()}
		}
	}
	outcome.Tag = fmt.Sprint("SELECT ", rows)
	return outcome
}

// qualify gives a new name its schema, if it has none.
func (s *State) qualify(name *catalog.Name, searchPath []string) error {
	defined := slices.Collect(maps.Keys(s.views.schema.views))
	for _, f := range s.views.schema.functions {
		defined = append(defined, f.Name)
	}
	if name.Schema = cmp.Or(name.Schema, s.catalog.FirstSchema(searchPath, slices.Values(defined))); name.Schema == "" {
		return sqlstate.InvalidSchemaName.Errorf("no schema has been selected to create in")
	}
	return nil
}

// checkFree lets a view hide one of the source's materialized views that is not taken over, and nothing else.
func (s *State) checkFree(name catalog.Name) error {
	if catalog.IsSystem(name) { // Every user may read those.
		return sqlstate.Unsupported("creating a materialized view in the schema %s", name.Schema)
	}
	if r := s.catalog.Find(name, nil); r != nil && !r.IsMaterialized() {
		return sqlstate.DuplicateTable.Errorf("relation %q already exists", name.Relation)
	}
	return nil
}

// findDefined returns the view that a statement is to change. If there is none and that is allowed, it adds a notice.
func (s *State) findDefined(name catalog.Name, scope Scope, missingOK bool, outcome *Outcome) (*creation, error) {
	r := s.catalog.Find(name, scope.SearchPath)
	switch isMissing := r == nil || r.IsMaterialized(); {
	case isMissing && missingOK:
		outcome.Notices = append(outcome.Notices, fmt.Sprintf("materialized view %q does not exist, skipping", name))
		return nil, nil
	case isMissing:
		return nil, sqlstate.UndefinedTable.Errorf("materialized view %q does not exist", name)
	case s.views.schema.views[r.Name] != nil:
		return s.views.schema.views[r.Name], nil
	case s.views.source.takenOver[r.Name] != nil:
		return nil, sqlstate.ObjectNotInPrerequisiteState.Errorf("materialized view %q belongs to the source", name).
			WithHint("Change it there, or take it out of --take-over.")
	default:
		return nil, notMaterialized(name)
	}
}

func notMaterialized(name catalog.Name) error {
	return sqlstate.WrongObjectType.Errorf("%q is not a materialized view", name)
}

func (e *Engine) drop(ctx context.Context, stmt *pg.DropStmt, scope Scope) (outcome Outcome, err error) {
	_, err = e.changeWithin(ctx, scope, func(s *State) (d definition, err error) {
		outcome = Outcome{Tag: "DROP MATERIALIZED VIEW"}
		for _, object := range stmt.Objects {
			if c, err := s.findDefined(catalog.NameIn(object.GetList().Items), scope, stmt.MissingOk, &outcome); err != nil {
				return d, err
			} else if c != nil {
				d.Drop = append(d.Drop, c.Name)
			}
		}
		return d, s.cascade(&d, stmt.Behavior, &outcome)
	})
	return outcome, err
}

func (e *Engine) rename(ctx context.Context, stmt *pg.RenameStmt, scope Scope) (outcome Outcome, err error) {
	_, err = e.changeWithin(ctx, scope, func(s *State) (d definition, err error) {
		outcome = Outcome{Tag: "ALTER MATERIALIZED VIEW"}
		old, err := s.findDefined(bind.NameOf(stmt.Relation), scope, stmt.MissingOk, &outcome)
		if old == nil {
			return d, err
		}
		moved := *old
		moved.Name.Relation = stmt.Newname
		d.Drop, d.Put = []catalog.Name{old.Name}, []*creation{&moved}
		for _, reader := range s.views.schema.readers(old.Name) {
			c := *reader
			c.Reads = slices.Clone(c.Reads)
			for i := range c.Reads {
				if c.Reads[i].View == old.Name {
					c.Reads[i].View = moved.Name
				}
			}
			d.Put = append(d.Put, &c)
		}
		return d, s.checkFree(moved.Name)
	})
	return outcome, err
}
