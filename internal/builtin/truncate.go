package builtin

import (
	"time"

	"daybreak/internal/calendar"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

func (r registry) addTruncation() {
	r.add("date_trunc(text, timestamp) timestamp", daily(func(r *row) (vec.Value, error) { return truncate(r, time.UTC) }))
	r.add("date_trunc(text, timestamptz) timestamptz", daily(func(r *row) (vec.Value, error) { return truncate(r, r.Env.Zone) }))
	r.add("date_trunc(text, timestamptz, text) timestamptz", fallible(func(r *row) (vec.Value, error) {
		zone, err := r.zone(2)
		if err != nil {
			return vec.Null, err
		}
		return truncate(r, zone)
	}))
	r.addSpan("date_trunc(text, interval) interval", truncateSpan)
	r.add(each(timestamps, "date_bin(interval, T, T) T"), fallible(dateBin))
}

// truncationUnit reads a unit that has a length.
func (r *row) truncationUnit() (unit, error) {
	u, err := r.unit()
	switch {
	case u >= zoneOffset:
		return u, r.unsupportedUnit()
	case u > millennium:
		return u, r.unknownUnit()
	default:
		return u, err
	}
}

func truncate(r *row, zone *time.Location) (vec.Value, error) {
	at := r.int(1)
	u, err := r.truncationUnit()
	if err != nil || calendar.IsInfinite(at) {
		return intValue(at), err
	}
	date, micros := calendar.Split(calendar.ToLocal(at, zone))
	switch {
	case u <= hour:
		return timestampValue(at - micros%unitMicros[u])
	case u == week:
		date -= daysSinceMonday(date)
	case u > week:
		y, m, _ := calendar.Civil(date)
		first := 12 * boolValue(u >= century).Int // Centuries and millennia begin with the year 1.
		date = calendar.Days(0, int(floorTo(int64(y*12+m-1)-first, unitMonths[u])+first)+1, 1)
	}
	return timestampValue(calendar.ToUTC(onDate(date, 0), zone))
}

func truncateSpan(r *row) (sqltype.Span, error) {
	s := r.span(1)
	switch u, err := r.truncationUnit(); {
	case err != nil || spanInfinity(s) != 0:
		return s, err
	case u == week:
		return s, r.unsupportedUnit()
	default:
		return cutSpan(s, u), nil
	}
}

// cutSpan drops what is finer than a unit.
func cutSpan(s sqltype.Span, u unit) sqltype.Span {
	switch {
	case u <= hour:
		s.Micros -= s.Micros % unitMicros[u]
	case u == day:
		s.Micros = 0
	default:
		s = sqltype.Span{Months: s.Months - s.Months%int32(unitMonths[u])}
	}
	return s
}

func dateBin(r *row) (vec.Value, error) {
	stride, at, origin := r.span(0), r.int(1), r.int(2)
	days, daysFit := multiplication.checked(int64(stride.Days), calendar.Day)
	width, widthFits := addExact(days, stride.Micros)
	elapsed, elapsedFits := subExact(at, origin)
	switch {
	case calendar.IsInfinite(at):
		return intValue(at), nil
	case calendar.IsInfinite(origin):
		return vec.Null, sqlstate.DatetimeFieldOverflow.Errorf("origin out of range")
	case stride.Months != 0 && spanInfinity(stride) == 0:
		return vec.Null, sqlstate.FeatureNotSupported.Errorf("timestamps cannot be binned into intervals containing months or years")
	case !daysFit || !widthFits || !elapsedFits:
		return vec.Null, errIntervalRange
	case width <= 0:
		return vec.Null, sqlstate.DatetimeFieldOverflow.Errorf("stride must be greater than zero")
	}
	into := elapsed % width
	if into < 0 {
		into += width
	}
	return finiteTimestamp(subExact(at, into))
}
