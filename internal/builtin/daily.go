package builtin

import (
	"daybreak/internal/calendar"
	"daybreak/internal/expr"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Reports group many rows by the month or the year of few different days.

// knownDays is how many results are remembered: those for eleven years.
const knownDays = 1 << 12

type dayResult struct {
	day, result int64
	isKnown     bool
}

// daily lifts a function of a unit and a date or a timestamp. If the unit is a constant that does not depend on the
// time of day, it is called once for each day.
func daily(f func(r *row) (vec.Value, error)) expr.Func {
	return expr.Func{CanFail: always, New: func(call *expr.Expr) expr.Kernel {
		var r row
		var known []dayResult
		return func(c *expr.Call) error {
			if c.Len < vec.BatchSize/8 || call.Args[0].Op != expr.OpConst || call.Args[0].Value.Null {
				return r.each(c, f)
			}
			r.Call, r.i = c, 0
			if u, err := r.unit(); err != nil || u < day || u == epoch || u == julian || u >= zoneOffset {
				return r.each(c, f)
			}
			if known == nil {
				known = make([]dayResult, knownDays)
			}
			if !r.eachDay(known, f) {
				return r.each(c, f)
			}
			return nil
		}
	}}
}

// eachDay reports false at a value that is infinite, or on which the function fails.
func (r *row) eachDay(known []dayResult, f func(r *row) (vec.Value, error)) bool {
	results, kind := r.Out.ResetInts(r.Type, r.Len), r.kind(1)
	for i, day := range r.Args[1].Ints {
		switch r.i = i; {
		case r.IsNull(i):
			results[i] = 0
			continue
		case calendar.IsInfinite(day) || kind == sqltype.Date && isInfiniteDate(day):
			return false
		case kind != sqltype.Date:
			day, _ = calendar.Split(r.local(1))
		}
		entry := &known[day&(knownDays-1)]
		if entry.day != day || !entry.isKnown {
			x, err := f(r)
			if err != nil {
				return false
			}
			*entry = dayResult{day, x.Int, true}
		}
		results[i] = entry.result
	}
	if r.Out.Form == vec.Floats {
		r.Out.Floats, r.Out.Ints = vec.Resize(r.Out.Floats, r.Len), results[:0]
		copy(vec.Raw(r.Out.Floats), vec.Raw(results))
	}
	return true
}
