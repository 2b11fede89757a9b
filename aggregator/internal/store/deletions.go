package store

import (
	"math/bits"
	"sync/atomic"

	"daybreak/aggregator/internal/memory"
)

const stampsPerPage = 512

// deletions says which rows of a chunk are deleted, and since when. Scans read the bits, and look at stamps only if
// a deletion is newer than their version. So the writer sets latest and the stamp first, and the bit last.
type deletions struct {
	latest atomic.Uint64
	// bits is nil until a row is deleted. It lies apart from the stamps, so that a scan reads it in one sweep.
	bits   atomic.Pointer[[chunkRows / 64]atomic.Uint64]
	stamps [chunkRows / stampsPerPage]*[stampsPerPage]uint64
	// count is the writer's.
	count int
}

func (d *deletions) add(offset int, version uint64) {
	if d.count == 0 {
		d.bits.Store(new([chunkRows / 64]atomic.Uint64))
	}
	if d.stamps[offset/stampsPerPage] == nil {
		page := new([stampsPerPage]uint64)
		memory.Claim(page[:])
		d.stamps[offset/stampsPerPage] = page
	}
	if d.latest.Load() != version {
		d.latest.Store(version)
	}
	d.stamps[offset/stampsPerPage][offset%stampsPerPage] = version
	d.bits.Load()[offset/64].Or(1 << (offset % 64))
	d.count++
}

// word has a bit for each of 64 rows that is deleted in any version.
func (d *deletions) word(w int) uint64 {
	if words := d.bits.Load(); words != nil {
		return words[w].Load()
	}
	return 0
}

// stamp is for a row whose bit has been seen.
func (d *deletions) stamp(offset int) uint64 {
	return d.stamps[offset/stampsPerPage][offset%stampsPerPage]
}

func (d *deletions) has(offset int, version uint64) bool {
	return d.word(offset/64)&(1<<(offset%64)) != 0 && (d.latest.Load() <= version || d.stamp(offset) <= version)
}

// touch is for the writer. It reads the stamp that deleting a row writes.
func (d *deletions) touch(offset int) uint64 {
	if d.stamps[offset/stampsPerPage] == nil {
		return 0
	}
	return d.stamp(offset)
}

// hide deselects the rows that are deleted as of a version.
func (d *deletions) hide(mask []uint64, version uint64) {
	words := d.bits.Load()
	if words == nil {
		return
	}
	for w := range mask {
		deleted := words[w].Load()
		if d.latest.Load() > version {
			for rest := deleted; rest != 0; rest &= rest - 1 {
				if bit := bits.TrailingZeros64(rest); d.stamp(w*64+bit) > version {
					deleted &^= 1 << bit
				}
			}
		}
		mask[w] &^= deleted
	}
}
