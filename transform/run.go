package transform

import (
	"slices"

	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/rewrite"
	"daybreak/internal/vec"
)

// runner implements rewrite.Runner.
//
// Whatever it hides or filters, it copies what passes into vectors of its own. A vector that is only a view can
// carry more than its rows: all of a dictionary, or a value beneath a NULL.
type runner struct {
	*builder
	condition *expr.Program
	columns   []column
	// naming lists the columns of the input whose change calls for a Before.
	naming  []int
	out     vec.Batch
	changes frame.Changes

	// from has the row of the input for each of the result. needed lists those of the result that get a value in
	// some column, and picks their rows of the input.
	from, needed, picks []int32
	passes              []bool
	picked              vec.Batch
}

// column makes one output.
type column struct {
	*output
	inputs  []int
	program *expr.Program
	append  func(dst, src *vec.Vector, row int)
	// identifies says that a Before or a Delete has it.
	identifies bool
	own        vec.Vector
	unchanged  []bool
}

func (b *builder) newRunner(besidesKey ...int) rewrite.Runner {
	r := &runner{builder: b, columns: make([]column, len(b.outputs)), out: vec.Batch{Cols: make([]*vec.Vector, len(b.outputs))}}
	if b.filter != nil {
		r.condition = expr.Compile(b.filter.expr, newEnv())
	}
	for i := range b.outputs {
		o := &b.outputs[i]
		c := &r.columns[i]
		*c = column{output: o, inputs: o.inputs(), append: (*vec.Vector).AppendRow, identifies: len(b.plan.Key) == 0}
		if o.formula != nil {
			c.program = expr.Compile(o.formula.expr, newEnv())
		} else if o.hashes {
			c.append = newHasher(b.key).appender(b.table.Columns[o.from].Type)
		}
	}
	for _, i := range b.plan.Key {
		r.columns[i].identifies = true
	}
	r.naming = slices.Clip(b.table.Key)
	for _, i := range besidesKey {
		r.columns[i].identifies, r.naming = true, append(r.naming, r.columns[i].inputs...)
	}
	return r
}

// Rows implements rewrite.Runner.
func (r *runner) Rows(in *vec.Batch) (*vec.Batch, error) {
	r.picks = expr.EveryRow(r.picks, in.Len)
	if err := r.test(in); err != nil {
		return nil, err
	}
	r.picks = r.picks[:0]
	for row, passes := range r.passes {
		if passes {
			r.picks = append(r.picks, int32(row))
		}
	}
	r.out.Len, r.needed = len(r.picks), expr.EveryRow(r.needed, len(r.picks))
	for i := range r.columns {
		if err := r.fill(i, in); err != nil {
			return nil, err
		}
	}
	return &r.out, nil
}

// test sets passes for each row: whether it is among picks, and the filter holds for it.
func (r *runner) test(in *vec.Batch) error {
	r.passes = vec.Resize(r.passes, in.Len)
	clear(r.passes)
	if r.condition == nil || len(r.picks) == 0 {
		for _, row := range r.picks {
			r.passes[row] = true
		}
		return nil
	}
	r.picked.Gather(in, r.filter.inputs, r.picks)
	selected, err := r.condition.Select(&r.picked)
	if err != nil {
		return r.failure(r.filter, err)
	}
	for _, i := range selected {
		r.passes[r.picks[i]] = true
	}
	return nil
}

// fill makes a column of the result, which is NULL in the rows that are not needed.
func (r *runner) fill(i int, in *vec.Batch) error {
	c := &r.columns[i]
	if r.plan.Origins[i] >= 0 && len(r.picks) == in.Len {
		r.out.Cols[i] = in.Cols[c.from]
		return nil
	}
	out := &c.own
	out.Reset(r.plan.Columns[i].Type)
	r.out.Cols[i] = out
	var values *vec.Vector
	if c.program == nil {
		values = in.Cols[c.from]
	} else {
		var err error
		r.picked.Gather(in, c.inputs, r.picks)
		if values, err = c.program.Eval(&r.picked); err != nil {
			return r.failure(c.formula, err)
		}
	}
	for n, row := range r.needed {
		padTo(out, int(row))
		if c.program == nil {
			n = int(r.picks[n])
		}
		c.append(out, values, n)
	}
	padTo(out, r.out.Len)
	return nil
}

func padTo(v *vec.Vector, n int) {
	for v.Len() < n {
		v.AppendNull()
	}
}
