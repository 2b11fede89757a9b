package exec

import (
	"context"

	"daybreak/aggregator/internal/plan"
	"daybreak/internal/vec"
)

// Stream sends a sink the rows of a table that is kept elsewhere. It may call it from several goroutines at once.
type Stream func(context.Context, Sink) error

// receive scans such a table.
func (r *run) receive(n *plan.Scan, rows Stream, open opener) error {
	columns, sink := plan.With(n.Out, n.Conds...), NewFilter(n.Conds, n.Out, r.env).Then(open())
	numbered := vec.Batch{Cols: make([]*vec.Vector, len(r.types))}
	return rows(r.ctx, serial(func(b *vec.Batch) error {
		numbered.Len = b.Len
		for _, column := range columns {
			numbered.Cols[column] = b.Cols[column-n.First]
		}
		return sink(&numbered)
	})())
}
