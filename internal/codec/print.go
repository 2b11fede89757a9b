package codec

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"time"

	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// TextEncoder returns a type's output function, under PostgreSQL's default settings and in a time zone.
func TextEncoder(t sqltype.Type, zone *time.Location) Encoder {
	switch t.Kind {
	case sqltype.Bool:
		return func(dst []byte, v *vec.Vector, row int) []byte { return append(dst, "ft"[v.Ints[row]]) }
	case sqltype.Int2, sqltype.Int4, sqltype.Int8, sqltype.OID:
		return func(dst []byte, v *vec.Vector, row int) []byte { return strconv.AppendInt(dst, v.Ints[row], 10) }
	case sqltype.Float4:
		return func(dst []byte, v *vec.Vector, row int) []byte { return appendFloat(dst, v.Floats[row], 32) }
	case sqltype.Float8:
		return func(dst []byte, v *vec.Vector, row int) []byte { return appendFloat(dst, v.Floats[row], 64) }
	case sqltype.Numeric:
		return printNumeric
	case sqltype.Bytea:
		return func(dst []byte, v *vec.Vector, row int) []byte {
			return hex.AppendEncode(append(dst, `\x`...), v.Bytes(row))
		}
	case sqltype.Date:
		return func(dst []byte, v *vec.Vector, row int) []byte { return appendDate(dst, v.Ints[row]) }
	case sqltype.Time:
		return func(dst []byte, v *vec.Vector, row int) []byte { return appendClock(dst, uint64(v.Ints[row])) }
	case sqltype.TimeTZ:
		return printTimeTZ
	case sqltype.Timestamp:
		return func(dst []byte, v *vec.Vector, row int) []byte { return appendTimestamp(dst, v.Ints[row], false, nil) }
	case sqltype.TimestampTZ:
		return func(dst []byte, v *vec.Vector, row int) []byte { return appendTimestamp(dst, v.Ints[row], true, zone) }
	case sqltype.Interval:
		return func(dst []byte, v *vec.Vector, row int) []byte { return appendSpan(dst, sqltype.SpanOf(v.Bytes(row))) }
	case sqltype.UUID:
		return printUUID
	case sqltype.LSN:
		return func(dst []byte, v *vec.Vector, row int) []byte {
			lsn := v.Peek(row).LSN()
			return fmt.Appendf(dst, "%X/%X", lsn>>32, uint32(lsn))
		}
	case sqltype.Record:
		return recordPrinter(t, zone)
	case sqltype.Opaque:
		return opaquePrinter(t, zone)
	case sqltype.Int2Vector, sqltype.OIDVector:
		return printVector
	}
	if t.Kind.IsReference() {
		return printReference
	}
	if t.Kind.IsArray() {
		return arrayPrinter(t, zone)
	}
	return appendBytes
}

func printNumeric(dst []byte, v *vec.Vector, row int) []byte {
	if v.Form != vec.Ints {
		return appendBytes(dst, v, row)
	}
	coefficient, scale := v.Scaled(row)
	return vec.AppendScaledText(dst, coefficient, scale)
}

func printUUID(dst []byte, v *vec.Vector, row int) []byte {
	b := v.Bytes(row)
	dst = hex.AppendEncode(dst, b[:4])
	for _, group := range [...][]byte{b[4:6], b[6:8], b[8:10], b[10:]} {
		dst = hex.AppendEncode(append(dst, '-'), group)
	}
	return dst
}

// appendPadded appends x with zeros before it, to make at least width digits.
func appendPadded(dst []byte, x uint64, width int) []byte {
	for ; width > 1 && x < uint64(vec.Pow10[width-1]); width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendUint(dst, x, 10)
}
