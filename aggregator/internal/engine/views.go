package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"daybreak/internal/frame"
	"daybreak/internal/pattern"
)

// views is the writer's side of the materialized views.
//
// Several layouts can exist at once: the one being served, the next that the log calls for, and the trials of changes
// that are not in the log yet. They share instances where they can, and an instance lives while a layout has it. So
// a new layout is built beside the old, and swapped in whole.
type views struct {
	engine *Engine
	// errands is how others have the writer do something between steps.
	errands chan func()
	// submitting is held while a record is on its way through the log, so that this engine's own never void each other.
	submitting chan struct{}
	// news wakes whoever logs the views' problems.
	news     chan struct{}
	takeOver []pattern.Pattern
	file     *deployment
	builders sync.WaitGroup

	// The rest is the writer's. schema is what the log defines, and former has a shard's revisions before it.
	schema *schema
	former []*schema
	source *sourceViews
	// records counts those of the definitions that have been read, void or not.
	records int64
	// copies has the lineages of the source's tables.
	copies map[frame.TableID]bool
	// next is nil unless schema is newer than served.
	served, next *layout
	trials       map[*trial]bool
	// successors, unless nil, is the one of them that renew has made.
	successors *trial
	// outcomes are the answers to Define that wait for next to be served.
	outcomes []func(*State)

	// instances has each after those that it reads.
	instances   []*instance
	bySignature map[[32]byte]*instance
	lastID      frame.TableID
	// stepped lists those that the step has changed.
	stepped []*instance
	// hasNews says that a layout or an instance has changed since the last review.
	hasNews bool
}

func newViews(e *Engine) *views {
	vs := &views{
		engine: e, errands: make(chan func()), submitting: make(chan struct{}, 1), news: make(chan struct{}, 1), schema: new(schema),
		source: &sourceViews{Catalog: e.source}, trials: map[*trial]bool{}, bySignature: map[[32]byte]*instance{}, lastID: firstViewID,
	}
	vs.served = &layout{schema: vs.schema, source: vs.source, catalog: e.source}
	return vs
}

func (vs *views) now() int64 { return vs.engine.next.mark.Time }

// ask hands the writer an errand, which a review follows.
func (vs *views) ask(ctx context.Context, errand func()) error {
	select {
	case vs.errands <- errand:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-vs.engine.stopped:
		return errStopped
	}
}

// record applies a record of the log to the schema, and reports false if it is void.
func (vs *views) record(d definition) bool {
	if vs.records++; d.Revision != vs.schema.revision {
		return false
	}
	if vs.engine.isShard() {
		vs.former = append(vs.former[max(0, len(vs.former)+1-keptSchemas):], vs.schema)
	}
	vs.schema = vs.schema.after(d)
	return true
}

// follow binds all views under a new catalog of the source. Their tables are followed by name.
func (vs *views) follow(ctx context.Context) {
	before := vs.source
	if vs.source = takeOver(vs.engine.source, vs.takeOver); !before.Known() {
		vs.served = &layout{schema: vs.schema}
	}
	vs.rearrange()
	// Readers have been waiting for the copy, or been served the state before it. They now do the same for its views.
	// After any other change only the readers of a view that is built again wait for it.
	if vs.noteCopies() || !before.Known() {
		vs.collect()
		vs.buildServed(ctx)
	}
}

// noteCopies reports whether the catalog has a table that stems from none in the one before.
func (vs *views) noteCopies() (hasNew bool) {
	copies := map[frame.TableID]bool{}
	for _, r := range vs.source.Tables() {
		for _, part := range r.Own {
			id := vs.engine.lineage(part.Table)
			copies[id], hasNew = true, hasNew || !vs.copies[id]
		}
	}
	vs.copies = copies
	return hasNew
}

func (vs *views) rearrange() {
	vs.served, vs.hasNews = vs.arrange(vs.served.schema), true
	if vs.next != nil {
		vs.next = vs.arrange(vs.next.schema)
	}
	for t := range vs.trials {
		t.layout = vs.arrange(t.layout.schema)
	}
}

// mayServe reports whether nothing is left to build of the views that a layout replaces. Those that it adds are built
// while it is served, so that only their own readers wait for another engine's CREATE.
func (vs *views) mayServe(l *layout) bool {
	for key, v := range l.views {
		if in := v.instance; in != nil && !in.isDone() && !vs.served.instances[in] && vs.served.views[key] != nil {
			return false
		}
	}
	return true
}

// review acts on what has become of the layouts and instances, and publishes the result.
func (vs *views) review(ctx context.Context) {
	if vs.next != nil && vs.mayServe(vs.next) {
		vs.served, vs.next, vs.hasNews = vs.next, nil, true
	}
	vs.renew(ctx)
	for t := range vs.trials {
		vs.judge(t)
	}
	vs.collect()
	vs.startBuilds(ctx)
	if ctx.Err() != nil {
		return
	}
	vs.engine.publish()
	if vs.next == nil {
		for _, tell := range vs.outcomes {
			tell(vs.engine.state.Load())
		}
		vs.outcomes = nil
	}
	if vs.hasNews {
		vs.hasNews = false
		select {
		case vs.news <- struct{}{}:
		default:
		}
	}
}

// collect frees the instances that no layout has.
func (vs *views) collect() {
	layouts := []*layout{vs.served, cmp.Or(vs.next, vs.served)}
	for t := range vs.trials {
		layouts = append(layouts, t.layout)
	}
	vs.instances = slices.DeleteFunc(vs.instances, func(in *instance) bool {
		isNeeded := slices.ContainsFunc(layouts, func(l *layout) bool { return l.instances[in] })
		if !isNeeded {
			in.stop()
			vs.forget(in)
		}
		return !isNeeded
	})
}

// forget keeps later layouts from sharing an instance.
func (vs *views) forget(in *instance) {
	if vs.bySignature[in.signature] == in {
		delete(vs.bySignature, in.signature)
	}
}

// step advances the views whose inputs have changed, level by level.
func (vs *views) step(ctx context.Context) {
	now := vs.now()
	for level, deepest := 0, 0; level <= deepest; level++ {
		first, rows := len(vs.stepped), 0
		for _, in := range vs.instances {
			if deepest = max(deepest, in.level); in.live == nil || in.level != level {
				continue
			}
			if pending := in.live.Pending(now); pending > 0 {
				vs.stepped, rows = append(vs.stepped, in), rows+pending
			}
		}
		due, wait := stepOutside(ctx, vs.stepped[first:], now)
		share(due, rows >= sharedViewWork, func(in *instance) { in.live.Step(ctx, now) })
		wait()
	}
}

func (vs *views) settle() {
	for _, in := range vs.stepped {
		if in.live == nil {
			continue // It was given up with its input.
		}
		if in.live.Settle(); in.live.Broken() != nil {
			vs.giveUp(in, in.live.Broken())
		}
		vs.hasNews = vs.hasNews || in.needsSuccessor()
	}
	vs.stepped = slices.Delete(vs.stepped, 0, len(vs.stepped))
}
