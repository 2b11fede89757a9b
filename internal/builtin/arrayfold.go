package builtin

import (
	"fmt"
	"math"
	"slices"

	"daybreak/internal/expr"
	"daybreak/internal/kernel"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// FoldArrays returns a function that is a subquery's sum of floats, or its count, over the unnesting of some arrays.
//
// It takes the arrays and then any other arguments. The term reads an element of each array, their ordinality, and those
// others. It is computed for the first elements of all rows, then for the second, and so on, and added up in that order,
// as PostgreSQL does.
func FoldArrays(arrays int, term *expr.Expr, isCount bool) *expr.Func {
	f := &expr.Func{Name: "sum_over_array", SeesNulls: true, New: func(*expr.Expr) expr.Kernel {
		return (&arrayFold{term: term, isCount: isCount, lists: make([]arrayCursor, arrays)}).run
	}}
	if isCount {
		f.Name = "count_over_array"
	}
	f.Inherit(term)
	f.Origin, f.CanFail = fmt.Sprint(f.Name, arrays), always
	return f
}

type arrayFold struct {
	term    *expr.Expr
	program *expr.Program
	isCount bool
	lists   []arrayCursor
	// lengths has the most elements that each row has, and open lists the rows that have more.
	lengths, open []int32
	counts        []int64
	sums, spare   []float64
	// dense counts the terms that were added to every row.
	dense        int64
	input, outer vec.Batch
}

// arrayCursor yields the elements of a column of arrays, place by place.
type arrayCursor struct {
	grid   vec.Grid
	isGrid bool
	// first has the grid's first elements, and rest the arrays if they are no grid.
	first []float64
	rest  []vec.Array
}

func (f *arrayFold) run(c *expr.Call) error {
	if f.program == nil {
		f.program = expr.CompileFolded(f.term, c.Env)
	}
	f.lengths, f.counts, f.sums, f.dense = vec.Resize(f.lengths, c.Len), vec.Resize(f.counts, c.Len), vec.Resize(f.sums, c.Len), 0
	clear(f.lengths)
	clear(f.counts)
	kernel.Fill(f.sums, math.Copysign(0, -1))
	for i := range f.lists {
		f.lists[i].start(c.Args[i], f.lengths)
	}
	f.open = f.open[:0]
	for i := range int32(c.Len) {
		f.open = append(f.open, i)
	}
	f.input.Column(len(f.lists)) // It has the ordinality.
	f.input.Cols = append(f.input.Cols[:len(f.lists)+1], c.Args[len(f.lists):]...)
	for place, shortest := int32(0), slices.Min(f.lengths); ; place++ {
		if place == shortest {
			if shortest = f.narrow(c, place); len(f.open) == 0 {
				break
			}
		}
		if err := f.add(c, place); err != nil {
			return err
		}
	}
	f.finish(c)
	return nil
}

// narrow leaves out the rows that end at a place, and returns where the next one does.
func (f *arrayFold) narrow(c *expr.Call, place int32) int32 {
	shortest, open := int32(math.MaxInt32), f.open[:0]
	for _, row := range f.open {
		if f.lengths[row] > place {
			open, shortest = append(open, row), min(shortest, f.lengths[row])
		}
	}
	f.open = open
	for i := len(f.lists); i < len(c.Args) && len(open) > 0; i++ {
		f.input.Cols[i+1] = f.outer.Column(i)
		f.input.Cols[i+1].Gather(c.Args[i], open)
	}
	return shortest
}

// add adds the terms of one place.
func (f *arrayFold) add(c *expr.Call, place int32) error {
	f.input.Len = len(f.open)
	for i := range f.lists {
		f.lists[i].next(f.input.Column(i), c.Args[i].Type.Element(), f.open, c.Len, int(place))
	}
	ordinality := f.input.Cols[len(f.lists)]
	kernel.Fill(ordinality.ResetInts(sqltype.Int8.Type(), len(f.open)), int64(place)+1)
	ordinality.Bits = 32
	terms, err := f.program.Eval(&f.input)
	if err != nil {
		return err
	}
	if f.spare = vec.Resize(f.spare, c.Len); len(f.open) == c.Len && len(terms.Nulls) == 0 && !f.isCount && kernel.AddFloats(f.spare, f.sums, terms.Floats) {
		f.sums, f.spare, f.dense = f.spare, f.sums, f.dense+1
		return nil
	}
	for i, row := range f.open {
		if terms.IsNull(i) {
			continue
		}
		if f.counts[row]++; !f.isCount {
			sum := f.sums[row] + terms.Floats[i]
			if err := floatError('+', f.sums[row], terms.Floats[i], sum); err != nil {
				return err
			}
			f.sums[row] = sum
		}
	}
	return nil
}

func (f *arrayFold) finish(c *expr.Call) {
	if f.isCount {
		copy(c.Out.ResetInts(c.Type, c.Len), f.counts)
		return
	}
	copy(c.Out.ResetFloats(c.Type, c.Len), f.sums)
	if f.dense == 0 && slices.Contains(f.counts, 0) {
		for _, count := range f.counts {
			c.Out.Nulls = append(c.Out.Nulls, count == 0)
		}
	}
}

// start raises each row's length to that of its array.
func (l *arrayCursor) start(arrays *vec.Vector, lengths []int32) {
	if l.isGrid = false; arrays.Type.Kind.Element() == sqltype.Float8 {
		l.grid, l.isGrid = vec.GridOf(arrays)
	}
	if l.first = vec.Resize(l.first, len(lengths)); l.isGrid && l.grid.Pick(l.first, 0) {
		for i, length := range lengths {
			lengths[i] = max(length, int32(l.grid.Length))
		}
		return
	}
	l.rest, l.isGrid = vec.Resize(l.rest, len(lengths)), false
	for i := range lengths {
		if l.rest[i] = (vec.Array{}); !arrays.IsNull(i) {
			l.rest[i] = vec.ArrayOf(arrays.Type.Kind, vec.View(arrays.Bytes(i)))
			lengths[i] = max(lengths[i], int32(l.rest[i].Len()))
		}
	}
}

// next sets out to the elements at a place in some of all the rows. It is NULL beyond an array's end.
func (l *arrayCursor) next(out *vec.Vector, t sqltype.Type, rows []int32, all, place int) {
	if l.isGrid && place < l.grid.Length {
		if floats := out.ResetFloats(t, all); place == 0 {
			copy(floats, l.first)
		} else {
			l.grid.Pick(floats, place)
		}
		if len(rows) < all {
			kernel.Gather(out.Floats, out.Floats, rows)
			out.Floats = out.Floats[:len(rows)]
		}
		return
	}
	out.Reset(t)
	for _, row := range rows {
		if l.isGrid || l.rest[row].Items == "" {
			out.AppendNull()
		} else {
			out.AppendValue(l.rest[row].Next())
		}
	}
}
