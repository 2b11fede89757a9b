package vec

import (
	"bytes"
	"runtime"
	"slices"
)

// Rows that were gathered from a large vector of bytes lie all over memory.

// cached is about how many bytes of one vector stay in a core's own cache.
const cached = 64 << 10

// Warm reads the ends of each such row. In so short a loop the processor overlaps the cache misses, which a loop that
// compares or copies would take one by one.
func (v *Vector) Warm() {
	if v.Form == Dict && len(v.Nulls) == 0 {
		warm(v.Dict, v.Ints)
	}
}

// WarmRows is Warm for rows that are about to be read where they are.
func (v *Vector) WarmRows(rows []int32) { warm(v, rows) }

func warm[T int32 | int64](v *Vector, rows []T) {
	if v.Form != Bytes || len(v.Data) < cached || v.Len() <= 2*BatchSize {
		return
	}
	var touched byte
	offsets, data, last := v.Offsets, v.Data, int64(len(v.Data)-1)
	for _, row := range rows {
		touched += data[min(offsets[row], last)] + data[max(offsets[row+1]-1, 0)]
	}
	runtime.KeepAlive(touched)
}

// SelectEqual lists the rows in which two vectors of one length are Equal, reusing a buffer.
func SelectEqual(rows []int32, a, b *Vector) []int32 { return appendWhere(rows[:0], a, b, Equal, true) }

// AppendUnequal lists those in which they are not.
func AppendUnequal(rows []int32, a, b *Vector) []int32 { return appendWhere(rows, a, b, Equal, false) }

// AppendUnlike lists those in which they are not Identical.
func AppendUnlike(rows []int32, a, b *Vector) []int32 {
	return appendWhere(rows, a, b, Identical, false)
}

func appendWhere(rows []int32, a, b *Vector, same func(*Vector, int, *Vector, int) bool, want bool) []int32 {
	n := len(rows)
	rows = slices.Grow(rows, a.Len())[:n+a.Len()]
	if x, ok := uuidsOf(a); ok {
		if y, ok := uuidsOf(b); ok {
			return rows[:n+x.listWhere(rows[n:], y, want)]
		}
	}
	note := func(row int, isSame bool) {
		step := 0
		if isSame == want {
			step = 1
		}
		rows[n] = int32(row)
		n += step
	}
	a.Warm()
	b.Warm()
	switch {
	case ArePlain(a, b):
		for i, x := range a.Ints {
			note(i, x == b.Ints[i])
		}
	case a.Form >= Bytes && b.Form >= Bytes && len(a.Nulls)+len(b.Nulls) == 0:
		for i := range a.Len() {
			x, y := a.Bytes(i), b.Bytes(i)
			note(i, isTwoWords(x) && len(y) == len(x) && firstWord(x) == firstWord(y) && lastWord(x) == lastWord(y) || bytes.Equal(x, y) || same(a, i, b, i))
		}
	default:
		for i := range a.Len() {
			note(i, same(a, i, b, i))
		}
	}
	return rows[:n]
}

// appendEntries is AppendAll of a dictionary without NULLs to bytes without any.
func (v *Vector) appendEntries(src *Vector) {
	src.Warm()
	if len(v.Offsets) == 0 {
		v.Offsets = append(v.Offsets, 0)
	}
	data, offsets := v.Data, v.Offsets
	for _, code := range src.Ints {
		data = append(data, src.Dict.Data[src.Dict.Offsets[code]:src.Dict.Offsets[code+1]]...)
		offsets = append(offsets, int64(len(data)))
	}
	v.Data, v.Offsets = data, offsets
}
