package codec

import (
	"errors"
	"strings"
	"time"

	"daybreak/internal/calendar"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// offsetLimit bounds the seconds between a written time's zone and UTC.
const offsetLimit = 16 * 3600

// parseMoment is the input function of dates, times and timestamps.
func parseMoment(dst *vec.Vector, text string, t sqltype.Type, zone *time.Location) error {
	m := moment{timeOnly: t.Kind == sqltype.Time || t.Kind == sqltype.TimeTZ, zone: zone}
	err := m.read(text)
	if err == nil {
		err = m.appendTo(dst, t.Kind)
	}
	switch {
	case errors.Is(err, errFormat):
		name := strings.TrimSuffix(t.String(), " without time zone")
		return sqlstate.InvalidDatetimeFormat.Errorf(`invalid input syntax for type %s: "%s"`, name, text)
	case errors.Is(err, errField):
		return sqlstate.DatetimeFieldOverflow.Errorf(`date/time field value out of range: "%s"`, text)
	case errors.Is(err, errOffset):
		return sqlstate.InvalidTimeZoneDisplacement.Errorf(`time zone displacement out of range: "%s"`, text)
	default:
		return err
	}
}

func (m *moment) appendTo(dst *vec.Vector, kind sqltype.Kind) error {
	days := calendar.Days(m.year, m.month, m.day)
	switch {
	case kind == sqltype.Time:
		dst.AppendInt(m.clock())
	case kind == sqltype.TimeTZ:
		offset, err := m.offset(days)
		if err != nil {
			return err
		}
		dst.EndBytes(sqltype.ZonedTime{Micros: m.clock(), SecondsWest: int32(-offset)}.Append(dst.Data))
	case m.special != nil && kind == sqltype.Date:
		dst.AppendInt(m.special.date)
	case m.special != nil:
		dst.AppendInt(m.special.timestamp)
	case !isFiniteDate(days):
		return errField
	case kind == sqltype.Date:
		dst.AppendInt(days)
	case days > calendar.EndTimestamp/calendar.Day:
		return errField
	default:
		micros := days*calendar.Day + m.clock()
		if kind == sqltype.TimestampTZ {
			micros = calendar.ToUTC(micros, m.zone)
		}
		if !calendar.InRange(micros) {
			return errField
		}
		dst.AppendInt(micros)
	}
	return nil
}

// offset returns the seconds by which the zone of a time of day is ahead of UTC.
func (m *moment) offset(days int64) (int64, error) {
	if m.has(hasDate) {
		local := days*calendar.Day + m.clock()
		return (local - calendar.ToUTC(local, m.zone)) / calendar.Second, nil
	}
	if isFixed(m.zone) {
		return int64(calendar.Offset(0, m.zone)), nil
	}
	return 0, sqlstate.Unsupported("a time with time zone whose offset depends on today's date").
		WithHint("Write the offset, as in '12:00+02'.")
}

func isFixed(zone *time.Location) bool {
	if zone == nil {
		return true
	}
	start, end := time.Time{}.In(zone).ZoneBounds()
	return start.IsZero() && end.IsZero()
}

// parseOffset reads a zone written as +h, +hmm, +h:m or +h:m:s.
func parseOffset(text string) (*time.Location, error) {
	rest, negative := cutSign(text)
	var parts [3]int64
	for i, more := 0, true; more && i < len(parts); i++ {
		var err error
		if parts[i], rest, err = cutNumber(rest, 32); err != nil {
			return nil, errOffset
		}
		if i < len(parts)-1 {
			rest, more = strings.CutPrefix(rest, ":")
		}
	}
	if len(text) > 3 && isDigits(text[1:]) {
		parts[0], parts[1] = parts[0]/100, parts[0]%100
	}
	seconds := int(parts[0]*3600 + parts[1]*60 + parts[2])
	switch {
	case seconds >= offsetLimit || parts[1] > 59 || parts[2] > 59:
		return nil, errOffset
	case rest != "":
		return nil, errFormat
	case negative:
		seconds = -seconds
	}
	return time.FixedZone("", seconds), nil
}
