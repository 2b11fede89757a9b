package plan

import (
	"slices"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/window"
)

// pruner has what the readers of each subplan need of it.
type pruner map[*Subplan][]int

// prune makes every node yield only the columns that are needed. subplans has each after those that it reads.
func prune(root *Node, needed []int, subplans []*Subplan) {
	p := pruner{}
	p.prune(root, needed)
	for _, subplan := range slices.Backward(subplans) {
		p.prune(&subplan.Root, p[subplan])
	}
}

func (p pruner) prune(slot *Node, needed []int) {
	isUnneeded := func(column int) bool { return !slices.Contains(needed, column) }
	(*slot).SetColumns(needed)
	isIdle := false
	switch n := (*slot).(type) {
	case *Shared:
		p[n.Subplan] = Merged(p[n.Subplan], needed)
	case *Project:
		var kept []Def
		for _, def := range slices.Backward(n.Defs) {
			if !isUnneeded(def.Column) {
				kept, needed = append(kept, def), With(needed, def.Expr)
			}
		}
		slices.Reverse(kept)
		n.Defs, isIdle = kept, len(kept) == 0
	case *Aggregate:
		n.Calls = slices.DeleteFunc(slices.Clone(n.Calls), func(call aggfn.Call) bool { return isUnneeded(call.Result) })
	case *Window:
		// The first call may number the rows for the others.
		n.Calls = slices.DeleteFunc(slices.Clone(n.Calls), func(call window.Call) bool {
			return isUnneeded(call.Result) && !slices.Contains(Reads(n), call.Result)
		})
		isIdle = len(n.Calls) == 0
	case *Outer:
		isIdle = n.Mark != NoColumn && isUnneeded(n.Mark)
	}
	if isIdle {
		*slot = Inputs(*slot)[0]
		p.prune(slot, needed)
		return
	}
	needed = Merged(needed, Reads(*slot))
	for i, input := range InputSlots(*slot) {
		if outer, ok := (*slot).(*Outer); ok && i == 1 && outer.Mark != NoColumn {
			needed = Reads(outer)
		}
		p.prune(input, Common(needed, (*input).Columns()))
	}
}
