package engine

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"daybreak/aggregator/internal/checkpoint"
	"daybreak/aggregator/internal/store"
	"daybreak/changelog"
	"daybreak/internal/frame"
	"daybreak/internal/pattern"
	"daybreak/internal/sqlstate"
)

// analysis is a replay of nothing but a checkpoint, for an engine whose log is its own and has only definitions.
type analysis struct {
	engine     *Engine
	checkpoint *checkpoint.Checkpoint
	preload    []pattern.Pattern
	// running ends with Follow.
	running context.Context
	stop    func()
	// isPreloaded says that the tables of preload are there.
	isPreloaded atomic.Bool

	// The rest is the writer's. taken is the bytes of the tables that are loaded or on their way.
	arriving map[frame.TableID]*arrival
	taken    int64
}

const analysisCause = "this is an analysis node, which serves one checkpoint and follows no log"

var (
	errNoSource = sqlstate.ObjectNotInPrerequisiteState.Errorf("nothing newer can be waited for: %s", analysisCause).
			WithHint("Leave daybreak.consistency at latest, or ask an aggregator that has a --log. daybreak.progress gives the checkpoint's time.")
	errNotSaved = final{sqlstate.ObjectNotInPrerequisiteState.Errorf("the checkpoint lacks it").
			WithHint("The aggregator that wrote it had left the table to ClickHouse, or had no room for it.")}
	errOnShards = final{sqlstate.ObjectNotInPrerequisiteState.Errorf("it is sharded, and the checkpoint is of only some partitions").
			WithHint("Ask the cluster, or use the checkpoints of an aggregator that is not in one.")}
)

// Analyse has Run serve a checkpoint alone. The tables and views that preload matches are loaded at once, and the
// others when they are first used.
func (e *Engine) Analyse(c *checkpoint.Checkpoint, preload []string) {
	e.replay = new(Replay)
	e.analysis = &analysis{engine: e, checkpoint: c, preload: pattern.Compile(preload), arriving: map[frame.TableID]*arrival{}}
	e.analysis.running, e.analysis.stop = context.WithCancel(context.Background())
}

// begin gives each table of the checkpoint an empty stand-in.
func (a *analysis) begin() follower {
	e, at := a.engine, a.checkpoint.Position()
	for _, shape := range at.Tables {
		switch _, isSaved := a.checkpoint.Size(shape.ID); {
		case len(at.Chosen) > 0 && shape.Shard.Partitions > 0:
			e.tables[shape.ID] = brokenTable(shape, errOnShards)
		case isSaved:
			e.tables[shape.ID] = &table{Table: store.NewTable(shape.Types(), shape.Key), shape: shape, isStandIn: true}
		default:
			e.tables[shape.ID] = brokenTable(shape, errNotSaved)
		}
	}
	e.next.mark = *at.Mark
	e.adopt(at.Catalog)
	return a
}

// Follow has no log to read. It fails if the store does, since a node that cannot load is of no use.
func (a *analysis) Follow(ctx context.Context, _ changelog.Log, events chan<- changelog.Event) error {
	defer a.stop()
	events <- changelog.CaughtUp{}
	var unmatched error
	err := a.bring(ctx, func() (ids []frame.TableID) {
		ids, unmatched = a.matches()
		return ids
	})
	if _, isFull := errors.AsType[noRoom](err); isFull {
		a.engine.logger.Warn("not all tables are loaded", "cause", err)
	} else if err != nil {
		return err
	}
	if unmatched == nil {
		a.isPreloaded.Store(true)
		<-ctx.Done()
	}
	return unmatched
}

// isLoading reports whether the engine is an analysis node that has yet to load what it was asked to.
func (e *Engine) isLoading() bool { return e.analysis != nil && !e.analysis.isPreloaded.Load() }

// matches is for the writer. It returns the tables and views to preload.
func (a *analysis) matches() (ids []frame.TableID, err error) {
	e := a.engine
	names := e.vouched.Names()
	for _, v := range e.views.served.bound() {
		names[v.instance.id] = append(names[v.instance.id], frame.Name{Schema: v.Name.Schema, Name: v.Name.Relation})
	}
	for _, p := range a.preload {
		before := len(ids)
		for id, known := range names {
			if known.Match(p) {
				ids = append(ids, id)
			}
		}
		if len(ids) == before && p.Text != "*" {
			return nil, fmt.Errorf("--preload %s matches no table or view of the checkpoint", p.Text)
		}
	}
	return ids, nil
}
