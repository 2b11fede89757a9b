// Package store keeps tables in memory, by column, for one writer and any number of readers.
//
// A row is never changed. An update appends a row and stamps the old one with the version that deleted it. A
// Snapshot is a version, a list of chunks and their lengths, so it stays valid for as long as it is held, and the
// garbage collector frees a chunk once no snapshot lists it.
package store

import "daybreak/internal/sqltype"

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
