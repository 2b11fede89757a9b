package plan

import (
	"slices"

	"daybreak/internal/expr"
	"daybreak/internal/sqltype"
)

// apply optimizes an Apply into joins whose sides do not refer to each other.
func (o *optimizer) apply(bound *Apply, conds []*expr.Expr) Node {
	n := new(*bound)
	n.Conds = o.foldAll(n.Conds)
	below, conds := movable(conds, n.Left.Columns())
	n.Left = NewFilter(n.Left, below...)
	if n.Mark == NoColumn && (n.matchesOnce() ||
		slices.ContainsFunc(conds, func(cond *expr.Expr) bool { return rejectsNulls(cond, n.Right.Columns()) })) {
		n.KeepLeft = false
	}
	switch {
	case len(o.Free(n.Right)) > 0:
		return o.push(o.decorrelate(n), conds)
	case !n.KeepLeft:
		return o.push(NewFilter(Cross(n.Left, n.Right), n.Conds...), conds)
	default:
		return o.outer(n, conds)
	}
}

func (o *optimizer) outer(n *Apply, above []*expr.Expr) Node {
	joined := &Outer{Mark: n.Mark, LeftRow: o.plan.NewColumn(sqltype.Int4.Type()).Index}
	rightConds, conds := movable(n.Conds, n.Right.Columns())
	leftKeys, rightKeys := Projection{Plan: o.plan}, Projection{Plan: o.plan}
	for _, cond := range conds {
		if l, op, r := sides(cond, n.Left.Columns(), n.Right.Columns()); op == expr.OpEq {
			joined.LeftKeys, joined.RightKeys = append(joined.LeftKeys, leftKeys.key(l)), append(joined.RightKeys, rightKeys.key(r))
		} else {
			joined.Conds = append(joined.Conds, cond)
		}
	}
	left, right := NewProject(n.Left, leftKeys.Defs), NewProject(NewFilter(n.Right, rightConds...), rightKeys.Defs)
	if n.Mark != NoColumn && len(joined.Conds) == 0 {
		// Only which keys there are matters, so a view need not hear of their other rows.
		switch {
		case o.isView():
			right = DistinctRows(o.plan, right, joined.RightKeys)
		case len(joined.RightKeys) == 0:
			right = FirstRows(right, Bigint(1), nil, nil)
		case isJoin(n.Left) && slices.ContainsFunc(above, o.column(n.Mark).Equal):
			return o.push(o.semiJoin(n, rightConds), above)
		}
	}
	joined.Left, joined.Right, joined.Conds = o.push(left, nil), o.push(right, nil), safeFirst(joined.Conds)
	joined.Out = slices.Clone(n.Out)
	if !o.isView() && o.err == nil {
		joined.BuildLeft = o.estimator.prefersLeft(joined)
	}
	return NewFilter(joined, safeFirst(above)...)
}

func isJoin(n Node) bool {
	if f, ok := n.(*Filter); ok {
		return isJoin(f.Input)
	}
	_, ok := n.(*Join)
	return ok
}

// semiJoin makes an inner join of a mark that must be true, so that it is ordered along with the joins on its left.
func (o *optimizer) semiJoin(n *Apply, rightConds []*expr.Expr) Node {
	var conds []*expr.Expr
	var defs []Def
	var keys []int
	for _, cond := range n.Conds {
		if l, _, r := sides(cond, n.Left.Columns(), n.Right.Columns()); l != nil {
			key := o.plan.NewColumn(r.Type)
			conds, defs, keys = append(conds, expr.Predicate(expr.OpEq, l, key)), append(defs, Def{key.Index, r}), append(keys, key.Index)
		}
	}
	distinct := NewAggregate(ProjectOnly(NewFilter(n.Right, rightConds...), defs), keys)
	return NewProject(NewFilter(Cross(n.Left, distinct), conds...), []Def{{n.Mark, expr.Bool(true)}})
}
