// Package vec holds columns of values in flat, reusable buffers. Every stage passes rows as batches of vectors.
package vec

import (
	"slices"

	"daybreak/internal/kernel"
	"daybreak/internal/sqltype"
)

// Form says which of a vector's buffers hold its values.
type Form uint8

// A type has one natural form. Bytes may also come as Dict, and a numeric as Ints, Bytes or Dict.
const (
	Ints   Form = iota // Row i is Ints[i].
	Floats             // Row i is Floats[i].
	Bytes              // Row i is Data[Offsets[i]:Offsets[i+1]].
	Dict               // Row i is row Ints[i] of Dict, which has the form Bytes.
)

// Vector is a column of values of one type.
//
// Appending never changes the memory of earlier rows, so a Slice stays valid while its vector grows.
type Vector struct {
	Type sqltype.Type
	Form Form
	// Nulls is empty, or has an entry for each row. A NULL row holds an arbitrary value, which for bytes may be empty.
	Nulls   []bool
	Ints    []int64
	Floats  []float64
	Offsets []int64
	Data    []byte
	Dict    *Vector
	// Scale and Scales describe a numeric in the form Ints: see numeric.go.
	Scale  uint8
	Scales []uint8
	// Bits, unless 0, promises that every one of Ints has a magnitude of at most 1<<Bits.
	Bits uint8
	// borrowed says that the buffers belong to another vector.
	borrowed bool
}

// New returns an empty vector.
func New(t sqltype.Type) *Vector {
	v := new(Vector)
	v.Reset(t)
	return v
}

// FormOf returns the natural form of a kind.
func FormOf(k sqltype.Kind) Form {
	switch k {
	case sqltype.Bool, sqltype.Int2, sqltype.Int4, sqltype.Int8, sqltype.Numeric, sqltype.Date, sqltype.Time,
		sqltype.Timestamp, sqltype.TimestampTZ, sqltype.OID:
		return Ints
	case sqltype.Float4, sqltype.Float8:
		return Floats
	default:
		return Bytes
	}
}

// Reset empties the vector, gives it a type and that type's natural form, and keeps its buffers for reuse.
func (v *Vector) Reset(t sqltype.Type) {
	if v.borrowed {
		*v = Vector{}
	}
	v.Type, v.Form, v.Dict, v.Scale, v.Bits = t, FormOf(t.Kind), nil, 0, 0
	v.Nulls, v.Ints, v.Floats, v.Scales = v.Nulls[:0], v.Ints[:0], v.Floats[:0], v.Scales[:0]
	v.Offsets, v.Data = v.Offsets[:0], v.Data[:0]
}

// ResetInts makes the vector n integers for the caller to fill in.
func (v *Vector) ResetInts(t sqltype.Type, n int) []int64 {
	v.Reset(t)
	v.Ints = Resize(v.Ints, n)
	return v.Ints
}

// ResetFloats makes the vector n floats for the caller to fill in.
func (v *Vector) ResetFloats(t sqltype.Type, n int) []float64 {
	v.Reset(t)
	v.Floats = Resize(v.Floats, n)
	return v.Floats
}

// ResetDict makes the vector n references to the rows of entries, for the caller to fill in.
func (v *Vector) ResetDict(entries *Vector, n int) []int64 {
	codes := v.ResetInts(entries.Type, n)
	v.Form, v.Dict = Dict, entries
	return codes
}

// Resize returns a buffer of n arbitrary elements, which is s if that is large enough.
func Resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Len returns the number of rows.
func (v *Vector) Len() int {
	switch v.Form {
	case Floats:
		return len(v.Floats)
	case Bytes:
		return max(len(v.Offsets)-1, 0)
	default:
		return len(v.Ints)
	}
}

// IsNull reports whether row i is NULL.
func (v *Vector) IsNull(i int) bool { return len(v.Nulls) > 0 && v.Nulls[i] }

// Bytes returns row i of a vector in the form Bytes or Dict. The caller must not change it.
func (v *Vector) Bytes(i int) []byte {
	if v.Form == Dict {
		v, i = v.Dict, int(v.Ints[i])
	}
	return v.Data[v.Offsets[i]:v.Offsets[i+1]]
}

// Magnitude returns a number of bits b such that every one of Ints has a magnitude of at most 1<<b.
func (v *Vector) Magnitude() int {
	if v.Bits > 0 {
		return int(v.Bits)
	}
	return kernel.Magnitude(v.Ints)
}

// Size returns the bytes that the vector's own buffers take.
func (v *Vector) Size() int {
	return cap(v.Nulls) + cap(v.Scales) + cap(v.Data) + 8*(cap(v.Ints)+cap(v.Floats)+cap(v.Offsets))
}

// Slice makes v a view of the rows of src from start up to end, without copying. Such a view cannot be appended to.
func (v *Vector) Slice(src *Vector, start, end int) {
	*v = Vector{Type: src.Type, Form: src.Form, Data: src.Data, Dict: src.Dict, Scale: src.Scale, Bits: src.Bits, borrowed: true}
	switch {
	case start == end:
	case src.Form == Floats:
		v.Floats = src.Floats[start:end]
	case src.Form == Bytes:
		v.Offsets = src.Offsets[start : end+1]
	default:
		v.Ints = src.Ints[start:end]
	}
	if len(src.Nulls) > 0 {
		v.Nulls = src.Nulls[start:end]
	}
	if len(src.Scales) > 0 {
		v.Scales = src.Scales[start:end]
	}
}

// Gather makes v the given rows of src. Bytes are not copied, so v is valid only while src is unchanged.
func (v *Vector) Gather(src *Vector, rows []int32) {
	switch src.Form {
	case Floats:
		kernel.Gather(v.ResetFloats(src.Type, len(rows)), src.Floats, rows)
	case Bytes:
		kernel.Widen(v.ResetDict(src, len(rows)), rows)
	default:
		kernel.Gather(v.ResetInts(src.Type, len(rows)), src.Ints, rows)
		v.Form, v.Dict, v.Scale, v.Bits = src.Form, src.Dict, src.Scale, src.Bits
	}
	v.Type = src.Type
	v.Nulls = AppendGathered(v.Nulls, src.Nulls, rows)
	v.Scales = AppendGathered(v.Scales, src.Scales, rows)
}

// AppendGathered appends the given rows of src to dst. An empty src, as of a vector without Nulls, adds nothing.
func AppendGathered[T any](dst, src []T, rows []int32) []T {
	if len(src) == 0 {
		return dst
	}
	n := len(dst)
	dst = slices.Grow(dst, len(rows))[:n+len(rows)]
	kernel.Gather(dst[n:], src, rows)
	return dst
}

// DropNulls narrows a list of rows, in place, to those that are not NULL.
func DropNulls(rows []int32, nulls []bool) []int32 {
	if len(nulls) == 0 {
		return rows
	}
	n := 0
	for _, row := range rows {
		step := 1
		if rows[n] = row; nulls[row] {
			step = 0
		}
		n += step
	}
	return rows[:n]
}

// Weight returns about how many bytes a copy of the rows would take.
func (v *Vector) Weight() int {
	weight := 8 * v.Len()
	switch {
	case v.Form == Bytes && v.Len() > 0:
		weight += int(v.Offsets[v.Len()] - v.Offsets[0])
	case v.Form == Dict && v.Dict.Len() > 0:
		weight += v.Len() * (v.Dict.Weight() / v.Dict.Len())
	}
	return weight
}

// ExactWeight is Weight that looks at which entries of a dictionary the rows have.
func (v *Vector) ExactWeight() int {
	if v.Form != Dict || v.Dict.Len() == 0 {
		return v.Weight()
	}
	weight := 8 * v.Len()
	for row := range v.Ints {
		if !v.IsNull(row) {
			weight += len(v.Bytes(row))
		}
	}
	return weight
}
