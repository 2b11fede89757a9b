package aggfn

import (
	"slices"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/internal/kernel"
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

func (f *filtered) merge(other accumulator, into merger) {
	f.accumulator.merge(other.(*filtered).accumulator, into)
}
