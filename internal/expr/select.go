package expr

import (
	"math"

	"daybreak/internal/kernel"
	"daybreak/internal/vec"
)

// filter is one conjunct of a condition.
type filter struct {
	arm
	// bound is set if the conjunct compares a column with a constant.
	bound *constant
	keys  []int64
}

// Select returns the rows for which the expression is true, valid until the next call.
// As in a WHERE clause, a conjunct sees only the rows for which those before it were true.
func (p *Program) Select(b *vec.Batch) ([]int32, error) {
	if p.conjuncts == nil {
		p.addConjuncts(p.expr)
	}
	p.selected = vec.Resize(p.selected, b.Len+kernel.Slack)
	rows := p.selected[:b.Len]
	if len(p.conjuncts) == 0 {
		return EveryRow(rows, b.Len), nil
	}
	for i := 0; i < len(p.conjuncts) && len(rows) > 0; i++ {
		var err error
		if rows, err = p.conjuncts[i].keep(b, rows); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func (p *Program) addConjuncts(e *Expr) {
	if e.Op == OpAnd && !isList(e) {
		for _, arg := range e.Args {
			p.addConjuncts(arg)
		}
		return
	}
	f := filter{arm: arm{node: compile(e, p.env), expr: e}}
	if e.Op.IsComparison() && e.Args[0].Op == OpColumn {
		f.bound, _ = f.node.(*call).args[1].(*constant)
	}
	p.conjuncts = append(p.conjuncts, f)
}

// keep narrows rows in place. If they are as many as b has, they stand for all of them and need not be filled in.
func (f *filter) keep(b *vec.Batch, rows []int32) ([]int32, error) {
	if f.bound != nil {
		x, err := f.bound.value()
		if err != nil || x.Null {
			return nil, err
		}
		v := b.Cols[f.expr.Args[0].Index]
		if w, ok := windowOf(f.expr.Op, v, x); ok && len(rows) == b.Len {
			return vec.DropNulls(selectWithin(rows, orderKeys(&f.keys, v, v.Scale), w), v.Nulls), nil
		} else if ok {
			return vec.DropNulls(keepWithin(rows, orderKeys(&f.keys, v, v.Scale), w), v.Nulls), nil
		}
	}
	v, err := f.evalRows(b, rows)
	if err != nil {
		return nil, err
	}
	if len(rows) == b.Len {
		return vec.DropNulls(selectWithin(rows, v.Ints, window{low: 1}), v.Nulls), nil
	}
	var n int64
	for i, row := range rows {
		rows[n] = row
		n += v.Ints[i] & bit(!v.IsNull(i))
	}
	return rows[:n], nil
}

// window is the integers from low to low+width, wrapping around, so that one test serves every comparison.
type window struct {
	low   int64
	width uint64
}

// windowOf returns the orderKeys of v that compare with x as op asks, if that is simple.
func windowOf(op Op, v *vec.Vector, x vec.Value) (window, bool) {
	if v.Form == vec.Floats {
		x.Int = floatKey(x.Float())
	} else if v.Form != vec.Ints || x.Text != "" || x.Scale > v.Scale {
		return window{}, false
	}
	bound, ok := kernel.MulExact(x.Int, vec.Pow10[v.Scale-x.Scale])
	low, high := int64(math.MinInt64), int64(math.MaxInt64)
	switch op {
	case OpEq:
		low, high = bound, bound
	case OpNe:
		low, high = bound+1, bound-1
	case OpLt:
		high, ok = bound-1, ok && bound != low
	case OpLe:
		high = bound
	case OpGt:
		low, ok = bound+1, ok && bound != high
	default:
		low = bound
	}
	return window{low, uint64(high - low)}, ok
}

// selectWithin lists in rows, which has room for all of values and for kernel.Slack, those that lie in w.
func selectWithin(rows []int32, values []int64, w window) []int32 {
	return kernel.SelectWithin(rows, values, w.low, w.width)
}

func keepWithin(rows []int32, values []int64, w window) []int32 {
	var n int64
	for _, row := range rows {
		rows[n] = row
		n += bit(uint64(values[row]-w.low) <= w.width)
	}
	return rows[:n]
}
