package aggfn

import (
	"slices"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/aggregator/internal/ordered"
	"daybreak/internal/kernel"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

var groupType = sqltype.Int4.Type()

func newDistinct(s setting, inner accumulator) accumulator {
	mayDiffer := func(column int) bool { return s.types[column].HasSynonyms() || !slices.Contains(s.Distinct, column) }
	switch {
	case !s.retractable:
		return newHashedDistinct(s, inner)
	case s.Func != Count && slices.ContainsFunc(s.Columns(), mayDiffer):
		return newOrderedDistinct(s, inner)
	default:
		return &countedDistinct{accumulator: inner, seen: hashtab.NewGroups(seenTypes(s)...), types: seenTypes(s)}
	}
}

// seenTypes are those of a group and its distinct columns.
func seenTypes(s setting) []sqltype.Type {
	return append([]sqltype.Type{groupType}, sqltype.Pick(s.types, s.Distinct)...)
}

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
		seen:        hashtab.NewGroups(seenTypes(s)...),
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

func (d *hashedDistinct) merge(other accumulator, into merger) {
	theirs := other.(*hashedDistinct)
	args := slices.Concat(theirs.firsts.Cols, theirs.seen.Keys.Cols[1:])
	var replayed subset
	for row, group := range theirs.seen.Keys.Cols[0].Ints {
		if into.to[group] < 0 {
			continue
		}
		if replayed.include(row, into.to[group]); len(replayed.rows) == vec.BatchSize {
			replayed.send(d, args, Add)
		}
	}
	replayed.send(d, args, Add)
}

// countedDistinct is DISTINCT when rows may be retracted, and those with the same value are alike in all that the
// function sees. It passes on a value's first row to come, and its last to go.
type countedDistinct struct {
	accumulator
	// seen has a group and a value in each row of its keys. live counts those of counts that are not zero.
	seen   *hashtab.Groups
	types  []sqltype.Type
	counts []int
	live   int

	groups  vec.Vector
	values  hashtab.Assignment
	changed subset
}

func (d *countedDistinct) add(rows *hashtab.Assignment, args []*vec.Vector, sign Sign) {
	groups, passed := rows.Each(), args[:len(args)+1-len(d.types)]
	kernel.Widen(d.groups.ResetInts(groupType, len(groups)), groups)
	d.seen.Assign(&d.values, append([]*vec.Vector{&d.groups}, args[len(passed):]...), len(groups))
	d.counts = extended(d.counts, d.seen.Keys.Len)
	for row, value := range d.values.Each() {
		before := d.counts[value]
		if d.counts[value] += int(sign); before == 0 || d.counts[value] == 0 {
			d.changed.include(row, groups[row])
		}
	}
	d.live += int(sign) * len(d.changed.rows)
	if d.changed.send(d.accumulator, passed, sign); len(d.counts) > 2*d.live+vec.BatchSize {
		old := *d
		d.seen, d.counts, d.live = hashtab.NewGroups(d.types...), nil, 0
		d.takeLive(&old, func(group int64) int64 { return group })
	}
}

// takeLive adds the values that another has, each in the group that is given for its own, unless that is negative.
func (d *countedDistinct) takeLive(other *countedDistinct, regroup func(int64) int64) {
	var kept []int32
	for value, count := range other.counts {
		if count > 0 && regroup(other.seen.Keys.Cols[0].Ints[value]) >= 0 {
			kept = append(kept, int32(value))
		}
	}
	var keys vec.Batch
	for some := range slices.Chunk(kept, vec.BatchSize) {
		for c, v := range other.seen.Keys.Cols {
			keys.Column(c).Gather(v, some)
		}
		for i, group := range keys.Cols[0].Ints {
			keys.Cols[0].Ints[i] = regroup(group)
		}
		d.seen.Assign(&d.values, keys.Cols, len(some))
		d.counts = extended(d.counts, d.seen.Keys.Len)
		for i, value := range d.values.Each() {
			d.counts[value] = other.counts[some[i]]
		}
	}
	d.live += len(kept)
}

// merge is only ever into groups that are empty.
func (d *countedDistinct) merge(other accumulator, into merger) {
	theirs := other.(*countedDistinct)
	d.takeLive(theirs, func(group int64) int64 { return int64(into.to[group]) })
	d.accumulator.merge(theirs.accumulator, into)
}

// orderedDistinct is DISTINCT when rows may be retracted and equal ones may differ, as 1.0 and 1.00 do. It keeps them
// all, and passes on the first in the tree of those with each value, which is always a row that is still there.
type orderedDistinct struct {
	accumulator
	tree *ordered.Tree
	// The tree's rows have the group, the distinct columns, and from the place passed on, the other arguments.
	passed int

	row, first ordered.Row
	one        *vec.Batch
	assignment hashtab.Assignment
}

func newOrderedDistinct(s setting, inner accumulator) *orderedDistinct {
	columns := s.Columns()
	passed := sqltype.Pick(s.types, columns[:len(columns)-len(s.Distinct)])
	types := slices.Concat(seenTypes(s), passed)
	keys := make([]ordered.Key, 1+len(s.Distinct))
	return &orderedDistinct{accumulator: inner, tree: ordered.NewTree(types, keys), passed: len(keys), one: vec.NewBatch(passed...)}
}

func (d *orderedDistinct) add(rows *hashtab.Assignment, args []*vec.Vector, sign Sign) {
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
func (d *orderedDistinct) leader(rank int) ordered.Row {
	if row := d.tree.At(rank); row != nil && d.tree.HasPrefix(row, d.row[:d.passed]) {
		return row
	}
	return nil
}

func (d *orderedDistinct) send(group int32, row ordered.Row, sign Sign) {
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
func (d *orderedDistinct) merge(other accumulator, into merger) {
	theirs := other.(*orderedDistinct)
	mergeTrees(d.tree, theirs.tree, into)
	d.accumulator.merge(theirs.accumulator, into)
}

// mergeTrees adds the rows of one tree, each of which starts with its group, to another.
func mergeTrees(ours, theirs *ordered.Tree, into merger) {
	var moved ordered.Row
	for row, count := range theirs.Counted(0, theirs.Len()) {
		moved = append(moved[:0], row...)
		if moved[0].Int = int64(into.to[row[0].Int]); moved[0].Int >= 0 {
			ours.Add(moved, count)
		}
	}
}
