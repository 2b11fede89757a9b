package exec

import (
	"sync/atomic"

	"daybreak/aggregator/internal/plan"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Matcher finds out which left rows of an outer join have a match. It serves one goroutine.
type Matcher struct {
	probe   Probe
	test    Sink
	pairs   Sink
	matched []bool
}

// NewMatcher takes a probe of the right side, and a chain that passes on the pairs for which the conditions hold.
func NewMatcher(n *plan.Outer, probe Probe, filter func(next Sink) Sink) *Matcher {
	m := &Matcher{probe: probe}
	m.probe.RowColumn = []int{n.LeftRow}
	m.test = filter(func(pairs *vec.Batch) error {
		for _, row := range pairs.Cols[n.LeftRow].Ints {
			m.matched[row] = true
		}
		if m.pairs == nil {
			return nil
		}
		return m.pairs(pairs)
	})
	return m
}

// Run returns a flag for each row, valid until the next call. It sends all matches to pairs, or if that is nil, looks
// no further than it must.
func (m *Matcher) Run(left *vec.Batch, pairs Sink) ([]bool, error) {
	m.matched, m.pairs, m.probe.Settled = vec.Resize(m.matched, left.Len), pairs, nil
	if clear(m.matched); pairs == nil {
		m.probe.Settled = m.matched
	}
	return m.matched, m.probe.Run(left, m.test)
}

// PairColumns returns what an outer join needs of a pair of rows once it has passed the conditions.
func PairColumns(n *plan.Outer) []int {
	if n.Mark != plan.NoColumn {
		return []int{n.LeftRow}
	}
	return plan.Merged(n.Out, []int{n.LeftRow})
}

// NewPadder returns a function that gives what an outer join yields for left rows, besides their matches: each with
// its mark, or those without a match with NULLs. The result, which may be empty, is valid until the next call.
func NewPadder(n *plan.Outer, types []sqltype.Type) func(left *vec.Batch, matched []bool) *vec.Batch {
	carried := plan.Common(n.Out, n.Left.Columns())
	absent := plan.Without(n.Out, carried)
	nulls := NewBatch(absent, types)
	var out vec.Batch
	var unmatched []int32
	return func(left *vec.Batch, matched []bool) *vec.Batch {
		if n.Mark != plan.NoColumn {
			for _, column := range carried {
				out.Column(column).Slice(left.Cols[column], 0, left.Len)
			}
			marks := out.Column(n.Mark).ResetInts(types[n.Mark], left.Len)
			for row, has := range matched {
				if marks[row] = 0; has {
					marks[row] = 1
				}
			}
			out.Len = left.Len
			return &out
		}
		unmatched = unmatched[:0]
		for row, has := range matched {
			if !has {
				unmatched = append(unmatched, int32(row))
			}
		}
		out.Gather(left, carried, unmatched)
		for _, column := range absent {
			for nulls.Cols[column].Len() < out.Len {
				nulls.Cols[column].AppendNull()
			}
			out.Column(column).Slice(nulls.Cols[column], 0, out.Len)
		}
		return &out
	}
}

func (r *run) outer(n *plan.Outer, open opener) error {
	if n.BuildLeft {
		return r.outerFromLeft(n, open)
	}
	right, err := r.build(n.Right, n.RightKeys)
	if err != nil {
		return err
	}
	needed := plan.With(PairColumns(n), n.Conds...)
	probe := Probe{
		Side: r.narrowed(right, n.RightKeys, n.Conds, n.Left.Columns(), n.Right.Columns()),
		Keys: n.LeftKeys, SideKeys: n.RightKeys, Hashed: n.LeftKeys,
		Carried: plan.Common(needed, n.Left.Columns()), Fetched: plan.Common(needed, n.Right.Columns()),
	}
	return r.stream(n.Left, func() Sink {
		matcher := NewMatcher(n, probe, func(next Sink) Sink { return r.cancellable(NewFilter(n.Conds, PairColumns(n), r.env).Then(next)) })
		pad, sink := NewPadder(n, r.types), open()
		var pairs Sink
		if n.Mark == plan.NoColumn {
			pairs = sink
		}
		return func(b *vec.Batch) error {
			matched, err := matcher.Run(b, pairs)
			if rest := pad(b, matched); err == nil && rest.Len > 0 {
				return sink(rest)
			}
			return err
		}
	})
}

// outerFromLeft hashes the left rows, and flags them as the right rows find them.
func (r *run) outerFromLeft(n *plan.Outer, open opener) error {
	build, err := r.build(n.Left, n.LeftKeys)
	left := build.rows
	if err != nil || left.Len == 0 {
		return err
	}
	r.offerKeys(n.Right, n.RightKeys, build.filters)
	side := r.narrowed(build, n.LeftKeys, n.Conds, n.Right.Columns(), n.Left.Columns())
	flags, needed := make([]atomic.Bool, left.Len), plan.With(PairColumns(n), n.Conds...)
	err = r.stream(n.Right, func() Sink {
		probe := &Probe{
			Side: side, Keys: n.RightKeys, SideKeys: n.LeftKeys, Hashed: n.RightKeys, SideRowColumn: []int{n.LeftRow},
			Carried: plan.Common(needed, n.Right.Columns()), Fetched: plan.Common(needed, n.Left.Columns()),
		}
		sink := func(*vec.Batch) error { return nil }
		if n.Mark == plan.NoColumn {
			sink = open()
		}
		test := r.cancellable(NewFilter(n.Conds, PairColumns(n), r.env).Then(func(pairs *vec.Batch) error {
			for _, row := range pairs.Cols[n.LeftRow].Ints {
				if !flags[row].Load() {
					flags[row].Store(true)
				}
			}
			return sink(pairs)
		}))
		return func(b *vec.Batch) error { return probe.Run(b, test) }
	})
	if err != nil {
		return err
	}
	return Spread(r.ctx, batches(left.Len), func() func(int) error {
		var part vec.Batch
		var matched []bool
		pad, sink := NewPadder(n, r.types), open()
		return func(batch int) error {
			start := batch * vec.BatchSize
			part.Slice(left, start, min(left.Len, start+vec.BatchSize))
			matched = vec.Resize(matched, part.Len)
			for row := range matched {
				matched[row] = flags[start+row].Load()
			}
			if rest := pad(&part, matched); rest.Len > 0 {
				return sink(rest)
			}
			return nil
		}
	})
}
