package sink

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"daybreak/changelog"
	"daybreak/internal/digest"
	"daybreak/internal/frame"
)

// session is one attempt to deliver, from the saved state up to the first error.
type session struct {
	*sink
	db *server
	state
	progress Progress

	// catalog, mark and position are the last commit's. named has the tables that the catalog refers to.
	catalog  *frame.Catalog
	named    map[frame.TableID]frame.Names
	mark     *frame.Mark
	position *changelog.Position
	// predecessor, unless "", is the database that another log has filled this one from.
	predecessor string
	// caughtUp says that it has read as far as any earlier session. Until then the views are left alone, or they
	// could go back in time.
	caughtUp bool

	// pendingBytes is about the size of all pending rows.
	pendingBytes int
	// unpublished and unsaved say that tables have come, gone or changed since the views, or the state, were written.
	unpublished, unsaved bool
	published, saved     time.Time
	// unfit counts the columns with such values at the last flush. abandoned lists histories of copies that were given up.
	unfit     int
	abandoned []string
	// unneeded has since when each stored table or column has been of no use.
	unneeded map[string]time.Time
}

func (s *session) tableIDs() []frame.TableID { return slices.Sorted(maps.Keys(s.Tables)) }

func (s *session) reshape() { s.unpublished, s.unsaved = true, true }

func (s *session) apply(ctx context.Context, event changelog.Event) error {
	switch event := event.(type) {
	case *frame.Table:
		s.add(event)
	case *frame.CopyRows:
		if t := s.Tables[event.Table]; !t.Lacking {
			s.pendingBytes += t.takeCopy(event.Rows)
		}
	case *changelog.Abandoned:
		for _, id := range event.Tables {
			if t := s.Tables[id]; t != nil && t.history != nil {
				s.Histories = slices.DeleteFunc(s.Histories, func(h *history) bool { return h == t.history })
				s.abandoned = append(s.abandoned, t.history.Stored)
			}
			delete(s.Tables, id)
		}
		s.reshape()
	case *changelog.Lost:
		return s.lose(ctx, event)
	case *changelog.Commit:
		// A range can end in commits that have no position, and the next start needs one.
		if event.Position == nil && s.position != nil && s.Position == nil {
			if err := s.flush(ctx, false); err != nil {
				return err
			}
		}
		return s.commit(ctx, event)
	case changelog.CaughtUp:
		s.caughtUp = true
	}
	return nil
}

// add begins a table. Its stored name is the same at each attempt, so that an interrupted copy keeps its rows.
func (s *session) add(shape *frame.Table) {
	t := &table{Names: shape.Names, Columns: newColumns(shape), Key: shape.Key, Copy: shape.ID}
	if shape.From != nil && s.Tables[shape.From.Table] != nil {
		t.isDraft = true
	} else {
		t.Sort = t.sortBy(s.sortKey(t.Names))
		t.Stored = storedPrefix + digest.Hex(s.Series, shape.ID, t.Sort)
		s.keepHistory(t)
	}
	s.Tables[shape.ID] = t
}

func (s *session) lose(ctx context.Context, lost *changelog.Lost) error {
	s.logger.Warn("the log no longer has what ClickHouse needs, so the sink asks capture for new copies", "cause", lost.Cause)
	if err := s.writeAll(ctx); err != nil {
		return err
	}
	s.Tables, s.named, s.mark, s.position = map[frame.TableID]*table{}, nil, lost.Mark, nil
	for _, shape := range lost.Tables {
		s.Tables[shape.ID] = &table{Columns: newColumns(shape), Key: shape.Key, Lacking: true}
	}
	return s.adopt(ctx, lost.Catalog)
}

// lack gives a table up. Its view keeps the rows that it has until a new copy replaces them.
func (s *session) lack(t *table, cause error) {
	s.logger.Error("a table in ClickHouse has to be copied again", "table", t.Names, "cause", cause)
	t.Lacking, t.history = true, nil
	t.forgetPending()
	s.reshape()
}

var errOverBudget = errors.New("its changes in one transaction would not fit in memory")

func (s *session) commit(ctx context.Context, c *changelog.Commit) error {
	for _, id := range c.Dropped {
		if t := s.Tables[id]; t != nil && !t.Lacking {
			s.lack(t, errOverBudget)
		}
	}
	for _, shape := range c.Derived {
		if err := s.inherit(ctx, shape, c.Changes); err != nil {
			return err
		}
	}
	for _, changes := range c.Changes {
		if err := s.take(ctx, changes); err != nil {
			return err
		}
	}
	s.mark, s.position = &c.Mark, c.Position
	if c.Catalog == nil {
		return nil
	}
	return s.adopt(ctx, c.Catalog)
}

// inherit has a table take over from the one that it stems from, once that has had its last changes.
func (s *session) inherit(ctx context.Context, shape *frame.Table, all []*frame.Changes) error {
	old, draft := s.Tables[shape.From.Table], s.Tables[shape.ID]
	for _, changes := range all {
		if changes.Table == shape.From.Table {
			if err := s.take(ctx, changes); err != nil {
				return err
			}
		}
	}
	if err := s.write(ctx, old); err != nil {
		return err
	}
	old.Lacking = old.Lacking || draft.Lacking
	next, err := old.derive(ctx, s.db, shape, draft)
	if err != nil {
		return err
	}
	delete(s.Tables, shape.From.Table)
	s.Tables[shape.ID] = next
	s.keepHistory(next)
	return nil
}

// take adds changes to those that are pending. A TRUNCATE starts a new stored table, and the view keeps showing the
// old one until the new has the rest of the transaction.
func (s *session) take(ctx context.Context, c *frame.Changes) error {
	t := s.Tables[c.Table]
	for start := 0; t != nil && !t.Lacking && start < len(c.Ops); {
		if c.Ops[start] == frame.Truncate {
			if t.history != nil {
				if err := s.write(ctx, t); err != nil || t.Lacking {
					return err
				}
				t.history.follow(t)
			}
			t.forgetPending()
			t.renew()
			for _, column := range t.Columns {
				column.Unfit = false
			}
			s.reshape()
		}
		end := len(c.Ops)
		if next := slices.Index(c.Ops[start+1:], frame.Truncate); next >= 0 {
			end = start + 1 + next
		}
		s.pendingBytes += t.takeChanges(c, start, end)
		start = end
	}
	return nil
}

// adopt switches to a new catalog, and lets go of the tables that it no longer refers to.
func (s *session) adopt(ctx context.Context, catalog *frame.Catalog) error {
	if s.predecessor != "" && s.predecessor != catalog.Database {
		return fmt.Errorf("the ClickHouse database %s has the tables of %s, and this log is of %s: name another in --clickhouse",
			s.database, s.predecessor, catalog.Database)
	}
	named := catalog.Names()
	for id := range s.named {
		if t := s.Tables[id]; t != nil && named[id] == nil {
			if t.history != nil {
				if err := s.write(ctx, t); err != nil {
					return err
				}
			}
			delete(s.Tables, id)
		}
	}
	s.catalog, s.named, s.predecessor = catalog, named, ""
	s.rename(named)
	s.reshape()
	return nil
}
