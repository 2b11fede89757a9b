package vec

import (
	"slices"

	"daybreak/internal/sqltype"
)

const uuidSize = 16

// uuids is a vector of them without NULLs. Their size tells where each lies, so loops over such keys read no offsets
// and make no calls, and the processor overlaps their cache misses.
type uuids struct {
	entries []byte
	// codes is nil if the rows are the entries.
	codes []int64
}

func uuidsOf(v *Vector) (u uuids, ok bool) {
	if v.Type.Kind != sqltype.UUID || len(v.Nulls) > 0 || v.Len() == 0 {
		return u, false
	}
	if v.Form == Dict {
		v, u.codes = v.Dict, v.Ints
	}
	u.entries = v.Data[v.Offsets[0]:v.Offsets[v.Len()]]
	return u, len(u.entries) == uuidSize*v.Len() // An entry that no row refers to may be NULL.
}

func (u *uuids) at(row int) *[uuidSize]byte {
	if u.codes != nil {
		row = int(u.codes[row])
	}
	return (*[uuidSize]byte)(u.entries[row*uuidSize:])
}

func (u uuids) mixInto(hashes []uint64) {
	for i := range hashes {
		hashes[i] = mix(hashes[i], wordsKey(u.at(i)[:]))
	}
}

// listWhere fills rows, which has room for all, with those that are or are not equal to another's. It returns their number.
func (u uuids) listWhere(rows []int32, other uuids, want bool) (n int) {
	for i := range rows {
		x, y, step := u.at(i)[:], other.at(i)[:], 0
		if ((firstWord(x)^firstWord(y))|(lastWord(x)^lastWord(y)) == 0) == want {
			step = 1
		}
		rows[n] = int32(i)
		n += step
	}
	return n
}

// appendTo is AppendRows to a vector that has its first offset.
func (u uuids) appendTo(v *Vector, rows []int32) {
	start, known := len(v.Data), len(v.Offsets)
	v.Data = slices.Grow(v.Data, uuidSize*len(rows))[:start+uuidSize*len(rows)]
	v.Offsets = slices.Grow(v.Offsets, len(rows))[:known+len(rows)]
	data, ends := v.Data, v.Offsets[known:]
	for i, row := range rows {
		*(*[uuidSize]byte)(data[start:]) = *u.at(int(row))
		start += uuidSize
		ends[i] = int64(start)
	}
}
