package hashtab

import (
	"math/bits"

	"daybreak/internal/kernel"
	"daybreak/internal/vec"
)

// Most joins are on integers that lie close together. Those need no hashing: a bitmap says whether a key is there,
// and the number of keys before it says where its rows are. That fits a core's cache where a hash table would not.

// KeySet is integers that lie close together.
type KeySet struct {
	Least, Greatest int64
	// Keys counts them.
	Keys    int
	present []uint64
}

// NewKeySet returns the values of a vector of integers, or nil if it has none or they are too far apart.
func NewKeySet(v *vec.Vector) *KeySet {
	// A bitmap may take about as much memory as the rows, or else what is cleared in no time.
	const bitsPerRow, freeBits = 256, 1 << 20
	keys := v.Ints
	if len(v.Nulls) > 0 {
		keys = vec.AppendGathered(nil, keys, knownRows(v))
	}
	s := new(KeySet)
	if s.Least, s.Greatest = kernel.Bounds(keys); len(keys) == 0 || uint64(s.Greatest-s.Least) > uint64(freeBits+bitsPerRow*len(keys)) {
		return nil
	}
	s.present = make([]uint64, (s.Greatest-s.Least)/64+2) // The last word stands for all that is out of bounds.
	for _, key := range keys {
		s.present[uint64(key-s.Least)/64] |= 1 << (uint64(key-s.Least) % 64)
	}
	s.Keys = kernel.Count(s.present)
	return s
}

func knownRows(v *vec.Vector) (rows []int32) {
	for row := range v.Ints {
		if !v.IsNull(row) {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// Density is the share of the integers from Least to Greatest that the set has.
func (s *KeySet) Density() float64 { return float64(s.Keys) / float64(s.Greatest-s.Least+1) }

// Select lists the rows of a vector whose values are in the set, reusing a buffer.
func (s *KeySet) Select(rows []int32, v *vec.Vector) []int32 {
	rows = vec.Resize(rows, len(v.Ints)+kernel.Slack)
	return vec.DropNulls(kernel.SelectMembers(rows, v.Ints, s.present, s.Least), v.Nulls)
}

// Direct finds the rows of a vector by their values.
type Direct struct {
	*KeySet
	// before counts the keys in the words before each of present.
	before []int32
	// rows is in the order of the keys. starts has where each key's begin, and is nil if each has one.
	rows, starts []int32
	// Longest is the most rows with one key.
	Longest int
}

// NewDirect indexes the vector that a set was made of.
func NewDirect(s *KeySet, v *vec.Vector) *Direct {
	d := &Direct{KeySet: s, before: make([]int32, len(s.present)), Longest: 1}
	for w := 1; w < len(s.present); w++ {
		d.before[w] = d.before[w-1] + int32(bits.OnesCount64(s.present[w-1]))
	}
	rows := s.Select(nil, v)
	places := d.Places(nil, v, rows)
	if d.rows = make([]int32, len(rows)); len(rows) == s.Keys {
		for i, place := range places {
			d.rows[place] = rows[i]
		}
		return d
	}
	d.starts = make([]int32, s.Keys+1)
	for _, place := range places {
		d.starts[place]++
	}
	var end int32
	for place, count := range d.starts {
		end += count
		d.starts[place], d.Longest = end, max(d.Longest, int(count))
	}
	for i := len(places) - 1; i >= 0; i-- {
		d.starts[places[i]]--
		d.rows[d.starts[places[i]]] = rows[i]
	}
	return d
}

// Places numbers the keys in the rows that Select has listed, reusing a buffer.
func (d *Direct) Places(places []int32, v *vec.Vector, rows []int32) []int32 {
	places = vec.Resize(places, len(rows))
	keys, present, before := v.Ints, d.present, d.before
	for i, row := range rows {
		at := uint64(keys[row] - d.Least)
		places[i] = before[at/64] + int32(bits.OnesCount64(present[at/64]&(1<<(at%64)-1)))
	}
	return places
}

// Rows returns the rows with the key in a place.
func (d *Direct) Rows(place int32) []int32 { return d.rows[d.starts[place]:d.starts[place+1]] }

// OnlyRows replaces each place by the row with its key, and reports false instead if a key may have several.
func (d *Direct) OnlyRows(places []int32) bool {
	if d.starts == nil {
		kernel.Gather(places, d.rows, places)
	}
	return d.starts == nil
}
