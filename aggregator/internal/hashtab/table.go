// Package hashtab is the one hash table, and its two uses: finding the rows with a key, and numbering distinct keys.
//
// The table holds no keys. It maps a hash to candidates, and the caller compares keys in the columns that it
// already has. That keeps an entry at eight bytes, with nothing for the garbage collector to trace.
package hashtab

import (
	"math/bits"

	"daybreak/aggregator/internal/memory"
)

// none is the ID at the end of a search.
const none = -1

// table is open addressing with linear probing. A slot is the upper half of a hash and an ID plus one, or zero.
type table struct {
	slots []uint64
	used  int
	shift uint8
}

func (t *table) home(hash uint64) int { return int(hash >> (t.shift & 63) & uint64(len(t.slots)-1)) }

// seek returns the first ID with this hash from the slot at onwards, or none and the free slot that ends the search.
func (t *table) seek(hash uint64, at int) (int, int32) {
	for ; ; at++ {
		at &= len(t.slots) - 1
		if slot := t.slots[at]; slot == 0 || slot>>32 == hash>>32 {
			return at, int32(slot) - 1
		}
	}
}

// free returns the slot for an ID that is known to be new.
func (t *table) free(hash uint64) int {
	at := t.home(hash)
	for t.slots[at] != 0 {
		at = (at + 1) & (len(t.slots) - 1)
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

func (t *table) grown(n int) table {
	log := bits.Len(uint((t.used+n)*4/3 + 4))
	grown := table{slots: make([]uint64, 1<<log), used: t.used, shift: uint8(64 - log)}
	memory.Claim(grown.slots)
	for _, slot := range t.slots {
		if slot != 0 {
			grown.slots[grown.free(slot)] = slot
		}
	}
	return grown
}

// remove frees a slot, and moves back the ones that a search would otherwise no longer reach.
func (t *table) remove(hole int) {
	wrap := len(t.slots) - 1
	for at := (hole + 1) & wrap; t.slots[at] != 0; at = (at + 1) & wrap {
		if (at-t.home(t.slots[at]))&wrap >= (at-hole)&wrap {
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
