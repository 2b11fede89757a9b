package codec

import (
	"encoding/binary"
	"math"

	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// BinaryEncoder returns a type's send function.
func BinaryEncoder(t sqltype.Type) (Encoder, error) {
	switch t.Kind {
	case sqltype.Bool:
		return func(dst []byte, v *vec.Vector, row int) []byte { return append(dst, byte(v.Ints[row])) }, nil
	case sqltype.Int2:
		return func(dst []byte, v *vec.Vector, row int) []byte {
			return binary.BigEndian.AppendUint16(dst, uint16(v.Ints[row]))
		}, nil
	case sqltype.Int4, sqltype.Date, sqltype.OID:
		return func(dst []byte, v *vec.Vector, row int) []byte {
			return binary.BigEndian.AppendUint32(dst, uint32(v.Ints[row]))
		}, nil
	case sqltype.Int8, sqltype.Time, sqltype.Timestamp, sqltype.TimestampTZ:
		return func(dst []byte, v *vec.Vector, row int) []byte {
			return binary.BigEndian.AppendUint64(dst, uint64(v.Ints[row]))
		}, nil
	case sqltype.Float4:
		return func(dst []byte, v *vec.Vector, row int) []byte {
			return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(v.Floats[row])))
		}, nil
	case sqltype.Float8:
		return func(dst []byte, v *vec.Vector, row int) []byte {
			return binary.BigEndian.AppendUint64(dst, math.Float64bits(v.Floats[row]))
		}, nil
	case sqltype.Numeric:
		return sendNumeric, nil
	case sqltype.JSONB:
		return func(dst []byte, v *vec.Vector, row int) []byte { return appendBytes(append(dst, jsonbVersion), v, row) }, nil
	case sqltype.Record:
		return recordSender(t)
	case sqltype.Opaque:
		return opaqueSender(t)
	case sqltype.Char:
		return sendChar, nil
	case sqltype.Int2Vector, sqltype.OIDVector:
		return vectorSender(t)
	}
	if t.Kind.IsReference() {
		return sendReference, nil
	}
	if t.Kind.IsArray() {
		return arraySender(t)
	}
	return appendBytes, nil
}

func appendBytes(dst []byte, v *vec.Vector, row int) []byte { return append(dst, v.Bytes(row)...) }
