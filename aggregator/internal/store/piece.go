package store

import (
	"bytes"
	"iter"
	"math/bits"
	"slices"
	"weak"

	"daybreak/internal/kernel"
	"daybreak/internal/sqltype"
)

// Piece is a chunk as a snapshot sees it: the unit in which a table is saved and restored.
type Piece struct {
	// IsOpen says that it is the table's tail.
	IsOpen  bool
	chunk   *chunk
	version uint64
}

// PieceID is equal for pieces that have the same image. It keeps none of their memory.
type PieceID struct{ chunk weak.Pointer[chunk] }

// Pieces returns the chunks that have rows.
func (s *Snapshot) Pieces() (pieces []Piece) {
	for slot := range s.Slots() {
		if c := s.chunk(slot); c != nil && c.rows > 0 {
			pieces = append(pieces, Piece{slot == s.tailSlot, c, s.version})
		}
	}
	return pieces
}

// ID identifies the piece's image.
func (p Piece) ID() PieceID { return PieceID{weak.Make(p.chunk)} }

// AppendImage appends every row, but none of the values of those that are deleted.
func (p Piece) AppendImage(b []byte) []byte {
	c, isOpen := p.erased()
	return appendImage(slices.Grow(b, c.size()+256*len(c.columns)), c, isOpen)
}

// Deleted returns a bit for each row up to the last that is deleted.
func (p Piece) Deleted() []byte {
	mask := make([]uint64, kernel.Words(p.chunk.rows))
	for w := range mask {
		mask[w] = ^uint64(0)
	}
	p.chunk.deletions.hide(mask, p.version)
	for w := range mask {
		mask[w] = ^mask[w]
	}
	return bytes.TrimRight(bytesOf(mask), "\x00")
}

// ReadPiece undoes AppendImage and Deleted. The piece keeps the image's memory.
func ReadPiece(types []sqltype.Type, image, deleted []byte, isOpen bool) (Piece, error) {
	c, err := readImage(image, types)
	if err != nil {
		return Piece{}, err
	}
	for i, flags := range deleted {
		for ; flags != 0; flags &= flags - 1 {
			offset := i*8 + bits.TrailingZeros8(flags)
			if offset >= c.rows {
				return Piece{}, ErrImage
			}
			c.deletions.add(offset, firstVersion)
		}
	}
	return Piece{isOpen, c, firstVersion}, nil
}

// open makes a first version of a new table that has been given chunks, with so many rows in them.
func (t *Table) open(rows int) {
	t.current = t.snapshot(rows, nil)
	t.delta = Delta{Before: t.current, After: t.current}
	identity := t.indexes[0]
	identity.rows.Reserve(rows, &identity.latch)
	identity.fill(t.current)
}

// Restore returns a table of so many pieces from ReadPiece, with about so many rows. They may arrive in any order, each
// with its number, and the index is built as they do. It may be finished after Restore has returned.
func Restore(types []sqltype.Type, key []int, count, expectedRows int, pieces iter.Seq2[int, Piece]) *Table {
	t, rows := NewTable(types, key), 0
	t.sealed = append(t.sealed, make([]*chunk, count)...)
	// The scanner's snapshot shares the slots, and so sees them fill.
	identity, scanner, filled := t.indexes[0], NewScanner(t.snapshot(0, t.current.sample), nil), make(chan int, count)
	defer close(filled)
	identity.rows.Reserve(min(expectedRows, count*chunkRows), &identity.latch)
	identity.building = make(chan struct{})
	go func() {
		defer close(identity.building)
		fill := identity.filler()
		for slot := range filled {
			scanner.eachIn(slot, fill)
		}
	}()
	for i, p := range pieces {
		slot := 1 + i // The new tail has slot 0.
		t.sealed[slot], rows = p.chunk, rows+p.chunk.rows-p.chunk.deletions.count
		filled <- slot
		// What was the tail is filled further, or each restart would leave a small chunk behind.
		if p.chunk.wasTail = p.IsOpen; p.IsOpen {
			t.sparse = append(t.sparse, slot)
		}
	}
	t.current = t.snapshot(rows, nil)
	t.delta = Delta{Before: t.current, After: t.current}
	return t
}
