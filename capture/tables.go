package capture

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"daybreak/capture/internal/pgoutput"
	"daybreak/capture/internal/rows"
	"daybreak/capture/internal/source"
	"daybreak/internal/frame"
	"daybreak/internal/rewrite"
)

// phase is how far a table has come.
type phase uint8

const (
	waiting phase = iota // For its snapshot, which will see all that is streamed until then.
	copying
	copied // The stream may still bring transactions that the copy has, and lack some that precede them.
	live
)

// table is one copy of a source's table, and its changes since.
type table struct {
	shape *frame.Table
	def   *source.Table
	// stamp and lineage are def's, except between adopt and reconcile.
	stamp   *source.Stamp
	lineage *rewrite.Lineage
	phase   phase
	// unnamed lists the IDs that it has had in the log, and that no catalog there has referred to.
	unnamed []frame.TableID
	// snapshot is the copy's, until the table is live. The stream has caught up with it at copyEnd.
	snapshot *source.Snapshot
	copyEnd  ticket
	// stop ends the copy.
	stop context.CancelFunc
	// since, unless nil, is an older stamp, which the stream has left behind only at settled.
	since   *source.Stamp
	settled ticket
	// described is what the stream last said of its columns, which the catalog was then checked for.
	described *pgoutput.Relation
	changes   *rows.Changes
	finished  *frame.Changes
}

// refusal remembers that a table could not be followed, so that it is not tried again as it is.
type refusal struct {
	source.Obstacle
	def *source.Table
}

// follows reports whether t is still the copy in use.
func (s *session) follows(t *table) bool { return s.tables[t.def.OID] == t }

// adopt takes up the tables in the log, for reconcile to carry on with or to discard.
func (s *session) adopt(saved *state, shapes []*frame.Table) {
	byID := map[frame.TableID]*frame.Table{}
	for _, shape := range shapes {
		byID[shape.ID] = shape
	}
	for _, def := range s.catalog.Tables {
		was, known := saved.Tables[def.OID]
		if !known || !s.wants(def) {
			continue
		}
		if changes, err := rows.NewChanges(was.ID, def); err == nil {
			t := &table{shape: byID[was.ID], def: def, stamp: &was.Stamp, lineage: was.Lineage, phase: live, changes: changes, stop: func() {}}
			if s.tables[def.OID] = t; was.Since != nil {
				t.since, t.settled = was.Since, s.barriers.take()
				changes.Since(t.since)
			}
		}
	}
	if saved.Fingerprint != s.catalog.Taken.Fingerprint {
		for _, parent := range s.catalog.Parents() {
			s.holdback.meanings[parent.SQL()]++ // A partition may have come and gone.
		}
	}
}

// wants reports whether the table has rows to follow, and nothing stands in the way.
func (s *session) wants(def *source.Table) bool {
	return def.Selected && !def.Partitioned && s.obstacle(def).Problem == ""
}

// obstacle says why a selected table's own rows cannot be followed.
func (s *session) obstacle(def *source.Table) source.Obstacle {
	if def.Plan != nil && def.Plan.Problem != "" {
		return source.Obstacle{Problem: def.Plan.Problem, Remedy: def.Plan.Remedy}
	}
	if def.Obstacle.Problem != "" || def.Partitioned {
		return def.Obstacle
	}
	if missing := s.catalog.MissingRights(def); len(missing) > 0 {
		return missing[0]
	}
	if def.Unshardable.Problem != "" {
		return def.Unshardable
	}
	if r, found := s.refused[def.OID]; found && r.def.SameAs(def) {
		return r.Obstacle
	}
	return source.Obstacle{}
}

// reconcile drops the tables that the catalog no longer bears out, publishes the wanted ones, and starts their copies.
func (s *session) reconcile(ctx context.Context) error {
	if s.catalog.Publication.ID != s.publication {
		return fmt.Errorf("%w: the publication was dropped or changed", errRestart)
	}
	s.stale, s.outdated, s.withheld, s.needsText = false, true, false, nil
	var add, remove, fresh []*source.Table
	kept, obstacles := map[uint32]bool{}, map[uint32]source.Obstacle{}
	for _, def := range s.catalog.Tables {
		if def.Selected {
			obstacles[def.OID] = s.obstacle(def)
		}
		if o := obstacles[def.OID]; o.Problem != "" && o != s.obstacles[def.OID] {
			s.Logger.Warn("a table is left out", "table", def.String(), "cause", o.Problem, "remedy", o.Remedy)
		}
		wanted, t := def.Selected && !def.Partitioned && obstacles[def.OID].Problem == "", s.tables[def.OID]
		switch {
		case def.Published() && (!wanted || def.Filtered):
			remove = append(remove, def)
		case !wanted:
		case s.binary && def.NeedsText():
			if s.needsText = def; t != nil {
				return s.switchToText()
			}
		case !def.Published():
			add = append(add, def)
		case t != nil && t.continuesAs(def):
			if err := s.carryOn(ctx, t, def); err != nil {
				return err
			}
			kept[def.OID] = true
		default:
			if fresh = append(fresh, def); t != nil {
				s.Logger.Info("a table has changed, and is copied again", "table", def.String())
			}
		}
	}
	s.obstacles = obstacles
	maps.DeleteFunc(s.refused, func(oid uint32, r refusal) bool { return obstacles[oid] != r.Obstacle })
	for oid, t := range s.tables {
		if !kept[oid] {
			s.discard(t)
		}
	}
	if s.unsettle(); s.needsText != nil {
		fresh = nil
	}
	return errors.Join(s.republish(ctx, add, remove), s.startCopies(ctx, fresh))
}

func (s *session) switchToText() error {
	return fmt.Errorf("%w in text form, for a type of %s", errRestart, s.needsText)
}

func (s *session) discard(t *table) {
	t.stop()
	delete(s.tables, t.def.OID)
	if t.phase != live {
		s.unfinished--
	}
	s.discarded = append(s.discarded, t.unnamed...)
}

// fail gives up a table whose rows could not be read. It is copied again once the catalog explains that.
func (s *session) fail(t *table, err error) {
	s.discard(t)
	s.stale, s.due = true, true
	if generated, ok := errors.AsType[*rows.GeneratedError](err); ok {
		s.omit(t.def, generated)
		return
	}
	switch {
	case errors.Is(err, rows.ErrOtherShape):
		s.Logger.Info("a table has changed, and is copied again", "table", t.def.String())
	case errors.Is(err, rewrite.ErrUnsent) || errors.Is(err, frame.ErrMovedInPart):
		s.Logger.Warn("a table is copied again", "table", t.def.String(), "cause", err, "remedy", t.def.FullIdentity())
	default:
		const remedy = "remove the cause and restart capture, or leave it out with --exclude-tables"
		s.refused[t.def.OID] = refusal{source.Obstacle{Problem: quotable(t.def, err).Error(), Remedy: remedy}, t.def}
	}
}

// quotable replaces an error of the server's about a table that has values to hide.
func quotable(def *source.Table, err error) error {
	if code := sqlState(err); code != "" && def.Private() {
		return fmt.Errorf("the source failed to read it, with SQLSTATE %s; its own log has the cause", code)
	}
	return err
}
