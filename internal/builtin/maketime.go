package builtin

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"daybreak/internal/calendar"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// SpanParameters names the parameters of make_interval, each of which is 0 unless given.
var SpanParameters = []string{"years", "months", "weeks", "days", "hours", "mins", "secs"}

func (r registry) addTimeMakers() {
	const date, clock = "int4, int4, int4", "int4, int4, float8"
	r.add("make_date("+date+") date", fallible(makeDate))
	r.add("make_time("+clock+") time", fallible(func(r *row) (vec.Value, error) { return makeTime(r, 0) }))
	r.add(each(timestamps, "make_T("+date+", "+clock+") T")+"; make_timestamptz("+date+", "+clock+", text) timestamptz", fallible(makeTimestamp))
	r.addSpan("make_interval(int4, "+date+", "+clock+") interval", func(r *row) (sqltype.Span, error) {
		seconds := math.RoundToEven(r.float(6) * calendar.Second)
		micros, ok := addExact(r.int(4)*calendar.Hour+r.int(5)*calendar.Minute, int64(seconds))
		s, err := makeSpan(r.int(0)*12+r.int(1), r.int(2)*7+r.int(3), 0, true)
		if err = cmp.Or(err, floatError('+', r.float(6), 0, seconds)); err != nil {
			return s, err
		}
		return makeSpan(int64(s.Months), int64(s.Days), micros, ok && fitsInt64(seconds))
	})
	r.add("to_timestamp(float8) timestamptz", fallible(func(r *row) (vec.Value, error) {
		if math.IsInf(r.float(0), 0) {
			return intValue(infiniteTimestamp(r.float(0) < 0)), nil
		}
		micros := math.RoundToEven((r.float(0) + calendar.UnixEpoch/calendar.Second) * calendar.Second)
		return finiteTimestamp(int64(micros), fitsInt64(micros))
	}))
	r.add("isfinite(date) bool", total(func(r *row) vec.Value { return boolValue(!isInfiniteDate(r.int(0))) }))
	r.add(each(timestamps, "isfinite(T) bool"), total(func(r *row) vec.Value { return boolValue(!calendar.IsInfinite(r.int(0))) }))
	r.add("isfinite(interval) bool", total(func(r *row) vec.Value { return boolValue(spanInfinity(r.span(0)) == 0) }))
	r.add(each("text interval", "timezone(T, timestamp) timestamptz; timezone(T, timestamptz) timestamp"), fallible(atTimeZone))
	r.add(each("text interval", "timezone(T, timetz) timetz"), varying(fallible(atTimeZone)))
}

func makeDate(r *row) (vec.Value, error) {
	y, m, d := int(r.int(0)), int(r.int(1)), int(r.int(2))
	if y < 0 {
		y++
	}
	if r.int(0) == 0 || m < 1 || m > 12 || d < 1 || d > calendar.DaysInMonth(y, m) {
		return vec.Null, sqlstate.DatetimeFieldOverflow.Errorf("date field value out of range: %d-%02d-%02d", r.int(0), m, d)
	}
	return dateValue(calendar.Days(y, m, d))
}

func makeTime(r *row, first int) (vec.Value, error) {
	h, m, s := r.int(first), r.int(first+1), math.RoundToEven(r.float(first+2)*calendar.Second)
	micros := h*calendar.Hour + m*calendar.Minute + int64(s)
	if h >= 0 && h <= 24 && m >= 0 && m < 60 && s >= 0 && s <= calendar.Minute && micros <= calendar.Day {
		return intValue(micros), nil
	}
	return vec.Null, sqlstate.DatetimeFieldOverflow.Errorf("time field value out of range: %d:%02d:%02g", h, m, r.float(first+2))
}

func makeTimestamp(r *row) (vec.Value, error) {
	date, err := makeDate(r)
	if err != nil {
		return vec.Null, err
	}
	clock, err := makeTime(r, 3)
	if err != nil {
		return vec.Null, err
	}
	local := onDate(date.Int, clock.Int)
	if len(r.Args) == 6 {
		return timestampValue(r.fromLocal(local))
	}
	if strings.IndexAny(r.text(6), "+-0123456789") == 0 {
		return vec.Null, sqlstate.Unsupported("the numeric zone %q in make_timestamptz", r.text(6))
	}
	zone, err := r.zone(6)
	if err != nil {
		return vec.Null, err
	}
	return timestampValue(calendar.ToUTC(local, zone))
}

// zone reads a time zone from its name, or from an interval.
func (r *row) zone(arg int) (*time.Location, error) {
	if r.kind(arg) == sqltype.Interval {
		if s := r.span(arg); s.Months != 0 || s.Days != 0 {
			return nil, sqlstate.InvalidParameterValue.Errorf("interval time zone must not include months or days")
		}
	}
	if r.location != nil && r.text(arg) == r.locationKey {
		return r.location, nil
	}
	var err error
	if r.locationKey = string(r.bytes(arg)); r.kind(arg) == sqltype.Interval {
		seconds := int(int32(r.span(arg).Micros / calendar.Second))
		r.location = time.FixedZone(strconv.Itoa(seconds), seconds)
	} else {
		r.location, err = calendar.Zone(r.locationKey)
	}
	return r.location, err
}

func atTimeZone(r *row) (vec.Value, error) {
	if r.kind(1) != sqltype.TimeTZ && calendar.IsInfinite(r.int(1)) {
		return intValue(r.int(1)), nil
	}
	zone, err := r.zone(0)
	switch {
	case err != nil:
		return vec.Null, err
	case r.kind(1) == sqltype.Timestamp:
		return timestampValue(calendar.ToUTC(r.int(1), zone))
	case r.kind(1) == sqltype.TimestampTZ:
		return timestampValue(calendar.ToLocal(r.int(1), zone))
	}
	t, east := r.zonedTime(1), int64(calendar.Offset(r.Env.Now, zone))
	_, micros := calendar.Split(t.Micros + (int64(t.SecondsWest)+east)*calendar.Second)
	return r.zonedTimeValue(sqltype.ZonedTime{Micros: micros, SecondsWest: int32(-east)}), nil
}
