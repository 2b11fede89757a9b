package builtin

import (
	"cmp"

	"daybreak/internal/calendar"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

func (r registry) addTimeArithmetic() {
	r.addIntervals()
	r.addShift("date", "int4", "date", func(r *row, x, by int, sign int64) (vec.Value, error) {
		if isInfiniteDate(r.int(x)) {
			return intValue(r.int(x)), nil
		}
		return dateValue(r.int(x) + sign*r.int(by))
	})
	r.addShift("date", "interval", "timestamp", shiftTimestamp)
	r.addShift("timestamp", "interval", "timestamp", shiftTimestamp)
	r.addShift("timestamptz", "interval", "timestamptz", shiftTimestamp)
	r.addShift("time", "interval", "time", shiftTime)
	r.addShift("timetz", "interval", "timetz", shiftTime)
	r.add("+(date, time) timestamp; +(date, timetz) timestamptz", fallible(func(r *row) (vec.Value, error) { return r.dateAndTime(0, 1) }))
	r.add("+(time, date) timestamp; +(timetz, date) timestamptz", fallible(func(r *row) (vec.Value, error) { return r.dateAndTime(1, 0) }))
	r.add("-(date, date) int4", fallible(func(r *row) (vec.Value, error) {
		if isInfiniteDate(r.int(0)) || isInfiniteDate(r.int(1)) {
			return vec.Null, sqlstate.DatetimeFieldOverflow.Errorf("cannot subtract infinite dates")
		}
		return intValue(r.int(0) - r.int(1)), nil
	}))
	r.add("-(time, time) interval", total(func(r *row) vec.Value { return r.spanValue(sqltype.Span{Micros: r.int(0) - r.int(1)}) }))
	r.addSpan(each(timestamps, "-(T, T) interval"), func(r *row) (sqltype.Span, error) {
		if a, b := r.int(0), r.int(1); calendar.IsInfinite(a) || calendar.IsInfinite(b) {
			return infiniteSpan(cmp.Compare(a, b))
		}
		micros, ok := subExact(r.int(0), r.int(1))
		return makeSpan(0, micros/calendar.Day, micros%calendar.Day, ok)
	})
	r.addSpan(each(timestamps, "age(T, T) interval"), func(r *row) (sqltype.Span, error) { return age(r.local(0), r.local(1), r.int(0) < r.int(1)) })
}

const timestamps = "timestamp timestamptz"

// addShift registers x + by, by + x and x - by. The function is told which argument is which.
func (r registry) addShift(x, by, result string, f func(r *row, x, by int, sign int64) (vec.Value, error)) {
	r.add("+("+x+", "+by+") "+result, fallible(func(r *row) (vec.Value, error) { return f(r, 0, 1, 1) }))
	r.add("+("+by+", "+x+") "+result, fallible(func(r *row) (vec.Value, error) { return f(r, 1, 0, 1) }))
	r.add("-("+x+", "+by+") "+result, fallible(func(r *row) (vec.Value, error) { return f(r, 0, 1, -1) }))
}

func dateValue(date int64) (vec.Value, error) {
	if date < calendar.MinDate || date >= calendar.EndDate {
		return vec.Null, errDateRange
	}
	return intValue(date), nil
}

// finiteTimestamp checks the range of a timestamp that was computed without overflow if ok.
func finiteTimestamp(timestamp int64, ok bool) (vec.Value, error) {
	if !ok || !calendar.InRange(timestamp) {
		return vec.Null, errTimestampRange
	}
	return intValue(timestamp), nil
}

// today is the start of the present day on the session's clocks.
func (r *row) today() int64 { return midnight(dateOf(calendar.ToLocal(r.Env.Now, r.Env.Zone))) }

// onDate returns the timestamp of a time of day, which stays out of range if the date is.
func onDate(date, micros int64) int64 {
	return min(max(date, calendar.MinDate-2), calendar.EndTimestamp/calendar.Day+2)*calendar.Day + micros
}

// shiftTimestamp adds months and then days on the local calendar, and then the time that passes.
func shiftTimestamp(r *row, x, by int, sign int64) (vec.Value, error) {
	at := r.int(x)
	if r.kind(x) == sqltype.Date {
		at = midnight(at)
	}
	s, err := addSpans(sqltype.Span{}, r.span(by), sign)
	switch infinity := infiniteTimestamp(spanInfinity(s) < 0); {
	case !calendar.InRange(at) && !calendar.IsInfinite(at):
		return vec.Null, errTimestampRange
	case err != nil:
		return vec.Null, err
	case spanInfinity(s) != 0:
		if calendar.IsInfinite(at) && at != infinity {
			return vec.Null, errTimestampRange
		}
		return intValue(infinity), nil
	case calendar.IsInfinite(at):
		return intValue(at), nil
	}
	move := func(to func(date int64) int64) bool {
		date, micros := calendar.Split(r.toLocal(at))
		at = r.fromLocal(onDate(to(date), micros))
		return calendar.InRange(at)
	}
	if s.Months != 0 && !move(func(date int64) int64 { return addMonths(date, int(s.Months)) }) ||
		s.Days != 0 && !move(func(date int64) int64 { return date + int64(s.Days) }) {
		return vec.Null, errTimestampRange
	}
	return finiteTimestamp(addExact(at, s.Micros))
}

// toLocal is the inverse of fromLocal.
func (r *row) toLocal(at int64) int64 {
	if r.Type.Kind == sqltype.TimestampTZ {
		return calendar.ToLocal(at, r.Env.Zone)
	}
	return at
}

// addMonths keeps the day of the month, or else takes the month's last.
func addMonths(date int64, months int) int64 {
	year, month, day := calendar.Civil(date)
	return min(calendar.Days(year, month+months, day), calendar.Days(year, month+months+1, 0))
}

func shiftTime(r *row, x, by int, sign int64) (vec.Value, error) {
	if spanInfinity(r.span(by)) != 0 {
		return vec.Null, sqlstate.DatetimeFieldOverflow.Errorf("cannot shift a time by an infinite interval")
	}
	t := r.clock(x)
	if _, t.Micros = calendar.Split(t.Micros + sign*r.span(by).Micros); r.kind(x) == sqltype.Time {
		return intValue(t.Micros), nil
	}
	return r.zonedTimeValue(t), nil
}

// clock returns a time with time zone, or a time as if it were in UTC.
func (r *row) clock(arg int) sqltype.ZonedTime {
	if r.kind(arg) == sqltype.Time {
		return sqltype.ZonedTime{Micros: r.int(arg)}
	}
	return r.zonedTime(arg)
}

func (r *row) dateAndTime(date, clock int) (vec.Value, error) {
	at, t := midnight(r.int(date)), r.clock(clock)
	if calendar.IsInfinite(at) {
		return intValue(at), nil
	}
	return finiteTimestamp(at+t.Micros+int64(t.SecondsWest)*calendar.Second, calendar.InRange(at))
}

// age subtracts two local times field by field, borrowing days from the earlier one's month.
func age(a, b int64, negative bool) (sqltype.Span, error) {
	if calendar.IsInfinite(a) || calendar.IsInfinite(b) {
		return infiniteSpan(cmp.Compare(a, b))
	}
	sign := int64(1)
	if negative {
		a, b, sign = b, a, -1
	}
	lateDate, lateMicros := calendar.Split(a)
	earlyDate, earlyMicros := calendar.Split(b)
	lateYear, lateMonth, lateDay := calendar.Civil(lateDate)
	year, month, day := calendar.Civil(earlyDate)
	borrowed, micros := calendar.Split(lateMicros - earlyMicros)
	months, days := int64((lateYear-year)*12+lateMonth-month), int64(lateDay-day)+borrowed
	for ; days < 0; months-- {
		days += int64(calendar.DaysInMonth(year, month))
	}
	return makeSpan(sign*months, sign*days, sign*micros, true)
}
