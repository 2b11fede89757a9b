package exec

import (
	"sort"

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

// window hands whole partitions to the workers.
func (r *run) window(n *plan.Window, open opener) error {
	rows, order, err := r.sorted(n.Input, n.Keys(), unlimited)
	if err != nil {
		return err
	}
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
