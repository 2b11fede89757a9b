package transform

import (
	"slices"

	"daybreak/internal/frame"
	"daybreak/internal/rewrite"
	"daybreak/internal/vec"
)

// Changes implements rewrite.Runner.
func (r *runner) Changes(in *frame.Changes) (*frame.Changes, error) {
	r.picks = r.picks[:0]
	for row, op := range in.Ops {
		if op != frame.Truncate {
			r.picks = append(r.picks, int32(row))
		}
	}
	if err := r.test(in.Rows); err != nil {
		return nil, err
	}
	r.chooseOps(in)
	out := &r.changes
	out.Table, out.Rows, out.Unchanged, r.out.Len = in.Table, &r.out, nil, len(r.from)
	out.LSNs = vec.AppendGathered(out.LSNs[:0], in.LSNs, r.from)
	out.Ordinals = vec.AppendGathered(out.Ordinals[:0], in.Ordinals, r.from)
	out.Times = vec.AppendGathered(out.Times[:0], in.Times, r.from)
	for i := range r.columns {
		if err := r.chooseRows(i, in); err != nil {
			return nil, err
		}
		if err := r.fill(i, in.Rows); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// chooseOps turns an update into an insert if the row enters the filter, and into a delete if it leaves.
func (r *runner) chooseOps(in *frame.Changes) {
	r.changes.Ops, r.from = r.changes.Ops[:0], r.from[:0]
	emit := func(op frame.Op, row int) {
		r.changes.Ops, r.from = append(r.changes.Ops, op), append(r.from, int32(row))
	}
	for row := 0; row < len(in.Ops); row++ {
		if op := in.Ops[row]; op != frame.Before {
			if op == frame.Truncate || r.passes[row] {
				emit(op, row)
			}
			continue
		}
		old := row
		switch row++; {
		case r.passes[old] && r.passes[row]:
			if r.moves(in.Rows, old, row) {
				emit(frame.Before, old)
			}
			emit(frame.Update, row)
		case r.passes[old]:
			emit(frame.Delete, old)
		case r.passes[row]:
			emit(frame.Insert, row)
		}
	}
}

// moves reports whether the new row of an update does not name the old one.
func (r *runner) moves(in *vec.Batch, old, row int) bool {
	return len(r.plan.Key) == 0 || slices.ContainsFunc(r.naming, func(c int) bool { return in.Cols[c].Peek(old) != in.Cols[c].Peek(row) })
}

// chooseRows finds the rows that need a value in a column, and flags those in which it is made of unchanged ones.
func (r *runner) chooseRows(i int, in *frame.Changes) error {
	c, out := &r.columns[i], &r.changes
	r.needed, r.picks, c.unchanged = r.needed[:0], r.picks[:0], c.unchanged[:0]
	for n, row := range r.from {
		op, unsent := out.Ops[n], 0
		if op == frame.Truncate || !c.identifies && (op == frame.Before || op == frame.Delete) {
			continue
		}
		for _, input := range c.inputs {
			if len(in.Unchanged) > 0 && len(in.Unchanged[input]) > 0 && in.Unchanged[input][row] {
				unsent++
			}
		}
		switch {
		case unsent == 0:
			r.needed, r.picks = append(r.needed, int32(n)), append(r.picks, row)
			continue
		case unsent < len(c.inputs) || op != frame.Update:
			return rewrite.ErrUnsent
		case len(c.unchanged) == 0:
			c.unchanged = append(c.unchanged, make([]bool, len(r.from))...)
			if out.Unchanged == nil {
				out.Unchanged = make([][]bool, len(r.columns))
			}
			out.Unchanged[i] = c.unchanged
		}
		c.unchanged[n] = true
	}
	return nil
}
