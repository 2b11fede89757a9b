package aggfn

import (
	"math/bits"
	"slices"

	"daybreak/internal/vec"
)

// Slides reports whether Slide can compute the call over some rows.
func (c Call) Slides(rows *vec.Batch) bool {
	if c.Func != Sum {
		return c.Func == Count || c.Func == Min || c.Func == Max
	}
	arg := rows.Cols[c.Args[0]]
	return arg.Form == vec.Floats || arg.Form == vec.Ints && len(arg.Scales) == 0 && arg.Magnitude()+bits.Len(uint(rows.Len)) < 64
}

// Slide fills an empty vector with the results for the frames from starts[i] up to ends[i]. Neither ever moves back.
func (c Call) Slide(out *vec.Vector, rows *vec.Batch, starts, ends []int32) error {
	s := slide{out: out, starts: starts, ends: ends}
	if len(c.Args) > 0 {
		s.arg = rows.Cols[c.Args[0]]
		s.skipped = s.arg.Nulls
	}
	for _, column := range c.Filter {
		s.skipped = extended(slices.Clone(s.skipped), rows.Len)
		for i, holds := range rows.Cols[column].Ints {
			s.skipped[i] = s.skipped[i] || holds == 0 || rows.Cols[column].IsNull(i)
		}
	}
	switch {
	case c.Func == Count:
		s.count(out.ResetInts(out.Type, len(starts)))
	case c.Func != Sum:
		s.pick(&extreme{greatest: c.Func == Max})
	case s.arg.Form == vec.Ints:
		s.addIntegers()
	default:
		return s.addFloats()
	}
	return nil
}

type slide struct {
	out, arg     *vec.Vector
	starts, ends []int32
	// skipped, unless empty, marks the rows that do not count.
	skipped []bool
}

func (s *slide) counts(row int32) bool { return len(s.skipped) == 0 || !s.skipped[row] }

// totals sets each frame's to the difference between two running totals, of the values or else of ones.
func (s *slide) totals(totals, values []int64) {
	before := make([]int64, len(s.starts)+1)
	for row := range int32(len(s.starts)) {
		x := int64(1)
		if !s.counts(row) {
			x = 0
		} else if values != nil {
			x = values[row]
		}
		before[row+1] = before[row] + x
	}
	for i, start := range s.starts {
		totals[i] = before[max(s.ends[i], start)] - before[start]
	}
}

func (s *slide) count(counts []int64) {
	if len(s.skipped) > 0 {
		s.totals(counts, nil)
		return
	}
	for i, start := range s.starts {
		counts[i] = int64(max(s.ends[i]-start, 0))
	}
}

func (s *slide) addIntegers() {
	sums := s.out.ResetInts(s.out.Type, len(s.starts))
	if s.count(sums); slices.Contains(sums, 0) {
		for _, count := range sums {
			s.out.Nulls = append(s.out.Nulls, count == 0)
		}
	}
	s.totals(sums, s.arg.Ints)
	s.out.Scale = s.arg.Scale
}

func (s *slide) addFloats() error {
	var sum floatSum
	var t total
	var first, next int32
	sum.grow(1)
	for i, start := range s.starts {
		if i > 0 && start == s.starts[i-1] && s.ends[i] == s.ends[i-1] {
			s.out.AppendRow(s.out, i-1)
			continue
		}
		for ; first < start; first++ {
			if first < next && s.counts(first) {
				sum.addOne(0, s.arg.Floats[first], Retract)
			}
		}
		for next = max(next, start); next < s.ends[i]; next++ {
			if s.counts(next) {
				sum.addOne(0, s.arg.Floats[next], Add)
			}
		}
		sum.read(&t, 0)
		if err := t.appendFloat(s.out); err != nil {
			return err
		}
	}
	return nil
}

// pick keeps a queue of the rows that no later one has matched, of which the first is the best.
func (s *slide) pick(e *extreme) {
	picked, queue := make([]int32, len(s.starts)), make([]int32, 0, len(s.starts))
	var empty []int
	var head int
	var next int32
	for i, start := range s.starts {
		for ; next < s.ends[i]; next++ {
			if s.counts(next) {
				for len(queue) > head && !e.beats(vec.Compare(s.arg, int(queue[len(queue)-1]), s.arg, int(next))) {
					queue = queue[:len(queue)-1]
				}
				queue = append(queue, next)
			}
		}
		for head < len(queue) && queue[head] < start {
			head++
		}
		if head < len(queue) {
			picked[i] = queue[head]
		} else {
			empty = append(empty, i)
		}
	}
	s.out.AppendRows(s.arg, picked)
	for _, i := range empty {
		s.out.Nulls = extended(s.out.Nulls, len(picked))
		s.out.Nulls[i] = true
	}
}
