package capture

import (
	"context"
	"reflect"

	"daybreak/capture/internal/rows"
	"daybreak/capture/internal/source"
	"daybreak/internal/frame"
)

// continuesAs reports whether the copy and the changes since still make up the table. A copy goes by names, so until
// it is live any change to the columns counts.
func (t *table) continuesAs(def *source.Table) bool {
	kept, sameRules := t.kept(def)
	return sameRules && t.isShardedAs(def, kept) && def.Continues(t.stamp) && (t.phase == live || def.Stamp.SameColumns(t.stamp))
}

// isShardedAs reports whether the rows are on the partitions where def would put them, given the columns that it keeps.
func (t *table) isShardedAs(def *source.Table, kept []int) bool {
	was, is := t.shape.Shard, def.Shard
	return is.Partitions == was.Partitions && (is.Partitions == 0 || kept[is.Column] == was.Column)
}

// carryOn moves a table on to a new reading of the catalog, which it continuesAs.
func (s *session) carryOn(ctx context.Context, t *table, def *source.Table) error {
	altered := !def.Stamp.SameColumns(t.stamp) || !reflect.DeepEqual(def.Shape(), t.shape.Columns)
	if t.phase == live && altered {
		return s.migrate(ctx, t, def)
	}
	t.def, t.stamp, t.lineage = def, &def.Stamp, lineage(def)
	return nil
}

// migrate replaces a live table by one with the present columns, with no copy. The stream is behind the catalog until
// it has settled, and the rows that it brings meanwhile are given the present columns as well.
func (s *session) migrate(ctx context.Context, old *table, def *source.Table) error {
	var entries []frame.Entry
	if old.changes.Len() > 0 {
		if s.finish(old); !s.follows(old) {
			return nil
		}
		entries = old.appendFinished(entries)
	}
	t := &table{shape: old.shape, def: def, stamp: &def.Stamp, lineage: lineage(def), phase: live, unnamed: old.unnamed, stop: func() {},
		since: old.stamp, settled: s.barriers.take()}
	if old.since != nil && s.passed < old.settled {
		t.since = old.since
	}
	if kept, _ := old.kept(def); !old.hasShape(def, kept) {
		constants, err := rows.Missing(def, kept)
		if err != nil {
			s.fail(old, rows.ErrOtherShape)
			return nil
		}
		id := s.writer.NewTableID()
		t.shape = &frame.Table{ID: id, Columns: def.Shape(), Key: def.ShapeKey(), Shard: def.Shard,
			From: &frame.Derivation{Table: old.shape.ID, Kept: kept}}
		t.unnamed = append(t.unnamed, id)
		entries = append(entries, t.shape, &frame.CopyRows{Table: id, Rows: constants}, &frame.CopyEnd{Table: id})
		s.Logger.Info("a table's columns have changed, which needs no copy", "table", def.String())
	}
	var err error
	if t.changes, err = rows.NewChanges(t.shape.ID, def); err != nil {
		return err
	}
	t.changes.Since(t.since)
	s.tables[def.OID] = t
	return s.writer.Write(ctx, entries...)
}
