package capture

import (
	"context"
	"errors"

	"daybreak/capture/internal/pgoutput"
	"daybreak/capture/internal/rows"
	"daybreak/capture/internal/stream"
	"daybreak/internal/frame"
)

// decodeArrived decodes a run and those that are waiting behind it. It stops at the end of a large transaction,
// where there can be a mark before the next begins.
func (s *session) decodeArrived(ctx context.Context, run stream.Run, waiting <-chan stream.Run) error {
	for size := 0; ; run = <-waiting {
		wasOpen := s.open
		for message := range run.Messages() {
			if err := s.message.Decode(message); err != nil {
				return err
			}
			if err := s.apply(ctx, &s.message); err != nil {
				return err
			}
		}
		if err := s.reach(run.Reached); err != nil {
			return err
		}
		if run.Reached > s.mark.LSN { // It may have passed a migration that sends nothing.
			s.mark.LSN, s.shortcut.hasUnchecked = run.Reached, true
		}
		if size += run.Size(); size >= batchBytes || len(waiting) == 0 || wasOpen && !s.open {
			return nil
		}
	}
}

func (s *session) apply(ctx context.Context, m *pgoutput.Message) error {
	if s.overlap != nil {
		if skipped, err := s.skips(m); skipped || err != nil {
			return err
		}
	}
	switch m.Kind {
	case pgoutput.Begin:
		s.open, s.xid, s.at = true, m.XID, rows.Position{LSN: m.LSN, Time: m.Time}
		s.lookups = 0
		s.noteBegun(m.XID)
	case pgoutput.Commit:
		s.open, s.mark.LSN, s.mark.Last, s.mark.Time = false, max(s.mark.LSN, m.LSN), s.at.LSN, max(s.mark.Time, m.Time)
		// Version 14 also sends transactions that have nothing for us. Those can wait for the heartbeat.
		s.due = s.due || s.at.Ordinal > 0
	case pgoutput.Describe:
		s.described[m.Table] = m.Relation
	case pgoutput.Insert, pgoutput.Update, pgoutput.Delete:
		return s.change(ctx, m.Table, m)
	case pgoutput.Truncate:
		for _, oid := range m.Tables {
			if err := s.change(ctx, oid, m); err != nil {
				return err
			}
		}
	case pgoutput.Logical:
		if t := s.barriers.read(m); t > s.passed {
			s.passed, s.due = t, true
		}
	}
	return nil
}

// change gathers a change, unless the table's copy has it or will.
//
// The same description can stand for other columns, as when one is dropped and added again. So a new one is taken
// only once the catalog has been checked since it was written.
func (s *session) change(ctx context.Context, oid uint32, m *pgoutput.Message) error {
	t, described := s.tables[oid], s.described[oid]
	if t == nil || t.phase == waiting || t.snapshot != nil && t.snapshot.Sees(s.xid) {
		s.at.Ordinal++
		return nil
	}
	err := rows.ErrOtherShape
	if described == t.described || s.checked.Sees(s.xid) {
		err = s.gather(ctx, t, m, described)
	}
	if errors.Is(err, rows.ErrOtherShape) && !s.checked.Sees(s.xid) {
		if err := s.check(ctx); err != nil {
			return err
		}
		return s.change(ctx, oid, m)
	}
	if s.at.Ordinal++; err != nil {
		s.fail(t, err)
	}
	return nil
}

func (s *session) gather(ctx context.Context, t *table, m *pgoutput.Message, described *pgoutput.Relation) error {
	if t.since != nil && s.passed >= t.settled {
		t.since = nil
		t.changes.Since(t.stamp)
	}
	if err := s.completeMove(ctx, t, m, described); err != nil {
		return err
	}
	first := t.changes.Len() == 0
	err := t.changes.Add(m, described, s.at)
	if t.described = described; first && err == nil {
		s.changed = append(s.changed, t)
	}
	return err
}

// finishChanges completes what was gathered. It comes before the check, because it can find a table at fault.
func (s *session) finishChanges() {
	for _, t := range s.changed {
		s.finish(t)
	}
}

func (s *session) finish(t *table) {
	if !s.follows(t) || t.finished != nil {
		return
	}
	var err error
	if t.finished, err = t.changes.Finish(); err != nil {
		s.fail(t, err)
	}
}

func (s *session) changeEntries() (entries []frame.Entry) {
	for _, t := range s.changed {
		if s.follows(t) {
			entries = t.appendFinished(entries)
		}
	}
	return entries
}

// appendFinished leaves out changes of which a filter has left nothing.
func (t *table) appendFinished(entries []frame.Entry) []frame.Entry {
	if len(t.finished.Ops) == 0 {
		return entries
	}
	return append(entries, t.finished)
}

func (s *session) resetChanges() {
	for _, t := range s.changed {
		t.changes.Reset()
		t.finished = nil
	}
	clear(s.changed)
	s.changed = s.changed[:0]
}
