package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/bind"
	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/exec"
	"daybreak/aggregator/internal/plan"
	"daybreak/aggregator/internal/store"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/point"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Scope is the settings that a statement's names and literals are read with.
type Scope struct {
	SearchPath []string
	Zone       *time.Location
	// AsOf, unless it is None, is the LSN or time of the state to read.
	AsOf point.Point
	// IgnoresViews says that only the views that a query names are read.
	IgnoresViews bool
	// Grant is what the session's user may name.
	Grant catalog.Grant
}

// Equal reports whether a query that was prepared in one scope is good for the other.
func (s Scope) Equal(other Scope) bool {
	return s.ReadsAlike(other) && (s.Zone == other.Zone || s.Zone.String() == other.Zone.String())
}

// ReadsAlike is Equal but for the time zone, whose change leaves a prepared statement as it is.
func (s Scope) ReadsAlike(other Scope) bool {
	return slices.Equal(s.SearchPath, other.SearchPath) && s.AsOf == other.AsOf && s.IgnoresViews == other.IgnoresViews && s.Grant.Equal(other.Grant)
}

func (s Scope) context(c *catalog.Catalog, params []sqltype.Type) bind.Context {
	return bind.Context{Catalog: c, SearchPath: s.SearchPath, Zone: s.Zone, Params: params, Grant: s.Grant}
}

// Query is a prepared SELECT. It is safe for concurrent use.
type Query struct {
	engine *Engine
	// It has either stmt or change.
	stmt   *pg.SelectStmt
	change *pg.Node
	scope  Scope
	// explains says that the result is the query's plan.
	explains bool
	// columns and params are as the client was told.
	columns []frame.Column
	params  []sqltype.Type
	// prepared is the catalog that they were found in, and newest the newest at that time.
	prepared, newest *catalog.Catalog
	bound            atomic.Pointer[binding]
}

// binding is a query's plan under one catalog.
type binding struct {
	catalog *catalog.Catalog
	plan    *plan.Plan
	err     error
	// direct returns the plan that reuses no view.
	direct func() (*plan.Plan, error)
	// It was given the types params, and may have been offered some views.
	params  []sqltype.Type
	offered func() []bind.View
}

// errResultChanged means that a change of schema gave a query other columns than it was prepared with.
var errResultChanged = sqlstate.FeatureNotSupported.Errorf("cached plan must not change result type")

// Prepare binds a query, waiting for the first copy of its tables. params has the types that the client gave.
func (e *Engine) Prepare(ctx context.Context, stmt *pg.SelectStmt, params []sqltype.Type, scope Scope) (*Query, error) {
	return e.prepare(ctx, &Query{stmt: stmt, scope: scope, params: params})
}

func (e *Engine) prepare(ctx context.Context, q *Query) (*Query, error) {
	q.engine, q.newest = e, e.state.Load().catalog
	s, err := q.Await(ctx)
	if err != nil {
		return nil, err
	}
	p := q.bind(s).plan
	if q.columns, q.params, q.prepared = p.Columns, p.Params, s.catalog; !s.isPast {
		q.newest = s.catalog
	}
	return q, nil
}

// Outdated reports whether the schema or the views have changed since Prepare, which might now give other columns.
func (q *Query) Outdated() bool { return q.newest != q.engine.state.Load().catalog }

// ResemblesView reports whether a view might answer the query if it had constants for its parameters.
func (q *Query) ResemblesView() bool {
	b := q.bound.Load()
	return b.err == nil && b.plan.ResemblesView
}

// Calls reports whether the query calls one of PostgreSQL's functions that vary.
func (q *Query) Calls(name string) bool {
	p := q.bound.Load().plan
	return p != nil && slices.ContainsFunc(p.Varying, func(f *expr.Func) bool { return f.Name == name })
}

// Columns describes the result.
func (q *Query) Columns() []frame.Column { return q.columns }

// Params has the type of each parameter.
func (q *Query) Params() []sqltype.Type { return q.params }

func (q *Query) bind(s *State) *binding {
	b := q.bound.Load()
	if b == nil || b.catalog != s.catalog {
		b = &binding{catalog: s.catalog, params: q.params}
		direct := q.scope.context(s.catalog, q.params)
		reusing := direct
		if !q.scope.IgnoresViews && len(s.views.views) > 0 {
			b.offered = sync.OnceValue(s.reusable)
			reusing.Views = b.offered
		}
		b.plan, b.err = q.bindIn(reusing)
		b.direct = sync.OnceValues(func() (*plan.Plan, error) { return q.bindIn(direct) })
		// Before the first mark there is neither a clock nor a position to tell, and no defined function.
		if !s.catalog.Known() && (b.err == nil && len(b.plan.Varying) > 0 || isUndefined(b.err)) {
			b.err = catalog.ErrNotReady
		}
		q.bound.Store(b)
	}
	return b
}

func (q *Query) bindIn(context bind.Context) (*plan.Plan, error) {
	if q.change != nil {
		return bind.Change(q.change, context)
	}
	return bind.Query(q.stmt, context)
}

// Await returns the state that the scope asks for, or else the newest, once the query's tables can be read.
func (q *Query) Await(ctx context.Context) (*State, error) {
	if q.scope.AsOf.Kind != point.None {
		past, err := q.engine.asOf(ctx, q.scope.AsOf)
		if err != nil {
			return nil, err
		}
		_, err = q.planFor(past)
		return past, err
	}
	file := q.engine.views.file
	isStarting := file.isStarting()
	s, err := q.engine.await(ctx, func(s *State) bool { return !q.bind(s).mustWait(s) })
	if err != nil {
		return nil, err
	}
	// A replay is there to show the file's views, and never those that they correct.
	if err = q.bind(s).err; isStarting && (isUndefined(err) || q.engine.replay != nil) {
		if _, err := receive(ctx, q.engine, file.tried); err != nil {
			return nil, err
		}
		return q.Await(ctx)
	}
	return s, err
}

func isUndefined(err error) bool {
	return err != nil && slices.Contains([]sqlstate.Code{sqlstate.UndefinedTable, sqlstate.UndefinedFunction}, sqlstate.From(err).Code)
}

// mustWait reports whether a table is in its first copy, or a view is being built.
func (b *binding) mustWait(s *State) bool {
	p, err := b.planAt(s)
	if err != nil {
		return isNotReady(err)
	}
	return slices.ContainsFunc(p.Tables, func(id frame.TableID) bool { return isNotReady(s.tables[id].err) })
}

// planFor returns the plan for a state that has been chosen.
func (q *Query) planFor(at *State) (*plan.Plan, error) {
	b := q.bind(at)
	if b.mustWait(at) {
		return nil, sqlstate.ObjectNotInPrerequisiteState.Errorf("a table's first copy, or the building of a view, was not complete in the state that is being read")
	}
	return b.planAt(at)
}

// Run sends the query's result in a state to emit. Its calls do not overlap, but may come from other goroutines.
func (q *Query) Run(ctx context.Context, at *State, env expr.Env, emit func(*vec.Batch) error) error {
	at = at.seenBy(q.scope.Grant)
	env.Catalog = at.viewer(q.scope, env.User)
	p, err := q.planFor(at)
	switch {
	case err != nil:
		return err
	case q.explains:
		return q.explain(ctx, p, at, env, emit)
	case !slices.Equal(p.Columns, q.columns):
		return errResultChanged
	case at.needsShards(p):
		return q.scatter(ctx, p, at, env, emit)
	default:
		return at.censoring(p, emit, func(emit exec.Sink) error { return at.run(ctx, p, env, emit) })
	}
}

// run runs a plan on the state's own rows.
func (s *State) run(ctx context.Context, p *plan.Plan, env expr.Env, emit func(*vec.Batch) error) error {
	if err := s.checkLocal(p); err != nil {
		return err
	}
	return s.runWith(ctx, p, inputs{}, env, emit)
}

// inputs stand in for some of a plan's tables. One that has a stream has rows too, which are none.
type inputs struct {
	rows    map[frame.TableID]*store.Snapshot
	streams map[frame.TableID]exec.Stream
}

func (s *State) runWith(ctx context.Context, p *plan.Plan, in inputs, env expr.Env, emit func(*vec.Batch) error) error {
	if err := cmp.Or(s.checkWhatIf(p), s.checkStrays(p)); err != nil {
		return err
	}
	own := p.Tables
	if len(in.rows) > 0 {
		own = slices.DeleteFunc(slices.Clone(own), func(id frame.TableID) bool { return in.rows[id] != nil })
	}
	s, err := s.holding(ctx, own)
	if err != nil {
		return err
	}
	if err := s.readable(own); err != nil {
		return err
	}
	meter, tables := s.engine.newMeter(), s.snapshots(own)
	if stored := tables; len(in.rows) > 0 {
		tables = func(id frame.TableID) *store.Snapshot { return cmp.Or(in.rows[id], stored(id)) }
	}
	env = s.timed(env)
	env.Allow = meter.Allow
	return exec.Run(ctx, p, exec.Setting{Env: &env, Tables: tables, Streams: in.streams, Meter: meter}, emit)
}

// readable returns why one of some tables cannot be read, or nil.
func (s *State) readable(ids []frame.TableID) error {
	for _, id := range ids {
		if err := s.tables[id].err; err != nil {
			return err
		}
	}
	return nil
}

// timed gives an environment the state's time, position and partition.
func (s *State) timed(env expr.Env) expr.Env {
	env.Now, env.LSN, env.Partition = s.mark.Time, uint64(s.mark.LSN), s.engine.partition
	return env
}
