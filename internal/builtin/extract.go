package builtin

import (
	"math"

	"daybreak/internal/calendar"
	"daybreak/internal/numeric"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

func (r registry) addExtract() {
	const both = "extract(text, T) numeric; date_part(text, T) float8"
	r.add(each(timestamps, both), daily(byUnit(timestampField)))
	r.add(each("time timetz", both), fallible(byUnit(clockField)))
	r.add(each("interval", both), fallible(byUnit(spanField)))
	r.add("extract(text, date) numeric", daily(byUnit(exactDateField)))
	// PostgreSQL casts the date to a timestamp before it looks at the unit, even one that is NULL.
	r.add("date_part(text, date) float8", seeingNulls(fallible(func(r *row) (vec.Value, error) {
		if r.isNull(1) {
			return vec.Null, nil
		}
		if _, err := timestampValue(midnight(r.int(1))); err != nil || r.isNull(0) {
			return vec.Null, err
		}
		return byUnit(timestampField)(r)
	})))
}

func byUnit(field func(*row, unit) (vec.Value, error)) func(*row) (vec.Value, error) {
	return func(r *row) (vec.Value, error) {
		u, err := r.unit()
		if err != nil {
			return vec.Null, err
		}
		return field(r, u)
	}
}

// A field is an exact numeric for extract, and a float for date_part.
func (r *row) isExact() bool { return r.Type.Kind == sqltype.Numeric }

func (r *row) wholeField(n int64) vec.Value {
	if r.isExact() {
		return intValue(n)
	}
	return vec.FloatValue(float64(n))
}

// secondsField returns a sum of whole seconds and microseconds, in seconds.
func (r *row) secondsField(seconds, micros int64) (vec.Value, error) {
	if r.isExact() {
		return numeric.Add(intValue(seconds), vec.Value{Int: micros, Scale: 6})
	}
	return vec.FloatValue(float64(seconds) + float64(micros)/calendar.Second), nil
}

// infiniteField is a field of an infinite value: infinite if the field grows for ever, and otherwise NULL.
func (r *row) infiniteField(grows bool, sign int64) vec.Value {
	switch f := math.Inf(int(sign >> 63)); {
	case !grows:
		return vec.Null
	case r.isExact():
		return numeric.FromFloat(f, 1)
	default:
		return vec.FloatValue(f)
	}
}

// timeField returns a unit up to hour.
func (r *row) timeField(u unit, micros int64) (vec.Value, error) {
	inMinute := micros % calendar.Minute
	switch {
	case u == hour:
		return r.wholeField(micros / calendar.Hour), nil
	case u == minute:
		return r.wholeField(micros % calendar.Hour / calendar.Minute), nil
	case r.isExact():
		return vec.Value{Int: inMinute, Scale: 3 * uint8(u)}, nil
	default:
		fraction := inMinute % calendar.Second
		return vec.FloatValue(float64((inMinute-fraction)/unitMicros[u]) + float64(fraction)/float64(unitMicros[u])), nil
	}
}

func (r *row) zoneField(u unit, secondsEast int64) vec.Value {
	return r.wholeField([...]int64{secondsEast, secondsEast / 3600, secondsEast / 60 % 60}[u-zoneOffset])
}

func timestampField(r *row, u unit) (vec.Value, error) {
	local := r.local(1)
	date, micros := calendar.Split(local)
	switch {
	case calendar.IsInfinite(local):
		return r.infiniteField(year <= u && u <= isoYear, local), nil
	case u <= hour:
		return r.timeField(u, micros)
	case u >= zoneOffset && r.kind(1) == sqltype.TimestampTZ:
		return r.zoneField(u, (local-r.int(1))/calendar.Second), nil
	case u >= zoneOffset:
		return vec.Null, r.unsupportedUnit()
	case u == epoch && r.kind(1) == sqltype.Date:
		return r.unixSeconds(local)
	case u == epoch:
		return r.unixSeconds(r.int(1))
	case u == julian && r.isExact():
		fraction, _ := numeric.Div(intValue(micros), intValue(int64(calendar.Day)))
		return numeric.Add(intValue(dateField(u, date)), fraction)
	case u == julian:
		return vec.FloatValue(float64(dateField(u, date)) + float64(micros)/calendar.Day), nil
	default:
		return r.wholeField(dateField(u, date)), nil
	}
}

func (r *row) unixSeconds(timestamp int64) (vec.Value, error) {
	if micros, ok := subExact(timestamp, calendar.UnixEpoch); ok {
		return r.secondsField(0, micros)
	}
	return r.secondsField(-calendar.UnixEpoch/calendar.Second, timestamp)
}

func exactDateField(r *row, u unit) (vec.Value, error) {
	switch date := r.int(1); {
	case u <= hour || u >= zoneOffset:
		return vec.Null, r.unsupportedUnit()
	case isInfiniteDate(date):
		return r.infiniteField(year <= u && u <= isoYear, date), nil
	case u == epoch:
		return intValue((date - calendar.UnixEpoch/calendar.Day) * secondsPerDay), nil
	default:
		return intValue(dateField(u, date)), nil
	}
}

func clockField(r *row, u unit) (vec.Value, error) {
	switch t := r.clock(1); {
	case u <= hour:
		return r.timeField(u, t.Micros)
	case u == epoch:
		return r.secondsField(int64(t.SecondsWest), t.Micros)
	case u >= zoneOffset && r.kind(1) == sqltype.TimeTZ:
		return r.zoneField(u, -int64(t.SecondsWest)), nil
	default:
		return vec.Null, r.unsupportedUnit()
	}
}

func spanField(r *row, u unit) (vec.Value, error) {
	const secondsPerYear = 365.25 * secondsPerDay
	s := r.span(1)
	switch months := int64(s.Months); {
	case u == week || u > epoch:
		return vec.Null, r.unsupportedUnit()
	case spanInfinity(s) != 0:
		return r.infiniteField(u == hour || u == day || u >= year, s.Micros), nil
	case u <= hour:
		return r.timeField(u, s.Micros)
	case u == day:
		return r.wholeField(int64(s.Days)), nil
	case u == month:
		return r.wholeField(months % 12), nil
	case u == quarter:
		return r.wholeField(months%12/3 + 1), nil
	case u == epoch:
		return r.secondsField(months/12*secondsPerYear+(months%12*daysPerMonth+int64(s.Days))*secondsPerDay, s.Micros)
	default:
		return r.wholeField(months / unitMonths[u]), nil
	}
}
