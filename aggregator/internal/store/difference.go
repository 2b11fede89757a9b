package store

import (
	"cmp"
	"math/bits"
	"slices"

	"daybreak/internal/vec"
)

// Change is a row that a later snapshot has more often than an earlier one, or less often.
type Change struct {
	// Row is in the earlier snapshot if Weight is negative, and else in the later.
	Row    RowID
	Weight int32
	hash   uint64
}

// Difference returns what turns the rows of one snapshot into those of a later one, with the losses first. Rows that
// have only moved are left out. For versions of one table its time follows the chunks that have changed, but any two
// snapshots of the same types will do. It needs nothing of the writer.
func Difference(before, after *Snapshot) []Change {
	var gone, come []RowID
	for slot := range max(before.Slots(), after.Slots()) {
		kept := 0
		if old, current := before.chunk(slot), after.chunk(slot); old != nil && current != nil && old.deletions == current.deletions {
			gone, kept = old.appendDeleted(gone, slot, before.version, after.version), old.rows
		} else {
			gone = before.appendPresent(gone, slot, 0)
		}
		come = after.appendPresent(come, slot, kept)
	}
	changes := after.appendChanges(before.appendChanges(nil, gone, -1), come, 1)
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.hash, b.hash) })
	changes = addUp(changes, before, after)
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Weight>>31, b.Weight>>31), cmp.Compare(a.Row, b.Row))
	})
	return changes
}

// appendDeleted appends the chunk's rows that were deleted after one version, and up to another.
func (c *chunk) appendDeleted(rows []RowID, slot int, after, until uint64) []RowID {
	for first := 0; first < c.rows && c.deletions.latest.Load() > after; first += 64 {
		for rest := c.deletions.word(first / 64); rest != 0; rest &= rest - 1 {
			offset := first + bits.TrailingZeros64(rest)
			if stamp := c.deletions.stamp(offset); after < stamp && stamp <= until && offset < c.rows {
				rows = append(rows, rowID(slot, offset))
			}
		}
	}
	return rows
}

// appendPresent appends the rows of a slot from an offset on.
func (s *Snapshot) appendPresent(rows []RowID, slot, offset int) []RowID {
	for end := s.length(slot); offset < end; offset++ {
		if row := rowID(slot, offset); s.Has(row) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (s *Snapshot) appendChanges(changes []Change, rows []RowID, weight int32) []Change {
	values := vec.NewBatch(s.types...)
	var hashes []uint64
	for part := range slices.Chunk(rows, vec.BatchSize) {
		s.fetchRows(values, part)
		hashes = vec.Hash(hashes, values.Cols, len(part))
		for i, row := range part {
			changes = append(changes, Change{row, weight, hashes[i]})
		}
	}
	return changes
}

func (s *Snapshot) fetchRows(dst *vec.Batch, rows []RowID) {
	for column, v := range dst.Cols {
		s.Fetch(v, column, rows)
	}
}

// addUp takes changes of weight 1 or -1 in the order of their hashes, and leaves one for all that print the same.
func addUp(changes []Change, before, after *Snapshot) []Change {
	first, other := vec.NewBatch(after.types...), vec.NewBatch(after.types...)
	fetch := func(dst *vec.Batch, c Change) {
		if c.Weight < 0 {
			before.fetchRows(dst, []RowID{c.Row})
		} else {
			after.fetchRows(dst, []RowID{c.Row})
		}
	}
	sums := changes[:0]
	for i, sum := range changes {
		for j := i + 1; j < len(changes) && changes[j].hash == sum.hash && changes[i].Weight != 0; j++ {
			if j == i+1 {
				fetch(first, sum)
			}
			c := &changes[j]
			if c.Weight == 0 {
				continue
			}
			if fetch(other, *c); slices.EqualFunc(first.Cols, other.Cols, func(a, b *vec.Vector) bool { return vec.Identical(a, 0, b, 0) }) {
				if sum.Weight == 0 { // The sign is chosen anew, and with it the snapshot.
					sum.Row = c.Row
				}
				sum.Weight, c.Weight = sum.Weight+c.Weight, 0
			}
		}
		if sum.Weight != 0 {
			sums = append(sums, sum)
		}
	}
	return sums
}
