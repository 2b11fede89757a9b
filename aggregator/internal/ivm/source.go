package ivm

import (
	"slices"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/exec"
	"daybreak/aggregator/internal/plan"
	"daybreak/aggregator/internal/store"
	"daybreak/internal/expr"
	"daybreak/internal/vec"
)

// source is a table that holds the rows of a node: one of the source's, or one that the view keeps for the purpose.
type source struct {
	view  *View
	node  plan.Node
	table *store.Table
	// columns are those to read, and positions has the table's column for each.
	columns   []int
	positions map[int]int
	// conds are still to be tested on the table's rows. emit does that.
	conds []*expr.Expr
	emit  emitter
	// screens are the first of them, which cannot fail.
	screens []screen
	// update brings the table up to date, if nothing else does.
	update operator
	batch  vec.Batch
}

// screen is a condition that is tried on many changed rows before their other columns are fetched.
type screen struct {
	test    *expr.Program
	columns []int
}

func (v *View) newSource(node plan.Node, emit emitter) *source {
	s := &source{view: v, node: node, columns: node.Columns(), positions: map[int]int{}, emit: emit, update: func() {}}
	stored := s.columns
	switch n := node.(type) {
	case *plan.Scan:
		s.table, s.columns, s.conds, stored = v.tables(n.Table), plan.With(n.Out, n.Conds...), n.Conds, nil
		for _, column := range s.columns {
			s.positions[column] = column - n.First
		}
		s.emit = v.faults.catch(exec.NewFilter(n.Conds, n.Out, v.env), emit)
		for i := 0; i < len(n.Conds) && !n.Conds[i].CanFail(); i++ {
			s.screens = append(s.screens, screen{expr.Compile(n.Conds[i], v.env), plan.With(nil, n.Conds[i])})
		}
		v.inputs, v.scans = append(v.inputs, n.Table), append(v.scans, s)
	case *plan.Shared:
		if stored = n.Root.Columns(); v.subplans[n.Subplan] == nil {
			table, update := v.materialize(n.Root, stored)
			v.subplans[n.Subplan], v.updates = table, append(v.updates, update)
		}
		s.table = v.subplans[n.Subplan]
	default:
		s.table, s.update = v.materialize(n, stored)
	}
	for position, column := range stored {
		s.positions[column] = position
	}
	return s
}

func (s *source) fetch(from *store.Snapshot, b *vec.Batch, columns []int, rows []store.RowID) {
	b.Len = len(rows)
	for _, column := range columns {
		from.Fetch(b.Column(column), s.positions[column], rows)
	}
}

func (s *source) changes() {
	if s.view.isLoading {
		s.load()
		return
	}
	d := s.table.Delta()
	s.send(s.screened(d.Before, d.Deleted), s.screened(d.After, d.Inserted))
}

// screened leaves out rows that emit would drop. It gives up once a batch shows that most pass.
func (s *source) screened(from *store.Snapshot, rows []store.RowID) (kept []store.RowID) {
	const fewRows, trialRows = 32, 256
	if len(s.screens) == 0 || len(rows) < fewRows {
		return rows
	}
	for size, seen := trialRows, 0; seen < len(rows); size = vec.BatchSize {
		if len(kept) > seen/2 {
			return append(kept, rows[seen:]...)
		}
		known, batch := len(kept), rows[seen:min(seen+size, len(rows))]
		kept, seen = append(kept, batch...), seen+len(batch)
		for i := 0; i < len(s.screens) && len(kept) > known; i++ {
			s.fetch(from, &s.batch, s.screens[i].columns, kept[known:])
			if passed, err := s.screens[i].test.Select(&s.batch); err == nil {
				kept = vec.AppendGathered(kept[:known], kept[known:], passed)
			}
		}
	}
	return kept
}

func (s *source) send(deleted, inserted []store.RowID) {
	d := s.table.Delta()
	for rows := range slices.Chunk(deleted, vec.BatchSize) {
		s.fetch(d.Before, &s.batch, s.columns, rows)
		s.emit(&s.batch, aggfn.Retract)
	}
	for rows := range slices.Chunk(inserted, vec.BatchSize) {
		s.fetch(d.After, &s.batch, s.columns, rows)
		s.emit(&s.batch, aggfn.Add)
	}
}

func (s *source) load() {
	snapshot := s.table.Snapshot()
	scanner := store.NewScanner(snapshot, nil)
	b := vec.Batch{Cols: make([]*vec.Vector, len(s.view.types))}
	for slot := 0; slot < snapshot.Slots() && s.view.halted() == nil; slot++ {
		for scanner.Open(slot); scanner.Next(); {
			b.Len = scanner.Len()
			for _, column := range s.columns {
				b.Cols[column] = scanner.Read(s.positions[column])
			}
			s.emit(&b, aggfn.Add)
		}
	}
}

// loadFaults reads a table that is otherwise only looked up in, for the rows on which its conditions fail.
func (s *source) loadFaults() {
	if slices.ContainsFunc(s.conds, (*expr.Expr).CanFail) {
		emit := s.emit
		s.emit = s.view.faults.catch(exec.NewFilter(s.conds, nil, s.view.env), func(*vec.Batch, aggfn.Sign) {})
		s.load()
		s.emit = emit
	}
}

// netChanges is changes without those that cancel in the columns read. An update of another column then costs a join
// nothing, however many rows the row has joined.
func (s *source) netChanges() {
	d := s.table.Delta()
	deleted, inserted := s.screened(d.Before, d.Deleted), s.screened(d.After, d.Inserted)
	if len(deleted) == 0 || len(inserted) == 0 {
		s.send(deleted, inserted)
		return
	}
	var old, fresh vec.Batch
	s.fetch(d.Before, &old, s.columns, deleted)
	s.fetch(d.After, &fresh, s.columns, inserted)
	replace(&old, &fresh, s.columns, s.emit)
}
