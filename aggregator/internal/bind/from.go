package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
)

// fromClause binds the entries of a FROM.
type fromClause struct {
	// The scope's namespace has the entries to the left, which only a LATERAL one can see.
	scope
	// isGroupedBySets says that two fields with the same value, or a constant one, must still be columns of their own.
	isGroupedBySets bool
}

func (f fromClause) bind(list []*pg.Node) (plan.Node, *namespace, error) {
	var all plan.Node
	for _, entry := range list {
		node, visible, err := f.item(entry)
		if err != nil {
			return nil, nil, err
		}
		if f.namespace, err = f.beside(visible); err != nil {
			return nil, nil, err
		}
		all = f.binder.lateral(all, node)
	}
	if all == nil {
		all = &plan.OneRow{}
	}
	return all, f.namespace, nil
}

// lateral is the cross join of two nodes, of which the second may refer to the first, and the first may be nil.
func (b *binder) lateral(left, right plan.Node) plan.Node {
	switch {
	case left == nil:
		return right
	case len(plan.Common(b.Free(right), left.Columns())) > 0:
		return plan.InnerApply(left, right)
	default:
		return plan.Cross(left, right)
	}
}

func (f fromClause) item(entry *pg.Node) (plan.Node, *namespace, error) {
	switch n := entry.Node.(type) {
	case *pg.Node_RangeVar:
		if c := f.cte(n.RangeVar); c != nil {
			return f.readCTE(c, n.RangeVar)
		}
		return f.named(n.RangeVar)
	case *pg.Node_RangeSubselect:
		return f.subquery(n.RangeSubselect)
	case *pg.Node_JoinExpr:
		return f.join(n.JoinExpr)
	case *pg.Node_RangeFunction:
		if node, visible, err := f.tableFunction(n.RangeFunction); node != nil || err != nil {
			return node, visible, err
		}
		return f.functions(n.RangeFunction)
	case *pg.Node_RangeTableSample:
		return f.sampled(n.RangeTableSample)
	default:
		return nil, nil, sqlstate.Unsupported("XMLTABLE or JSON_TABLE")
	}
}

// maxInlined bounds the size of a subquery's field that is copied to each use, or nesting could double it each time.
const maxInlined = 40

func (f fromClause) subquery(s *pg.RangeSubselect) (plan.Node, *namespace, error) {
	outer := f.in("FROM")
	if !s.Lateral {
		outer.namespace = &namespace{}
	}
	r, err := f.binder.query(s.Subquery.GetSelectStmt(), &outer)
	if err != nil {
		return nil, nil, err
	}
	return f.derived(r, catalog.Name{}, s.Alias)
}

// derived makes an entry of a bound query.
func (f fromClause) derived(r relation, name catalog.Name, alias *pg.Alias) (plan.Node, *namespace, error) {
	var defs []plan.Def
	for i, it := range r.fields {
		size := 0
		// An aggregate over a field belongs to this query, even if the field's value is constant or an outer query's.
		seemsForeign := len(plan.Common(it.value.Columns(nil), r.node.Columns())) == 0
		if it.value.Any(func(*expr.Expr) bool { size++; return size > maxInlined }) || it.value.IsVolatile() || f.isGroupedBySets || seemsForeign {
			r.fields[i].value = f.binder.plan.NewColumn(it.value.Type)
			defs = append(defs, plan.Def{Column: r.fields[i].value.Index, Expr: it.value})
		}
	}
	visible, err := aliased(item{name: name, fields: r.fields}, alias)
	return plan.NewProject(r.node, defs), visible, err
}

// functions binds one function, or those of ROWS FROM side by side.
func (f fromClause) functions(n *pg.RangeFunction) (plan.Node, *namespace, error) {
	b, args := f.binder, f.projection()
	args.First = len(b.plan.Types)
	ordinality := b.plan.NewColumn(plan.Bigint(0).Type)
	expand := &plan.Expand{Ordinality: ordinality.Index}
	var it item
	for _, node := range n.Functions {
		parts := node.GetList().Items
		definitions := slices.Concat(n.Coldeflist, parts[1].GetList().GetItems())
		if len(n.Coldeflist) > 0 && (len(n.Functions) > 1 || n.Ordinality || parts[1].Node != nil) {
			return nil, nil, sqlstate.SyntaxError.Errorf("this column definition list must be inside ROWS FROM, after its function")
		}
		calls, err := f.in("functions in FROM").setCalls(parts[0], len(definitions) > 0)
		if err != nil {
			return nil, nil, err
		}
		for _, call := range calls {
			set := plan.Set{Call: call, Args: args.Columns(call.Args...)}
			for i, name := range call.Names {
				if name == "" {
					if name = call.Name; n.Alias != nil && len(n.Functions)+len(calls) == 2 {
						name = n.Alias.Aliasname
					}
				}
				column := b.plan.NewColumn(call.Types[i])
				if set.Results = append(set.Results, column.Index); len(definitions) > 0 {
					if column, err = b.scalars.DefinedRecord(column, definitions); err != nil {
						return nil, nil, err
					}
				}
				it.fields = append(it.fields, resultFields(name, column)...)
			}
			expand.Sets = append(expand.Sets, set)
		}
	}
	if n.Ordinality {
		it.fields = append(it.fields, field{"ordinality", ordinality})
	}
	var input plan.Node = &plan.OneRow{}
	for _, set := range expand.Sets {
		input = b.attach(input, set.Call.Args...)
	}
	expand.Input, expand.Out = b.project(input, args.Defs), plan.With([]int{ordinality.Index}, values(it.fields)...)
	it.name, it.isScalar = catalog.Name{Relation: expand.Sets[0].Call.Name}, len(it.fields) == 1 && it.fields[0].value.Op == expr.OpColumn
	visible, err := aliased(it, n.Alias)
	return expand, visible, err
}

// nullable makes a column of each field of one side of an outer join, so that the join can make it NULL. The
// side's own columns are numbered from first.
func (b *binder) nullable(node plan.Node, visible *namespace, first int) (plan.Node, *namespace) {
	p := plan.Projection{Plan: b.plan, First: first}
	columns := func(fields []field) []field {
		fields = slices.Clone(fields)
		for i, f := range fields {
			fields[i].value = expr.Column(p.Column(f.value), f.value.Type)
		}
		return fields
	}
	result := &namespace{fields: columns(visible.fields)}
	for _, it := range visible.items {
		it = new(*it)
		it.present = columns([]field{{value: cmp.Or(it.present, expr.Bool(true))}})[0].value
		it.fields, result.items = columns(it.fields), append(result.items, it)
	}
	return plan.NewProject(node, p.Defs), result
}
