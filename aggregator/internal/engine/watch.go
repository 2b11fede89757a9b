package engine

import (
	"context"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/store"
	"daybreak/internal/frame"
	"daybreak/internal/sqlstate"
)

// ViewState is a materialized view in one state.
type ViewState struct {
	Columns []frame.Column
	// Rows is set unless Err says why the view cannot be read. IsGone says that nothing has its name any more.
	Rows   *store.Snapshot
	Err    error
	IsGone bool
}

func isKept(r *catalog.Relation) bool { return r != nil && r.IsView && r.Source == nil }

// FindView returns the materialized view that a name means in a scope, once a query could read it.
func (e *Engine) FindView(ctx context.Context, name catalog.Name, scope Scope) (*catalog.Relation, error) {
	from := &pg.RangeVar{Schemaname: name.Schema, Relname: name.Relation}
	q, err := e.Prepare(ctx, selectColumns(from, true, nil), nil, scope)
	if err != nil {
		return nil, err
	}
	r := q.prepared.Find(name, scope.SearchPath)
	if !isKept(r) {
		return nil, sqlstate.WrongObjectType.Errorf("%q is not a materialized view", name).WithHint("Create one that reads it, and subscribe to that.")
	}
	_, err = e.state.Load().loaded(ctx, tablesOf(r.Own))
	return r, err
}

// mergePatience is how long subscribers wait for the shards of a view before they are told of it.
const mergePatience = time.Minute

// View returns the materialized view that has a full name.
func (s *State) View(name catalog.Name) ViewState {
	switch r := s.catalog.Find(name, nil); {
	case !s.catalog.Known():
		return ViewState{Err: catalog.ErrNotReady}
	case !isKept(r):
		return ViewState{Err: sqlstate.UndefinedTable.Errorf("materialized view %q was dropped or renamed", name), IsGone: true}
	case r.Problem != nil:
		return ViewState{Err: r.Problem}
	case s.views.isSpread(r.Own[0].Table):
		ctx, cancel := context.WithTimeout(context.Background(), mergePatience)
		defer cancel()
		rows, err := s.merged(ctx, s.views.viewOf(r.Own[0].Table))
		return ViewState{Columns: r.Columns, Rows: rows, Err: err}
	default:
		found := s.tables[r.Own[0].Table]
		return ViewState{Columns: r.Columns, Rows: found.snapshot, Err: found.err}
	}
}

// Newest returns the state that a statement would read now.
func (e *Engine) Newest() *State { return e.state.Load() }

// AwaitNewer waits until the state is no longer the newest.
func (s *State) AwaitNewer(ctx context.Context) error {
	_, err := s.engine.await(ctx, func(newest *State) bool { return newest != s })
	return err
}

// FirstLSN is that of the first state that this process served. No earlier process has served a later one.
func (s *State) FirstLSN() frame.LSN { return s.firstLSN }
