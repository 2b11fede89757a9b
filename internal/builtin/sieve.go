package builtin

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"daybreak/internal/kernel"
	"daybreak/internal/vec"
)

// sieve rules out the strings that lack a text, by searching all their bytes at once instead of each by itself.
type sieve struct {
	starts        []uint64
	entries, rows []bool
}

// sift flags the rows that may contain the text. It returns nil if that would not pay.
func (s *sieve) sift(v *vec.Vector, text string) []bool {
	strings := v
	if v.Form == vec.Dict {
		strings = v.Dict
	}
	offsets := strings.Offsets
	if text == "" || strings.Len() == 0 || strings.Len() > 4*v.Len() {
		return nil
	}
	s.entries = vec.Resize(s.entries, strings.Len())
	clear(s.entries)
	data, entry := strings.Data[offsets[0]:offsets[len(offsets)-1]], 0
	for w, word := range s.find(data, text) {
		for ; word != 0; word &= word - 1 {
			for at := offsets[0] + int64(w*64+bits.TrailingZeros64(word)); offsets[entry+1] <= at; {
				entry++
			}
			s.entries[entry] = true
		}
	}
	if v.Form != vec.Dict {
		return s.entries
	}
	s.rows = vec.Resize(s.rows, v.Len())
	for i, code := range v.Ints {
		s.rows[i] = !v.IsNull(i) && s.entries[code]
	}
	return s.rows
}

// siftStarts flags the rows that may begin with the text, by their first eight bytes.
func (s *sieve) siftStarts(v *vec.Vector, text string) []bool {
	var padded [8]byte
	mask := uint64(1)<<(8*copy(padded[:], text)) - 1
	want := binary.LittleEndian.Uint64(padded[:])
	mayBegin := func(rest []byte) bool { return len(rest) < 8 || binary.LittleEndian.Uint64(rest)&mask == want }
	s.rows = vec.Resize(s.rows, v.Len())
	if v.Form == vec.Dict {
		for i, code := range v.Ints {
			s.rows[i] = !v.IsNull(i) && mayBegin(v.Dict.Data[v.Dict.Offsets[code]:])
		}
		return s.rows
	}
	rows, data := s.rows, v.Data
	for i, offset := range v.Offsets[:len(rows)] {
		rows[i] = mayBegin(data[offset:])
	}
	return rows
}

// find returns a mask of the places at which a few of the text's bytes are in theirs.
func (s *sieve) find(data []byte, text string) []uint64 {
	places := len(data) - len(text) + 1
	if places <= 0 {
		return nil
	}
	s.starts = vec.Resize(s.starts, kernel.Words(places))
	kernel.SelectAll(s.starts, places)
	signed := unsafe.Slice((*int8)(unsafe.Pointer(&data[0])), len(data))
	for _, at := range [...]int{len(text) - 1, 0, len(text) / 3, len(text) * 2 / 3} {
		kernel.KeepBetween(s.starts, signed[at:][:places], int8(text[at]), int8(text[at]))
	}
	return s.starts
}
