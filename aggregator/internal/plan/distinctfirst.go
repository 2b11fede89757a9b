package plan

import (
	"slices"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/internal/expr"
	"daybreak/internal/sqltype"
)

// manyValues is the number of different ones from which a call's own DISTINCT, which each worker does apart, is slow.
const manyValues = 1 << 15

// distinctFirst pushes conditions below an aggregate. If a call's DISTINCT has many values, it groups by those as well,
// and then again without them. Calls that cannot go along with that read the input anew, if that is cheap.
func (o *optimizer) distinctFirst(bound *Aggregate, conds []*expr.Expr) Node {
	n := over(bound, o.push(bound.Input, conds)).(*Aggregate)
	if o.isView() || o.err != nil {
		return n
	}
	at := slices.IndexFunc(n.Calls, func(call aggfn.Call) bool {
		return slices.ContainsFunc(call.Distinct, func(column int) bool {
			size := o.estimator.Estimate(n.Input)
			return min(size.Rows, size.Distinct(column)) >= manyValues
		})
	})
	if at < 0 {
		return n
	}
	first := n.Calls[at]
	values := Merged(first.Distinct, first.Filter)
	var along, others []aggfn.Call
	for _, call := range n.Calls {
		if len(call.Distinct) == 0 && call.Merges() ||
			slices.Equal(call.Distinct, first.Distinct) && slices.Equal(call.Filter, first.Filter) && len(Without(call.Columns(), values)) == 0 {
			along = append(along, call)
		} else {
			others = append(others, call)
		}
	}
	switch {
	case len(others) == 0:
		return o.inTwoSteps(n, values)
	case len(Without(first.Columns(), values)) > 0 || !IsCheap(bound.Input) || o.estimator.Estimate(n).Rows >= manyValues:
		return n
	}
	return o.sideBySide(n, o.inTwoSteps(NewAggregate(n.Input, n.Keys, along...), values), o.distinctFirst(NewAggregate(bound.Input, n.Keys, others...), conds))
}

func (o *optimizer) inTwoSteps(n *Aggregate, values []int) Node {
	var inner, outer []aggfn.Call
	for _, call := range n.Calls {
		if len(call.Distinct) == 0 {
			partial, final := call.InTwoSteps(o.plan.Types, func(t sqltype.Type) int { return o.plan.NewColumn(t).Index })
			inner, call = append(inner, partial...), final
		}
		call.Distinct = nil
		outer = append(outer, call)
	}
	return &Aggregate{n.Output, NewAggregate(n.Input, Merged(n.Keys, values), inner...), n.Keys, outer}
}

// sideBySide puts together the groups of two nodes, each of which has the results of some of an aggregate's calls.
// Each yields NULL for the rest, so max finds the one value there is, and compares nothing.
func (o *optimizer) sideBySide(n *Aggregate, a, b Node) Node {
	var calls []aggfn.Call
	var defs [2][]Def
	for _, call := range n.Calls {
		t := o.plan.Types[call.Result]
		column := o.plan.NewColumn(t).Index
		calls = append(calls, aggfn.Call{Func: aggfn.Max, Args: []int{column}, Result: call.Result})
		for i, side := range []Node{a, b} {
			def := Def{column, Null(t)}
			if slices.Contains(side.Columns(), call.Result) {
				def.Expr = expr.Column(call.Result, t)
			}
			defs[i] = append(defs[i], def)
		}
	}
	both := &Union{Output{Merged(n.Keys, ProjectOnly(a, defs[0]).Out)}, []Node{NewProject(a, defs[0]), NewProject(b, defs[1])}}
	return &Aggregate{n.Output, both, n.Keys, calls}
}
