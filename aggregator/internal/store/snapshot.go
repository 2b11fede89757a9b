package store

import (
	"sync/atomic"

	"daybreak/internal/kernel"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Snapshot is a table at one version. It is safe for concurrent use.
type Snapshot struct {
	// Rows counts the rows that are not deleted.
	Rows int
	// Key lists the columns that no two rows share, if there are any.
	Key []int

	types   []sqltype.Type
	version uint64
	// sealed has nil for a free slot, and for that of the tail.
	sealed   []*chunk
	tail     *chunk
	tailSlot int
	indexes  []*Index
	future   *future
	past     past
	sample   *sample
	// unindexed counts the last slots, which a branch has added and the indexes lack.
	unindexed int
}

// future links a version to the rows that later ones deleted, which the indexes no longer have.
type future struct {
	next atomic.Pointer[future]
	// deleted may be read once next is set.
	deleted []RowID
}

// Types has the type of each column.
func (s *Snapshot) Types() []sqltype.Type { return s.types }

// Slots returns the number of slots for chunks, which are the units of a parallel scan.
func (s *Snapshot) Slots() int { return len(s.sealed) }

func (s *Snapshot) chunk(slot int) *chunk {
	switch {
	case slot == s.tailSlot:
		return s.tail
	case slot < len(s.sealed):
		return s.sealed[slot]
	default:
		return nil
	}
}

// Has reports whether the row exists in this version.
func (s *Snapshot) Has(row RowID) bool {
	slot, offset := locate(row)
	c := s.chunk(slot)
	return c != nil && offset < c.rows && !c.deletions.has(offset, s.version)
}

// Fetch sets dst to a column of the given rows.
func (s *Snapshot) Fetch(dst *vec.Vector, column int, rows []RowID) {
	if column == IDColumn {
		kernel.Widen(dst.ResetInts(IDType, len(rows)), rows)
		return
	}
	if dst.Reset(s.types[column]); dst.Form == vec.Ints && len(rows) > 1 && s.fetchInts(dst, column, rows) {
		return
	}
	dst.Reset(s.types[column])
	for _, row := range rows {
		slot, offset := locate(row)
		s.chunk(slot).columns[column].appendTo(dst, offset)
	}
}

// fetchInts has a loop short enough for the processor to wait for many rows at once. It gives up at a chunk that has
// NULLs or another scale.
func (s *Snapshot) fetchInts(dst *vec.Vector, column int, rows []RowID) bool {
	ints := dst.ResetInts(s.types[column], len(rows))
	dst.Scale = s.chunk(int(rows[0] >> chunkBits)).columns[column].Scale
	for done := 0; done < len(rows); {
		switch c := &s.chunk(int(rows[done] >> chunkBits)).columns[column]; {
		case c.Form != vec.Ints || c.Scale != dst.Scale || len(c.Nulls)+len(c.Scales) > 0:
			return false
		case c.packed == nil:
			done += fetchRun(ints[done:], c.Ints, 0, rows[done:])
		default:
			done += c.packed.fetch(ints[done:], rows[done:])
		}
	}
	return true
}

// IndexSize returns the bytes that the indexes take now. All snapshots of a table share them.
func (s *Snapshot) IndexSize() int {
	size := 0
	for _, x := range s.indexes {
		size += x.size()
	}
	return size
}

// Size returns the bytes that the rows take.
func (s *Snapshot) Size() int {
	size := 0
	for slot := range s.Slots() {
		if c := s.chunk(slot); c != nil {
			size += c.size()
		}
	}
	return size
}
