package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// NameOf returns a relation's name as written.
func NameOf(v *pg.RangeVar) catalog.Name {
	return catalog.Name{Schema: v.Schemaname, Relation: v.Relname}
}

func (b *binder) find(v *pg.RangeVar) (*catalog.Relation, error) {
	name := NameOf(v)
	r := b.Catalog.Find(name, b.SearchPath)
	switch {
	case !b.Catalog.Known():
		return nil, catalog.ErrNotReady
	case v.Catalogname != "" && v.Catalogname != b.Catalog.Database:
		return nil, sqlstate.Unsupported("a reference to another database").At(v.Location)
	case r != nil && catalog.IsSystem(r.Name) && len(b.expanding) > 0 && !catalog.IsSystem(b.expanding[0].Name):
		return nil, sqlstate.Unsupported("a view of the source's system catalog %s", name).At(v.Location)
	case b.IsView && r != nil && (slices.Contains(b.Catalog.System, r) || catalog.IsSystem(r.Name)):
		return nil, sqlstate.Unsupported("a materialized view of %s", name).At(v.Location)
	case r != nil:
		return r, cmp.Or(b.Catalog.CheckRead(b.Grant, r), r.Problem)
	case catalog.IsSystem(name):
		return nil, sqlstate.Unsupported("the system catalog %s", name).At(v.Location)
	default:
		return nil, sqlstate.UndefinedTable.Errorf("relation %q does not exist", name).At(v.Location)
	}
}

func (b *binder) table(r *catalog.Relation, v *pg.RangeVar) (plan.Node, *namespace, error) {
	parts := r.Own
	if v.Inh {
		parts = slices.Concat(parts, r.Descendants)
	}
	var all relation
	switch {
	case len(parts) == 1:
		all = b.scan(r, parts[0], len(b.plan.Types))
	case len(parts) > 1 && !slices.ContainsFunc(parts, func(part catalog.Part) bool { return !slices.Equal(part.Positions, parts[0].Positions) }):
		// Partitions of one shape share their columns' numbers, so that a batch is no wider for a thousand of them.
		first, scans := len(b.plan.Types), make([]plan.Node, len(parts))
		for i, part := range parts {
			all = b.scan(r, part, first)
			scans[i] = all.node
		}
		all.node = &plan.Union{Output: plan.OutputOf(all.node), Inputs: scans}
	default:
		scans := make([]relation, len(parts))
		for i, part := range parts {
			scans[i] = b.scan(r, part, len(b.plan.Types))
		}
		for _, column := range r.Columns {
			all.fields = append(all.fields, field{column.Name, b.plan.NewColumn(column.Type)})
		}
		all.node = union(all.fields, scans)
	}
	visible, err := aliased(item{name: r.Name, fields: all.fields, key: r.PrimaryKey, absent: r.Absent, relation: r}, v.Alias)
	return all.node, visible, err
}

func (b *binder) scan(r *catalog.Relation, part catalog.Part, first int) relation {
	b.plan.Tables = append(b.plan.Tables, part.Table)
	scan := &plan.Scan{Table: part.Table, Name: r.Name.String(), First: first}
	result := relation{node: scan}
	for i, column := range r.Columns {
		number := scan.First + part.Positions[i]
		b.plan.Types = append(b.plan.Types, make([]sqltype.Type, max(number+1-len(b.plan.Types), 0))...)
		b.plan.Types[number], b.plan.Names[number], scan.Out = column.Type, column.Name, append(scan.Out, number)
		result.fields = append(result.fields, field{column.Name, expr.Column(number, column.Type)})
	}
	return result
}

// union joins inputs end to end, under fields that are new columns.
func union(fields []field, inputs []relation) plan.Node {
	u := &plan.Union{}
	for _, f := range fields {
		u.Out = append(u.Out, f.value.Index)
	}
	for _, input := range inputs {
		var defs []plan.Def
		for i, column := range u.Out {
			defs = append(defs, plan.Def{Column: column, Expr: input.fields[i].value})
		}
		u.Inputs = append(u.Inputs, plan.NewProject(input.node, defs))
	}
	return u
}
