package plan

import (
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/sqltype"
)

// deal divides the left side of an outer join, which every shard has whole, as if it were sharded by the join's key.
// A shard then knows all the matches of its rows, so the join and what follows it stay beside the data.
func (s *splitter) deal(n *Outer, left, right placed) (dealt placed, ok bool) {
	if !s.mayDeal || left.isLocal || right.whole != nil || s.isInRecursion(left.whole) {
		return left, false
	}
	partitions := len(right.partitions)
	for i, key := range n.LeftKeys {
		other := n.RightKeys[i]
		if right.keys[other].rule == plainKey(partitions).rule && frame.ShardsAlike(s.plan.Types[key], s.plan.Types[other]) {
			isOwn := expr.Apply(onThisShard, sqltype.Bool.Type(), s.column(key), Bigint(int64(partitions)))
			s.hasDealt = true
			return placed{spread: NewFilter(left.whole, isOwn), keys: map[int]shardKey{key: plainKey(partitions)}, partitions: right.partitions, origin: right.origin}, true
		}
	}
	return left, false
}

// onThisShard takes a value and the number of partitions. It varies, so that the node does not fold it for the shards.
var onThisShard = &expr.Func{Name: "on_this_shard", Varies: true, SeesNulls: true, New: func(*expr.Expr) expr.Kernel {
	return func(c *expr.Call) error {
		c.Out.Reset(c.Type)
		for i := range c.Len {
			var isOwn int64
			if frame.PartitionOf(c.Args[0], i, int(c.Args[1].Ints[i])) == c.Env.Partition {
				isOwn = 1
			}
			c.Out.AppendInt(isOwn)
		}
		return nil
	}
}}

// splitting runs split, and again without dealing if that fails: rows that the node would have had may be needed there.
func splitting[T any](p *Plan, env *expr.Env, placements Placements, split func(*splitter) T) (result T, err error) {
	for _, mayDeal := range []bool{true, false} {
		s := p.splitter(env, placements)
		if s.mayDeal = mayDeal; s.err == nil {
			result = split(s)
		}
		if err = s.err; err == nil || !s.hasDealt {
			break
		}
	}
	return result, err
}
