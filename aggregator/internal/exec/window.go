package exec

import (
	"sort"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/ordered"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/vec"
)

// partitions settles an order, and cuts it into stretches of whole partitions, each about a batch of rows. It returns
// the rank at which each begins, and then the number of rows.
func (r *run) partitions(rows *vec.Batch, order *ordered.Sorting, partition []int) ([]int, error) {
	if err := r.settle(order, 0, rows.Len); err != nil {
		return nil, err
	}
	cuts, keys := []int{0}, ordered.Ascending(partition...)
	for end := 0; end < rows.Len; cuts = append(cuts, end) {
		end = min(end+vec.BatchSize, rows.Len)
		last := order.At(end - 1)
		end += sort.Search(rows.Len-end, func(i int) bool { return ordered.Compare(keys, rows, last, rows, order.At(end+i)) != 0 })
	}
	return cuts, nil
}

// totals computes aggregates of whole partitions by grouping, which moves no row. It reports false for other calls, and
// where sorting is as quick: for few rows, or many partitions.
func (r *run) totals(n *plan.Window, rows *vec.Batch, open opener) (bool, error) {
	calls := n.Totals()
	if calls == nil || rows.Len < 4*vec.BatchSize {
		return false, nil
	}
	var part, totals vec.Batch
	state, groups := aggfn.NewGrouped(n.Partition, calls, r.types, false), make([]int32, 0, rows.Len)
	for start := 0; start < rows.Len; start += vec.BatchSize {
		part.Slice(rows, start, min(start+vec.BatchSize, rows.Len))
		assigned := state.Assign(&part)
		if err := r.ctx.Err(); err != nil || state.Len() > manyGroups {
			return err != nil, err
		}
		state.Accumulate(assigned, &part, aggfn.Add)
		groups = append(groups, assigned.Each()...)
	}
	if err := state.Finish(&totals, numbers(nil, 0, state.Len())); err != nil {
		return true, err
	}
	results := plan.Without(n.Out, n.Input.Columns())
	return true, Spread(r.ctx, batches(rows.Len), func() func(int) error {
		var out vec.Batch
		sink := open()
		return func(batch int) error {
			start, end := batch*vec.BatchSize, min((batch+1)*vec.BatchSize, rows.Len)
			out.Slice(rows, start, end)
			out.Gather(&totals, results, groups[start:end])
			return sink(&out)
		}
	})
}

// window hands whole partitions to the workers.
func (r *run) window(n *plan.Window, open opener) error {
	rows, err := r.collect(n.Input)
	if err != nil {
		return err
	}
	if isDone, err := r.totals(n, rows, open); isDone {
		return err
	}
	order := ordered.NewSorting(n.Keys(), rows)
	cuts, err := r.partitions(rows, order, n.Partition)
	if err != nil {
		return err
	}
	return Spread(r.ctx, len(cuts)-1, func() func(int) error {
		var task, part vec.Batch
		var picked []int32
		sink := open()
		return func(i int) error {
			picked = order.Rows(picked[:0], cuts[i], cuts[i+1])
			task.Gather(rows, n.Input.Columns(), picked)
			err := n.Compute(r.ctx, &task, r.types)
			for start := 0; start < task.Len && err == nil; start += vec.BatchSize {
				part.Slice(&task, start, min(task.Len, start+vec.BatchSize))
				err = sink(&part)
			}
			return err
		}
	})
}
