package engine

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/bind"
	"daybreak/internal/sqlstate"
)

// Refresh returns once a view shows all that the source had committed before the call, and fails if reading it would.
// Only a view that was given up, or that a function outside has failed, has anything to compute.
func (e *Engine) Refresh(ctx context.Context, stmt *pg.RefreshMatViewStmt, scope Scope) error {
	if stmt.SkipData {
		return errNoData
	}
	if err := e.Barrier(ctx); err != nil {
		return err
	}
	name, revived := bind.NameOf(stmt.Relation), make(chan *State, 1)
	find := func(l *layout) (*view, error) {
		r := l.catalog.Find(name, scope.SearchPath)
		switch {
		case r == nil:
			return nil, sqlstate.UndefinedTable.Errorf("relation %q does not exist", name)
		case !scope.Grant.Allows(r.Name):
			return nil, scope.Grant.Check(r.Name)
		case r.IsMaterialized():
			return nil, r.Problem
		case !r.IsView || r.Source != nil:
			return nil, notMaterialized(name)
		default:
			return l.views[viewKey{r.Name, l.schema.views[r.Name] == nil}], nil
		}
	}
	if err := e.views.ask(ctx, func() {
		if v, _ := find(e.views.served); v != nil && v.instance != nil && (v.instance.failure != nil || v.instance.live != nil && isLapse(v.instance.live.Err())) {
			e.views.revive(v.instance)
			e.views.forget(v.instance)
			e.views.rearrange()
		}
		e.views.outcomes = append(e.views.outcomes, func(s *State) { revived <- s })
	}); err != nil {
		return err
	}
	if _, err := receive(ctx, e, revived); err != nil {
		return err
	}
	var problem error
	if _, err := e.await(ctx, func(s *State) bool {
		var v *view
		if v, problem = find(s.views); problem == nil {
			problem = s.seenBy(scope.Grant).censor(s.readView(v).err, v.relation)
		}
		return !isNotReady(problem)
	}); err != nil {
		return err
	}
	return problem
}

// revive has the next layout make new instances for one that was given up, and for the inputs that took it with them.
func (vs *views) revive(in *instance) {
	if in.failure != nil {
		vs.forget(in)
		for _, input := range in.inputs {
			vs.revive(input)
		}
	}
}
