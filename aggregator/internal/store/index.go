package store

import (
	"slices"
	"sync"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/internal/vec"
)

// Index finds rows by the hash of some columns. It has no versions. Between Commit and Settle it has the rows of
// both the old and the new snapshot, which is what views need; otherwise it follows the newest.
type Index struct {
	Columns []int
	// latch is held by the writer for a batch of changes at a time. Work on the writer's behalf reads without it.
	latch sync.RWMutex
	rows  hashtab.Multimap
	users int
	// building, unless nil, is closed when a restored table's index is complete. Until then look-ups scan, and the writer waits.
	building chan struct{}
	// Scratch space of the writer.
	keys   vec.Batch
	hashes []uint64
}

func (x *Index) isBuilt() bool {
	select {
	case <-x.building:
		return true
	default:
		return x.building == nil
	}
}

// identity returns the index on the columns that identify a row, once it is complete.
func (t *Table) identity() *Index {
	x := t.indexes[0]
	if x.building != nil {
		<-x.building
	}
	return x
}

func (x *Index) size() int {
	x.latch.RLock()
	defer x.latch.RUnlock()
	return x.rows.Size()
}

// Rows returns the map itself, for reading while the writer waits.
func (x *Index) Rows() *hashtab.Multimap { return &x.rows }

func (x *Index) add(hashes []uint64, rows []RowID) {
	x.rows.Reserve(len(rows), &x.latch)
	x.rows.Expect(hashes)
	x.latch.Lock()
	defer x.latch.Unlock()
	for i, row := range rows {
		x.rows.Add(hashes[i], row)
	}
}

func (x *Index) remove(hashes []uint64, rows []RowID) {
	x.rows.Expect(hashes)
	x.rows.ExpectRows(rows)
	x.latch.Lock()
	defer x.latch.Unlock()
	for i, row := range rows {
		x.rows.Remove(hashes[i], row)
	}
}

func (x *Index) removeAll(hashes []uint64, rows []RowID) {
	for start := 0; start < len(rows); start += latchRows {
		end := min(start+latchRows, len(rows))
		x.remove(hashes[start:end], rows[start:end])
	}
}

// update hashes stored rows, and adds or removes them.
func (x *Index) update(s *Snapshot, rows []RowID, change func(*Index, []uint64, []RowID)) {
	for batch := range slices.Chunk(rows, vec.BatchSize) {
		for i, column := range x.Columns {
			s.Fetch(x.keys.Column(i), column, batch)
		}
		x.hashes = vec.Hash(x.hashes, x.keys.Cols, len(batch))
		change(x, x.hashes, batch)
	}
}

// fill adds all the rows of a snapshot.
func (x *Index) fill(s *Snapshot) { s.each(x.filler()) }

// filler returns what adds a scanner's batch.
func (x *Index) filler() func(*Scanner, []RowID) {
	keys := make([]*vec.Vector, len(x.Columns))
	return func(scanner *Scanner, rows []RowID) {
		for i, column := range x.Columns {
			keys[i] = scanner.Read(column)
		}
		x.hashes = vec.Hash(x.hashes, keys, len(rows))
		x.add(x.hashes, rows)
	}
}

// Acquire returns an index on these columns, building it if there is none. It must not be called within a step,
// but views may call it side by side.
func (t *Table) Acquire(columns []int) *Index {
	t.acquiring.Lock()
	defer t.acquiring.Unlock()
	at := slices.IndexFunc(t.indexes, func(x *Index) bool { return slices.Equal(x.Columns, columns) })
	if at < 0 {
		x := &Index{Columns: columns}
		x.fill(t.current)
		at, t.indexes = len(t.indexes), append(slices.Clip(t.indexes), x)
	}
	if t.indexes[at].users++; at == 0 {
		return t.identity()
	}
	return t.indexes[at]
}

// Release undoes Acquire.
func (t *Table) Release(x *Index) {
	t.acquiring.Lock()
	defer t.acquiring.Unlock()
	if x.users--; x.users == 0 {
		t.indexes = slices.DeleteFunc(slices.Clone(t.indexes), func(other *Index) bool { return other == x })
	}
}
