package builtin

import (
	"math"
	"time"

	"daybreak/internal/calendar"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

var (
	errDateRange      = sqlstate.DatetimeFieldOverflow.Errorf("date out of range")
	errTimestampRange = sqlstate.DatetimeFieldOverflow.Errorf("timestamp out of range")
	errIntervalRange  = sqlstate.DatetimeFieldOverflow.Errorf("interval out of range")
)

func isInfiniteDate(date int64) bool {
	return date == calendar.DateInfinity || date == calendar.DateNegativeInfinity
}

// spanInfinity returns the sign of an infinite interval, or 0.
func spanInfinity(s sqltype.Span) int {
	switch s {
	case calendar.SpanInfinity:
		return 1
	case calendar.SpanNegativeInfinity:
		return -1
	default:
		return 0
	}
}

// timestampValue checks the range of a timestamp.
func timestampValue(timestamp int64) (vec.Value, error) {
	if !calendar.InRange(timestamp) && !calendar.IsInfinite(timestamp) {
		return vec.Null, errTimestampRange
	}
	return intValue(timestamp), nil
}

// midnight returns the start of a date. That of a date too late for a timestamp is out of range, yet finite.
func midnight(date int64) int64 {
	if isInfiniteDate(date) {
		return infiniteTimestamp(date < 0)
	}
	return onDate(date, 0)
}

func infiniteTimestamp(negative bool) int64 {
	if negative {
		return calendar.TimestampNegativeInfinity
	}
	return calendar.TimestampInfinity
}

func dateOf(timestamp int64) int64 {
	if calendar.IsInfinite(timestamp) {
		return min(max(timestamp, math.MinInt32), math.MaxInt32)
	}
	date, _ := calendar.Split(timestamp)
	return date
}

// local returns a date, timestamp or timestamptz as the session's clocks show it.
func (r *row) local(arg int) int64 {
	switch r.kind(arg) {
	case sqltype.Date:
		return midnight(r.int(arg))
	case sqltype.TimestampTZ:
		return calendar.ToLocal(r.int(arg), r.Env.Zone)
	default:
		return r.int(arg)
	}
}

// fromLocal is the inverse of local, for a result that is a timestamp or a timestamptz. It does not check the range.
func (r *row) fromLocal(local int64) int64 {
	if r.Type.Kind == sqltype.TimestampTZ {
		return calendar.ToUTC(local, r.Env.Zone)
	}
	return local
}

// zonedTimeAt returns what a zone's clocks show at a finite instant.
func zonedTimeAt(instant int64, zone *time.Location) sqltype.ZonedTime {
	_, micros := calendar.Split(calendar.ToLocal(instant, zone))
	return sqltype.ZonedTime{Micros: micros, SecondsWest: int32(-calendar.Offset(instant, zone))}
}

// Promote casts a date or a timestamp to the type that it is compared with. Unlike the ordinary cast it cannot fail:
// a value beyond that type's range still sorts between its finite values and its infinities.
func Promote(from, to sqltype.Kind) *expr.Func {
	if from == sqltype.Date && to == sqltype.Timestamp {
		return promoteDate
	}
	return promoteLocal
}

var (
	promoteLocal = asCast(total(promote))
	promoteDate  = asCast(withDateFloor(total(promote)))
)

func promote(r *row) vec.Value { return intValue(r.fromLocal(r.local(0))) }

func withDateFloor(f expr.Func) expr.Func {
	f.Floor = func(bound vec.Value) (floor vec.Value, exact, ok bool) {
		date := dateOf(bound.Int)
		return intValue(date), midnight(date) == bound.Int, calendar.InRange(bound.Int) || calendar.IsInfinite(bound.Int)
	}
	return f
}

// castToDates has a loop of its own, because reports filter and group by it.
func castToDates(c *expr.Call) error {
	timestamps, dates := c.Args[0].Ints[:c.Len], c.Out.ResetInts(c.Type, c.Len)
	if c.Args[0].Type.Kind == sqltype.TimestampTZ {
		for i, instant := range timestamps {
			dates[i] = calendar.ToLocal(instant, c.Env.Zone)
		}
		timestamps = dates
	}
	for i, timestamp := range timestamps {
		dates[i] = dateOf(timestamp)
	}
	return nil
}

func (t *castTable) addTimeCasts() {
	convert := fallible(func(r *row) (vec.Value, error) { return timestampValue(promote(r).Int) })
	t.add("date timestamp", "timestamp timestamptz", Implicit, convert)
	t.add("timestamptz", "timestamp", Assignment, convert)
	t.add("timestamp timestamptz", "date", Assignment, expr.Func{New: func(*expr.Expr) expr.Kernel { return castToDates }})
	t.add("timestamp timestamptz", "time", Assignment, total(func(r *row) vec.Value {
		_, micros := calendar.Split(r.local(0))
		return vec.Value{Int: micros, Null: calendar.IsInfinite(r.int(0))}
	}))
	t.add("timestamptz", "timetz", Assignment, total(func(r *row) vec.Value {
		if calendar.IsInfinite(r.int(0)) {
			return vec.Null
		}
		return r.zonedTimeValue(zonedTimeAt(r.int(0), r.Env.Zone))
	}))
	t.add("timetz", "time", Assignment, total(func(r *row) vec.Value { return intValue(r.zonedTime(0).Micros) }))
	t.add("time", "timetz", Implicit, varying(total(func(r *row) vec.Value {
		zoned := zonedTimeAt(calendar.ToUTC(r.today()+r.int(0), r.Env.Zone), r.Env.Zone)
		zoned.Micros = r.int(0)
		return r.zonedTimeValue(zoned)
	})))
	t.add("time", "interval", Implicit, total(func(r *row) vec.Value { return r.spanValue(sqltype.Span{Micros: r.int(0)}) }))
	t.add("interval", "time", Assignment, fallible(func(r *row) (vec.Value, error) {
		if spanInfinity(r.span(0)) != 0 {
			return vec.Null, sqlstate.DatetimeFieldOverflow.Errorf("cannot convert infinite interval to time")
		}
		_, micros := calendar.Split(r.span(0).Micros)
		return intValue(micros), nil
	}))
}
