package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/catalog"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/sqlstate"
)

// namespace is what a FROM clause makes visible.
type namespace struct {
	// items can qualify a column's name. fields are what a bare name or * can mean.
	items  []*item
	fields []field
}

// item is a named entry of a FROM clause.
type item struct {
	name   catalog.Name
	fields []field
	// key lists the fields on which the others depend.
	key []int
	// absent are the columns that its table has on the source and not here.
	absent []frame.AbsentColumn
	// relation is nil unless it is a table or a view.
	relation *catalog.Relation
	// present, unless nil, is NULL where an outer join made the row up.
	present *expr.Expr
	// isScalar says that it is a function, and that its row is its one field.
	isScalar bool
}

// splitReference returns an empty name for *.
func splitReference(ref *pg.ColumnRef) (qualifier []string, name string) {
	parts := names(ref.Fields)
	return parts[:len(parts)-1], parts[len(parts)-1]
}

func names(nodes []*pg.Node) []string {
	parts := make([]string, len(nodes))
	for i, node := range nodes {
		parts[i] = node.GetString_().GetSval()
	}
	return parts
}

func (n *namespace) find(qualifier []string, name string) (field, *sqlstate.Error) {
	fields, err := n.qualified(qualifier)
	if err != nil {
		return field{}, err
	}
	found := named(fields, name)
	if len(found) == 0 {
		if err := n.explainAbsent(qualifier, name); err != nil {
			return field{}, err
		}
	}
	switch {
	case len(found) > 1:
		return field{}, sqlstate.AmbiguousColumn.Errorf("column reference %q is ambiguous", name)
	case len(found) == 1:
		return found[0], nil
	case len(qualifier) > 0:
		return field{}, sqlstate.UndefinedColumn.Errorf("column %s.%s does not exist", qualifier[len(qualifier)-1], name)
	default:
		return field{}, sqlstate.UndefinedColumn.Errorf("column %q does not exist", name)
	}
}

var systemColumns = []string{"tableoid", "ctid", "xmin", "xmax", "cmin", "cmax"}

// isTable reports whether it would have system columns.
func (it *item) isTable() bool { return it.relation != nil && it.relation.Source == nil }

// explainAbsent has a code of its own, so that the name is not taken for a column of an outer query.
func (n *namespace) explainAbsent(qualifier []string, name string) *sqlstate.Error {
	for _, it := range n.items {
		if len(qualifier) > 0 && qualifier[len(qualifier)-1] != it.name.Relation {
			continue
		}
		// A join hides those of its tables from a bare name.
		if it.isTable() && (len(qualifier) > 0 || len(n.items) == 1) && slices.Contains(systemColumns, name) {
			return sqlstate.Unsupported("the system column %s", name)
		}
		for _, c := range it.absent {
			if c.Name == name {
				return sqlstate.ObjectNotInPrerequisiteState.Errorf("column %q of %s is not followed: %s", name, it.name, c.Problem).WithHint("%s", c.Remedy)
			}
		}
	}
	return nil
}

func named(fields []field, name string) (found []field) {
	for _, f := range fields {
		if f.name == name {
			found = append(found, f)
		}
	}
	return found
}

// qualified returns the fields that a qualifier, which may be empty, gives access to.
func (n *namespace) qualified(qualifier []string) ([]field, *sqlstate.Error) {
	if len(qualifier) == 0 {
		return n.fields, nil
	}
	it, err := n.item(qualifier)
	if err != nil {
		return nil, err
	}
	return it.fields, nil
}

func (n *namespace) item(qualifier []string) (found *item, err *sqlstate.Error) {
	name := qualifier[len(qualifier)-1]
	for _, it := range n.items {
		if it.name.Relation != name || len(qualifier) > 1 && it.name.Schema != qualifier[len(qualifier)-2] {
			continue
		}
		if found != nil {
			return nil, sqlstate.AmbiguousAlias.Errorf("table reference %q is ambiguous", name)
		}
		found = it
	}
	if found == nil {
		return nil, sqlstate.UndefinedTable.Errorf("missing FROM-clause entry for table %q", name)
	}
	return found, nil
}

// beside returns the namespace of two FROM items side by side.
func (n *namespace) beside(other *namespace) (*namespace, error) {
	for _, a := range n.items {
		for _, b := range other.items {
			if a.name.Relation == b.name.Relation && a.name.Relation != "" && (a.name == b.name || a.name.Schema == "" || b.name.Schema == "") {
				return nil, sqlstate.DuplicateAlias.Errorf("table name %q specified more than once", a.name.Relation)
			}
		}
	}
	return &namespace{slices.Concat(n.items, other.items), slices.Concat(n.fields, other.fields)}, nil
}

// aliased returns the namespace of one item, under its alias if it has one.
func aliased(it item, alias *pg.Alias) (*namespace, error) {
	if alias != nil {
		if len(alias.Colnames) > len(it.fields) {
			return nil, sqlstate.InvalidColumnReference.Errorf("table %q has %d columns available but %d columns specified",
				alias.Aliasname, len(it.fields), len(alias.Colnames))
		}
		it.name, it.fields = catalog.Name{Relation: alias.Aliasname}, slices.Clone(it.fields)
		for i, name := range names(alias.Colnames) {
			it.fields[i].name = name
		}
	}
	return &namespace{items: []*item{&it}, fields: it.fields}, nil
}
