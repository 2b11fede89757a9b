package store

import (
	"errors"
	"runtime"
	"slices"

	"daybreak/internal/frame"
	"daybreak/internal/vec"
)

// ErrNoRow means that a change named a row which the table does not have.
var ErrNoRow = errors.New("a change names a row that the table does not have")

// Apply makes the source's changes, in order.
func (t *Table) Apply(c *frame.Changes) error {
	if !slices.ContainsFunc(c.Ops, func(op frame.Op) bool { return op != frame.Insert }) {
		t.insert(c.Rows, c)
		return nil
	}
	identity := t.identity()
	hashes := t.hash(c.Rows)
	for start := 0; start < len(c.Ops); {
		t.makeRoom()
		end := runEnd(c, start, min(len(c.Ops), start+latchRows, start+chunkRows-t.tail.rows.Len))
		identity.rows.Reserve(end-start, &identity.latch)
		t.expect(c.Ops[start:end], hashes[start:end])
		if err := t.applyRun(c, hashes, start, end); err != nil {
			return err
		}
		start = end
	}
	return nil
}

// expect reads what some changes are about to, in loops short enough for the processor to wait for many rows at once.
func (t *Table) expect(ops []frame.Op, hashes []uint64) {
	identity, rows := t.indexes[0], t.expected[:0]
	identity.rows.Expect(hashes)
	for i, op := range ops {
		if op == frame.Insert {
			continue
		}
		if row := identity.rows.First(hashes[i]); row >= 0 && int(row>>chunkBits) != t.tail.slot {
			rows = append(rows, row)
		}
	}
	identity.rows.ExpectRows(rows)
	var touched int64
	for _, row := range rows {
		slot, offset := locate(row)
		c := t.sealed[slot]
		touched += int64(c.deletions.touch(offset))
		for _, column := range identity.Columns[:min(len(identity.Columns), 4)] {
			if packed := c.columns[column].packed; packed != nil {
				touched += packed.at(offset)
			}
		}
	}
	t.expected = rows
	runtime.KeepAlive(touched)
}

// latchRows bounds how long a look-up can find the index latched.
const latchRows = 256

// runEnd gives a change that needs values of its old row a run of its own.
func runEnd(c *frame.Changes, start, end int) int {
	for _, flags := range c.Unchanged {
		if len(flags) > 0 && slices.Contains(flags[start:end], true) {
			end = start + max(slices.Index(flags[start:end], true), 1)
		}
	}
	return end
}

// applyRun appends the new rows of some changes, column by column, and then makes the changes one by one.
func (t *Table) applyRun(c *frame.Changes, hashes []uint64, start, end int) error {
	identity, filled := t.indexes[0], t.tail.rows.Len
	t.added = t.added[:0]
	for i := start; i < end && end-start > 1; i++ {
		if c.Ops[i] == frame.Insert || c.Ops[i] == frame.Update {
			t.added = append(t.added, int32(i))
		}
	}
	if len(t.added) > 0 {
		t.tail.rows.AppendRows(c.Rows, t.added)
	}
	identity.latch.Lock()
	defer identity.latch.Unlock()
	for i := start; i < end; i++ {
		t.noteCommits(c, i, i+1, filled)
		op, old := c.Ops[i], RowID(-1)
		if op == frame.Update || op == frame.Delete {
			named := i
			if i > 0 && c.Ops[i-1] == frame.Before {
				named--
			}
			if old = t.take(hashes[named], named); old < 0 {
				return ErrNoRow
			}
		}
		switch op {
		case frame.Insert, frame.Update:
			if end-start == 1 {
				t.appendChanged(c, i, old)
			}
			t.delta.Inserted = append(t.delta.Inserted, rowID(t.tail.slot, filled))
			identity.rows.Add(hashes[i], rowID(t.tail.slot, filled))
			filled++
		case frame.Truncate:
			t.truncate()
		case frame.Before, frame.Delete:
		}
		if t.applied != nil {
			t.applied(i, old)
		}
	}
	return nil
}

// appendChanged appends row i of c, taking the values that the source left out from the row old.
func (t *Table) appendChanged(c *frame.Changes, i int, old RowID) {
	for column, v := range t.tail.rows.Cols {
		if len(c.Unchanged) > 0 && len(c.Unchanged[column]) > 0 && c.Unchanged[column][i] {
			v.AppendRow(t.value(old, column))
		} else {
			v.AppendRow(c.Rows.Cols[column], i)
		}
	}
	t.tail.rows.Len++
}

// Delete removes one row for each of b's, which has at least the columns that identify them.
func (t *Table) Delete(b *vec.Batch) error {
	return t.Apply(&frame.Changes{Ops: slices.Repeat([]frame.Op{frame.Delete}, b.Len), Rows: b})
}

// take deletes and returns the row that is identified by row i of t.keys, or returns -1.
func (t *Table) take(hash uint64, i int) RowID {
	identity := t.indexes[0]
	for row := range identity.rows.From(identity.rows.First(hash)) {
		if !t.isDeleted(row) && t.identifies(i, row) {
			t.delete(hash, row)
			return row
		}
	}
	return -1
}

// identifies tells rows without a key apart by how they print, since 1.0 must not be deleted for 1.00.
func (t *Table) identifies(i int, row RowID) bool {
	same := vec.Identical
	if len(t.key) > 0 {
		same = vec.Equal
	}
	slot, offset := locate(row)
	for k, column := range t.indexes[0].Columns {
		if c := t.sealed[slot]; c != nil && c.columns[column].packed != nil && vec.ArePlain(&c.columns[column].Vector, t.keys[k]) {
			if c.columns[column].packed.at(offset) != t.keys[k].Ints[i] {
				return false
			}
		} else if v, at := t.value(row, column); !same(v, at, t.keys[k], i) {
			return false
		}
	}
	return true
}

// value returns a vector and a place in it that hold a column of a row, until the next call.
func (t *Table) value(row RowID, column int) (*vec.Vector, int) {
	slot, offset := locate(row)
	if slot == t.tail.slot {
		return t.tail.rows.Cols[column], offset
	}
	t.scratch.Reset(t.types[column])
	t.sealed[slot].columns[column].appendTo(&t.scratch, offset)
	return &t.scratch, 0
}

func (t *Table) deletions(slot int) *deletions {
	if slot == t.tail.slot {
		return t.tail.deletions
	}
	return t.sealed[slot].deletions
}

func (t *Table) isDeleted(row RowID) bool {
	slot, offset := locate(row)
	return t.deletions(slot).has(offset, t.version)
}

// delete stamps a row. The caller holds the latch of the identity index.
func (t *Table) delete(hash uint64, row RowID) {
	if identity := &t.indexes[0].rows; t.current.Has(row) {
		// It stays in the index until Settle, out of the way of the search for its duplicates.
		identity.Demote(hash, row)
		t.delta.Deleted, t.taken = append(t.delta.Deleted, row), append(t.taken, hash)
	} else {
		identity.Remove(hash, row)
	}
	t.stamp(row)
}

func (t *Table) stamp(row RowID) {
	slot, offset := locate(row)
	d := t.deletions(slot)
	if d.latest.Load() <= t.current.version {
		t.sparse = append(t.sparse, slot)
	}
	d.add(offset, t.version)
}

func (t *Table) truncate() {
	t.current.each(func(_ *Scanner, rows []RowID) {
		for _, row := range rows {
			if !t.isDeleted(row) {
				t.delta.Deleted = append(t.delta.Deleted, row)
				t.stamp(row)
			}
		}
	})
	identity := t.indexes[0]
	for _, row := range t.delta.Inserted {
		if t.isDeleted(row) {
			continue
		}
		for k, column := range identity.Columns {
			key := identity.keys.Column(k)
			key.Reset(t.types[column])
			key.AppendRow(t.value(row, column))
		}
		identity.hashes = vec.Hash(identity.hashes, identity.keys.Cols, 1)
		t.delete(identity.hashes[0], row)
	}
}
