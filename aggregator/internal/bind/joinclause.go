package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

func (f fromClause) join(j *pg.JoinExpr) (plan.Node, *namespace, error) {
	b, kind := f.binder, j.Jointype
	left, leftNames, err := f.side(j.Larg, kind == pg.JoinType_JOIN_RIGHT || kind == pg.JoinType_JOIN_FULL)
	if err != nil {
		return nil, nil, err
	}
	beside := f
	beside.namespace = &namespace{slices.Concat(f.items, leftNames.items), slices.Concat(f.fields, leftNames.fields)}
	right, rightNames, err := beside.side(j.Rarg, kind == pg.JoinType_JOIN_LEFT || kind == pg.JoinType_JOIN_FULL)
	if err != nil {
		return nil, nil, err
	}
	if (kind == pg.JoinType_JOIN_RIGHT || kind == pg.JoinType_JOIN_FULL) && len(plan.Common(b.Free(right), left.Columns())) > 0 {
		return nil, nil, sqlstate.InvalidColumnReference.Errorf("the combining JOIN type must be INNER or LEFT for a LATERAL reference")
	}
	on := f.in("JOIN conditions")
	if on.namespace, err = leftNames.beside(rightNames); err != nil {
		return nil, nil, err
	}
	var conds []*expr.Expr
	if j.Quals != nil {
		cond, err := b.condition(j.Quals, on, "JOIN/ON")
		if err != nil {
			return nil, nil, err
		}
		conds = append(conds, cond)
	} else if conds, err = b.using(j, leftNames.fields, rightNames.fields, on.namespace); err != nil {
		return nil, nil, err
	}
	visible := on.namespace
	if j.Alias != nil {
		visible, err = aliased(item{fields: visible.fields}, j.Alias)
	}
	switch kind {
	case pg.JoinType_JOIN_LEFT:
		return b.outerJoin(left, right, plan.NoColumn, conds), visible, err
	case pg.JoinType_JOIN_RIGHT:
		return b.outerJoin(right, left, plan.NoColumn, conds), visible, err
	case pg.JoinType_JOIN_FULL:
		return b.fullJoin(b.share(left), b.share(right), conds), visible, err
	default:
		return b.filter(b.lateral(left, right), conds...), visible, err
	}
}

func (f fromClause) side(entry *pg.Node, isNullable bool) (plan.Node, *namespace, error) {
	first := len(f.binder.plan.Types)
	node, visible, err := f.item(entry)
	if err == nil && isNullable {
		node, visible = f.binder.nullable(node, visible, first)
	}
	return node, visible, err
}

// outerJoin is a left join, or marks the left rows. A condition with a subquery is tested within the right side.
func (b *binder) outerJoin(left, right plan.Node, mark int, conds []*expr.Expr) plan.Node {
	nested, plain := plan.Split(plan.Conjuncts(nil, conds...), func(cond *expr.Expr) bool { return len(b.missing(nil, cond)) > 0 })
	if right = b.filter(right, nested...); mark != plan.NoColumn {
		return plan.MarkApply(left, right, mark, plain...)
	}
	return plan.LeftApply(left, right, plain...)
}

// fullJoin is the left join, and the right rows that have no match.
func (b *binder) fullJoin(left, right plan.Node, conds []*expr.Expr) plan.Node {
	matched := b.plan.NewColumn(sqltype.Bool.Type())
	var nulls []plan.Def
	for _, column := range left.Columns() {
		nulls = append(nulls, plan.Def{Column: column, Expr: plan.Null(b.plan.Types[column])})
	}
	unmatched := plan.NewFilter(b.outerJoin(right, left, matched.Index, conds), expr.Predicate(expr.OpNot, matched))
	return &plan.Union{Output: plan.OutputOf(left, right), Inputs: []plan.Node{b.outerJoin(left, right, plan.NoColumn, conds), plan.NewProject(unmatched, nulls)}}
}

// using returns the conditions of USING or NATURAL, and shows each pair of their columns as one, before the others.
func (b *binder) using(j *pg.JoinExpr, left, right []field, visible *namespace) (conds []*expr.Expr, err error) {
	shared := names(j.UsingClause)
	for _, f := range left {
		if j.IsNatural && len(named(right, f.name)) > 0 {
			shared = append(shared, f.name)
		}
	}
	var merged []field
	for _, name := range shared {
		l, r := named(left, name), named(right, name)
		switch {
		case len(l) == 0 || len(r) == 0:
			return nil, sqlstate.UndefinedColumn.Errorf("column %q specified in USING clause does not exist in both tables", name)
		case len(l) > 1 || len(r) > 1:
			return nil, sqlstate.AmbiguousColumn.Errorf("common column name %q appears more than once in a table", name)
		case len(named(merged, name)) > 0:
			return nil, sqlstate.DuplicateColumn.Errorf("column name %q appears more than once in USING clause", name)
		}
		both, err := b.scalars.Unify("JOIN/USING", l[0].value, r[0].value)
		if err != nil {
			return nil, err
		}
		cond, err := b.scalars.Operator("=", l[0].value, r[0].value)
		if err != nil {
			return nil, err
		}
		value := both[0]
		switch {
		case j.Jointype == pg.JoinType_JOIN_FULL:
			value = &expr.Expr{Op: expr.OpCoalesce, Type: value.Type, Args: both}
		case j.Jointype == pg.JoinType_JOIN_RIGHT:
			value = both[1]
		case j.Jointype == pg.JoinType_JOIN_INNER && value.Type != l[0].value.Type && value.Type == r[0].value.Type:
			value = both[1] // PostgreSQL takes the side that needs no cast.
		}
		conds, merged = append(conds, cond), append(merged, field{name, value})
	}
	rest := slices.DeleteFunc(visible.fields, func(f field) bool { return slices.Contains(shared, f.name) })
	visible.fields = slices.Concat(merged, rest)
	if j.JoinUsingAlias != nil {
		alias, err := aliased(item{fields: merged}, j.JoinUsingAlias)
		if err != nil {
			return nil, err
		}
		if _, err := visible.beside(alias); err != nil {
			return nil, err
		}
		visible.items = append(visible.items, alias.items...)
	}
	return conds, nil
}
