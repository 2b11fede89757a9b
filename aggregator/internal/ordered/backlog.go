package ordered

import (
	"slices"

	"daybreak/internal/vec"
)

// Rows that arrive in a large tree in no order miss the cache at every level. So while many are being added and none
// read, as when a view is loaded, they wait in columns, and are sorted before they go in.

const (
	// maxBacklog bounds the memory that waiting rows take, unless the tree is empty and can be planted.
	maxBacklog = 1 << 22
	// fewRows are not worth sorting.
	fewRows = 32
	// plantedRows is how full a planted node is. The rest is for the first changes, which would else split every one.
	plantedRows = fanOut - fanOut/8
)

// AddAll changes by count how often the tree has each of the first n rows of some vectors.
func (t *Tree) AddAll(columns []*vec.Vector, n, count int) {
	if count != 1 || n < fewRows && t.backlog == nil {
		for i := range n {
			t.scratch = RowOf(t.scratch[:0], columns, i)
			t.Add(t.scratch, count)
		}
		return
	}
	if t.backlog == nil {
		t.backlog = vec.NewBatch(t.types...)
	}
	if t.backlog.AppendAll(&vec.Batch{Len: n, Cols: columns}); t.backlog.Len >= maxBacklog && len(t.root.counts) > 0 {
		t.Flush()
	}
}

// top returns the root, once every row is in the tree.
func (t *Tree) top() *node {
	if t.backlog != nil {
		t.Flush()
	}
	return t.root
}

// Flush adds the rows that are waiting now, rather than when the tree is next read.
func (t *Tree) Flush() {
	backlog := t.backlog
	if backlog == nil {
		return
	}
	t.backlog = nil
	keys := slices.Clone(t.keys)
	for c := range keys {
		keys[c].Column = c
	}
	for c := len(keys); c < len(t.types) && t.isIntegral[c]; c++ {
		keys = append(keys, Key{Column: c})
	}
	rows := Sort(nil, keys, backlog)
	if len(t.root.counts) == 0 {
		rows = t.plant(backlog, rows)
	}
	eachRow(backlog, rows, func(row Row, _ int32) { t.Add(row, 1) })
}

// eachRow visits some rows of a batch. Gathering them first lets the processor overlap the cache misses.
func eachRow(b *vec.Batch, rows []int32, visit func(row Row, number int32)) {
	var part vec.Batch
	var row Row
	for some := range slices.Chunk(rows, vec.BatchSize) {
		for c, v := range b.Cols {
			part.Column(c).Gather(v, some)
			part.Cols[c].Warm()
		}
		for i, number := range some {
			row = RowOf(row[:0], part.Cols, i)
			visit(row, number)
		}
	}
}

// plant fills an empty tree from the leaves up. It leaves out, and returns, the rows that are not in the tree's order,
// which a sort does not follow among ties.
func (t *Tree) plant(b *vec.Batch, rows []int32) (left []int32) {
	var level []*node
	var leaf *node
	eachRow(b, rows, func(row Row, number int32) {
		if leaf != nil {
			switch order := t.compare(leaf, len(leaf.counts)-1, row); {
			case order == 0:
				leaf.counts[len(leaf.counts)-1]++
				return
			case order > 0:
				left = append(left, number)
				return
			}
		}
		if leaf == nil || len(leaf.counts) == plantedRows {
			room := fanOut * len(row)
			leaf = &node{cells: cells{ints: make([]int64, 0, room), tags: make([]uint8, 0, room)}, counts: make([]int, 0, fanOut)}
			level = append(level, leaf)
		}
		leaf.insert(len(leaf.ints), row...)
		leaf.counts = append(leaf.counts, 1)
	})
	for len(level) > 1 {
		var parents []*node
		for children := range slices.Chunk(level, plantedRows) {
			parents = append(parents, t.parent(children...))
		}
		level = parents
	}
	t.root = level[0]
	return left
}
