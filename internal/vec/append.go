package vec

import (
	"encoding/binary"
	"slices"
)

// The methods here append to a vector that began with New or Reset.

// AppendInt appends to a vector of any integer form but a numeric's.
func (v *Vector) AppendInt(x int64) {
	v.Ints, v.Bits = append(v.Ints, x), 0
	v.appendedValue()
}

// AppendFloat appends to a vector of floats.
func (v *Vector) AppendFloat(x float64) {
	v.Floats = append(v.Floats, x)
	v.appendedValue()
}

// AppendBytes appends a copy of b to a vector of bytes.
func (v *Vector) AppendBytes(b []byte) { v.EndBytes(append(v.Data, b...)) }

// AppendString appends a copy of s to a vector of bytes.
func (v *Vector) AppendString(s string) { v.EndBytes(append(v.Data, s...)) }

// EndBytes appends the value that the caller has appended to v.Data, yielding data.
func (v *Vector) EndBytes(data []byte) {
	if len(v.Offsets) == 0 {
		v.Offsets = append(v.Offsets, 0)
	}
	v.Data, v.Offsets = data, append(v.Offsets, int64(len(data)))
	v.appendedValue()
}

func (v *Vector) appendedValue() {
	if len(v.Nulls) > 0 {
		v.Nulls = append(v.Nulls, false)
	}
}

// AppendNull appends NULL.
func (v *Vector) AppendNull() {
	n := v.Len()
	switch v.Form {
	case Floats:
		v.AppendFloat(0)
	case Bytes:
		v.EndBytes(v.Data)
	default:
		v.AppendInt(0)
		if len(v.Scales) > 0 {
			v.Scales = append(v.Scales, v.Scale)
		}
	}
	v.Nulls = padded(v.Nulls, n+1)
	v.Nulls[n] = true
}

// padded extends nulls to n rows, none of the new ones NULL.
func padded(nulls []bool, n int) []bool { return append(nulls, make([]bool, n-len(nulls))...) }

// AppendRow appends row i of src, which has the same type.
func (v *Vector) AppendRow(src *Vector, i int) {
	switch {
	case src.IsNull(i):
		v.AppendNull()
	case v.isNumeric() && (src.Form == Ints || v.Form == Ints):
		v.AppendValue(src.Value(i))
	case v.Form == Ints:
		v.AppendInt(src.Ints[i])
	case v.Form == Floats:
		v.AppendFloat(src.Floats[i])
	default:
		v.AppendBytes(src.Bytes(i))
	}
}

// AppendRows appends the given rows of src, which has the same type.
func (v *Vector) AppendRows(src *Vector, rows []int32) {
	v.Reserve(len(rows))
	areBytes := v.Form == Bytes && src.Form >= Bytes
	if !areBytes && !v.adopt(src) {
		for _, i := range rows {
			v.AppendRow(src, int(i))
		}
		return
	}
	hasNulls := len(src.Nulls) > 0 && slices.ContainsFunc(rows, func(i int32) bool { return src.Nulls[i] })
	if n := v.Len(); hasNulls {
		v.Nulls = AppendGathered(padded(v.Nulls, n), src.Nulls, rows)
	} else if len(v.Nulls) > 0 {
		v.Nulls = padded(v.Nulls, n+len(rows))
	}
	if !areBytes {
		v.Ints, v.Floats, v.Bits = AppendGathered(v.Ints, src.Ints, rows), AppendGathered(v.Floats, src.Floats, rows), 0
		return
	}
	if len(v.Offsets) == 0 {
		v.Offsets = append(v.Offsets, 0)
	}
	if u, ok := uuidsOf(src); ok {
		u.appendTo(v, rows)
		return
	}
	data, offsets := v.Data, v.Offsets
	for _, i := range rows {
		var b []byte
		if !hasNulls || !src.Nulls[i] {
			b = src.Bytes(int(i))
		}
		if n := len(data); isTwoWords(b) && cap(data)-n >= len(b) {
			data = data[:n+len(b)]
			binary.LittleEndian.PutUint64(data[n:], firstWord(b))
			binary.LittleEndian.PutUint64(data[len(data)-8:], lastWord(b))
		} else {
			data = append(data, b...)
		}
		offsets = append(offsets, int64(len(data)))
	}
	v.Data, v.Offsets = data, offsets
}

// AppendAll appends every row of src, which has the same type.
func (v *Vector) AppendAll(src *Vector) {
	n, added := v.Len(), src.Len()
	if v.Reserve(added); added > 0 && v.Form == Bytes && src.Form == Dict && len(v.Nulls)+len(src.Nulls) == 0 {
		v.appendEntries(src)
		return
	}
	if added == 0 || !v.adopt(src) {
		for i := range added {
			v.AppendRow(src, i)
		}
		return
	}
	if len(src.Nulls) > 0 {
		v.Nulls = append(padded(v.Nulls, n), src.Nulls...)
	} else if len(v.Nulls) > 0 {
		v.Nulls = padded(v.Nulls, n+added)
	}
	v.Ints, v.Floats, v.Bits = append(v.Ints, src.Ints...), append(v.Floats, src.Floats...), 0
	if v.Form == Bytes {
		shift := int64(len(v.Data)) - src.Offsets[0]
		v.Data = append(v.Data, src.Data[src.Offsets[0]:src.Offsets[added]]...)
		if v.Offsets = slices.Grow(v.Offsets, added+1); len(v.Offsets) == 0 {
			v.Offsets = append(v.Offsets, 0)
		}
		for _, end := range src.Offsets[1:] {
			v.Offsets = append(v.Offsets, end+shift)
		}
	}
}

// Reserve makes room for about n more rows.
func (v *Vector) Reserve(n int) {
	switch v.Form {
	case Floats:
		v.Floats = Grow(v.Floats, n)
	case Bytes:
		v.Data, v.Offsets = Grow(v.Data, len(v.Data)/max(v.Len(), 1)*min(n, v.Len())), Grow(v.Offsets, n)
	default:
		v.Ints = Grow(v.Ints, n)
	}
}

// Grow is slices.Grow that at least doubles. A large slice would otherwise grow by a quarter, and be copied five times over.
func Grow[T any](s []T, n int) []T {
	if n <= cap(s)-len(s) {
		return s
	}
	return append(make([]T, 0, max(len(s)+n, 2*len(s))), s...)
}

// adopt reports whether the buffers of src can be copied to v as they are. An empty v takes on the scale of src.
func (v *Vector) adopt(src *Vector) bool {
	if v.Form != src.Form || len(v.Scales) > 0 || len(src.Scales) > 0 {
		return false
	}
	if v.Len() == 0 {
		v.Scale = src.Scale
	}
	return v.Scale == src.Scale
}
