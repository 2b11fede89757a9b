package ordered

import (
	"cmp"
	"slices"

	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Row is a row of a tree.
type Row = []vec.Value

// Tree is a multiset of rows, in order, that can find a row's rank and a rank's row in logarithmic time. It is a
// B+ tree whose nodes count the rows below them. A node goes when it is empty, and is never merged.
type Tree struct {
	types []sqltype.Type
	// keys has the direction of each of the leading columns.
	keys []Key
	// isIntegral says for each column that values of one Scale and without Text are in the order of their Int.
	isIntegral []bool
	root       *node
	// backlog has rows that are still to be added.
	backlog        *vec.Batch
	scratch, bound Row
}

// node is a leaf, with rows and their counts, or has for each child a lower bound of its rows and their number.
type node struct {
	cells
	counts   []int
	children []*node
}

const fanOut = 64

// NewTree returns an empty tree of rows that are ordered by their first len(keys) columns. Rows that tie are put in
// an order that depends on nothing but their values.
func NewTree(types []sqltype.Type, keys []Key) *Tree {
	t := &Tree{types: types, keys: keys, root: &node{}, bound: make(Row, len(types))}
	for _, column := range types {
		t.isIntegral = append(t.isIntegral, vec.FormOf(column.Kind) == vec.Ints)
	}
	return t
}

// RowOf returns row i of some vectors, appended to a buffer. It is valid while they are unchanged.
func RowOf(row Row, columns []*vec.Vector, i int) Row {
	for _, v := range columns {
		row = append(row, v.Peek(i))
	}
	return row
}

// comparePrefix orders row i of a node and the values of some of the leading keys.
func (t *Tree) comparePrefix(n *node, i int, prefix Row) int {
	at := i * len(t.types)
	for c := range prefix {
		x := &prefix[c]
		if n.tags[at+c] != x.Scale || x.Null || x.Text != "" || !t.isIntegral[c] && n.ints[at+c] != x.Int {
			if order := t.compareKey(c, n.value(at+c), *x); order != 0 {
				return order
			}
		} else if own := n.ints[at+c]; own != x.Int {
			return t.keys[c].directed(cmp.Compare(own, x.Int))
		}
	}
	return 0
}

func (t *Tree) compareKey(c int, a, b vec.Value) int {
	if a.Null || b.Null {
		return t.keys[c].nulls(a.Null, b.Null)
	}
	return t.keys[c].directed(vec.CompareValues(&t.types[c], a, b))
}

// compare orders row i of a node and another.
func (t *Tree) compare(n *node, i int, row Row) int {
	if order := t.comparePrefix(n, i, row[:len(t.keys)]); order != 0 {
		return order
	}
	for c := range row {
		switch x, y := n.value(i*len(row)+c), &row[c]; {
		case x.Null != y.Null:
			return Key{}.nulls(x.Null, y.Null)
		case x != *y:
			return CompareSpellings(&x, y)
		}
	}
	return 0
}

// CompareSpellings is how a tree orders the values that its keys leave tied, such as 1.0 and 1.00.
func CompareSpellings(x, y *vec.Value) int {
	return cmp.Or(cmp.Compare(x.Int, y.Int), cmp.Compare(x.Scale, y.Scale), cmp.Compare(x.Text, y.Text))
}

// Add changes how often the tree has a row, to no less than zero.
func (t *Tree) Add(row Row, count int) {
	if right := t.add(t.top(), row, count); right != nil {
		t.root = t.parent(t.root, right)
	}
	if len(t.root.children) == 1 {
		t.root = t.root.children[0]
	} else if len(t.root.counts) == 0 {
		t.root.children = nil
	}
}

func (t *Tree) parent(children ...*node) *node {
	n := new(node)
	for i, child := range children {
		t.adopt(n, i, child)
	}
	return n
}

// adopt gives a node another child, before place i.
func (t *Tree) adopt(n *node, i int, child *node) {
	n.insert(i*len(t.types), child.values(t.bound, 0)...)
	n.counts, n.children = slices.Insert(n.counts, i, child.total()), slices.Insert(n.children, i, child)
}

func (n *node) total() (total int) {
	for _, count := range n.counts {
		total += count
	}
	return total
}

// seek returns the place of a row in a leaf, or that of the first later one. In another node it is that of the child
// to look in, whose first bound may have been undercut since it was set.
func (t *Tree) seek(n *node, row Row) (at int, found bool) {
	start, end := min(len(n.children), 1), len(n.counts)
	for start < end && !found {
		middle := (start + end) >> 1
		if order := t.compare(n, middle, row); order > 0 {
			end = middle
		} else {
			start, found = middle+1, order == 0
		}
	}
	if found || n.children != nil {
		return start - 1, found
	}
	return start, false
}

// add returns the upper half of n if that had to be split.
func (t *Tree) add(n *node, row Row, count int) *node {
	at, found := t.seek(n, row)
	width := len(t.types)
	if n.children != nil {
		if right := t.add(n.children[at], row, count); right != nil {
			t.adopt(n, at+1, right)
			n.counts[at] -= n.counts[at+1]
		}
	} else if !found {
		n.insert(at*width, row...)
		n.counts = slices.Insert(n.counts, at, 0)
	}
	if n.counts[at] += count; n.counts[at] == 0 {
		n.remove(at*width, (at+1)*width)
		if n.counts = slices.Delete(n.counts, at, at+1); n.children != nil {
			n.children = slices.Delete(n.children, at, at+1)
		}
	}
	if len(n.counts) <= fanOut {
		return nil
	}
	right := &node{cells: n.part(fanOut/2*width, len(n.ints)), counts: cut(&n.counts, fanOut/2)}
	if n.cells = n.part(0, fanOut/2*width); n.children != nil {
		right.children = cut(&n.children, fanOut/2)
	}
	return right
}

// cut shortens a slice, and returns a copy of the rest.
func cut[T any](s *[]T, at int) []T {
	rest := slices.Clone((*s)[at:])
	*s = slices.Clone((*s)[:at])
	return rest
}
