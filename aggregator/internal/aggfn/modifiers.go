package aggfn

import (
	"slices"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/aggregator/internal/ordered"
	"daybreak/internal/kernel"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// subset hands some rows of a batch on to an accumulator.
type subset struct {
	rows, groups []int32
	args         vec.Batch
	assignment   hashtab.Assignment
}

func (s *subset) include(row int, group int32) {
	s.rows, s.groups = append(s.rows, int32(row)), append(s.groups, group)
}

func (s *subset) send(to accumulator, args []*vec.Vector, sign Sign) {
	s.assignment.Set(s.groups)
	s.flush(to, args, sign)
}

// sendAll is send for rows that are all of one group.
func (s *subset) sendAll(group int32, to accumulator, args []*vec.Vector, sign Sign) {
	s.assignment.SetAll(len(s.rows), group)
	s.flush(to, args, sign)
}

func (s *subset) flush(to accumulator, args []*vec.Vector, sign Sign) {
	if len(s.rows) > 0 {
		for i, arg := range args {
			picked := s.args.Column(i)
			if picked.Gather(arg, s.rows); !slices.Contains(picked.Nulls, true) {
				picked.Nulls = picked.Nulls[:0]
			}
		}
		to.add(&s.assignment, s.args.Cols, sign)
	}
	s.rows, s.groups = s.rows[:0], s.groups[:0]
}

// filtered is FILTER.
type filtered struct {
	accumulator
	passed subset
}

func (f *filtered) add(rows *hashtab.Assignment, args []*vec.Vector, sign Sign) {
	test := args[len(args)-1]
	if len(test.Nulls) == 0 && kernel.Sum(test.Ints) == int64(rows.Rows) {
		f.accumulator.add(rows, args[:len(args)-1], sign)
		return
	}
	f.passed.rows = vec.DropNulls(kernel.SelectWithin(vec.Resize(f.passed.rows, rows.Rows+kernel.Slack), test.Ints, 1, 0), test.Nulls)
	if len(rows.Parts) == 1 {
		f.passed.sendAll(rows.Parts[0].Group, f.accumulator, args[:len(args)-1], sign)
		return
	}
	f.passed.groups = vec.AppendGathered(f.passed.groups, rows.Each(), f.passed.rows)
	f.passed.send(f.accumulator, args[:len(args)-1], sign)
}

func (f *filtered) merge(other accumulator, into []int32) {
	f.accumulator.merge(other.(*filtered).accumulator, into)
}

var groupType = sqltype.Int4.Type()

// hashedDistinct is DISTINCT when no row is ever retracted: it passes on the first row with each value.
type hashedDistinct struct {
	accumulator
	// seen has a group and a value in each row of its keys, and firsts the other arguments of the row that brought them.
	seen   *hashtab.Groups
	firsts *vec.Batch

	groups vec.Vector
	values hashtab.Assignment
	fresh  subset
}

func newHashedDistinct(s setting, inner accumulator) *hashedDistinct {
	columns := s.Columns()
	return &hashedDistinct{
		accumulator: inner,
		seen:        hashtab.NewGroups(append([]sqltype.Type{groupType}, sqltype.Pick(s.types, s.Distinct)...)...),
		firsts:      vec.NewBatch(sqltype.Pick(s.types, columns[:len(columns)-len(s.Distinct)])...),
	}
}

func (d *hashedDistinct) add(rows *hashtab.Assignment, args []*vec.Vector, _ Sign) {
	groups, passed := rows.Each(), args[:len(d.firsts.Cols)]
	kernel.Widen(d.groups.ResetInts(groupType, len(groups)), groups)
	d.seen.Assign(&d.values, append([]*vec.Vector{&d.groups}, args[len(passed):]...), len(groups))
	// The new values need not have been numbered in the order of their rows.
	known := d.firsts.Len
	if d.seen.Keys.Len == known {
		return
	}
	// The last place takes the rows whose values were known.
	fresh, values := uint(d.seen.Keys.Len-known), d.values.Each()
	firsts := vec.Resize(d.fresh.rows, int(fresh)+1)
	for row := len(values) - 1; row >= 0; row-- {
		firsts[min(uint(int(values[row])-known), fresh)] = int32(row)
	}
	d.firsts.AppendRows(&vec.Batch{Cols: passed}, firsts[:fresh])
	d.fresh.rows, d.fresh.groups = firsts[:fresh], vec.AppendGathered(d.fresh.groups, groups, firsts[:fresh])
	d.fresh.send(d.accumulator, passed, Add)
}

func (d *hashedDistinct) merge(other accumulator, into []int32) {
	theirs := other.(*hashedDistinct)
	args := slices.Concat(theirs.firsts.Cols, theirs.seen.Keys.Cols[1:])
	var replayed subset
	for row, group := range theirs.seen.Keys.Cols[0].Ints {
		if into[group] < 0 {
			continue
		}
		if replayed.include(row, into[group]); len(replayed.rows) == vec.BatchSize {
			replayed.send(d, args, Add)
		}
	}
	replayed.send(d, args, Add)
}

// countedDistinct is DISTINCT when rows may be retracted: it keeps them all, and passes on the first in the tree of
// those with each value. That is always a row that is still there, which matters for 1.0 and 1.00.
type countedDistinct struct {
	accumulator
	tree *ordered.Tree
	// The tree's rows have the group, the distinct columns, and from the place passed on, the other arguments.
	passed int

	row, first ordered.Row
	one        *vec.Batch
	assignment hashtab.Assignment
}

func newCountedDistinct(s setting, inner accumulator) *countedDistinct {
	columns := s.Columns()
	passed := sqltype.Pick(s.types, columns[:len(columns)-len(s.Distinct)])
	types := slices.Concat([]sqltype.Type{groupType}, sqltype.Pick(s.types, s.Distinct), passed)
	keys := make([]ordered.Key, 1+len(s.Distinct))
	return &countedDistinct{accumulator: inner, tree: ordered.NewTree(types, keys), passed: len(keys), one: vec.NewBatch(passed...)}
}

func (d *countedDistinct) add(rows *hashtab.Assignment, args []*vec.Vector, sign Sign) {
	passed := len(d.one.Cols)
	for i, group := range rows.Each() {
		d.row = ordered.RowOf(ordered.RowOf(append(d.row[:0], vec.Value{Int: int64(group)}), args[passed:], i), args[:passed], i)
		rank := d.tree.Before(d.row[:d.passed])
		d.first = append(d.first[:0], d.leader(rank)...)
		d.tree.Add(d.row, int(sign))
		if now := d.leader(rank); !slices.Equal(d.first, now) {
			d.send(group, d.first, Retract)
			d.send(group, now, Add)
		}
	}
}

// leader returns the row of a rank if it has the value of d.row.
func (d *countedDistinct) leader(rank int) ordered.Row {
	if row := d.tree.At(rank); row != nil && d.tree.HasPrefix(row, d.row[:d.passed]) {
		return row
	}
	return nil
}

func (d *countedDistinct) send(group int32, row ordered.Row, sign Sign) {
	if len(row) == 0 {
		return
	}
	d.one.Reset()
	for i, v := range d.one.Cols {
		v.AppendValue(row[d.passed+i])
	}
	d.assignment.Set([]int32{group})
	d.accumulator.add(&d.assignment, d.one.Cols, sign)
}

// merge is only ever into groups that are empty.
func (d *countedDistinct) merge(other accumulator, into []int32) {
	theirs := other.(*countedDistinct)
	mergeTrees(d.tree, theirs.tree, into)
	d.accumulator.merge(theirs.accumulator, into)
}

// mergeTrees adds the rows of one tree, each of which starts with its group, to another.
func mergeTrees(ours, theirs *ordered.Tree, into []int32) {
	var moved ordered.Row
	for row, count := range theirs.Counted(0, theirs.Len()) {
		moved = append(moved[:0], row...)
		if moved[0].Int = int64(into[row[0].Int]); moved[0].Int >= 0 {
			ours.Add(moved, count)
		}
	}
}
