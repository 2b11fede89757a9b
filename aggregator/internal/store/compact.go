package store

// A chunk that is half deleted has its other rows moved to the tail, as a deletion and an insertion that no view
// is told of, and is then dropped. Each row moved is thus paid for by a row deleted.

// minGarbage keeps a small table with a busy row from being compacted at every step.
const minGarbage = 512

func isSparse(deleted, rows int) bool { return deleted*2 >= rows }

// compact frees one sparse chunk, and reports whether there was any. The result must be committed.
func (t *Table) compact() bool {
	for len(t.sparse) > 0 {
		slot := t.sparse[len(t.sparse)-1]
		t.sparse = t.sparse[:len(t.sparse)-1]
		c := t.current.chunk(slot)
		if c == nil || !isSparse(c.deletions.count, c.rows) && !c.wasTail {
			continue
		}
		if slot == t.tail.slot {
			if c.deletions.count < minGarbage && t.tail.rows.Size() < chunkBytes/8 {
				continue
			}
			// The slot is held while the rows move, so that the new tail gets another.
			t.setSlot(slot, c)
			t.startTail()
		}
		t.evacuate(slot)
		return true
	}
	return false
}

func (t *Table) evacuate(slot int) {
	NewScanner(t.current, nil).eachIn(slot, func(scanner *Scanner, rows []RowID) {
		t.Insert(scanner.readAll())
		t.delta.Deleted = append(t.delta.Deleted, rows...)
	})
	t.noteDropped(t.sealed[slot])
	t.setSlot(slot, nil)
	t.restructured = true
}
