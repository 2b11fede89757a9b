package engine

import (
	"context"
	"slices"
	"sync/atomic"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/plan"
	"daybreak/aggregator/internal/store"
	"daybreak/internal/calendar"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/vec"
)

// In a cluster a sharded table is spread, and so is every view that reads something spread: no one engine has its rows.
// Such a view's instance keeps the parts that a shard runs, so only a split plan may read it.

// spreadView is what such a view has besides.
type spreadView struct {
	*plan.SplitView
	// whole is its plan before it was split.
	whole *plan.Plan
	name  viewName
	// last has the rows that were last merged.
	last atomic.Pointer[mergedRows]
}

type mergedRows struct {
	at   Moment
	rows *store.Snapshot
}

// viewName is a viewKey for other nodes.
type viewName struct {
	Name        catalog.Name
	IsTakenOver bool
}

// shardedTables returns nil for an engine that is in no cluster.
func (e *Engine) shardedTables() map[frame.TableID]plan.Placement {
	if e.partition == everyPartition {
		return nil
	}
	spread := map[frame.TableID]plan.Placement{}
	for id, t := range e.tables {
		if by := t.shape.Shard; by.Partitions > 0 {
			spread[id] = plan.Placement{Place: plan.AtShards, Partitions: by.Partitions, Keys: []int{by.Column}}
		}
	}
	return spread
}

// placement implements plan.Placements. The tables that describe the aggregator differ from engine to engine.
func (l *layout) placement(id frame.TableID) plan.Placement {
	if firstSystemID <= id && id < firstViewID {
		return plan.Placement{Place: plan.AtNode}
	}
	return l.spread[id]
}

func (l *layout) isSpread(id frame.TableID) bool { return l.spread[id].Place != plan.Everywhere }

// needsShards reports whether a plan reads more than the state has. A shard is given only plans for what it has.
func (s *State) needsShards(p *plan.Plan) bool {
	return len(s.views.spread) > 0 && !s.engine.isShard() && slices.ContainsFunc(p.Tables, s.views.isSpread)
}

// kept returns the plan that a view's instance keeps current.
func (a arranger) kept(key viewKey, v *view, p *plan.Plan) (*plan.Plan, error) {
	if !slices.ContainsFunc(p.Tables, a.isSpread) {
		return p, nil
	}
	zone, err := calendar.NamedZone(v.TimeZone)
	if err != nil {
		return nil, err
	}
	split, err := p.SplitView(&expr.Env{Zone: zone}, a.placement)
	if err != nil {
		return nil, err
	}
	v.spread = &spreadView{SplitView: split, whole: p, name: viewName{key.name, key.isTakenOver}}
	return split.Kept, nil
}

// wholePlan returns the plan of all that the view's statement says.
func (v *view) wholePlan() *plan.Plan {
	if v.spread != nil {
		return v.spread.whole
	}
	return v.plan
}

// viewOf returns one of the views that share an instance.
func (l *layout) viewOf(id frame.TableID) *view {
	for _, v := range l.views {
		if v.instance != nil && v.instance.id == id {
			return v
		}
	}
	return nil
}

// merged returns all the rows of a spread view.
func (s *State) merged(ctx context.Context, v *view) (*store.Snapshot, error) {
	if err := s.readView(v).err; err != nil {
		return nil, err
	}
	if last := v.spread.last.Load(); last != nil && last.at == s.Moment() {
		return last.rows, nil
	}
	x := s.newScatter(v.spread.Division, expr.Env{Zone: v.instance.env.Zone}, request{View: &v.spread.name})
	rows, err := x.tabulate(ctx, v.spread.Top)
	if err == nil {
		v.spread.last.Store(&mergedRows{s.Moment(), rows})
	}
	return rows, err
}

// countSpread returns how many rows a spread view has, without fetching those that stay on the shards.
func (s *State) countSpread(ctx context.Context, v *view) (rows int, err error) {
	statements, err := sql.Parse("select pg_catalog.count(*)")
	if err != nil {
		return 0, err
	}
	count := statements[0].Stmt.GetSelectStmt()
	count.FromClause = []*pg.Node{pg.MakeFullRangeVarNode(v.Name.Schema, v.Name.Relation, "v", -1)}
	q := &Query{engine: s.engine, stmt: count, scope: Scope{Zone: v.instance.env.Zone, IgnoresViews: true}}
	p, err := q.planFor(s)
	if err != nil {
		return 0, err
	}
	err = q.scatter(ctx, p, s, expr.Env{Zone: q.scope.Zone}, func(b *vec.Batch) error {
		rows = int(b.Cols[0].Ints[0])
		return nil
	})
	return rows, err
}

var errSpreadWhatIf = sqlstate.Unsupported("a what-if that changes or reads a sharded table, or a view over one,").
	WithHint("Make it on an aggregator that is in no cluster, and so holds all partitions.")

// checkLocal refuses what can only be run on the state's own rows, if it needs more.
func (s *State) checkLocal(p *plan.Plan) error {
	if s.needsShards(p) || p.Change != nil && slices.ContainsFunc(p.Change.Parts, func(part catalog.Part) bool { return s.views.isSpread(part.Table) }) {
		return errSpreadWhatIf
	}
	return nil
}
