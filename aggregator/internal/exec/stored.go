package exec

import (
	"maps"
	"math"
	"sync"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// keep appends rows to a batch that the query holds on to.
func (r *run) keep(all, b *vec.Batch) error {
	if all.Len+b.Len > math.MaxInt32 {
		return sqlstate.ProgramLimitExceeded.Errorf("a query can hold at most %d rows in one place", math.MaxInt32)
	}
	if err := r.meter.Take(b); err != nil {
		return err
	}
	all.AppendAll(b)
	return nil
}

// serial returns an opener whose workers take turns at one sink.
func serial(sink Sink) opener {
	var mu sync.Mutex
	shared := func(b *vec.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		return sink(b)
	}
	return func() Sink { return shared }
}

func (r *run) collect(n plan.Node) (*vec.Batch, error) {
	all, expected := NewBatch(n.Columns(), r.types), r.certainRows(n)
	if err := r.meter.Allow(8 * expected * len(n.Columns())); err != nil {
		return nil, err
	}
	for _, column := range n.Columns() {
		all.Cols[column].Reserve(expected)
	}
	return all, r.stream(n, serial(func(b *vec.Batch) error { return r.keep(all, b) }))
}

// certainRows returns the number of a node's rows if it has all of a table's, and otherwise 0.
func (r *run) certainRows(node plan.Node) int {
	switch n := node.(type) {
	case *plan.Scan:
		if len(n.Conds)+len(r.keyFilters[n]) == 0 && r.streams[n.Table] == nil {
			return r.tables(n.Table).Rows
		}
	case *plan.Project, *plan.Window:
		return r.certainRows(plan.Inputs(n)[0])
	}
	return 0
}

// replay streams rows that were kept.
func (r *run) replay(all *vec.Batch, open opener) error {
	return Spread(r.ctx, batches(all.Len), func() func(int) error {
		var part vec.Batch
		sink := open()
		return func(batch int) error {
			part.Slice(all, batch*vec.BatchSize, min(all.Len, (batch+1)*vec.BatchSize))
			return sink(&part)
		}
	})
}

func (r *run) shared(n *plan.Shared, open opener) error {
	if r.stored[n.Subplan] == nil {
		rows, err := r.collect(n.Root)
		if err != nil {
			return err
		}
		if r.stored == nil {
			r.stored = map[*plan.Subplan]*vec.Batch{}
		}
		r.stored[n.Subplan] = rows
	}
	return r.replay(r.stored[n.Subplan], open)
}

// recursive yields each round's rows as they come, so that a LIMIT can end a recursion that has no end of its own.
func (r *run) recursive(n *plan.Recursive, open opener) error {
	var round *vec.Batch
	var groups hashtab.Assignment
	var unseen vec.Batch
	seen, sink := hashtab.NewGroups(sqltype.Pick(r.types, n.Work.Columns)...), open()
	take := serial(func(b *vec.Batch) error {
		if n.Distinct {
			known := seen.Keys.Len
			if seen.Assign(&groups, b.Pick(nil, n.Work.Columns), b.Len); seen.Keys.Len == known {
				return nil
			}
			for i, column := range n.Work.Columns {
				unseen.Column(column).Slice(seen.Keys.Cols[i], known, seen.Keys.Len)
			}
			unseen.Len, b = seen.Keys.Len-known, &unseen
		}
		if err := r.keep(round, b); err != nil {
			return err
		}
		return sink(b)
	})
	if r.rounds == nil {
		r.rounds, r.built = map[*plan.Work]*vec.Batch{}, map[plan.Node]built{}
	}
	for term, rounds := n.Base, 0; round == nil || round.Len > 0; term, rounds = n.Step, rounds+1 {
		if r.maxRounds > 0 && rounds > r.maxRounds {
			return sqlstate.StatementTooComplex.Errorf("a recursion in a view has gone on for %d rounds", r.maxRounds).
				WithHint("If the rows form a cycle, the view recovers when that is gone.")
		}
		r.rounds[n.Work], round = round, NewBatch(n.Work.Columns, r.types)
		maps.DeleteFunc(r.stored, func(s *plan.Subplan, _ *vec.Batch) bool { return plan.ReadsWork(s.Root, n.Work) })
		if err := r.stream(term, take); err != nil {
			return err
		}
	}
	return nil
}
