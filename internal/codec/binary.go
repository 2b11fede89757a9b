// Package codec converts values between vectors and PostgreSQL's text and binary forms.
//
// A decoder or encoder is chosen once for a column, and may be shared between goroutines. Decoders do not apply a
// type's modifier. It is the caller who checks that a text form, or a plain string, is UTF-8.
package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"unicode/utf8"

	"daybreak/internal/calendar"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Decoder appends one value, which is not NULL, to dst. It does not keep src.
type Decoder func(dst *vec.Vector, src []byte) error

// Encoder appends a row of v, which is not NULL, to dst.
type Encoder func(dst []byte, v *vec.Vector, row int) []byte

var errBinary = sqlstate.InvalidBinaryRepresentation.Errorf("incorrect binary data format")

// BinaryDecoder returns a type's receive function.
func BinaryDecoder(t sqltype.Type) Decoder {
	switch t.Kind {
	case sqltype.Bool:
		return receiveBool
	case sqltype.Int2:
		return receiveInt2
	case sqltype.Int4:
		return receiveInt4
	case sqltype.Int8:
		return receiveInt8
	case sqltype.Float4:
		return receiveFloat4
	case sqltype.Float8:
		return receiveFloat8
	case sqltype.Numeric:
		return receiveNumeric
	case sqltype.Date:
		return receiveDate
	case sqltype.Time:
		return receiveTime
	case sqltype.TimeTZ:
		return receiveTimeTZ
	case sqltype.Timestamp, sqltype.TimestampTZ:
		return receiveTimestamp
	case sqltype.Interval, sqltype.UUID, sqltype.LSN:
		return receiveBytes(int(t.Size()))
	case sqltype.JSON, sqltype.Enum:
		return checkingUTF8(TextDecoder(t, nil))
	case sqltype.JSONB:
		return JSONBDecoder(checkingUTF8(parseJSONB))
	case sqltype.OID:
		return receiveOID
	case sqltype.Char:
		return receiveChar
	case sqltype.Record:
		return TextDecoder(t, nil)
	case sqltype.Opaque:
		return opaqueReceiver(t)
	}
	switch {
	case t.Kind > sqltype.Opaque && !t.Kind.IsArray():
		return refusing(sqlstate.Unsupported("binary input of type %s", t))
	case !t.Kind.IsArray():
		return copyBytes
	case t.Kind.IsCollatable():
		return ArrayBinaryDecoder(t, checkingUTF8(TextDecoder(t.Element(), nil)))
	default:
		return ArrayBinaryDecoder(t, BinaryDecoder(t.Element()))
	}
}

func refusing(err error) Decoder { return func(*vec.Vector, []byte) error { return err } }

// CheckUTF8 refuses what cannot be a string.
func CheckUTF8(b []byte) error {
	if !utf8.Valid(b) || bytes.IndexByte(b, 0) >= 0 {
		return sqlstate.CharacterNotInRepertoire.Errorf(`invalid byte sequence for encoding "UTF8"`)
	}
	return nil
}

func checkingUTF8(decode Decoder) Decoder {
	return func(dst *vec.Vector, src []byte) error {
		if err := CheckUTF8(src); err != nil {
			return err
		}
		return decode(dst, src)
	}
}

// jsonbVersion precedes the text of a jsonb in its binary form.
const jsonbVersion = 1

// JSONBDecoder reads the binary form of a jsonb, leaving its text to another decoder.
func JSONBDecoder(text Decoder) Decoder {
	return func(dst *vec.Vector, src []byte) error {
		if len(src) == 0 || src[0] != jsonbVersion {
			return errBinary
		}
		return text(dst, src[1:])
	}
}

func copyBytes(dst *vec.Vector, src []byte) error {
	dst.AppendBytes(src)
	return nil
}

func receiveBytes(size int) Decoder {
	return func(dst *vec.Vector, src []byte) error {
		if len(src) != size {
			return errBinary
		}
		return copyBytes(dst, src)
	}
}

func receiveBool(dst *vec.Vector, src []byte) error {
	if len(src) != 1 {
		return errBinary
	}
	dst.AppendInt(int64(min(src[0], 1)))
	return nil
}

func receiveInt2(dst *vec.Vector, src []byte) error {
	if len(src) != 2 {
		return errBinary
	}
	dst.AppendInt(int64(int16(binary.BigEndian.Uint16(src))))
	return nil
}

func receiveInt4(dst *vec.Vector, src []byte) error {
	if len(src) != 4 {
		return errBinary
	}
	dst.AppendInt(int64(int32(binary.BigEndian.Uint32(src))))
	return nil
}

func receiveInt8(dst *vec.Vector, src []byte) error {
	if len(src) != 8 {
		return errBinary
	}
	dst.AppendInt(int64(binary.BigEndian.Uint64(src)))
	return nil
}

func receiveFloat4(dst *vec.Vector, src []byte) error {
	if len(src) != 4 {
		return errBinary
	}
	dst.AppendFloat(float64(math.Float32frombits(binary.BigEndian.Uint32(src))))
	return nil
}

func receiveFloat8(dst *vec.Vector, src []byte) error {
	if len(src) != 8 {
		return errBinary
	}
	dst.AppendFloat(math.Float64frombits(binary.BigEndian.Uint64(src)))
	return nil
}

func receiveDate(dst *vec.Vector, src []byte) error {
	if len(src) != 4 {
		return errBinary
	}
	days := int64(int32(binary.BigEndian.Uint32(src)))
	if !isFiniteDate(days) && days != calendar.DateInfinity && days != calendar.DateNegativeInfinity {
		return sqlstate.DatetimeFieldOverflow.Errorf("date out of range")
	}
	dst.AppendInt(days)
	return nil
}

func receiveTimestamp(dst *vec.Vector, src []byte) error {
	if len(src) != 8 {
		return errBinary
	}
	micros := int64(binary.BigEndian.Uint64(src))
	if !calendar.InRange(micros) && !calendar.IsInfinite(micros) {
		return sqlstate.DatetimeFieldOverflow.Errorf("timestamp out of range")
	}
	dst.AppendInt(micros)
	return nil
}

func isFiniteDate(days int64) bool { return calendar.MinDate <= days && days < calendar.EndDate }

var errTimeRange = sqlstate.DatetimeFieldOverflow.Errorf("time out of range")

func receiveTime(dst *vec.Vector, src []byte) error {
	if len(src) == 8 && binary.BigEndian.Uint64(src) > calendar.Day {
		return errTimeRange
	}
	return receiveInt8(dst, src)
}

func receiveTimeTZ(dst *vec.Vector, src []byte) error {
	if len(src) != 12 {
		return errBinary
	}
	switch t := sqltype.ZonedTimeOf(src); {
	case uint64(t.Micros) > calendar.Day:
		return errTimeRange
	case t.SecondsWest <= -offsetLimit || t.SecondsWest >= offsetLimit:
		return sqlstate.InvalidTimeZoneDisplacement.Errorf("time zone displacement out of range")
	}
	return copyBytes(dst, src)
}
