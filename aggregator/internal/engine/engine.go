// Package engine applies the log to the store, advances the views, and publishes the result for queries to read.
//
// One goroutine writes. It takes as many whole transactions as are waiting, makes them one step, and swaps in a new
// State. A reader holds on to a State, so it sees every table and view at one commit and waits for nothing.
package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/memory"
	"daybreak/aggregator/internal/pgcatalog"
	"daybreak/aggregator/internal/store"
	"daybreak/changelog"
	"daybreak/internal/frame"
)

// Engine holds the tables and views of one log.
type Engine struct {
	log         changelog.Log
	logger      *slog.Logger
	state       atomic.Pointer[State]
	barriers    *barriers
	memoryLimit int64
	// heard is when the log last brought a mark, and copied when it last brought part of a copy, in Unix seconds.
	heard, copied atomic.Int64
	// isStepping says that the writer is at work on what the log has brought.
	isStepping atomic.Bool
	// outcomes has a channel for each definition that Define is waiting for, by its ID.
	outcomes    sync.Map
	stopped     chan struct{}
	checkpoints checkpoints
	functions   FunctionConfig
	modules     *modules
	sinkOnly    sinkOnly
	activity    activity
	// shards is nil unless the engine is a node's own.
	shards Shards
	// replay is nil unless the engine rebuilds a state of the past.
	replay *Replay
	// analysis is nil unless that state is a checkpoint, and there is no log.
	analysis *analysis
	// partition is 0 in a node's own engine, which has placements, and higher in a shard, which has recent.
	partition  int
	placements func() []Placement
	recent     recent
	household  *household

	// The rest is the writer's.
	tables map[frame.TableID]*table
	// changed lists the tables that the step has touched, and queued those that have changes still to apply.
	changed, queued []*table
	// source is made from vouched, the log's catalog.
	source  *catalog.Catalog
	vouched *frame.Catalog
	views   *views
	history history
	next    State
	// caughtUp says that what the log held at the start has been applied. Until then nothing is published, or a
	// restart would show readers the past.
	caughtUp bool
	// losses counts the times that retention has overtaken the engine since it last had every table.
	losses int
	// unweighed is about the bytes of the rows taken since the tables were last measured.
	unweighed int64
}

type table struct {
	*store.Table
	shape     *frame.Table
	isChanged bool
	queue     []*frame.Changes
	// ancestor is the copy that it stems from, or 0 if it is one.
	ancestor  frame.TableID
	isCopying bool
	// hasGrown says that it has taken rows since it was last measured.
	hasGrown bool
	// isNamed says that a catalog has referred to it.
	isNamed bool
	// isStandIn says that its rows are still in the checkpoint.
	isStandIn bool
	// broken is why the table no longer follows the source, and diverged why it is about to.
	broken, diverged error
}

// waitingEvents bounds the memory of events that are decoded and not yet applied, and so the size of a step.
const waitingEvents = 64

// New returns an engine that has no data until Run.
func New(log changelog.Log, logger *slog.Logger) *Engine {
	e := &Engine{log: log, logger: logger, barriers: newBarriers(), stopped: make(chan struct{}), tables: map[frame.TableID]*table{}}
	e.source, e.memoryLimit = new(catalog.Catalog), debug.SetMemoryLimit(-1)
	e.views, e.modules, e.partition, e.household = newViews(e), newModules(log), everyPartition, newHousehold()
	e.state.Store(&State{engine: e, catalog: e.source, views: e.views.served, superseded: make(chan struct{})})
	return e
}

// newMeter returns the meter of a query or a view, whose limit is the one that the runtime has been given.
func (e *Engine) newMeter() *memory.Meter { return &memory.Meter{Limit: e.memoryLimit} }

// Run follows the log until ctx ends.
func (e *Engine) Run(ctx context.Context) error {
	defer close(e.stopped)
	defer e.household.leave(e)
	defer e.views.builders.Wait()
	_, known, err := e.log.Definitions().Bounds(ctx)
	if err != nil {
		return fmt.Errorf("read the definitions of views: %w", err)
	}
	reader, err := e.beginInTurn(ctx)
	if ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	written := make(chan struct{})
	events, definitions := make(chan changelog.Event, waitingEvents), make(chan definition)
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return reader.Follow(running, e.log, events) })
	group.Go(func() error { return e.askForCopies(running) })
	group.Go(func() error {
		e.keepSaving(running, written)
		return nil
	})
	group.Go(func() error { return e.readDefinitions(running, definitions) })
	group.Go(func() error {
		if !e.isShard() { // It uses its node's.
			e.functions.Workers.Run(running)
		}
		return nil
	})
	group.Go(func() error { return e.keepSampling(running) })
	group.Go(func() error { return e.tendViews(running) })
	group.Go(func() error { return e.barriers.ask(running, e) })
	group.Go(func() error {
		defer close(written)
		return e.write(running, events, definitions, known)
	})
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

// write is the writer's loop. known is the number of definitions that the log held at the start.
func (e *Engine) write(ctx context.Context, events <-chan changelog.Event, definitions <-chan definition, known int64) error {
	for range known {
		select {
		case d := <-definitions:
			e.views.record(d)
		case <-ctx.Done():
			return nil
		}
	}
	for {
		// A view is defined against the present, so definitions wait while there is none.
		pending, errands := definitions, e.views.errands
		if !e.caughtUp || !e.source.Known() {
			pending, errands = nil, nil
		}
		select {
		case event := <-events:
			e.isStepping.Store(true)
			e.step(ctx, event, events)
			e.isStepping.Store(false)
		case d := <-pending:
			e.views.define(d)
			e.views.review(ctx)
		case errand := <-errands:
			errand()
			e.views.review(ctx)
		case <-ctx.Done():
			return nil
		}
	}
}

// step applies an event and those that are waiting behind it.
func (e *Engine) step(ctx context.Context, first changelog.Event, events <-chan changelog.Event) {
	source, wasCaughtUp := e.source, e.caughtUp
	vouched := e.apply(ctx, first)
	for range len(events) {
		if vouched && e.caughtUp && e.isShard() { // It may be asked for any mark.
			break
		}
		vouched = e.apply(ctx, <-events) || vouched
	}
	if !vouched {
		return
	}
	e.advance(ctx)
	if !e.caughtUp {
		e.leaveBase(ctx)
		return
	}
	if e.source.Known() && (source != e.source || !wasCaughtUp) {
		e.views.follow(ctx)
	}
	if e.views.hasNews {
		e.views.review(ctx)
	} else if ctx.Err() == nil {
		e.publish()
	}
}

// apply reports whether the event calls for a new state.
func (e *Engine) apply(ctx context.Context, event changelog.Event) bool {
	// Only the changes of plain commits are left to pile up.
	if c, ok := event.(*changelog.Commit); !ok || c.Catalog != nil || len(c.Dropped) > 0 {
		e.applyQueued()
	}
	switch event := event.(type) {
	case *frame.Table:
		if event.Names.Match(e.sinkOnly.tables...) {
			e.tables[event.ID] = brokenTable(event, e.sinkOnly.fault)
		} else if e.tables[event.ID] == nil {
			e.tables[event.ID] = &table{Table: store.NewTable(event.Types(), event.Key), shape: event}
		}
	case *frame.CopyRows:
		e.copied.Store(time.Now().Unix())
		e.activity.copiedRows.Add(int64(event.Rows.Len))
		if source := e.source; e.tables[event.Table].broken == nil {
			t := e.touch(event.Table)
			t.isCopying = true
			t.Insert(event.Rows)
			e.grew(t, event.Rows)
			return e.source != source // Another table may have had to make room.
		}
	case *changelog.Lost:
		e.lose(event)
		return true
	case *changelog.Abandoned:
		for _, id := range event.Tables {
			delete(e.tables, id)
		}
	case *changelog.Commit:
		e.commit(ctx, event)
		return true
	case changelog.CaughtUp:
		e.caughtUp, e.next.isCurrent = true, true
		return true
	}
	return false
}

func (e *Engine) commit(ctx context.Context, c *changelog.Commit) {
	e.heard.Store(time.Now().Unix())
	if c.Catalog != nil {
		e.packCopies(c.Catalog)
		e.derive(ctx, c)
		e.adopt(c.Catalog)
	}
	for _, id := range c.Dropped {
		e.fail(id, errTransactionTooLarge)
	}
	for _, changes := range c.Changes {
		e.queue(changes)
		e.activity.changes.Add(int64(len(changes.Ops)))
	}
	e.next.mark, e.next.offset, e.next.position = c.Mark, c.Offset, c.Position
	e.caughtUp = e.caughtUp || e.mayBeAwaited(c.Mark)
	e.next.answered = max(e.next.answered, e.barriers.answeredBy(c.Mark))
}

// packCopies packs the last rows of the copies that a catalog shows to have ended.
func (e *Engine) packCopies(source *frame.Catalog) {
	for _, r := range source.Relations {
		if t := e.tables[r.Own]; t != nil && t.isCopying && !r.Copying {
			t.isCopying = false
			e.touch(r.Own).Pack()
		}
	}
}

// adopt switches to a new catalog of the source, and drops the tables that it no longer refers to.
func (e *Engine) adopt(source *frame.Catalog) {
	e.leaveOut(source)
	named := source.Names()
	maps.DeleteFunc(e.tables, func(id frame.TableID, t *table) bool {
		dropped := t.isNamed && named[id] == nil
		t.isNamed = named[id] != nil
		return dropped
	})
	e.source = catalog.New(source, func(id frame.TableID) *frame.Table { return e.tables[id].shape })
	e.source.System, e.source.Standard, e.vouched = systemRelations(), pgcatalog.Find, source
	e.noteFaults()
}

var errStopped = errors.New("the aggregator has stopped")
