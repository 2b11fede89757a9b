package plan

import (
	"slices"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/window"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// decorrelate rewrites an Apply whose right side refers to its left, the simplest way that works:
//
//   - What the right side does row by row moves above the join.
//   - Its conditions on the left row become those of the join.
//   - It is computed once for each different value that it refers to, and joined back by that value. This is always
//     possible: see Neumann and Kemper, "Unnesting Arbitrary Queries".
func (o *optimizer) decorrelate(n *Apply) Node {
	if !n.KeepLeft {
		switch right := n.Right.(type) {
		case *Filter, *Project, *Expand:
			input := Inputs(right)[0]
			if _, ok := input.(*OneRow); !ok {
				return NewFilter(over(right, InnerApply(n.Left, input), n.Left.Columns()...), n.Conds...)
			}
			return NewFilter(over(right, n.Left, n.Left.Columns()...), n.Conds...)
		case *Aggregate:
			if input, conds, keys := o.liftKeys(n.Left, right); len(right.Keys) == 0 && input != nil && o.isLiftable(right) {
				return NewFilter(o.perRow(n.Left, right, input, keys, conds), n.Conds...)
			}
		}
	}
	joined := new(*n)
	if right, conds := o.lift(n.Left, n.Right); right != nil {
		joined.Right, joined.Conds = right, slices.Concat(n.Conds, conds)
		return joined
	}
	if !IsCheap(n.Left) {
		shared := &Shared{OutputOf(n.Left), &Subplan{n.Left}}
		joined.Left, o.readers[shared.Subplan] = shared, 2
	}
	guards, _ := movable(n.Conds, n.Left.Columns())
	d := o.newDomain(NewFilter(joined.Left, guards...), o.Free(n.Right))
	right, cond := d.hidden(d.push(n.Right))
	joined.Right, joined.Conds = right, append(slices.Clip(n.Conds), cond)
	return joined
}

// perRow joins each left row to its group of an aggregate that had no keys. A count of no rows is 0, not NULL.
func (o *optimizer) perRow(left Node, n *Aggregate, input Node, keys []int, conds []*expr.Expr) Node {
	return o.zeroCounts(n, func(calls []aggfn.Call) Node { return LeftApply(left, NewAggregate(input, keys, calls...), conds...) })
}

func (o *optimizer) zeroCounts(n *Aggregate, join func([]aggfn.Call) Node) Node {
	calls := slices.Clone(n.Calls)
	var defs []Def
	for i, call := range calls {
		if call.Func == aggfn.Count || call.Func == aggfn.Count.Combiner {
			count := o.plan.NewColumn(sqltype.Int8.Type())
			calls[i].Result = count.Index
			defs = append(defs, Def{call.Result, &expr.Expr{Op: expr.OpCoalesce, Type: count.Type, Args: []*expr.Expr{count, Bigint(0)}}})
		}
	}
	return NewProject(join(calls), defs)
}

// isLiftable reports whether a node itself reads nothing from outside.
func (o *optimizer) isLiftable(n Node) bool {
	stripped := Clone(n)
	for _, slot := range InputSlots(stripped) {
		*slot = &OneRow{OutputOf(*slot)}
	}
	return len(o.Free(stripped)) == 0
}

// lift returns n without its conditions on the left row, and those. It returns nil if that does not free n of it.
func (o *optimizer) lift(left, n Node) (Node, []*expr.Expr) {
	if len(o.Free(n)) == 0 {
		return n, nil
	}
	if f, ok := n.(*Filter); ok {
		input, conds := o.lift(left, f.Input)
		if input == nil {
			return nil, nil
		}
		own, correlated := Split(o.foldAll(f.Conds), func(cond *expr.Expr) bool { return Covers(input.Columns(), cond) })
		return NewFilter(input, own...), append(conds, correlated...)
	}
	if !o.isLiftable(n) {
		return nil, nil
	}
	switch n := n.(type) {
	case *Sort:
		return o.lift(left, n.Input)
	case *Project, *Expand, *Apply:
		return o.liftFirst(left, n)
	case *Join:
		var all []*expr.Expr
		inputs := slices.Clone(n.Inputs)
		for i := range inputs {
			var conds []*expr.Expr
			if inputs[i], conds = o.lift(left, inputs[i]); inputs[i] == nil {
				return nil, nil
			}
			all = append(all, conds...)
		}
		return Cross(inputs...), all
	case *Aggregate, *Limit, *Window:
		if input, conds, keys := o.liftKeys(left, n); input != nil && !IsOneRow(n) {
			return partitioned(n, input, keys), conds
		}
	}
	return nil, nil
}

// liftFirst lifts through a node that keeps the rows of its first input apart.
func (o *optimizer) liftFirst(left, n Node) (Node, []*expr.Expr) {
	inputs := Inputs(n)
	input, conds := o.lift(left, inputs[0])
	if input == nil || len(inputs) > 1 && len(Without(o.Free(inputs[1]), input.Columns())) > 0 || o.canFail(n) {
		return nil, nil
	}
	// What n hides gets a new number, since its old one may be in use above.
	var aliases []Def
	for _, column := range Without(Common(With(nil, conds...), input.Columns()), n.Columns()) {
		alias := o.plan.NewColumn(o.plan.Types[column]).Index
		aliases = append(aliases, Def{alias, o.column(column)})
		for i := range conds {
			conds[i] = renamed(conds[i], column, alias)
		}
	}
	return over(n, NewProject(input, aliases), ProjectOnly(nil, aliases).Out...), conds
}

func renamed(e *expr.Expr, from, to int) *expr.Expr {
	return e.Replace(func(e *expr.Expr) *expr.Expr {
		if e.Op == expr.OpColumn && e.Index == from {
			return expr.Column(to, e.Type)
		}
		return nil
	})
}

// canFail reports whether a node itself might raise an error on a row that no left row asks for.
func (o *optimizer) canFail(n Node) bool {
	_, isExpand := n.(*Expand)
	// Calls do not count over shards, where the plan that spares those rows could get a view refused.
	return isExpand || !o.isPortable && o.callCanFail(n) ||
		slices.ContainsFunc(ExprSlots(n), func(e **expr.Expr) bool { return o.fold(*e).CanFail() })
}

func (o *optimizer) callCanFail(n Node) bool {
	switch n := n.(type) {
	case *Aggregate:
		return slices.ContainsFunc(n.Calls, func(call aggfn.Call) bool { return call.CanFail(o.plan.Types) })
	case *Window:
		return slices.ContainsFunc(n.Calls, func(call window.Call) bool {
			return call.Name == "ntile" || call.Name == "nth_value" || call.Name == "" && call.CanFail(o.plan.Types)
		})
	default:
		return false
	}
}

// liftKeys lifts the input of a node that works on groups, which is possible if the conditions are equalities:
// their inner sides become keys. That computes every group, asked for or not, so it is not done where that could raise
// an error, nor for a query that is run once and asks for few.
func (o *optimizer) liftKeys(left, n Node) (lifted Node, conds []*expr.Expr, keys []int) {
	if lifted, conds = o.lift(left, Inputs(n)[0]); lifted == nil {
		return nil, nil, nil
	}
	isRisky := o.canFail(n)
	Walk(lifted, func(n Node) { isRisky = isRisky || o.canFail(n) })
	if isRisky || !o.isView() && isSelective(left, map[Node]bool{}) {
		return nil, nil, nil
	}
	var defs []Def
	for i, cond := range conds {
		outer, op, inner := sides(cond, left.Columns(), lifted.Columns())
		if op != expr.OpEq || inner.CanFail() {
			return nil, nil, nil
		}
		key := o.plan.NewColumn(inner.Type)
		defs, keys, conds[i] = append(defs, Def{key.Index, inner}), append(keys, key.Index), expr.Predicate(expr.OpEq, outer, key)
	}
	return NewProject(lifted, defs), conds, keys
}

// isSelective reports whether n may leave rows out. The conditions in a subquery that keeps every left row do not.
func isSelective(n Node, seen map[Node]bool) bool {
	if seen[n] {
		return false
	}
	seen[n] = true
	switch n := n.(type) {
	case *Filter, *Limit:
		return true
	case *Shared:
		return isSelective(n.Root, seen)
	case *Apply:
		if n.KeepLeft || n.matchesOnce() {
			return isSelective(n.Left, seen)
		}
	}
	return slices.ContainsFunc(Inputs(n), func(input Node) bool { return isSelective(input, seen) })
}

// partitioned returns a node that works on groups, on another input, and apart for each value of some more keys.
func partitioned(n, input Node, keys []int) Node {
	n = over(n, input, keys...)
	switch n := n.(type) {
	case *Aggregate:
		n.Keys = Merged(n.Keys, keys)
	case *Limit:
		n.Partition = Merged(n.Partition, keys)
	case *Window:
		n.Partition = Merged(n.Partition, keys)
	}
	return n
}

var errCorrelated = sqlstate.Unsupported("a reference to an outer query from a recursive query, LIMIT or OFFSET")
