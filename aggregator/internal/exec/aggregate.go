package exec

import (
	"slices"
	"sync"
	"sync/atomic"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/hashtab"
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
	keys, identifying   []int
	keepsRows, hasPeers bool
	// rows counts those that have come.
	rows    atomic.Int64
	sharing sync.Once
	shares  []share
}

// grouped sends each group to one of as many sinks as there are workers.
func (r *run) grouped(n *plan.Aggregate, open func() groupSink) error {
	dependent := plan.Dependent(n.Input, n.Keys, r.tables)
	g := &grouping{run: r, node: n, identifying: plan.Without(n.Keys, dependent)}
	g.keys = slices.Concat(g.identifying, dependent)
	g.keepsRows = slices.ContainsFunc(n.Calls, func(call aggfn.Call) bool { return call.KeepsRows(false) })
	var groupers []*grouper
	var slicers []*slicer
	sliced := r.offerSlicing(n.Input, g.identifying)
	err := r.stream(n.Input, func() Sink {
		if sliced.cuts != nil {
			slicers = append(slicers, &slicer{grouping: g, slicing: sliced, state: g.newState(), sink: open()})
			return slicers[len(slicers)-1].take
		}
		groupers = append(groupers, &grouper{grouping: g, own: g.newState(), number: len(groupers)})
		g.hasPeers = len(groupers) > 1
		return groupers[len(groupers)-1].take
	})
	for i := 0; i < len(slicers) && err == nil; i++ {
		err = slicers[i].flush()
	}
	if err != nil || sliced.cuts != nil {
		return err
	}
	states, err := g.unite(groupers)
	if err != nil {
		return err
	}
	return g.send(states, open)
}

func (g *grouping) newState() *aggfn.Grouped {
	return aggfn.NewGrouped(g.keys, g.node.Calls, g.types, false).Depend(len(g.keys) - len(g.identifying))
}

func (g *grouping) add(state *aggfn.Grouped, assign func(*vec.Batch) *hashtab.Assignment, b *vec.Batch) error {
	known := state.Len()
	rows := assign(b)
	if state.Len() > known || g.keepsRows {
		if err := g.meter.Take(b); err != nil {
			return err
		}
	}
	state.Accumulate(rows, b, aggfn.Add)
	return nil
}

// unite returns states that have no group in common.
func (g *grouping) unite(workers []*grouper) ([]*aggfn.Grouped, error) {
	switch {
	case len(workers) == 0:
		return []*aggfn.Grouped{g.newState()}, nil
	case g.shares == nil:
		for _, w := range workers[1:] {
			workers[0].own.Merge(w.own, func(int32) bool { return true })
		}
		return []*aggfn.Grouped{workers[0].own}, nil
	}
	states := make([]*aggfn.Grouped, len(g.shares))
	for i := range states {
		states[i] = g.shares[i].state
	}
	return states, Spread(g.ctx, len(workers), func() func(int) error {
		return func(i int) error { return workers[i].handOver() }
	})
}

func (g *grouping) send(states []*aggfn.Grouped, open func() groupSink) error {
	type task struct {
		state      *aggfn.Grouped
		start, end int
	}
	var tasks []task
	for _, state := range states {
		size := vec.BatchSize
		if g.keepsRows && g.rows.Load() > 16*vec.BatchSize { // A few groups are then enough work for all cores.
			size = min(state.Len()/16+1, size)
		}
		for start := 0; start < state.Len(); start += size {
			tasks = append(tasks, task{state, start, min(start+size, state.Len())})
		}
	}
	return Spread(g.ctx, len(tasks), func() func(int) error {
		var groups []int32
		sink := open()
		return func(i int) error {
			groups = numbers(groups, tasks[i].start, tasks[i].end)
			return sink(tasks[i].state, groups)
		}
	})
}
