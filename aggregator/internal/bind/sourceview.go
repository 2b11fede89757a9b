package bind

import (
	"cmp"
	"errors"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// maxExpansions bounds the source's views in one statement, whose number can double with each level of nesting.
const maxExpansions = 1000

// named binds a table or a view.
func (f fromClause) named(v *pg.RangeVar) (plan.Node, *namespace, error) {
	b := f.binder
	r, err := b.find(v)
	if err != nil {
		return nil, nil, err
	}
	b.plan.Relations = append(b.plan.Relations, r)
	if r.Source == nil {
		return b.table(r, v)
	}
	named := len(b.plan.Relations)
	rows, err := b.expand(r)
	if problem, ok := errors.AsType[*sqlstate.Error](err); ok {
		// A position in the view's definition means nothing to the client.
		within := *problem
		if within.Position = 0; within.Detail == "" {
			within.Detail = "This is in the definition of the source's view " + r.Name.String() + "."
		}
		err = within.At(v.Location)
	}
	if err != nil {
		return nil, nil, err
	}
	if Hidden(b.Catalog, b.Grant, b.plan.Relations[named:]) != nil {
		rows.node = &plan.Barrier{Output: plan.OutputOf(rows.node), Input: rows.node}
	}
	node, visible, err := f.derived(rows, r.Name, v.Alias)
	if err == nil {
		visible.items[0].relation = r
	}
	return node, visible, err
}

// expand binds one of the source's views as a subquery, in which names mean what they do on the source.
func (b *binder) expand(view *catalog.Relation) (relation, error) {
	if slices.Contains(b.expanding, view) {
		return relation{}, catalog.Circular(view.Name)
	}
	if b.expansions++; b.expansions > maxExpansions {
		return relation{}, sqlstate.StatementTooComplex.Errorf("a statement can read the source's views at most %d times", maxExpansions)
	}
	stmt, err := view.Source.Query()
	if err != nil {
		return relation{}, err
	}
	defer func(context Context, expanding []*catalog.Relation) { b.Context, b.expanding = context, expanding }(b.Context, b.expanding)
	b.Catalog, b.SearchPath, b.expanding = cmp.Or(b.Everything, b.Catalog).WithDefined(nil), nil, append(b.expanding, view)
	b.Grant = nil // Whoever may read a view needs no right to what it reads.
	rows, err := b.query(stmt, nil)
	if err != nil {
		return relation{}, err
	}
	if catalog.IsSystem(view.Name) { // Only the names of its columns are declared, if even those.
		for i, column := range view.Columns {
			rows.fields[i].name = column.Name
		}
		return rows, nil
	}
	if len(rows.fields) != len(view.Columns) {
		return relation{}, sqlstate.InternalError.Errorf("view %q has %d columns here and %d on the source", view.Name, len(rows.fields), len(view.Columns))
	}
	for i, column := range view.Columns {
		if t := rows.fields[i].value.Type; column.Type.Kind != sqltype.Opaque && column.Type.Kind != t.Kind {
			return relation{}, sqlstate.Unsupported("column %q, which would have type %s here and has %s on the source,", column.Name, t, column.Type)
		}
		rows.fields[i].name = column.Name
	}
	return rows, nil
}

// Hidden returns one of some relations that the grant leaves out, or nil.
func Hidden(c *catalog.Catalog, grant catalog.Grant, relations []*catalog.Relation) *catalog.Relation {
	if at := slices.IndexFunc(relations, func(r *catalog.Relation) bool { return c.CheckRead(grant, r) != nil }); at >= 0 {
		return relations[at]
	}
	return nil
}
