package store

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"daybreak/internal/frame"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Table is the writer's side. A step is any number of changes, then Commit, then Settle.
type Table struct {
	types []sqltype.Type
	key   []int
	// sealed is shared with snapshots, so it is copied before it is changed.
	sealed []*chunk
	tail   tail
	// indexes[0] is on the columns that identify a row. Like sealed, it is shared.
	indexes   []*Index
	acquiring sync.Mutex
	current   *Snapshot
	delta     Delta
	// version is the stamp of the deletions being made. It rises with each Commit, and each commit remembered.
	version uint64
	// past is kept if the table remembers, and last is its newest moment.
	remembers bool
	past      past
	last      moment
	// unsampled counts the changes since the sample was taken.
	unsampled int
	// sparse lists slots whose chunks may be worth compacting.
	sparse []int
	// restructured says that a chunk was packed or dropped, which takes a new version even if no row moved.
	restructured bool
	// mirrors counts those that are open. Their rows must not move.
	mirrors int
	// applied, unless nil, is told of each change that Apply has made, and of the row that it removed.
	applied func(change int, old RowID)

	// taken has the hashes of the step's deleted rows, unless a truncation or a compaction has deleted some.
	taken []uint64

	keys     []*vec.Vector
	hashes   []uint64
	added    []int32
	expected []RowID
	scratch  vec.Vector
}

// tail is the chunk being filled.
type tail struct {
	slot      int
	rows      *vec.Batch
	deletions *deletions
	// latest is its newest form.
	latest *atomic.Pointer[chunk]
	// published says that a snapshot refers to its buffers.
	published bool
}

// successor returns buffers for the next chunk. After a full one they start full size, which spares copying them.
func (t *tail) successor(types []sqltype.Type) *vec.Batch {
	next := vec.NewBatch(types...)
	if t.rows != nil && t.rows.Len == chunkRows && t.deletions.count < chunkRows/2 {
		for i, v := range next.Cols {
			v.Reserve(chunkRows + 2)
			v.Data = make([]byte, 0, len(t.rows.Cols[i].Data)/16*17)
		}
	}
	return next
}

// Delta is what a step did. A row that it both inserted and deleted is in neither list.
type Delta struct {
	Before, After     *Snapshot
	Inserted, Deleted []RowID
}

// Len counts the rows that came or went.
func (d *Delta) Len() int { return len(d.Inserted) + len(d.Deleted) }

// firstVersion is that of a new table, and of the deletions that it starts with.
const firstVersion = 1

// NewTable returns an empty table. Without a key it is a multiset.
func NewTable(types []sqltype.Type, key []int) *Table {
	identity := key
	if len(key) == 0 {
		for column := range types {
			identity = append(identity, column)
		}
	}
	t := &Table{types: types, key: key, indexes: []*Index{{Columns: identity, users: 1}}, tail: tail{slot: -1}}
	t.startTail()
	t.version = firstVersion
	t.current = t.snapshot(0, nil)
	t.delta = Delta{Before: t.current, After: t.current}
	return t
}

// Snapshot returns the table as of the last Commit or Settle.
func (t *Table) Snapshot() *Snapshot { return t.current }

// Delta returns the step's changes between Commit and Settle, and no changes after that.
func (t *Table) Delta() *Delta { return &t.delta }

// Size returns the bytes that the rows and the indexes take, the step's included.
func (t *Table) Size() int {
	size := t.tail.rows.Size() + 4*(cap(t.delta.Inserted)+cap(t.delta.Deleted))
	for _, c := range t.sealed {
		if c != nil {
			size += c.size()
		}
	}
	t.acquiring.Lock()
	defer t.acquiring.Unlock()
	for _, x := range t.indexes {
		size += x.size()
	}
	return size
}

// Insert adds rows.
func (t *Table) Insert(b *vec.Batch) { t.insert(b, nil) }

// insert is given the changes that the rows are, if they are the source's.
func (t *Table) insert(b *vec.Batch, c *frame.Changes) {
	identity := t.identity()
	var part vec.Batch
	for start := 0; start < b.Len; start += part.Len {
		t.makeRoom()
		part.Slice(b, start, min(b.Len, start+vec.BatchSize, start+chunkRows-t.tail.rows.Len))
		if c != nil {
			t.noteCommits(c, start, start+part.Len, t.tail.rows.Len)
		}
		first := len(t.delta.Inserted)
		for i := range part.Len {
			t.delta.Inserted = append(t.delta.Inserted, rowID(t.tail.slot, t.tail.rows.Len+i))
		}
		t.tail.rows.AppendAll(&part)
		identity.add(t.hash(&part), t.delta.Inserted[first:])
	}
}

// hash returns the hash of each row's identity.
func (t *Table) hash(b *vec.Batch) []uint64 {
	t.keys = b.Pick(t.keys, t.indexes[0].Columns)
	t.hashes = vec.Hash(t.hashes, t.keys, b.Len)
	return t.hashes
}

// makeRoom leaves the tail with room for at least one row.
func (t *Table) makeRoom() {
	bytes := 0
	for _, v := range t.tail.rows.Cols {
		bytes += len(v.Data)
	}
	if t.tail.rows.Len == chunkRows || bytes >= chunkBytes {
		t.seal()
	}
}

// Pack trims the index, and ends the chunk being filled if it is large. It is for when no more rows are about to come,
// as after a copy.
func (t *Table) Pack() {
	identity := t.identity()
	identity.rows.Trim(&identity.latch)
	if t.tail.rows.Len >= vec.BatchSize {
		// Neither the next chunk nor the old sample is to keep its buffers.
		t.tail.published, t.restructured, t.unsampled = true, true, t.current.Rows
		t.seal()
	}
}

func (t *Table) seal() {
	c := sealRows(t.tail.rows, t.tail.deletions)
	t.tail.latest.Store(c)
	t.setSlot(t.tail.slot, c)
	t.startTail()
}

func sealRows(rows *vec.Batch, d *deletions) *chunk {
	c := &chunk{rows: rows.Len, columns: make([]column, len(rows.Cols)), deletions: d}
	for i, v := range rows.Cols {
		c.columns[i] = sealColumn(v)
	}
	return c
}

func (t *Table) setSlot(slot int, c *chunk) {
	t.endEra()
	t.sealed = slices.Clone(t.sealed)
	t.sealed[slot] = c
}

func (t *Table) startTail() {
	slot := slices.Index(t.sealed, nil)
	if slot < 0 {
		if slot = len(t.sealed); slot == maxChunks {
			panic(fmt.Sprintf("a table has more than %d rows", maxChunks*chunkRows))
		}
		t.sealed = append(slices.Clip(t.sealed), nil)
	}
	rows := t.tail.rows
	if rows == nil || t.tail.published {
		rows = t.tail.successor(t.types)
	}
	rows.Reset()
	t.tail = tail{slot: slot, rows: rows, deletions: new(deletions), latest: new(atomic.Pointer[chunk])}
}

// snapshot ends a version, and presents the table as it is now. Without a sample to share, it starts one.
func (t *Table) snapshot(rows int, shared *sample) *Snapshot {
	open := &chunk{rows: t.tail.rows.Len, columns: make([]column, len(t.types)), deletions: t.tail.deletions}
	for i, v := range t.tail.rows.Cols {
		open.columns[i] = openColumn(v)
	}
	t.tail.published = true
	t.tail.latest.Store(open)
	s := &Snapshot{
		Rows: rows, Key: t.key, types: t.types, version: t.version, past: t.past,
		sealed: t.sealed, tail: open, tailSlot: t.tail.slot, indexes: t.indexes, future: new(future), sample: shared,
	}
	if t.version++; shared == nil {
		s.startSample()
		t.unsampled = 0
	}
	return s
}

// Commit makes the changes so far a new version.
func (t *Table) Commit() {
	d, before := &t.delta, t.current
	if d.Len() == 0 && !t.restructured {
		return
	}
	t.restructured = false
	d.Inserted = slices.DeleteFunc(d.Inserted, t.isDeleted)
	shared := before.sample
	if t.unsampled += d.Len(); t.unsampled > before.Rows/4 {
		shared = nil
	}
	t.current = t.snapshot(before.Rows+len(d.Inserted)-len(d.Deleted), shared)
	d.After = t.current
	for _, x := range t.indexes[1:] {
		x.update(d.After, d.Inserted, (*Index).add)
	}
}

// Settle ends a step, once the views have read its Delta. It may move some rows, to free their chunk.
func (t *Table) Settle() {
	t.unindex()
	for t.mirrors == 0 && t.compact() {
		t.Commit()
		t.unindex()
	}
}

// unindex takes the step's deleted rows out of the indexes.
func (t *Table) unindex() {
	d := &t.delta
	if d.Before != d.After {
		d.Before.future.deleted = d.Deleted
		d.Before.future.next.Store(d.After.future)
		indexes := t.indexes
		if len(t.taken) == len(d.Deleted) {
			indexes[0].removeAll(t.taken, d.Deleted)
			indexes = indexes[1:]
		}
		for _, x := range indexes {
			x.update(d.Before, d.Deleted, (*Index).remove)
		}
	}
	t.taken = emptied(t.taken)
	*d = Delta{Before: t.current, After: t.current, Inserted: emptied(d.Inserted)}
}

// emptied keeps a step's buffer for the next, unless the step was large.
func emptied[T any](buffer []T) []T {
	if cap(buffer) > vec.BatchSize {
		return nil
	}
	return buffer[:0]
}
