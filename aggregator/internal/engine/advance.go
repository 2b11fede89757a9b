package engine

import (
	"context"
	"slices"

	"daybreak/aggregator/internal/exec"
	"daybreak/internal/frame"
	"daybreak/internal/sqlstate"
)

// These are the numbers of changed rows from which waking other cores pays.
const sharedViewWork, sharedTableWork = 256, 2048

// share does a part of a step for each of some tables or views, on all cores if that pays.
func share[T any](items []T, pays bool, do func(T)) {
	if !pays {
		for _, item := range items {
			do(item)
		}
		return
	}
	err := exec.Spread(context.Background(), len(items), func() func(int) error {
		return func(i int) error {
			do(items[i])
			return nil
		}
	})
	if err != nil {
		panic(err) // It was one on the other core.
	}
}

func (e *Engine) touch(id frame.TableID) *table {
	t := e.tables[id]
	if !t.isChanged {
		t.isChanged, e.changed = true, append(e.changed, t)
	}
	return t
}

// queue leaves changes for applyQueued, which can then work on several tables at once.
func (e *Engine) queue(changes *frame.Changes) {
	// The changes of a table that was just replaced by a new copy may not even fit it.
	if t := e.tables[changes.Table]; t == nil || t.broken != nil {
		return
	}
	t := e.touch(changes.Table)
	if len(t.queue) == 0 {
		e.queued = append(e.queued, t)
	}
	t.queue = append(t.queue, changes)
}

func (e *Engine) applyQueued() {
	rows := 0
	for _, t := range e.queued {
		if e.caughtUp && e.history.span > 0 {
			t.Remember()
		}
		for _, changes := range t.queue {
			rows += len(changes.Ops)
		}
	}
	share(e.queued, rows >= sharedTableWork, func(t *table) {
		for _, changes := range t.queue {
			if err := t.Apply(changes); err != nil {
				t.diverged = sqlstate.ObjectNotInPrerequisiteState.Errorf("it has diverged from the source, and is being copied again: by %s, %v", slices.Max(changes.LSNs), err)
				return
			}
		}
	})
	for _, t := range e.queued {
		if t.diverged != nil {
			e.fail(t.shape.ID, t.diverged)
		} else {
			for _, changes := range t.queue {
				e.grew(t, changes.Rows)
			}
		}
		t.queue = slices.Delete(t.queue, 0, len(t.queue))
	}
	e.queued = slices.Delete(e.queued, 0, len(e.queued))
}

// advance takes the changes so far through the views.
func (e *Engine) advance(ctx context.Context) {
	e.applyQueued()
	rows := 0
	for _, t := range e.changed {
		rows += t.Delta().Len()
	}
	share(e.changed, rows >= sharedTableWork, (*table).Commit)
	e.views.step(ctx)
	share(e.changed, rows >= sharedTableWork, (*table).Settle)
	for _, t := range e.changed {
		t.isChanged = false
	}
	e.views.settle()
	e.changed = slices.Delete(e.changed, 0, len(e.changed))
}
