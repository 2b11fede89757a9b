package engine

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"daybreak/aggregator/internal/checkpoint"
	"daybreak/aggregator/internal/objectstore"
	"daybreak/aggregator/internal/store"
	"daybreak/changelog"
	"daybreak/internal/frame"
)

// What a store that is slow or away can cost the pipeline.
const (
	// loadPatience delays a start, if the only other way to the tables is to have the source copied again.
	loadPatience = time.Minute
	// basePatience delays catching up, and stopPatience a stop.
	basePatience = 5 * time.Second
	stopPatience = 20 * time.Second
	// retryPause follows a checkpoint that failed.
	retryPause = time.Minute
)

// checkpoints saves the engine's states in the background.
type checkpoints struct {
	shelf *checkpoint.Shelf
	// last is the position that was last saved or loaded, or nil, and revision that of the definitions saved with it.
	last     *changelog.Position
	revision int64
	failures atomic.Int64
	// passing takes states that the writer passes as it catches up. The rest is the writer's: the time of the last,
	// how much later the next is due, and whether the saver has kept it waiting in vain.
	passing     chan *State
	passed, gap int64
	isStuck     bool
}

// KeepCheckpoints has Run start from the archive's newest checkpoint, and add to them. Engines that read the same
// partitions of a log may share one.
func (e *Engine) KeepCheckpoints(archive checkpoint.Archive) {
	e.checkpoints.shelf, e.checkpoints.passing = archive.Shelf(), make(chan *State)
}

// leaveBase has a state saved now and then while the engine catches up and publishes none. A replay needs bases in the
// time that the aggregator was stopped too.
func (e *Engine) leaveBase(ctx context.Context) {
	c, s := &e.checkpoints, &e.next
	if c.shelf == nil || s.position == nil || len(s.lacking) > 0 {
		return
	}
	if c.passed == 0 {
		c.passed, c.gap = s.mark.Time, max(e.log.Lifetime().BaseGap()/2, time.Minute).Microseconds()
	}
	if s.mark.Time-c.passed < c.gap {
		return
	}
	base := &State{engine: e, mark: s.mark, position: s.position, views: e.views.served, tables: map[frame.TableID]reading{}}
	for id, t := range e.tables {
		base.tables[id] = reading{t.Snapshot(), t.broken}
	}
	var impatient <-chan time.Time
	if c.isStuck {
		impatient = time.After(time.Millisecond)
	} else if c.shelf.IsRemote() {
		impatient = time.After(basePatience)
	}
	c.passed = s.mark.Time
	select {
	case c.passing <- base:
		c.isStuck = false
	case <-impatient:
		c.isStuck = true
	case <-ctx.Done():
	}
}

// restore loads a checkpoint, if there is one to use.
func (e *Engine) restore(ctx context.Context) error {
	if e.checkpoints.shelf == nil {
		return nil
	}
	began := time.Now()
	loaded, err := e.loadPatiently(ctx)
	if err != nil || loaded == nil {
		return err
	}
	e.checkpoints.last = loaded.Position
	e.reset(loaded.Position.Resume, loaded.Tables)
	e.moveIn(loaded)
	e.logger.Info("loaded a checkpoint", "lsn", loaded.Position.Mark.LSN, "tables", len(loaded.Tables), "took", time.Since(began).Round(time.Millisecond))
	return nil
}

func (e *Engine) loadPatiently(ctx context.Context) (*checkpoint.Loaded, error) {
	for began := time.Now(); ; {
		loaded, away := e.checkpoints.shelf.Load(ctx, e.log, e.tableRoom(), e.logger)
		if !errors.Is(away, objectstore.ErrAway) {
			return loaded, away
		}
		if hasStart, err := changelog.HasStart(ctx, e.log); err != nil || hasStart || time.Since(began) > loadPatience {
			e.logger.Warn("starting without a checkpoint", "cause", away)
			return nil, err
		}
		e.logger.Warn("waiting for the checkpoints, since the log's start is gone", "cause", away)
		select {
		case <-time.After(3 * time.Second):
		case <-ctx.Done():
		}
	}
}

// keepSaving saves checkpoints until ctx ends, and then a last one. A failure costs only time at the next start.
func (e *Engine) keepSaving(ctx context.Context, writerDone <-chan struct{}) {
	c := &e.checkpoints
	if c.shelf == nil {
		return
	}
	saving, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	if c.shelf.IsRemote() {
		defer context.AfterFunc(ctx, func() { time.AfterFunc(stopPatience, giveUp) })()
	}
	const soon = time.Second
	var warned time.Time
	for pause, stopping, saved := soon, false, time.Now(); !stopping; {
		var s *State
		select {
		case <-time.After(pause):
		case s = <-c.passing:
		case <-writerDone:
			stopping = true
		}
		began := time.Now()
		isDue, err := c.shelf.Tend(ctx, e.log)
		if err != nil && ctx.Err() == nil && time.Since(warned) > retryPause {
			e.logger.Warn("old checkpoints cannot be removed", "cause", err)
			warned = time.Now()
		}
		isDue = isDue || s != nil || stopping || time.Since(saved) >= checkpoint.Period(e.log)
		s = cmp.Or(s, e.state.Load())
		// Copies that were asked for are worth waiting for, and a shard's next holder needs every table.
		if pause = soon; s.position == nil || len(s.lacking) > 0 || e.isShard() && !s.isWhole() || !c.wants(s, isDue) {
			continue
		}
		if err := e.save(saving, s); err != nil {
			e.logger.Warn("a checkpoint could not be written, so a restart will read more of the log", "cause", err)
			c.failures.Add(1)
			pause = retryPause
		}
		saved, pause = time.Now(), max(pause, min(4*time.Since(began), retryPause))
	}
}

// wants reports whether a state calls for a checkpoint. A new catalog may end a copy, and a new view is soon wanted by
// those who have no log, so neither waits until one is due.
func (c *checkpoints) wants(s *State, isDue bool) bool {
	return c.last == nil || c.last.Catalog != s.position.Catalog || c.revision < s.views.schema.revision || isDue && s.position != c.last
}

func (e *Engine) save(ctx context.Context, s *State) error {
	tables := map[frame.TableID]*store.Snapshot{}
	for _, t := range s.position.Tables {
		if r := s.tables[t.ID]; r.err == nil {
			tables[t.ID] = r.snapshot
		}
	}
	if err := e.checkpoints.shelf.Save(ctx, e.log, s.position, tables); err != nil {
		return err
	}
	e.checkpoints.last, e.checkpoints.revision = s.position, s.views.schema.revision
	e.logger.Debug("wrote a checkpoint", "lsn", s.mark.LSN)
	return nil
}
