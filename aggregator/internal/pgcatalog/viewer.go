package pgcatalog

import (
	"regexp"
	"slices"
	"strings"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/store"
	"daybreak/internal/builtin"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// The source's roles mean nothing here. One role owns all, and the session's user is the only other.
const (
	owner    = "daybreak"
	ownerOID = 10
	userOID  = 16384
)

// Sight is who asks about the objects, and in which state.
type Sight struct {
	User       string
	SearchPath []string
	// Table returns nil for a table that has no rows in the state.
	Table func(frame.TableID) *store.Snapshot
	// IsSpread says that it does not have them all.
	IsSpread func(frame.TableID) bool
}

// Viewer implements expr.Catalog for one statement.
type Viewer struct {
	Sight
	objects func() *Objects
}

// NewViewer returns a viewer that asks for the objects only if a function needs them.
func NewViewer(objects func() *Objects, sight Sight) *Viewer { return &Viewer{sight, objects} }

// first returns the object that a name without a schema means, or nil.
func (v *Viewer) first(class sqltype.Kind, name string) *object {
	o := v.objects()
	if own := o.find(class, systemSchema, name); own != nil {
		return own
	}
	for _, schema := range v.SearchPath {
		if found := o.find(class, schema, name); found != nil {
			return found
		}
	}
	return nil
}

func (v *Viewer) isVisible(x *object) bool {
	first := v.first(x.class, x.name)
	return x.schema == "" || first != nil && first.schema == x.schema
}

func (x *object) qualified() string {
	return builtin.QuoteIdentifier(x.schema) + "." + builtin.QuoteIdentifier(x.name)
}

func (v *Viewer) spell(x *object) string {
	if v.isVisible(x) {
		return builtin.QuoteIdentifier(x.name)
	}
	return x.qualified()
}

// Name implements expr.Catalog.
func (v *Viewer) Name(class sqltype.Kind, oid uint32) (name string, visible, ok bool) {
	switch x := v.objects().byOID[objectID{class, oid}]; {
	case class == sqltype.RegRole && oid == userOID:
		return builtin.QuoteIdentifier(v.User), true, true
	case x == nil:
		return "", false, false
	case class == sqltype.RegType:
		return v.FormatType(oid, nil), v.isVisible(x), true
	default:
		return v.spell(x), v.isVisible(x), true
	}
}

// Find implements expr.Catalog.
func (v *Viewer) Find(class sqltype.Kind, text string) (uint32, error) {
	if class == sqltype.RegType {
		return v.findType(text)
	}
	parts, rest := builtin.SplitName(text)
	if parts == nil || rest != "" || len(parts) > 3 {
		parts = []string{text} // Unlike SQL, a name such as my-table needs no quotes here.
	}
	parts = append([]string{""}, parts...)
	return v.lookUp(class, catalog.Name{Schema: parts[len(parts)-2], Relation: parts[len(parts)-1]})
}

var absences = map[sqltype.Kind]struct {
	code sqlstate.Code
	noun string
}{
	sqltype.RegClass: {sqlstate.UndefinedTable, "relation"}, sqltype.RegType: {sqlstate.UndefinedObject, "type"},
	sqltype.RegProc: {sqlstate.UndefinedFunction, "function"}, sqltype.RegNamespace: {sqlstate.InvalidSchemaName, "schema"},
	sqltype.RegRole: {sqlstate.UndefinedObject, "role"},
}

func (v *Viewer) lookUp(class sqltype.Kind, name catalog.Name) (uint32, error) {
	found := v.objects().find(class, name.Schema, name.Relation)
	if found == nil && name.Schema == "" {
		found = v.first(class, name.Relation)
	}
	switch {
	case found != nil:
		return found.oid, nil
	case class == sqltype.RegRole && name.String() == v.User:
		return userOID, nil
	default:
		return 0, absences[class].code.Errorf("%s %q does not exist", absences[class].noun, name)
	}
}

// Fact implements expr.Catalog.
func (v *Viewer) Fact(fact expr.Fact, oid uint32, column int) (text string, ok bool) {
	o := v.objects()
	switch r, c, f := o.relationOf[oid], o.constraintOf[oid], o.functionOf[oid]; {
	case fact == expr.Comment && r != nil:
		text = r.comment(column)
	case fact == expr.ViewDefinition && r != nil:
		text = r.definition
	case fact == expr.PartitionKey && r != nil:
		text = r.details.PartitionKey
	case fact == expr.IndexDefinition && r != nil && c != nil:
		return c.indexDefinition(column), true
	case fact == expr.ConstraintDefinition && c != nil:
		text = v.constraintDefinition(c)
	case fact == expr.FunctionArguments && f != nil:
		return f.arguments(), true
	case fact == expr.FunctionResult && f != nil:
		text = f.defined.Result
	}
	return text, text != ""
}

const identifier = `(?:"(?:[^"]|"")+"|[a-z_][a-z0-9_]*)`

// namedObject matches a sequence or a type with its schema, and other quoted text so as to pass over it.
var namedObject = regexp.MustCompile(`'` + identifier + `\.(?:[^']|'')*'::regclass|::` + identifier + `\.|'(?:[^']|'')*'|` + identifier)

// Shorten implements expr.Catalog. Sequences are not listed, so one counts as visible if its schema is on the path.
func (v *Viewer) Shorten(expression string) string {
	return namedObject.ReplaceAllStringFunc(expression, func(match string) string {
		for _, schema := range v.SearchPath {
			prefix := builtin.QuoteIdentifier(schema) + "."
			if match == "::"+prefix || strings.HasPrefix(match, "'"+prefix) && strings.HasSuffix(match, "::regclass") {
				return strings.Replace(match, prefix, "", 1)
			}
		}
		return match
	})
}

// Size implements expr.Catalog.
func (v *Viewer) Size(oid uint32) (rows, bytes int64) {
	relations := v.objects().relations
	if oid != expr.WholeDatabase {
		relations = []*relation{v.objects().relationOf[oid]}
	}
	for _, r := range relations {
		if r == nil || len(r.own) == 0 {
			continue
		}
		if v.IsSpread(r.own[0].Table) {
			return -1, -1
		}
		if table := v.Table(r.own[0].Table); table != nil {
			rows, bytes = rows+int64(table.Rows), bytes+int64(table.Size())
		}
	}
	return rows, bytes
}

// Ancestors implements expr.Catalog.
func (v *Viewer) Ancestors(oid uint32) (ancestors []uint32) {
	for r := v.objects().relationOf[oid]; r != nil && (r.kind == "p" || r.details.Bound != ""); r = v.objects().relationNamed(r.details.Parents[0]) {
		if ancestors = append(ancestors, r.oid); len(r.details.Parents) == 0 || slices.Index(ancestors, r.oid) < len(ancestors)-1 {
			break
		}
	}
	return ancestors
}

// Schemas implements expr.Catalog.
func (v *Viewer) Schemas() (schemas []string) {
	for _, schema := range v.SearchPath {
		if v.objects().find(sqltype.RegNamespace, "", schema) != nil && !slices.Contains(schemas, schema) {
			schemas = append(schemas, schema)
		}
	}
	return schemas
}
