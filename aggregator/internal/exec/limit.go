package exec

import (
	"errors"
	"math"
	"slices"

	"daybreak/aggregator/internal/ordered"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/vec"
)

const unlimited = math.MaxInt / 4

// Bounds returns how many rows a limit skips and keeps.
func Bounds(n *plan.Limit, env *expr.Env) (skip, count int, err error) {
	if skip, err = rowCount(n.Offset, env, 0, sqlstate.InvalidRowCountInOffsetClause, "OFFSET"); err == nil {
		count, err = rowCount(n.Count, env, unlimited, sqlstate.InvalidRowCountInLimitClause, "LIMIT")
	}
	return skip, count, err
}

func rowCount(e *expr.Expr, env *expr.Env, otherwise int, negative sqlstate.Code, clause string) (int, error) {
	v, err := expr.Compile(e, env).Eval(&vec.Batch{Len: 1})
	switch {
	case err != nil || v.IsNull(0):
		return otherwise, err
	case v.Ints[0] < 0:
		return 0, negative.Errorf("%s must not be negative", clause)
	default:
		return int(min(v.Ints[0], unlimited)), nil
	}
}

// Kept returns the ranks that a limit keeps of a partition, given the rank after the last row that ties with each.
func Kept(ties plan.Ties, skip, count, rows int, tiesEnd func(rank int) int) (start, end int) {
	start, end = min(skip, rows), min(skip+count, rows)
	switch {
	case ties == plan.KeepTies && start < end:
		end = tiesEnd(end - 1)
	case ties == plan.CountTies:
		for end = start; count > 0 && end < rows; count-- {
			end = tiesEnd(end)
		}
	}
	return start, end
}

func (r *run) limit(n *plan.Limit, open opener) error {
	skip, count, err := Bounds(n, r.env)
	switch {
	case err != nil || count == 0:
		return err
	case len(n.Keys()) == 0 && n.Ties == plan.CutTies:
		return r.anyRows(n, skip, count, open)
	}
	wanted, isStretch := unlimited, len(n.Partition) == 0 && n.Ties == plan.CutTies
	if isStretch {
		wanted = skip + count
	}
	rows, order, err := r.sorted(n.Input, n.Keys(), wanted)
	if err != nil {
		return err
	}
	if isStretch {
		return r.emitRanks(rows, order, min(skip, rows.Len), min(wanted, rows.Len), n.Out, open)
	}
	cuts, err := r.partitions(rows, order, n.Partition)
	if err != nil {
		return err
	}
	kept := make([][]int32, len(cuts)-1)
	err = Spread(r.ctx, len(kept), func() func(int) error {
		var keys vec.Batch
		var picked []int32
		return func(task int) error {
			picked = order.Rows(picked[:0], cuts[task], cuts[task+1])
			keys.Gather(rows, n.Partition, picked)
			starts := ordered.Runs(ordered.Ascending(n.Partition...), &keys)
			for i, next := range starts[1:] {
				partition := picked[starts[i]:next]
				start, end := Kept(n.Ties, skip, count, len(partition), func(rank int) int {
					end := rank + 1
					for end < len(partition) && ordered.Compare(n.Order, rows, int(partition[rank]), rows, int(partition[end])) == 0 {
						end++
					}
					return end
				})
				kept[task] = append(kept[task], partition[start:end]...)
			}
			return nil
		}
	})
	if err != nil {
		return err
	}
	return r.emitInOrder(rows, slices.Concat(kept...), n.Out, open)
}

// anyRows takes rows as they come, and stops the input when it has enough.
func (r *run) anyRows(n *plan.Limit, skip, wanted int, open opener) error {
	enough, sink := errors.New("enough rows"), open()
	var part vec.Batch
	err := r.stream(n.Input, serial(func(b *vec.Batch) error {
		start := min(skip, b.Len)
		end := min(start+wanted, b.Len)
		skip, wanted = skip-start, wanted-(end-start)
		if start < end {
			part.Len = end - start
			for _, column := range n.Out {
				part.Column(column).Slice(b.Cols[column], start, end)
			}
			if err := sink(&part); err != nil {
				return err
			}
		}
		if wanted == 0 {
			return enough
		}
		return nil
	}))
	if errors.Is(err, enough) {
		return nil
	}
	return err
}
