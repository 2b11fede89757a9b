package engine

import (
	"context"
	"slices"

	"daybreak/aggregator/internal/store"
	"daybreak/changelog"
	"daybreak/internal/frame"
	"daybreak/internal/vec"
)

// derive gives their rows to the tables that a commit's catalog names, and that stem from others.
func (e *Engine) derive(ctx context.Context, c *changelog.Commit) {
	for _, shape := range c.Derived {
		e.inherit(ctx, shape, c)
	}
	for _, shape := range c.Derived {
		delete(e.tables, shape.From.Table)
	}
}

// inherit has a table take over from the one that it stems from, once that has had its last changes. Until then its
// only row holds the values of the added columns.
func (e *Engine) inherit(ctx context.Context, shape *frame.Table, c *changelog.Commit) {
	from := shape.From
	if e.tables[from.Table] == nil {
		return
	}
	if slices.Contains(c.Dropped, from.Table) {
		e.fail(from.Table, errTransactionTooLarge)
	}
	for _, changes := range c.Changes {
		if changes.Table == from.Table {
			e.queue(changes)
		}
	}
	e.applyQueued()
	switch old, t := e.tables[from.Table], e.tables[shape.ID]; {
	case old.broken != nil:
		e.tables[shape.ID] = brokenTable(shape, old.broken)
	case t.broken == nil:
		e.advance(ctx)
		t.Table, t.ancestor = old.Derive(shape.Types(), shape.Key, from.Kept, onlyRow(t.Table, shape)), e.lineage(from.Table)
		e.views.carryOver(old.Table, t)
	}
}

func onlyRow(t *store.Table, shape *frame.Table) *vec.Batch {
	t.Commit()
	row := vec.NewBatch(shape.Types()...)
	for i, v := range row.Cols {
		t.Snapshot().Fetch(v, i, []store.RowID{0})
	}
	row.Len = 1
	return row
}
