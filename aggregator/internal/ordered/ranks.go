package ordered

import (
	"iter"
	"sort"

	"daybreak/internal/vec"
)

// Len returns the number of rows.
func (t *Tree) Len() int { return t.top().total() }

// Before returns the number of rows whose leading keys come before prefix.
func (t *Tree) Before(prefix Row) int { return t.rank(prefix, 0) }

// Through is Before, plus the rows whose leading keys equal prefix.
func (t *Tree) Through(prefix Row) int { return t.rank(prefix, 1) }

// rank counts the rows whose order beside a prefix is less than limit.
func (t *Tree) rank(prefix Row, limit int) (rank int) {
	for n := t.top(); ; {
		skipped := min(len(n.children), 1)
		at := sort.Search(len(n.counts)-skipped, func(i int) bool { return t.comparePrefix(n, skipped+i, prefix) >= limit })
		for _, count := range n.counts[:at] {
			rank += count
		}
		if n.children == nil {
			return rank
		}
		n = n.children[at]
	}
}

// Value returns a column of the row of a rank, counted from 0.
func (t *Tree) Value(rank, column int) (x vec.Value) {
	t.walk(t.top(), rank, rank+1, func(n *node, at, _ int) bool {
		x = n.value(at + column)
		return false
	})
	return x
}

// At returns the row of a rank, or nil.
func (t *Tree) At(rank int) Row {
	for row := range t.Counted(rank, rank+1) {
		return row
	}
	return nil
}

// Counted yields the different rows with ranks from start up to end, in one slice, and how many of those ranks each has.
func (t *Tree) Counted(start, end int) iter.Seq2[Row, int] {
	return func(yield func(Row, int) bool) {
		row := make(Row, len(t.types))
		t.walk(t.top(), start, end, func(n *node, at, count int) bool { return yield(n.values(row, at), count) })
	}
}

// AppendTo appends the rows with ranks from start up to end. columns has nil for one that is not wanted.
func (t *Tree) AppendTo(columns []*vec.Vector, start, end int) {
	t.walk(t.top(), start, end, func(n *node, at, count int) bool {
		for range count {
			for c, v := range columns {
				switch {
				case v == nil:
				case v.Form == vec.Ints && n.tags[at+c] == v.Scale && len(v.Scales) == 0:
					v.AppendInt(n.ints[at+c])
				default:
					v.AppendValue(n.value(at + c))
				}
			}
		}
		return true
	})
}

// walk visits each row by its leaf, the place of its first value, and how many of the ranks it has.
func (t *Tree) walk(n *node, start, end int, visit func(n *node, at, count int) bool) bool {
	for i := 0; i < len(n.counts) && end > max(start, 0); i++ {
		count := n.counts[i]
		if start < count {
			if n.children == nil && !visit(n, i*len(t.types), min(end, count)-max(start, 0)) || n.children != nil && !t.walk(n.children[i], start, end, visit) {
				return false
			}
		}
		start, end = start-count, end-count
	}
	return true
}

// Rows yields the rows with ranks from start up to end, in one slice.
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
func (t *Tree) HasPrefix(row, prefix Row) bool {
	for c, x := range prefix {
		if t.compareKey(c, row[c], x) != 0 {
			return false
		}
	}
	return true
}
