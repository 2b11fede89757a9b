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
	// sources has the input that each column keeps, and places the column of each argument. A column that is both a key
	// and an argument is kept once, and a constant not at all.
	sources, places []int
	constant        vec.Value
	keys            []ordered.Key
	sorting         sync.Mutex
	order           *ordered.Sorting
	// starts has the rank at which each group's rows begin, and then their number.
	starts []int
	groups int
}

func newSortedListing(s setting, finisher Finisher) *sortedListing {
	l := &sortedListing{finisher: finisher, args: sqltype.Pick(s.types, s.Args)}
	var kept []int
	keep := func(column int) int {
		if !slices.Contains(kept, column) {
			kept, l.sources = append(kept, column), append(l.sources, slices.Index(s.Columns(), column))
		}
		return slices.Index(kept, column)
	}
	for i, arg := range s.Args {
		if i < len(s.Args)-1 || !s.EndsInConstant {
			l.places = append(l.places, keep(arg))
		}
	}
	for _, key := range s.Order {
		key.Column = keep(key.Column)
		l.keys = append(l.keys, key)
	}
	l.keys, l.rows = append(ordered.Ascending(len(kept)), l.keys...), vec.NewBatch(append(sqltype.Pick(s.types, kept), groupType)...)
	return l
}

func (l *sortedListing) grow(groups int) { l.groups = groups }

func (l *sortedListing) groupOf() *vec.Vector { return l.rows.Cols[len(l.rows.Cols)-1] }

func (l *sortedListing) add(rows *hashtab.Assignment, args []*vec.Vector, _ Sign) {
	for i, source := range l.sources {
		l.rows.Cols[i].AppendAll(args[source])
	}
	if l.rows.Len == 0 && len(l.places) < len(l.args) {
		l.constant = args[len(l.places)].Value(0)
	}
	groupOf := l.groupOf()
	groupOf.Ints = vec.Grow(groupOf.Ints, rows.Rows)[:l.rows.Len+rows.Rows]
	kernel.Widen(groupOf.Ints[l.rows.Len:], rows.Each())
	l.rows.Len, l.order = l.rows.Len+rows.Rows, nil
}

func (l *sortedListing) merge(other accumulator, into merger) {
	theirs, known := other.(*sortedListing), l.rows.Len
	if known == 0 {
		l.constant = theirs.constant
	}
	if len(into.from) < len(into.to) {
		var kept []int32
		for row, group := range theirs.groupOf().Ints {
			if into.to[group] >= 0 {
				kept = append(kept, int32(row))
			}
		}
		l.rows.AppendRows(theirs.rows, kept)
	} else {
		l.rows.AppendAll(theirs.rows)
	}
	added := l.groupOf().Ints[known:]
	for i, group := range added {
		added[i] = int64(into.to[group])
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

func (l *sortedListing) at(rank, arg int) vec.Value {
	if arg == len(l.places) {
		return l.constant
	}
	return l.rows.Cols[l.places[arg]].Value(l.order.At(rank))
}

// between yields views of the rows, which never change.
func (l *sortedListing) between(start, end int) iter.Seq[[]vec.Value] {
	return func(yield func([]vec.Value) bool) {
		var rows []int32
		args := slices.Repeat([]vec.Value{l.constant}, len(l.args))
		for ; start < end; start += len(rows) {
			rows = l.order.Rows(rows[:0], start, min(start+vec.BatchSize, end))
			for _, place := range l.places {
				l.rows.Cols[place].WarmRows(rows)
			}
			for _, row := range rows {
				for i, place := range l.places {
					args[i] = l.rows.Cols[place].Peek(int(row))
				}
				if !yield(args) {
					return
				}
			}
		}
	}
}
