// Package store keeps tables in memory, by column, for one writer and any number of readers.
//
// A row is never changed. An update appends a row and stamps the old one with the version that deleted it. A
// Snapshot is a version, a list of chunks and their lengths, so it stays valid for as long as it is held, and the
// garbage collector frees a chunk once no snapshot lists it.
package store

import (
	"math/bits"
	"sync/atomic"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/internal/sqltype"
)

const (
	chunkBits = 15
	chunkRows = 1 << chunkBits
	// chunkBytes ends a chunk of large values early.
	chunkBytes = 32 << 20
	// maxChunks keeps a RowID within 31 bits.
	maxChunks = 1<<(31-chunkBits) - 1
)

// RowID is a chunk's slot in its table and a row's offset in the chunk. A slot is reused once its chunk is gone.
type RowID = int32

// IDColumn can be read like a table's own columns. It has each row's RowID, as IDType.
const IDColumn = -1

// IDType is the type of IDColumn.
var IDType = sqltype.Int4.Type()

func rowID(slot, offset int) RowID { return RowID(slot<<chunkBits | offset) }

func locate(row RowID) (slot, offset int) { return int(row >> chunkBits), int(row & (chunkRows - 1)) }

// chunk is immutable, but for its deletions. The chunk being filled is published anew, longer, with each version.
type chunk struct {
	rows      int
	columns   []column
	deletions *deletions
	// wasTail says that it was saved before it was full. Its rows move to the new tail at the table's first change.
	wasTail bool
}

func (c *chunk) size() (bytes int) {
	for i := range c.columns {
		bytes += c.columns[i].size()
	}
	return bytes
}

const stampsPerPage = 512

// deletions says which rows of a chunk are deleted, and since when. Scans read the bits, and look at stamps only if
// a deletion is newer than their version. So the writer sets latest and the stamp first, and the bit last.
type deletions struct {
	latest atomic.Uint64
	pages  [chunkRows / stampsPerPage]atomic.Pointer[deletionPage]
	// count is the writer's.
	count int
}

type deletionPage struct {
	bits   [stampsPerPage / 64]atomic.Uint64
	stamps [stampsPerPage]uint64
}

func (d *deletions) add(offset int, version uint64) {
	page := d.pages[offset/stampsPerPage].Load()
	if page == nil {
		page = new(deletionPage)
		hashtab.Claim(page.stamps[:])
		d.pages[offset/stampsPerPage].Store(page)
	}
	if d.latest.Load() != version {
		d.latest.Store(version)
	}
	offset %= stampsPerPage
	page.stamps[offset] = version
	page.bits[offset/64].Or(1 << (offset % 64))
	d.count++
}

func (d *deletions) has(offset int, version uint64) bool {
	page := d.pages[offset/stampsPerPage].Load()
	offset %= stampsPerPage
	return page != nil && page.bits[offset/64].Load()&(1<<(offset%64)) != 0 && (d.latest.Load() <= version || page.stamps[offset] <= version)
}

// touch reads the memory that deleting a row writes.
func (d *deletions) touch(offset int) uint64 {
	page := d.pages[offset/stampsPerPage].Load()
	if offset %= stampsPerPage; page == nil {
		return 0
	}
	return page.bits[offset/64].Load() + page.stamps[offset]
}

// hide deselects the rows that are deleted as of a version.
func (d *deletions) hide(mask []uint64, version uint64) {
	if d.latest.Load() == 0 {
		return
	}
	const wordsPerPage = stampsPerPage / 64
	for w := range mask {
		page := d.pages[w/wordsPerPage].Load()
		if page == nil {
			continue
		}
		deleted := page.bits[w%wordsPerPage].Load()
		if d.latest.Load() > version {
			for rest := deleted; rest != 0; rest &= rest - 1 {
				if bit := bits.TrailingZeros64(rest); page.stamps[w%wordsPerPage*64+bit] > version {
					deleted &^= 1 << bit
				}
			}
		}
		mask[w] &^= deleted
	}
}
