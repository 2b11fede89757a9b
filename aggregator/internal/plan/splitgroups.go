package plan

import (
	"math"
	"slices"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/internal/expr"
	"daybreak/internal/sqltype"
)

// placeAggregate has each shard summarize its share of every group, and the node merge those, unless each group is on
// one shard. A call that cannot be merged gets the values: for DISTINCT, each once from each shard.
func (s *splitter) placeAggregate(n *Aggregate, in placed) placed {
	if in.spread == nil && !in.isLocal {
		return in.each(func(input Node) Node { return s.spelledAlike(n, input) })
	} else if in.keepsTogether(n.Keys) {
		return in.each(func(input Node) Node { return NewAggregate(input, n.Keys, n.Calls...) })
	}
	if slices.ContainsFunc(n.Calls, func(call aggfn.Call) bool { return !call.Merges() && len(call.Distinct) == 0 }) {
		return s.placeAggregate(n, s.gather(in))
	}
	sendsValues := slices.ContainsFunc(n.Calls, func(call aggfn.Call) bool {
		return len(call.Distinct) > 0 && (!call.Merges() || !in.keepsTogether(call.Distinct))
	})
	keys := n.Keys
	var partial, final []aggfn.Call
	for _, call := range n.Calls {
		if sendsValues && len(call.Distinct) > 0 {
			keys, final = Merged(keys, call.Columns()), append(final, call)
			continue
		}
		first, second := call.InTwoSteps(s.plan.Types, func(t sqltype.Type) int { return s.plan.NewColumn(t).Index })
		partial, final = append(partial, first...), append(final, second)
	}
	shares := s.gather(in.each(func(input Node) Node { return NewAggregate(input, keys, partial...) }))
	return shares.each(func(input Node) Node { return NewAggregate(input, n.Keys, final...) })
}

// placeLimit has each shard send only the rows that could be among the first of all.
func (s *splitter) placeLimit(n *Limit, in placed) placed {
	if !in.keepsTogether(n.Partition) {
		if most, ok := n.most(); ok {
			first := FirstRows(in.spread, Bigint(most), n.Partition, n.Order)
			first.Ties, in.spread = n.Ties, first
		}
		in = s.gather(in)
	}
	return in.each(func(input Node) Node { return over(n, input) })
}

// most returns the rows that a limit skips and keeps together, if that is a known number.
func (n *Limit) most() (int64, bool) {
	count, offset := n.Count.Value, n.Offset.Value
	return count.Int + offset.Int, n.Count.Op == expr.OpConst && n.Offset.Op == expr.OpConst && !count.Null &&
		count.Int >= 0 && offset.Int >= 0 && count.Int <= math.MaxInt64-offset.Int
}

func (s *splitter) placeWindow(n *Window, in placed) placed {
	if !in.keepsTogether(n.Partition) {
		if !in.isFew {
			s.refuse("a window over %s is not partitioned by the shard column", in.origin)
		}
		in = s.gather(in)
	}
	return in.each(func(input Node) Node {
		all := input.Columns()
		for _, call := range n.Calls {
			all = Merged(all, []int{call.Result})
		}
		return over(n, input, all...)
	})
}
