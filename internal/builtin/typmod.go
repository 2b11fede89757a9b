package builtin

import (
	"strings"

	"daybreak/internal/calendar"
	"daybreak/internal/expr"
	"daybreak/internal/numeric"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

var (
	fitNumeric    = asCast(fallible(func(r *row) (vec.Value, error) { return numeric.Fit(r.numeric(0), r.Type.Mod) }))
	fitCharacters = asCast(fallible(func(r *row) (vec.Value, error) {
		if _, rest := splitAt(r.text(0), int64(r.Type.Mod-4)); strings.Trim(rest, " ") != "" {
			return vec.Null, sqlstate.StringDataRightTruncation.Errorf("value too long for type %s(%d)", r.Type, r.Type.Mod-4)
		}
		return cutToLength(r), nil
	}))
	cutCharacters = asCast(total(cutToLength))
	fitInterval   = asCast(fallible(cutInterval))
	fitSeconds    = asCast(total(func(r *row) vec.Value {
		if r.Type.Kind == sqltype.TimeTZ {
			t := r.zonedTime(0)
			t.Micros = roundMicros(t.Micros, r.Type.Mod)
			return r.zonedTimeValue(t)
		}
		if calendar.IsInfinite(r.int(0)) {
			return intValue(r.int(0))
		}
		return intValue(roundMicros(r.int(0), r.Type.Mod))
	}))
)

var fitArrays = func() map[*expr.Func]*expr.Func {
	lifted := map[*expr.Func]*expr.Func{}
	for _, f := range []*expr.Func{fitNumeric, fitCharacters, cutCharacters, fitInterval, fitSeconds} {
		lifted[f] = elementwise(f)
	}
	return lifted
}()

// Fit returns the cast that applies the typmod of its result to a value of this kind.
func Fit(k sqltype.Kind, how Coercion) *expr.Func {
	switch {
	case k.IsArray():
		return fitArrays[Fit(k.Element(), how)]
	case k == sqltype.Numeric:
		return fitNumeric
	case k == sqltype.Interval:
		return fitInterval
	case !k.IsText():
		return fitSeconds
	case how == Explicit:
		return cutCharacters
	default:
		return fitCharacters
	}
}

// splitAt splits s after n characters.
func splitAt(s string, n int64) (head, rest string) {
	for i := range s {
		if n <= 0 {
			return s[:i], s[i:]
		}
		n--
	}
	return s, ""
}

func cutToLength(r *row) vec.Value {
	length := int(r.Type.Mod - 4)
	head, _ := splitAt(r.text(0), int64(length))
	if r.Type.Kind != sqltype.Bpchar {
		return textValue(head)
	}
	padded := append(r.buffer(), head...)
	for range length - len([]rune(head)) {
		padded = append(padded, ' ')
	}
	return r.built(padded)
}

// roundMicros rounds to some decimals of a second. A half goes away from zero.
func roundMicros(micros int64, decimals int32) int64 {
	unit := vec.Pow10[6-min(decimals, 6)]
	return micros - micros%unit + micros%unit*2/unit*unit
}

// cutInterval drops what is finer than the last field that the typmod names, and rounds the seconds.
func cutInterval(r *row) (vec.Value, error) {
	s, fields := r.span(0), r.Type.Mod>>16
	switch {
	case spanInfinity(s) != 0:
		return r.spanValue(s), nil
	case fields&fieldBits[second] != 0:
		rounded := roundMicros(s.Micros, r.Type.Mod&0xffff)
		if rounded != 0 && (rounded < 0) != (s.Micros < 0) {
			return vec.Null, errIntervalRange
		}
		s.Micros = rounded
		return r.spanValue(s), nil
	}
	last := minute
	for last < year && fields&fieldBits[last] == 0 {
		last++
	}
	return r.spanValue(cutSpan(s, last)), nil
}

// fieldBits holds the bit of each field in the upper half of an interval's typmod.
var fieldBits = [...]int32{second: 1 << 12, minute: 1 << 11, hour: 1 << 10, day: 1 << 3, month: 1 << 1, year: 1 << 2}
