package capture

import (
	"context"

	"daybreak/capture/internal/pgoutput"
	"daybreak/internal/frame"
)

// mostLookups bounds those for one transaction. Past that a new copy is likely to be quicker.
const mostLookups = 10_000

// completeMove gives an update that takes a row to another shard the large values that the stream left out, since
// that shard has no old row to take them from. If they cannot be had, the table is copied again when it is finished.
//
// After a transaction's first lookup the log may have the wrong values for a row that changes its key again, so every
// such change must bring its own.
func (s *session) completeMove(ctx context.Context, t *table, m *pgoutput.Message, described *pgoutput.Relation) error {
	followsLookup := s.lookups > 0
	if !t.changes.MayMoveInPart(m, described, followsLookup) {
		return nil
	}
	if s.lookUp(ctx, t, m); followsLookup && t.changes.MayMoveInPart(m, described, true) {
		return frame.ErrMovedInPart
	}
	return nil
}

func (s *session) lookUp(ctx context.Context, t *table, m *pgoutput.Message) {
	if s.lookups++; s.lookups > mostLookups {
		return
	}
	var err error
	if len(s.unseen) > 0 {
		_, err = s.glance(ctx)
	}
	if err == nil {
		err = t.changes.Complete(ctx, s.conn.PgConn(), m, s.xid)
	}
	if err != nil { // A lost connection shows at the next check.
		s.lookups = mostLookups
		s.Logger.Debug("the large values of a row that moves could not be read", "table", t.def.String(), "sqlstate", sqlState(err))
	}
}
