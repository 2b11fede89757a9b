package aggfn

import (
	"iter"
	"slices"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/aggregator/internal/ordered"
	"daybreak/internal/kernel"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// List is the rows of a group, in the order of the call. It is never empty.
type List struct {
	// Types has the type of each argument.
	Types      []sqltype.Type
	rows       sequence
	start, end int
}

// sequence is the rows of all groups, group by group.
type sequence interface {
	at(rank, arg int) vec.Value
	between(start, end int) iter.Seq[[]vec.Value]
}

// Len returns the number of rows.
func (l List) Len() int { return l.end - l.start }

// At returns an argument of row i.
func (l List) At(i, arg int) vec.Value { return l.rows.at(l.start+i, arg) }

// All yields the arguments of each row, in a slice that is reused.
func (l List) All() iter.Seq[[]vec.Value] { return l.rows.between(l.start, l.end) }

// Finisher appends the result for a group's rows. That of no rows is NULL.
type Finisher func(rows List, out *vec.Vector) error

// Listing returns a function whose result is made of all the rows. Without an ORDER BY, a query has them as they
// came, and a view in an order that depends on their values alone.
func Listing(name string, finish Finisher) *Func {
	f := ranking(name, finish)
	f.Lists = true
	return f
}

// ranking is Listing for a function that looks at only a few of the rows.
func ranking(name string, finish Finisher) *Func {
	return &Func{Name: name, ranks: true, new: func(s setting) accumulator { return newListing(s, finish) }}
}

func newListing(s setting, finisher Finisher) accumulator {
	if !s.retractable {
		return newSortedListing(s, finisher)
	}
	columns := s.Columns()
	// A column that is both a key and an argument is kept once.
	l := &treeListing{finisher: finisher, args: sqltype.Pick(s.types, s.Args)}
	kept := ordered.Columns(s.Order)
	for _, arg := range s.Args {
		if !slices.Contains(kept, arg) {
			kept = append(kept, arg)
		}
		l.places = append(l.places, 1+slices.Index(kept, arg))
	}
	for _, column := range kept {
		l.sources = append(l.sources, slices.Index(columns, column))
	}
	l.tree = ordered.NewTree(append([]sqltype.Type{groupType}, sqltype.Pick(s.types, kept)...), append(make([]ordered.Key, 1), s.Order...))
	return l
}

func (f Finisher) each(out *vec.Vector, groups []int32, list func(group int32) List) error {
	for _, group := range groups {
		if rows := list(group); rows.Len() == 0 {
			out.AppendNull()
		} else if err := f(rows, out); err != nil {
			return err
		}
	}
	return nil
}

// treeListing keeps rows that may be retracted.
type treeListing struct {
	finisher Finisher
	args     []sqltype.Type
	tree     *ordered.Tree
	// A row of the tree has the group, and then the inputs that sources lists. places finds each argument in it.
	sources, places []int
	groups          vec.Vector
	columns         []*vec.Vector
}

func (l *treeListing) grow(int) {}

func (l *treeListing) add(rows *hashtab.Assignment, args []*vec.Vector, sign Sign) {
	kernel.Widen(l.groups.ResetInts(groupType, rows.Rows), rows.Each())
	l.columns = append(l.columns[:0], &l.groups)
	for _, source := range l.sources {
		l.columns = append(l.columns, args[source])
	}
	l.tree.AddAll(l.columns, rows.Rows, int(sign))
}

func (l *treeListing) merge(other accumulator, into merger) {
	mergeTrees(l.tree, other.(*treeListing).tree, into)
}

func (l *treeListing) finish(out *vec.Vector, groups []int32) error {
	return l.finisher.each(out, groups, func(group int32) List {
		prefix := ordered.Row{{Int: int64(group)}}
		return List{l.args, l, l.tree.Before(prefix), l.tree.Through(prefix)}
	})
}

func (l *treeListing) at(rank, arg int) vec.Value { return l.tree.Value(rank, l.places[arg]) }

func (l *treeListing) between(start, end int) iter.Seq[[]vec.Value] {
	return func(yield func([]vec.Value) bool) {
		args := make([]vec.Value, len(l.places))
		for row := range l.tree.Rows(start, end) {
			for i, place := range l.places {
				args[i] = row[place]
			}
			if !yield(args) {
				return
			}
		}
	}
}
