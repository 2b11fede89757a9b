package plan

import (
	"slices"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/internal/sqltype"
)

// manyValues is the number of different ones from which a call's own DISTINCT, which each worker does apart, is slow.
const manyValues = 1 << 15

// distinctFirst groups by the values of DISTINCT as well, and then again without them, if there are many and all the
// calls that have it agree on them.
func (o *optimizer) distinctFirst(n *Aggregate) Node {
	at := slices.IndexFunc(n.Calls, func(call aggfn.Call) bool { return len(call.Distinct) > 0 })
	if at < 0 || o.isView() || o.err != nil {
		return n
	}
	first, size := n.Calls[at], o.estimator.Estimate(n.Input)
	values := Merged(first.Distinct, first.Filter)
	fits := func(call aggfn.Call) bool {
		if len(call.Distinct) == 0 {
			return call.Merges()
		}
		return slices.Equal(call.Distinct, first.Distinct) && slices.Equal(call.Filter, first.Filter) && len(Without(call.Columns(), values)) == 0
	}
	if size.Rows < manyValues || !slices.ContainsFunc(first.Distinct, func(column int) bool { return size.Distinct(column) >= manyValues }) ||
		slices.ContainsFunc(n.Calls, func(call aggfn.Call) bool { return !fits(call) }) {
		return n
	}
	var inner, outer []aggfn.Call
	for _, call := range n.Calls {
		if len(call.Distinct) == 0 {
			partial, final := call.InTwoSteps(o.plan.Types, func(t sqltype.Type) int { return o.plan.newColumn(t).Index })
			inner, call = append(inner, partial...), final
		}
		call.Distinct = nil
		outer = append(outer, call)
	}
	return &Aggregate{n.Output, aggregate(n.Input, Merged(n.Keys, values), inner...), n.Keys, outer}
}
