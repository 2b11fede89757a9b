package exec

import (
	"slices"

	"daybreak/aggregator/internal/ordered"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/vec"
)

func (r *run) sort(n *plan.Sort, open opener) error {
	rows, order, err := r.sorted(n.Input, n.Keys, unlimited)
	if err != nil {
		return err
	}
	return r.emitRanks(rows, order, 0, rows.Len, n.Out, open)
}

// settle sorts the ranks from start up to end on all cores.
func (r *run) settle(order *ordered.Sorting, start, end int) error {
	const step = 4 * vec.BatchSize
	return Spread(r.ctx, (end-start+step-1)/step, func() func(int) error {
		return func(i int) error {
			order.Settle(start+i*step, min(start+(i+1)*step, end))
			return nil
		}
	})
}

func (r *run) emitRanks(rows *vec.Batch, order *ordered.Sorting, start, end int, columns []int, open opener) error {
	if err := r.settle(order, start, end); err != nil {
		return err
	}
	return r.emitInOrder(rows, order.Rows(nil, start, end), columns, open)
}

func (r *run) emitInOrder(rows *vec.Batch, order []int32, columns []int, open opener) error {
	var out vec.Batch
	sink := r.cancellable(open())
	for part := range slices.Chunk(order, vec.BatchSize) {
		out.Gather(rows, columns, part)
		for _, column := range columns {
			out.Cols[column].Warm()
		}
		if err := sink(&out); err != nil {
			return err
		}
	}
	return nil
}

// sorted returns a node's rows and their order. It may leave out any but the first wanted.
func (r *run) sorted(n plan.Node, keys []ordered.Key, wanted int) (*vec.Batch, *ordered.Sorting, error) {
	if wanted >= unlimited {
		rows, err := r.collect(n)
		if err != nil {
			return nil, nil, err
		}
		return rows, ordered.NewSorting(keys, rows), nil
	}
	var tops []*top
	err := r.stream(n, func() Sink {
		t := &top{run: r, keys: keys, wanted: wanted, rows: NewBatch(n.Columns(), r.types), spare: NewBatch(n.Columns(), r.types)}
		tops = append(tops, t)
		return t.add
	})
	rows := NewBatch(n.Columns(), r.types)
	for _, t := range tops {
		rows.AppendAll(t.rows)
	}
	return rows, ordered.NewSorting(keys, rows), err
}

// top is the first rows that one worker has seen.
type top struct {
	run         *run
	keys        []ordered.Key
	wanted      int
	rows, spare *vec.Batch
	// isTrimmed says that the first wanted rows are in order, so that a row after the last of them can be dropped.
	isTrimmed bool
	chosen    []int32
}

func (t *top) add(b *vec.Batch) error {
	if t.isTrimmed {
		t.chosen = ordered.Before(t.chosen, t.keys, b, t.rows, t.wanted-1)
		t.rows.AppendRows(b, t.chosen)
	} else if err := t.run.keep(t.rows, b); err != nil {
		return err
	}
	if t.rows.Len >= max(2*t.wanted, vec.BatchSize) {
		t.chosen = ordered.Sort(t.chosen, t.keys, t.rows)
		t.spare.Reset()
		t.spare.AppendRows(t.rows, t.chosen[:t.wanted])
		t.rows, t.spare, t.isTrimmed = t.spare, t.rows, true
	}
	return nil
}
