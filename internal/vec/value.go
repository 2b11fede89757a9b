package vec

import (
	"encoding/binary"
	"math"
	"unsafe"

	"daybreak/internal/sqltype"
)

// Value is one value outside a vector. Two values of a type are == when they print the same.
type Value struct {
	// Int is an integer, the bits of a float, or a numeric's coefficient.
	Int int64
	// Text is bytes, or the text form of a numeric that Int and Scale cannot hold.
	Text  string
	Scale uint8
	Null  bool
}

// Null is NULL, of any type.
var Null = Value{Null: true}

// FloatValue returns f as a value.
func FloatValue(f float64) Value {
	if math.IsNaN(f) {
		f = math.NaN()
	}
	return Value{Int: int64(math.Float64bits(f))}
}

// Float returns the value of a float.
func (x Value) Float() float64 { return math.Float64frombits(uint64(x.Int)) }

// LSNValue returns a pg_lsn as a value.
func LSNValue(lsn uint64) Value { return Value{Text: string(binary.BigEndian.AppendUint64(nil, lsn))} }

// LSN returns the value of a pg_lsn.
func (x Value) LSN() uint64 { return binary.BigEndian.Uint64([]byte(x.Text)) }

// AppendIdentity appends bytes that are the same only for values that are ==, and that show where they end.
func (x Value) AppendIdentity(b []byte) []byte {
	if x.Null {
		return append(b, 0xff)
	}
	return append(binary.AppendUvarint(binary.AppendVarint(append(b, x.Scale), x.Int), uint64(len(x.Text))), x.Text...)
}

// Value returns a copy of row i.
func (v *Vector) Value(i int) Value {
	switch {
	case v.IsNull(i):
		return Null
	case v.Form == Ints:
		coefficient, scale := v.Scaled(i)
		return Value{Int: coefficient, Scale: scale}
	case v.Form == Floats:
		return FloatValue(v.Floats[i])
	case v.isNumeric():
		return NumericText(string(v.Bytes(i)))
	default:
		return Value{Text: string(v.Bytes(i))}
	}
}

// Peek is Value without the copy: the result is valid only while the vector is unchanged.
func (v *Vector) Peek(i int) Value {
	if v.Form < Bytes || v.isNumeric() || v.IsNull(i) {
		return v.Value(i)
	}
	return Value{Text: View(v.Bytes(i))}
}

// View returns bytes as a string, without a copy. They must not change while it is in use.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// BytesOf returns a string's own bytes, which must not be changed.
func BytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// AppendValue appends a value of the vector's type.
func (v *Vector) AppendValue(x Value) {
	switch {
	case x.Null:
		v.AppendNull()
	case v.isNumeric() && x.Text == "":
		v.AppendScaled(x.Int, x.Scale)
	case v.Form == Floats:
		v.AppendFloat(x.Float())
	case v.Form == Ints && !v.isNumeric():
		v.AppendInt(x.Int)
	default:
		if v.Form == Ints {
			v.widen()
		}
		v.AppendString(x.Text)
	}
}

// Of returns a vector of the given values.
func Of(t sqltype.Type, values ...Value) *Vector {
	v := New(t)
	for _, x := range values {
		v.AppendValue(x)
	}
	return v
}
