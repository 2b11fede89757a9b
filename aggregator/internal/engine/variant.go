package engine

import (
	"context"
	"maps"
	"slices"

	"daybreak/aggregator/internal/exec"
	"daybreak/aggregator/internal/plan"
	"daybreak/aggregator/internal/store"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/vec"
)

// An earlier state and a what-if are variants of a published one: some tables have other rows. The views that read
// those are run like queries, when they are first wanted.

// rerun is a view in a variant.
type rerun struct {
	view *view
	// turn is held by whoever looks at rows, and computes them if need be.
	turn chan struct{}
	rows *store.Snapshot
}

// derived returns a copy whose tables can be replaced.
func (s *State) derived() *State {
	d := *s
	d.tables, d.reruns = maps.Clone(s.tables), maps.Clone(s.reruns)
	return &d
}

// with returns the variant in which some tables have other rows, at a mark.
func (s *State) with(changed map[frame.TableID]*store.Snapshot, mark frame.Mark) *State {
	d := s.derived()
	if d.mark = mark; d.reruns == nil {
		d.reruns = map[frame.TableID]*rerun{}
	}
	isAffected := map[frame.TableID]bool{}
	for id, rows := range changed {
		d.tables[id], isAffected[id] = reading{rows, s.tables[id].err}, true
	}
	// A view's ID is above those of the views that it reads.
	for _, v := range s.views.bound() {
		id := v.instance.id
		isAffected[id] = s.tables[id].snapshot == nil && s.reruns[id] == nil || len(v.plan.Varying) > 0 && mark.Time != s.mark.Time ||
			slices.ContainsFunc(v.plan.Tables, func(input frame.TableID) bool { return isAffected[input] })
		if isAffected[id] {
			d.tables[id], d.reruns[id] = reading{}, &rerun{view: v, turn: make(chan struct{}, 1)}
		}
	}
	return d
}

// holding returns the state with the rows of those of some views that must be run for it.
func (s *State) holding(ctx context.Context, ids []frame.TableID) (*State, error) {
	s, err := s.loaded(ctx, ids)
	if err != nil {
		return nil, err
	}
	held := s
	for _, id := range ids {
		if r := s.reruns[id]; r != nil {
			rows, err := r.result(ctx, s)
			if err != nil {
				return nil, err
			}
			if held == s {
				held = s.derived()
			}
			held.tables[id] = reading{snapshot: rows}
		}
	}
	return held, nil
}

func (r *rerun) result(ctx context.Context, at *State) (*store.Snapshot, error) {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	var err error
	if p := r.view.plan; r.rows == nil {
		r.rows, err = at.engine.tabulate(p, func(emit exec.Sink) error { return at.run(ctx, p, expr.Env{Zone: r.view.instance.env.Zone}, emit) })
	}
	return r.rows, err
}

// tabulate makes a table of a plan's rows, which run produces.
func (e *Engine) tabulate(p *plan.Plan, run func(exec.Sink) error) (*store.Snapshot, error) {
	table, meter := store.NewTable(p.ResultTypes(), nil), e.newMeter()
	if err := run(func(b *vec.Batch) error {
		table.Insert(b)
		return meter.Take(b)
	}); err != nil {
		return nil, err
	}
	table.Commit()
	return table.Snapshot(), nil
}
