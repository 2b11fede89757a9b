package engine

import (
	"context"
	"errors"
	"log/slog"
	"testing"

	"daybreak/aggregator/internal/checkpoint"
	"daybreak/aggregator/internal/store"
	"daybreak/changelog"
	"daybreak/changelog/filelog"
	"daybreak/internal/frame"
	"daybreak/internal/sqlstate"
)

func TestAnalysisNodeServesOnlyWholeTablesThatFit(t *testing.T) {
	s := &repairScene{T: t, ctx: t.Context()}
	const small, large, sharded, unsaved = 1, 2, 3, 4
	at := &changelog.Position{Resume: changelog.Resume{Mark: &frame.Mark{LSN: 1}, Catalog: new(frame.Catalog)}, Partitions: []changelog.Place{{}}, Chosen: []int{0}}
	tables := map[frame.TableID]*store.Snapshot{}
	for i, name := range []string{"small", "large", "sharded", "unsaved"} {
		shape := &frame.Table{ID: frame.TableID(i + 1), Columns: idColumn, Key: []int{0}}
		rows := store.NewTable(shape.Types(), shape.Key)
		for id := int64(0); id == 0 || shape.ID == large && id < 50000; id++ {
			rows.Insert(rowWithID(id << 33))
		}
		rows.Commit()
		at.Tables, tables[shape.ID] = append(at.Tables, shape), rows.Snapshot()
		at.Catalog.Relations = append(at.Catalog.Relations, frame.Relation{Schema: "public", Name: name, Own: shape.ID})
	}
	at.Tables[sharded-1].Shard.Partitions = 2
	delete(tables, unsaved)
	archive := checkpoint.Directory(t.TempDir())
	s.must(archive.Keep(s.ctx, "only", at, tables))
	kept, err := archive.Named(s.ctx, "only")
	s.must(err)

	log, err := filelog.Open(t.TempDir())
	s.must(err)
	e, ended := New(log, slog.New(slog.DiscardHandler)), make(chan error)
	e.memoryLimit = 300 << 10
	e.Analyse(kept, []string{"*"})
	ctx, stop := context.WithCancel(s.ctx)
	go func() { ended <- e.Run(ctx) }()
	defer func() {
		stop()
		s.must(errors.Join(<-ended, log.Close()))
	}()

	first, err := e.await(ctx, func(s *State) bool { return s.catalog.Known() })
	s.must(err)
	if loaded, err := first.loaded(ctx, []frame.TableID{small}); err != nil || loaded.snapshot(small).Rows != 1 {
		t.Errorf("the small table gave %v", err)
	}
	if _, err := first.loaded(ctx, []frame.TableID{large}); err == nil || sqlstate.From(err).Code != sqlstate.OutOfMemory {
		t.Errorf("the large table gave %v", err)
	}
	for id, want := range map[frame.TableID]error{sharded: errOnShards, unsaved: errNotSaved} {
		if got := first.tables[id].err; !errors.Is(got, want) {
			t.Errorf("table %d gave %v, want %v", id, got, want)
		}
	}
}
