package ordered

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Row is a row of a tree. One that the tree hands out is valid until the tree changes.
type Row = []vec.Value

// Tree is a multiset of rows, in order, that can find a row's rank and a rank's row in logarithmic time. It is a
// B+ tree whose nodes count the rows below them. A node goes when it is empty, and is never merged.
type Tree struct {
	types []sqltype.Type
	// keys has the direction of each of the leading columns.
	keys []Key
	root *node
	// backlog has rows that are still to be added.
	backlog *vec.Batch
	scratch Row
}

// node is a leaf, with rows and their counts, or has for each child a lower bound of its rows and their number.
type node struct {
	values   []vec.Value
	counts   []int
	children []*node
}

const fanOut = 32

// NewTree returns an empty tree of rows that are ordered by their first len(keys) columns. Rows that tie are put in
// an order that depends on nothing but their values.
func NewTree(types []sqltype.Type, keys []Key) *Tree {
	return &Tree{types: types, keys: keys, root: &node{}}
}

// RowOf returns row i of some vectors, appended to a buffer.
func RowOf(row Row, columns []*vec.Vector, i int) Row {
	for _, v := range columns {
		row = append(row, v.Value(i))
	}
	return row
}

func (t *Tree) row(n *node, i int) Row { return n.values[i*len(t.types):][:len(t.types)] }

// comparePrefix orders a row and the values of some of the leading keys.
func (t *Tree) comparePrefix(row, prefix Row) int {
	for i := range prefix {
		switch a, b := &row[i], &prefix[i]; {
		case *a == *b:
		case a.Null || b.Null:
			return t.keys[i].nulls(a.Null, b.Null)
		default:
			if order := vec.CompareValues(&t.types[i], *a, *b); order != 0 {
				return t.keys[i].directed(order)
			}
		}
	}
	return 0
}

func (t *Tree) compare(a, b Row) int {
	if order := t.comparePrefix(a, b[:len(t.keys)]); order != 0 {
		return order
	}
	for i := range a {
		switch x, y := &a[i], &b[i]; {
		case x.Null != y.Null:
			return Key{}.nulls(x.Null, y.Null)
		case *x != *y:
			return CompareSpellings(x, y)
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
		left := t.root
		t.root = &node{slices.Concat(t.row(left, 0), t.row(right, 0)), []int{left.total(), right.total()}, []*node{left, right}}
	}
	if len(t.root.children) == 1 {
		t.root = t.root.children[0]
	} else if len(t.root.counts) == 0 {
		t.root.children = nil
	}
}

func (n *node) total() (total int) {
	for _, count := range n.counts {
		total += count
	}
	return total
}

// child returns the last child whose lower bound passes a test, or the first.
func (t *Tree) child(n *node, isBefore func(Row) bool) int {
	if last := len(n.counts) - 1; isBefore(t.row(n, last)) { // As rows that come in order all do.
		return last
	}
	return sort.Search(len(n.counts)-1, func(i int) bool { return !isBefore(t.row(n, i+1)) })
}

// add returns the upper half of n if that had to be split.
func (t *Tree) add(n *node, row Row, count int) *node {
	var at int
	width := len(t.types)
	if n.children == nil {
		var found bool
		if at, found = sort.Find(len(n.counts), func(i int) int { return t.compare(row, t.row(n, i)) }); !found {
			n.values, n.counts = slices.Insert(n.values, at*width, row...), slices.Insert(n.counts, at, 0)
		}
	} else {
		at = t.child(n, func(bound Row) bool { return t.compare(bound, row) <= 0 })
		if right := t.add(n.children[at], row, count); right != nil {
			n.values, n.children = slices.Insert(n.values, (at+1)*width, t.row(right, 0)...), slices.Insert(n.children, at+1, right)
			n.counts = slices.Insert(n.counts, at+1, right.total())
			n.counts[at] -= n.counts[at+1]
		}
	}
	if n.counts[at] += count; n.counts[at] == 0 {
		n.values, n.counts = slices.Delete(n.values, at*width, (at+1)*width), slices.Delete(n.counts, at, at+1)
		if n.children != nil {
			n.children = slices.Delete(n.children, at, at+1)
		}
	}
	if len(n.counts) < fanOut {
		return nil
	}
	right := &node{values: cut(&n.values, fanOut/2*width), counts: cut(&n.counts, fanOut/2)}
	if n.children != nil {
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

// Len returns the number of rows.
func (t *Tree) Len() int { return t.top().total() }

// Before returns the number of rows whose leading keys come before prefix.
func (t *Tree) Before(prefix Row) int {
	return t.rank(func(row Row) bool { return t.comparePrefix(row, prefix) < 0 })
}

// Through is Before, plus the rows whose leading keys equal prefix.
func (t *Tree) Through(prefix Row) int {
	return t.rank(func(row Row) bool { return t.comparePrefix(row, prefix) <= 0 })
}

func (t *Tree) rank(isBefore func(Row) bool) (rank int) {
	for n := t.top(); ; {
		var at int
		if n.children == nil {
			at = sort.Search(len(n.counts), func(i int) bool { return !isBefore(t.row(n, i)) })
		} else {
			at = t.child(n, isBefore)
		}
		for _, count := range n.counts[:at] {
			rank += count
		}
		if n.children == nil {
			return rank
		}
		n = n.children[at]
	}
}

// At returns the row of a rank, counted from 0.
func (t *Tree) At(rank int) Row {
	for row := range t.Counted(rank, rank+1) {
		return row
	}
	return nil
}

// Counted yields the different rows with ranks from start up to end, and how many of those ranks each has.
func (t *Tree) Counted(start, end int) iter.Seq2[Row, int] {
	return func(yield func(Row, int) bool) { t.walk(t.top(), start, end, yield) }
}

func (t *Tree) walk(n *node, start, end int, yield func(Row, int) bool) bool {
	for i := 0; i < len(n.counts) && end > max(start, 0); i++ {
		count := n.counts[i]
		if start < count {
			if n.children == nil && !yield(t.row(n, i), min(end, count)-max(start, 0)) || n.children != nil && !t.walk(n.children[i], start, end, yield) {
				return false
			}
		}
		start, end = start-count, end-count
	}
	return true
}

// Rows yields the rows with ranks from start up to end.
func (t *Tree) Rows(start, end int) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for row, count := range t.Counted(start, end) {
			for range count {
				if !yield(row) {
					return
				}
			}
		}
	}
}

// HasPrefix reports whether a row's leading keys equal prefix.
func (t *Tree) HasPrefix(row, prefix Row) bool { return t.comparePrefix(row, prefix) == 0 }
