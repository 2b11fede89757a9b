package engine

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"daybreak/aggregator/internal/checkpoint"
	"daybreak/aggregator/internal/store"
	"daybreak/changelog"
	"daybreak/internal/frame"
	"daybreak/internal/point"
	"daybreak/internal/sqlstate"
)

// Replay has an engine rebuild one state of the past, and stay there.
type Replay struct {
	// Base loads at most room bytes of the checkpoint to start from. It returns nil for the log's start.
	Base  func(ctx context.Context, room int64) (*checkpoint.Loaded, error)
	Until point.Point
}

var errNotInCheckpoint = final{sqlstate.ObjectNotInPrerequisiteState.Errorf("the checkpoint that the replay began at lacks it, or it does not fit in memory").
	WithHint("Raise --memory-limit, or replay --from start while the log has that.")}

// missing is the fault of a table whose rows the engine has never had. A replay cannot wait for a new copy.
func (e *Engine) missing() error {
	if e.replay != nil {
		return errNotInCheckpoint
	}
	return errMissing
}

// Replay must come before Run. Nothing is published until the state is reached, so statements wait for it.
func (e *Engine) Replay(r Replay) {
	// No commit is ever to come, so a strict read has nothing more to wait for.
	e.replay, e.next.answered = &r, math.MaxUint64
}

// follower is changelog.Reader or changelog.Range.
type follower interface {
	Follow(context.Context, changelog.Log, chan<- changelog.Event) error
}

// begin loads a checkpoint, if there is one to use, and returns what reads the log from there.
func (e *Engine) begin(ctx context.Context) (follower, error) {
	if e.analysis != nil {
		return e.analysis.begin(), nil
	}
	if e.replay == nil {
		if err := e.restore(ctx); err != nil {
			return nil, fmt.Errorf("load a checkpoint: %w", err)
		}
		return changelog.Reader{From: e.checkpoints.last, Budget: e.transactionRoom(), Partitions: e.choice()}, nil
	}
	// A transaction that passed a budget could not be made up for by a new copy.
	r := changelog.Range{Until: e.replay.Until, Logger: e.logger}
	base, err := e.replay.Base(ctx, e.tableRoom())
	if base != nil {
		e.reset(base.Position.Resume, base.Tables)
		r.From, e.next.position = base.Position, base.Position
	}
	return r, err
}

// Reached waits for the state of a replay, and returns it as a checkpoint has it. If the log cannot be read on from
// there, the position fails its Check.
func (e *Engine) Reached(ctx context.Context) (*changelog.Position, map[frame.TableID]*store.Snapshot, error) {
	s, err := e.await(ctx, func(s *State) bool { return s.catalog.Known() })
	if err != nil {
		return nil, nil, err
	}
	// The writer changes neither the tables nor the catalog once it has published that state.
	at := &changelog.Position{Resume: changelog.Resume{Mark: &s.mark, Catalog: e.vouched}, Partitions: []changelog.Place{{}}}
	tables := map[frame.TableID]*store.Snapshot{}
	for id := range e.vouched.Names() {
		at.Tables = append(at.Tables, e.tables[id].shape)
		if err := s.tables[id].err; err == nil {
			tables[id] = s.snapshot(id)
		} else if !e.sinkOnly.is(err) {
			return nil, nil, fmt.Errorf("table %s cannot be read: %w", e.nameOf(id), err)
		}
	}
	slices.SortFunc(at.Tables, func(a, b *frame.Table) int { return cmp.Compare(a.ID, b.ID) })
	if s.position != nil {
		at = s.position
	}
	return at, tables, nil
}
