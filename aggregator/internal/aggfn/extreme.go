package aggfn

import (
	"slices"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/aggregator/internal/ordered"
	"daybreak/internal/kernel"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// extreme is min or max when no row is ever retracted.
type extreme struct {
	t                  sqltype.Type
	greatest, isSteady bool
	best               []vec.Value
	// leaders has, for each group, one more than the batch's best row so far.
	leaders []int32
	led     []int32
}

func (e *extreme) grow(groups int) {
	if known := len(e.best); known < groups {
		e.best = extended(e.best, groups)
		kernel.Fill(e.best[known:], vec.Null)
	}
	e.leaders = extended(e.leaders, groups)
}

func (e *extreme) reset() { e.best = e.best[:0] }

func (e *extreme) beats(order int) bool { return order != 0 && e.greatest == (order > 0) }

func (e *extreme) offer(group int32, x vec.Value) {
	if best := &e.best[group]; best.Null {
		*best = x
	} else if !x.Null {
		if order := vec.CompareValues(&e.t, x, *best); e.beats(order) || order == 0 && e.isSteady && ordered.CompareSpellings(&x, best) < 0 {
			*best = x
		}
	}
}

// add picks each group's best row of the batch in place, so that only those are copied.
func (e *extreme) add(rows *hashtab.Assignment, args []*vec.Vector, _ Sign) {
	arg := args[0]
	if e.isSteady {
		for i, group := range rows.Each() {
			e.offer(group, arg.Value(i))
		}
		return
	}
	if len(rows.Parts) == 1 && arg.Form == vec.Ints && len(arg.Nulls) == 0 {
		best, greatest := kernel.Bounds(arg.Ints)
		if e.greatest {
			best = greatest
		}
		x := vec.Value{Int: best, Scale: arg.Scale}
		if len(arg.Scales) > 0 {
			if known := e.best[rows.Parts[0].Group]; !known.Null && !e.beats(vec.CompareValues(&e.t, x, known)) {
				return
			}
			x = arg.Value(slices.Index(arg.Ints, best))
		}
		e.offer(rows.Parts[0].Group, x)
		return
	}
	if arg.Form == vec.Floats || arg.Form == vec.Ints && len(arg.Scales) == 0 {
		e.addNumbers(rows.Each(), arg)
		return
	}
	numbers := arg.Form == vec.Ints
	for i, group := range rows.Each() {
		switch leader := &e.leaders[group]; {
		case arg.IsNull(i):
		case *leader == 0:
			*leader, e.led = int32(i)+1, append(e.led, group)
		case numbers && (arg.Ints[i] < arg.Ints[*leader-1]) == e.greatest:
		case e.beats(vec.Compare(arg, i, arg, int(*leader)-1)):
			*leader = int32(i) + 1
		}
	}
	for _, group := range e.led {
		e.offer(group, arg.Value(int(e.leaders[group])-1))
		e.leaders[group] = 0
	}
	e.led = e.led[:0]
}

// addNumbers offers only the rows that are not plainly beaten, which soon are few.
func (e *extreme) addNumbers(groups []int32, arg *vec.Vector) {
	sign, flip := 1.0, int64(0)
	if e.greatest {
		sign, flip = -1, -1
	}
	for i, x := range arg.Floats {
		if best := &e.best[groups[i]]; best.Null || !(x*sign >= best.Float()*sign) {
			e.offer(groups[i], arg.Value(i))
		}
	}
	for i, x := range arg.Ints {
		if best := &e.best[groups[i]]; best.Null || best.Scale != arg.Scale || best.Text != "" {
			e.offer(groups[i], arg.Value(i))
		} else if x^flip < best.Int^flip && !arg.IsNull(i) { // In a table that grows with time, each row is the latest.
			best.Int = x
		}
	}
}

func (e *extreme) merge(other accumulator, into merger) {
	for from, to := range into.pairs {
		e.offer(to, other.(*extreme).best[from])
	}
}

func (e *extreme) finish(out *vec.Vector, groups []int32) error {
	for _, group := range groups {
		out.AppendValue(e.best[group])
	}
	return nil
}
