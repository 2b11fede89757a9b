package aggfn

import (
	"iter"
	"slices"
	"sync"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/aggregator/internal/ordered"
	"daybreak/internal/kernel"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// sortedListing collects rows, with their group in the last column, and sorts those that a result needs.
type sortedListing struct {
	finisher Finisher
	args     []sqltype.Type
	rows     *vec.Batch
	keys     []ordered.Key
	sorting  sync.Mutex
	order    *ordered.Sorting
	// starts has the rank at which each group's rows begin, and then their number.
	starts []int
	groups int
}

func (l *sortedListing) grow(groups int) { l.groups = groups }

func (l *sortedListing) groupOf() *vec.Vector { return l.rows.Cols[len(l.rows.Cols)-1] }

func (l *sortedListing) add(rows *hashtab.Assignment, args []*vec.Vector, _ Sign) {
	for i, arg := range args {
		l.rows.Cols[i].AppendAll(arg)
	}
	groupOf := l.groupOf()
	groupOf.Ints = vec.Grow(groupOf.Ints, rows.Rows)[:l.rows.Len+rows.Rows]
	kernel.Widen(groupOf.Ints[l.rows.Len:], rows.Each())
	l.rows.Len, l.order = l.rows.Len+rows.Rows, nil
}

func (l *sortedListing) merge(other accumulator, into []int32) {
	theirs, known := other.(*sortedListing), l.rows.Len
	if slices.Contains(into, -1) {
		var kept []int32
		for row, group := range theirs.groupOf().Ints {
			if into[group] >= 0 {
				kept = append(kept, int32(row))
			}
		}
		l.rows.AppendRows(theirs.rows, kept)
	} else {
		l.rows.AppendAll(theirs.rows)
	}
	added := l.groupOf().Ints[known:]
	for i, group := range added {
		added[i] = int64(into[group])
	}
	l.order = nil
}

func (l *sortedListing) sort() {
	l.sorting.Lock()
	defer l.sorting.Unlock()
	if l.order != nil && len(l.starts) > l.groups {
		return
	}
	l.order, l.starts = ordered.NewSorting(l.keys, l.rows), make([]int, l.groups+1)
	for _, group := range l.groupOf().Ints {
		l.starts[group+1]++
	}
	for group := range l.groups {
		l.starts[group+1] += l.starts[group]
	}
}

func (l *sortedListing) finish(out *vec.Vector, groups []int32) error {
	l.sort()
	return l.finisher.each(out, groups, func(group int32) List { return List{l.args, l, l.starts[group], l.starts[group+1]} })
}

func (l *sortedListing) at(rank, arg int) vec.Value { return l.rows.Cols[arg].Value(l.order.At(rank)) }

// between yields views of the rows, which never change.
func (l *sortedListing) between(start, end int) iter.Seq[[]vec.Value] {
	return func(yield func([]vec.Value) bool) {
		var rows []int32
		args := make([]vec.Value, len(l.args))
		for ; start < end; start += len(rows) {
			rows = l.order.Rows(rows[:0], start, min(start+vec.BatchSize, end))
			for _, v := range l.rows.Cols[:len(args)] {
				v.WarmRows(rows)
			}
			for _, row := range rows {
				for i := range args {
					args[i] = l.rows.Cols[i].Peek(int(row))
				}
				if !yield(args) {
					return
				}
			}
		}
	}
}
