package bind

import (
	"slices"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/plan"
)

// rollsUp reports whether a call's result for some groups together can be made of its result for each.
func rollsUp(call aggfn.Call) bool { return call.Func.Combiner != nil && len(call.Distinct) == 0 }

// rolledUp returns the call that does that, given the column with the finer groups' results.
func rolledUp(call aggfn.Call, partial int) aggfn.Call {
	return aggfn.Call{Func: call.Func.Combiner, Args: []int{partial}, Result: call.Result}
}

// finestFirst lets the coarser grouping sets read the groups of the finest, and not every row again. It returns their
// input and their calls.
func (g *grouping) finestFirst(input plan.Node) (plan.Node, []aggfn.Call) {
	hasAll := func(set []int) bool { return len(plan.Merged(set)) == len(g.keys) }
	if !slices.ContainsFunc(g.sets, hasAll) || slices.ContainsFunc(g.calls, func(call aggfn.Call) bool { return !rollsUp(call) }) {
		return input, g.calls
	}
	finest, coarser, p := slices.Clone(g.calls), make([]aggfn.Call, len(g.calls)), g.args.Plan
	for i, call := range g.calls {
		finest[i].Result = p.NewColumn(p.Types[call.Result]).Index
		coarser[i] = rolledUp(call, finest[i].Result)
	}
	return plan.NewAggregate(input, g.keyColumns(), finest...), coarser
}
