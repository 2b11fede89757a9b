package catalog

import (
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/frame"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
)

// SourceView is one of the source's own views, which is read by running its query.
type SourceView struct {
	*frame.View
	// Query parses the definition, once.
	Query func() (*pg.SelectStmt, error)
}

func sourceView(v *frame.View) *Relation {
	r := &Relation{Name: Name{v.Schema, v.Name}, Columns: v.Columns, Details: v.Details, IsView: true}
	r.Source = &SourceView{v, sync.OnceValues(func() (*pg.SelectStmt, error) {
		statements, err := sql.Parse(v.Definition)
		if err != nil {
			return nil, err
		}
		return statements[0].Stmt.GetSelectStmt(), nil
	})}
	switch {
	case v.Unfollowed != "":
		r.Problem = sqlstate.ObjectNotInPrerequisiteState.Errorf("view %q reads %s, which is not followed", r.Name, v.Unfollowed).
			WithHint("Only the relations of users' schemas can be followed, as far as --tables and --exclude-tables allow.")
	case v.Transformed != "":
		r.Problem = sqlstate.ObjectNotInPrerequisiteState.Errorf("view %q is withheld, because transform rules apply to %s", r.Name, v.Transformed).
			WithHint("Define it here, over the columns that the rules leave.")
	case v.Definition == "":
		r.Problem = ErrNotReady
	}
	return r
}

// IsMaterialized reports whether this is a materialized view of the source that is not kept current here.
func (r *Relation) IsMaterialized() bool { return r.Source != nil && r.Source.Materialized }

// Frozen returns what a query finds under the name of a materialized view that has not been taken over.
func (r *Relation) Frozen() *Relation {
	frozen := *r
	frozen.Problem = sqlstate.ObjectNotInPrerequisiteState.Errorf("materialized view %q of the source is not taken over", r.Name).
		WithHint("Start daybreak with --take-over %s to keep it current here. Its rows on the source stay as they are.", r.Name)
	return &frozen
}

// Circular is the error for a view that reads itself.
func Circular(name Name) error {
	return sqlstate.InvalidObjectDefinition.Errorf("view %q depends on itself", name)
}

// SourceViews returns the source's views, materialized or not, by name.
func (c *Catalog) SourceViews() []*Relation { return c.views }

// WithDefined returns a catalog that asks defined first what a name means. nil stands for the source's names alone.
func (c *Catalog) WithDefined(defined func(Name) *Relation) *Catalog {
	with := *c
	with.defined = defined
	return &with
}

// WithTakenOver returns a catalog that asks takenOver what stands for each of the source's materialized views.
func (c *Catalog) WithTakenOver(takenOver func(*Relation) *Relation) *Catalog {
	with := *c
	with.takenOver = takenOver
	return &with
}
