package plan

import (
	"slices"

	"daybreak/internal/expr"
)

// subtree is some of a join's inputs, already ordered.
type subtree struct {
	node Node
	size Estimate
	// isRound says that it reads the last round of a recursion.
	isRound bool
}

// order turns a join into hash joins. It keeps joining the two subtrees with the smallest result, and those without
// a key between them last.
func (e *Estimator) order(n *Join) Node {
	trees := make([]subtree, len(n.Inputs))
	for i, input := range n.Inputs {
		trees[i] = subtree{input, e.Estimate(input), e.isRecursive && ReadsWork(input, nil)}
	}
	pending := n.Conds
	for len(trees) > 1 {
		var best *HashJoin
		var size Estimate
		var first, second int
		for i := range trees {
			for j := range i {
				pair, pairSize := n.pair(trees[i], trees[j])
				keyed, bestKeyed := len(pair.ProbeKeys) > 0, best != nil && len(best.ProbeKeys) > 0
				if best == nil || keyed && !bestKeyed || keyed == bestKeyed && pairSize.Rows < size.Rows {
					best, size, first, second = pair, pairSize, j, i
				}
			}
		}
		best.Output = OutputOf(best.Probe, best.Build)
		var ready []*expr.Expr
		ready, pending = Split(pending, func(cond *expr.Expr) bool { return Covers(best.Out, cond) && (len(trees) == 2 || !cond.CanFail()) })
		if len(ready) > 0 {
			size.Rows = max(size.Rows*guessedShare, 1)
		}
		trees[first] = subtree{NewFilter(best, ready...), size, trees[first].isRound || trees[second].isRound}
		trees = slices.Delete(trees, second, second+1)
	}
	return trees[0].node
}

// pair joins two subtrees, building on the smaller, or in a recursion on the one that is the same in every round.
func (n *Join) pair(probe, build subtree) (*HashJoin, Estimate) {
	if build.isRound || !probe.isRound && probe.size.Rows < build.size.Rows {
		probe, build = build, probe
	}
	pair := &HashJoin{Probe: probe.node, Build: build.node}
	pair.ProbeKeys, pair.BuildKeys = n.Keys(probe.node.Columns(), build.node.Columns())
	return pair, joinEstimate(pair, probe.size, build.size)
}

// Keys returns the columns that must be pairwise equal between two disjoint sets of the join's inputs, given the
// columns of each.
func (n *Join) Keys(left, right []int) (leftKeys, rightKeys []int) {
	for _, class := range n.Classes {
		l := slices.IndexFunc(class, func(column int) bool { return slices.Contains(left, column) })
		r := slices.IndexFunc(class, func(column int) bool { return slices.Contains(right, column) })
		if l >= 0 && r >= 0 {
			leftKeys, rightKeys = append(leftKeys, class[l]), append(rightKeys, class[r])
		}
	}
	return leftKeys, rightKeys
}
