// Package hashtab is the one hash table, and its two uses: finding the rows with a key, and numbering distinct keys.
//
// The table holds no keys. It maps a hash to candidates, and the caller compares keys in the columns that it
// already has. That keeps an entry at eight bytes, with nothing for the garbage collector to trace.
package hashtab

import (
	"math/bits"
	"slices"

	"daybreak/aggregator/internal/memory"
	"daybreak/internal/vec"
)

// none is the ID at the end of a search, and unsure stands for one that a glance could not tell.
const none, unsure = -1, -2

// table is open addressing with linear probing. A slot is the upper half of a hash and an ID plus one, or zero.
type table struct {
	slots []uint64
	used  int
}

func (t *table) home(hash uint64) int { return int(hash >> 32 * uint64(len(t.slots)) >> 32) }

// wrapped brings a place that is less than a round past the last slot back to the start.
func (t *table) wrapped(at int) int {
	if at >= len(t.slots) {
		return at - len(t.slots)
	}
	return at
}

// seek returns the first ID with this hash from the slot at onwards, or none and the free slot that ends the search.
func (t *table) seek(hash uint64, at int) (int, int32) {
	for ; ; at++ {
		at = t.wrapped(at)
		if slot := t.slots[at]; slot == 0 || slot>>32 == hash>>32 {
			return at, int32(slot) - 1
		}
	}
}

// glance does each search as far as its second slot, which is where most end. It takes no branch on what it finds, so
// the processor overlaps the cache misses, and has nothing to mispredict.
func (t *table) glance(ids []int32, hashes []uint64) {
	ids = ids[:len(hashes)]
	for i, hash := range hashes {
		at := t.home(hash)
		slot, second := t.slots[at], t.slots[t.wrapped(at+1)]
		if slot == 0 {
			second = 0
		}
		if (slot^hash)>>32 != 0 {
			slot = second
		}
		other := int32(unsure)
		if slot == 0 {
			other = none
		}
		id := int32(slot) - 1
		if (slot^hash)>>32 != 0 {
			id = other
		}
		ids[i] = id
	}
}

// Found lists the places of the IDs that are not negative, reusing a buffer.
func Found(places, ids []int32) []int32 { return bySign(places, ids, 0) }

// missed lists the others.
func missed(places, ids []int32) []int32 { return bySign(places, ids, 1) }

func bySign(places, ids []int32, sign uint32) []int32 {
	places = vec.Resize(places, len(ids))
	n := 0
	for i, id := range ids {
		places[n] = int32(i)
		n += int(uint32(id)>>31 ^ sign ^ 1)
	}
	return places[:n]
}

// free returns the slot for an ID that is known to be new.
func (t *table) free(hash uint64) int {
	at := t.home(hash)
	for t.slots[at] != 0 {
		at = t.wrapped(at + 1)
	}
	return at
}

func (t *table) set(at int, hash uint64, id int32) { t.slots[at] = hash>>32<<32 | uint64(id+1) }

// add fills the free slot that a search ended at.
func (t *table) add(at int, hash uint64, id int32) {
	t.set(at, hash, id)
	t.used++
}

// reserve makes room for n more IDs. It must come before their searches.
func (t *table) reserve(n int) {
	if !t.fits(n) {
		*t = t.grown(n)
	}
}

func (t *table) fits(n int) bool { return (t.used+n)*4 < len(t.slots)*3 }

func (t *table) grown(n int) table { return t.resized(1 << bits.Len(uint((t.used+n)*4/3+4))) }

func (t *table) resized(slots int) table {
	other := table{slots: make([]uint64, slots), used: t.used}
	memory.Claim(other.slots)
	// Which slots are taken cannot be predicted, so those are first gathered without a branch.
	var taken [256]uint64
	for slots := range slices.Chunk(t.slots, len(taken)) {
		n := 0
		for _, slot := range slots {
			taken[uint8(n)] = slot
			n += int((slot | -slot) >> 63)
		}
		for _, slot := range taken[:n] {
			other.slots[other.free(slot)] = slot
		}
	}
	return other
}

// remove frees a slot, and moves back the ones that a search would otherwise no longer reach.
func (t *table) remove(hole int) {
	for at := t.wrapped(hole + 1); t.slots[at] != 0; at = t.wrapped(at + 1) {
		// A distance that wraps around is negative, and so the greater when unsigned.
		if uint(at-t.home(t.slots[at])) >= uint(at-hole) {
			t.slots[hole], hole = t.slots[at], at
		}
	}
	t.slots[hole] = 0
	t.used--
}

// Touching every home slot first lets the processor overlap the cache misses, which the searches, with their
// unpredictable branches, would take one by one.
func (t *table) warm(hashes []uint64) (touched uint64) {
	if len(t.slots) > 1<<14 {
		for _, hash := range hashes {
			touched += t.slots[t.home(hash)]
		}
	}
	return touched
}
