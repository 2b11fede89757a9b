package store

import (
	"slices"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/internal/kernel"
	"daybreak/internal/sqlstate"
	"daybreak/internal/vec"
)

// A branch is a snapshot with changes that its table knows nothing of. The two share all that is the same.

func (s *Snapshot) branch(rows int) *Snapshot {
	b := *s
	b.Rows, b.sealed, b.past = rows, slices.Clone(s.sealed), past{}
	return &b
}

// Without returns a branch that lacks some rows.
func (s *Snapshot) Without(rows []RowID) *Snapshot {
	b := s.branch(s.Rows - len(rows))
	for _, row := range rows {
		slot, offset := locate(row)
		if c := b.chunk(slot); c == s.chunk(slot) && slot == b.tailSlot {
			b.tail = c.private(s.version)
		} else if c == s.chunk(slot) {
			b.sealed[slot] = c.private(s.version)
		}
		b.chunk(slot).hideRow(offset)
	}
	return b
}

// With returns a branch that has more rows. Those that earlier branches have added may get other IDs.
func (s *Snapshot) With(added *vec.Batch) (*Snapshot, error) {
	b := s.branch(s.Rows + added.Len)
	added, b.Key = b.reopen(added), nil // Nothing here has checked that it is still one.
	var part vec.Batch
	for start := 0; start < added.Len; start += chunkRows {
		if len(b.sealed) == maxChunks {
			return nil, sqlstate.ProgramLimitExceeded.Errorf("a table can have at most %d rows", maxChunks*chunkRows)
		}
		part.Slice(added, start, min(added.Len, start+chunkRows))
		rows := vec.NewBatch(s.types...)
		rows.AppendAll(&part)
		b.sealed, b.unindexed = append(b.sealed, sealRows(rows, new(deletions))), b.unindexed+1
	}
	if added.Len > s.Rows/4 {
		b.startSample()
	}
	return b, nil
}

// reopen takes back the last chunk that a branch has added, if it is small, and returns its rows followed by more.
func (s *Snapshot) reopen(more *vec.Batch) *vec.Batch {
	last := len(s.sealed) - 1
	if s.unindexed == 0 || more.Len == 0 || s.sealed[last].rows > maxCandidates/2 {
		return more
	}
	all := vec.NewBatch(s.types...)
	NewScanner(s, nil).eachIn(last, func(scanner *Scanner, _ []RowID) { all.AppendAll(scanner.readAll()) })
	all.AppendAll(more)
	s.sealed, s.unindexed = s.sealed[:last], s.unindexed-1
	return all
}

// private returns the chunk as a version has it, with deletions of its own.
func (c *chunk) private(version uint64) *chunk {
	own := &chunk{rows: c.rows, columns: c.columns, deletions: new(deletions)}
	mask := c.liveRows(nil, version)
	for offset := range c.rows {
		if mask[offset/64]&(1<<(offset%64)) == 0 {
			own.hideRow(offset)
		}
	}
	return own
}

// hideRow deletes a row of a private chunk, in every version.
func (c *chunk) hideRow(offset int) {
	if !c.deletions.has(offset, firstVersion) {
		c.deletions.add(offset, firstVersion)
	}
}

// liveRows returns the mask of the rows that are not deleted in a version, reusing a buffer.
func (c *chunk) liveRows(mask []uint64, version uint64) []uint64 {
	mask = vec.Resize(mask, kernel.Words(c.rows))
	kernel.SelectAll(mask, c.rows)
	c.deletions.hide(mask, version)
	return mask
}

func (s *Snapshot) count() (rows int) {
	var mask []uint64
	for slot := range s.Slots() {
		if c := s.chunk(slot); c != nil {
			mask = c.liveRows(mask, s.version)
			rows += kernel.Count(mask)
		}
	}
	return rows
}

// HasAny reports whether some row equals one of the keys in the given columns. It reads them all.
func (s *Snapshot) HasAny(columns []int, keys *vec.Batch) (found bool) {
	var wanted hashtab.Multimap
	hashes := vec.Hash(nil, keys.Cols, keys.Len)
	for i, hash := range hashes {
		wanted.Add(hash, int32(i))
	}
	stored := make([]*vec.Vector, len(columns))
	s.each(func(scanner *Scanner, rows []RowID) {
		for i, column := range columns {
			stored[i] = scanner.Read(column)
		}
		hashes = vec.Hash(hashes, stored, len(rows))
		for i, hash := range hashes {
			for key := range wanted.From(wanted.First(hash)) {
				found = found || slices.EqualFunc(stored, keys.Cols, func(a, b *vec.Vector) bool { return vec.Equal(a, i, b, int(key)) })
			}
		}
	})
	return found
}
