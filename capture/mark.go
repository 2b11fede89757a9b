package capture

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"daybreak/capture/internal/source"
	"daybreak/internal/frame"
)

// seeDecoded repeats a look at the source until its snapshot sees every transaction decoded so far. A commit is sent
// before it is visible, by a moment, or by as long as a synchronous standby takes.
func (s *session) seeDecoded(ctx context.Context, look func() (source.Snapshot, error)) (seen source.Snapshot, err error) {
	err = s.await(ctx, "a commit is not yet visible on the source; a synchronous standby may be slow", func() (string, error) {
		if seen, err = look(); err != nil {
			return "", fmt.Errorf("checking the source's catalog: %w", err)
		}
		if s.unseen = slices.DeleteFunc(s.unseen, seen.Sees); len(s.unseen) > 0 {
			return fmt.Sprint("transaction ", s.unseen[0]), nil
		}
		return "", nil
	})
	return seen, err
}

// glance returns such a snapshot.
func (s *session) glance(ctx context.Context) (source.Snapshot, error) {
	return s.seeDecoded(ctx, func() (source.Snapshot, error) { return source.TakeSnapshot(ctx, s.conn.PgConn()) })
}

// hasCatalogChanged compares the fingerprint in such a snapshot, unless a shortcut can be taken.
func (s *session) hasCatalogChanged(ctx context.Context) (_ bool, err error) {
	c := &s.shortcut
	if c.taken = s.isCheckedAhead(); !c.taken {
		c.taken, err = s.tryShortcut(ctx)
	}
	if c.taken || err != nil {
		return false, err
	}
	var p source.Probe
	_, err = s.seeDecoded(ctx, func() (_ source.Snapshot, err error) {
		p, err = s.catalog.Probe(ctx, s.conn)
		return p.Snapshot, err
	})
	if err != nil {
		return false, err
	}
	s.advanceClock(p)
	c.noteComparison(p)
	s.checked = p.Snapshot
	return p.Fingerprint != s.catalog.Taken.Fingerprint, nil
}

func (s *session) readCatalog(ctx context.Context) (err error) {
	defer s.reportWait(ctx, "reading the catalog waits for a lock on a table with generated columns", s.conn.PgConn().PID())()
	s.catalog, err = source.ReadCatalog(ctx, s.conn, s.slot, s.selection, s.omits, s.printed)
	if s.stale, s.reread = true, false; err != nil {
		return err
	}
	s.printed = s.catalog.Printed(func(*source.Table) bool { return true })
	s.applyRules()
	s.shardTables()
	return s.defineViews(ctx)
}

// check brings the tables into line with the source's catalog.
func (s *session) check(ctx context.Context) error {
	changed, err := s.hasCatalogChanged(ctx)
	if err != nil {
		return err
	}
	if changed || s.reread || s.views.isDue() {
		if err := s.readCatalog(ctx); err != nil {
			return err
		}
	}
	if s.stale {
		if err := s.reconcile(ctx); err != nil {
			return err
		}
	}
	// Another stream ends the copies under way. They may finish first, unless readers are waiting for this one.
	if s.needsText != nil && (s.unfinished == 0 || s.withheld) {
		return s.switchToText()
	}
	return nil
}

// advanceClock keeps the marks' time current when no commit does. Once the stream has reached what was the end of
// the WAL at some time, its state is that of that time. A stream that is behind keeps an old time.
func (s *session) advanceClock(p source.Probe) {
	if s.horizon != nil && s.mark.LSN >= s.horizon.Flushed {
		s.mark.Time, s.horizon = max(s.mark.Time, s.horizon.Time), nil
	}
	if s.mark.LSN >= p.Flushed {
		s.mark.Time = max(s.mark.Time, p.Time)
	} else if s.horizon == nil {
		s.horizon = &p
	}
}

// vouch follows a check. It returns a mark, after a catalog if that has changed, or nothing if marks are withheld.
func (s *session) vouch() (entries []frame.Entry) {
	s.promote()
	s.settle()
	if s.passed < s.begun || s.overlap != nil {
		return nil
	}
	if s.outdated {
		catalog := s.nextCatalog()
		if catalog == nil {
			return nil
		}
		if !reflect.DeepEqual(catalog, s.vouched) {
			entries = append(entries, catalog)
		}
		s.vouched, s.outdated, s.discarded = catalog, false, nil
		for _, t := range s.tables {
			if t.phase == live {
				t.unnamed = nil
			}
		}
	}
	mark := s.mark
	mark.Barriers = s.barriers.answer(s.passed)
	return append(entries, &mark)
}

// copySpacing grows with what the end of a copy costs: a mark, its check and a catalog, which have all the tables.
func (s *session) copySpacing() time.Duration {
	return time.Duration(len(s.tables)) * time.Millisecond / 2
}

// promote makes tables live whose copies the stream has caught up with. Each time costs a catalog in the log, so
// while others are still being copied they are taken together.
func (s *session) promote() {
	if s.unfinished == 0 {
		return
	}
	var ready []*table
	for _, t := range s.tables {
		if t.phase == copied && s.passed >= t.copyEnd {
			ready = append(ready, t)
		}
	}
	if len(ready) == 0 || len(ready) < s.unfinished && time.Since(s.promoted) < max(s.copySpacing(), heartbeat) {
		return
	}
	for _, t := range ready {
		t.phase, t.snapshot = live, nil
	}
	s.unfinished -= len(ready)
	s.promoted, s.outdated, s.withheld = time.Now(), true, false
}
