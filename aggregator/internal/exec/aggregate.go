package exec

import (
	"slices"
	"sync"
	"sync/atomic"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/vec"
)

func (r *run) aggregate(n *plan.Aggregate, open opener) error {
	return r.grouped(n, func() groupSink {
		var out vec.Batch
		sink := open()
		return func(state *aggfn.Grouped, groups []int32) error {
			if err := state.Finish(&out, groups); err != nil {
				return err
			}
			return sink(&out)
		}
	})
}

// groupSink takes some groups that have all their rows, at most a batch of them.
type groupSink func(state *aggfn.Grouped, groups []int32) error

// grouping is the work on one aggregate. Each worker begins with groups of its own, which are merged in the end. If
// they grow too many for that, the workers go on together in shares. Best of all is an input that comes in slices.
type grouping struct {
	*run
	node *plan.Aggregate
	// keys has first those that identify a group, and then those that follow from them.
	keys, identifying []int
	keepsRows         bool
	// rows counts those that have come.
	rows    atomic.Int64
	sharing sync.Once
	shares  []share
	// scratch lends the piles their memory.
	scratch vec.Scratch
}

// grouped sends each group to one of as many sinks as there are workers.
func (r *run) grouped(n *plan.Aggregate, open func() groupSink) error {
	dependent := plan.Dependent(n.Input, n.Keys, r.tables)
	g := &grouping{run: r, node: n, identifying: plan.Without(n.Keys, dependent)}
	g.keys = slices.Concat(g.identifying, dependent)
	g.keepsRows = slices.ContainsFunc(n.Calls, func(call aggfn.Call) bool { return call.KeepsRows(false) })
	defer g.scratch.Release()
	var groupers []*grouper
	var slicers []*slicer
	sliced := r.offerSlicing(n.Input, g.identifying)
	err := r.stream(n.Input, func() Sink {
		if sliced.cuts != nil {
			slicers = append(slicers, &slicer{grouping: g, slicing: sliced, state: g.newState(), sink: open()})
			return slicers[len(slicers)-1].take
		}
		groupers = append(groupers, &grouper{grouping: g, own: g.newState(), number: len(groupers)})
		return groupers[len(groupers)-1].take
	})
	for i := 0; i < len(slicers) && err == nil; i++ {
		err = drain(slicers[i].state, slicers[i].sink)
	}
	switch {
	case err != nil || sliced.cuts != nil:
		return err
	case g.shares != nil:
		return g.sendShares(groupers, open)
	default:
		return g.sendMerged(groupers, open)
	}
}

func (g *grouping) newState() *aggfn.Grouped {
	return aggfn.NewGrouped(g.keys, g.node.Calls, g.types, false).Depend(len(g.keys) - len(g.identifying))
}

func (g *grouping) add(state *aggfn.Grouped, b *vec.Batch) error {
	known := state.Len()
	rows := state.Assign(b)
	if state.Len() > known || g.keepsRows {
		if err := g.meter.Take(b); err != nil {
			return err
		}
	}
	state.Accumulate(rows, b, aggfn.Add)
	return nil
}

// sendMerged is for workers that have only their own groups.
func (g *grouping) sendMerged(workers []*grouper, open func() groupSink) error {
	state := g.merged(workers)
	size := vec.BatchSize
	if g.keepsRows && g.rows.Load() > 16*vec.BatchSize { // A few groups are then enough work for all cores.
		size = min(state.Len()/16+1, size)
	}
	return Spread(g.ctx, (state.Len()+size-1)/size, func() func(int) error {
		var groups []int32
		sink := open()
		return func(i int) error {
			groups = numbers(groups, i*size, min((i+1)*size, state.Len()))
			return sink(state, groups)
		}
	})
}

func (g *grouping) merged(workers []*grouper) *aggfn.Grouped {
	if len(workers) == 0 {
		return g.newState()
	}
	for _, w := range workers[1:] {
		workers[0].own.Merge(w.own, numbers(nil, 0, w.own.Len()))
	}
	return workers[0].own
}

// drain sends all of a state's groups, and forgets them.
func drain(state *aggfn.Grouped, sink groupSink) (err error) {
	var groups [vec.BatchSize]int32
	for start := 0; start < state.Len() && err == nil; start += vec.BatchSize {
		err = sink(state, numbers(groups[:], start, min(start+vec.BatchSize, state.Len())))
	}
	state.Reset()
	return err
}
