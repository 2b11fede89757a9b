package checkpoint

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"daybreak/aggregator/internal/objectstore"
	"daybreak/aggregator/internal/store"
	"daybreak/changelog/logtest"
	"daybreak/internal/frame"
)

// hooked calls before ahead of each request, which fails if that does.
type hooked struct {
	objectstore.Store
	before func(request string) error
}

func (h hooked) Put(ctx context.Context, name string, object []byte) error {
	if err := h.before("put " + name); err != nil {
		return err
	}
	return h.Store.Put(ctx, name, object)
}

func (h hooked) Remove(ctx context.Context, name string) error {
	if err := h.before("remove " + name); err != nil {
		return err
	}
	return h.Store.Remove(ctx, name)
}

func (h hooked) List(ctx context.Context, prefix string) ([]objectstore.Entry, error) {
	if err := h.before("list " + prefix); err != nil {
		return nil, err
	}
	return h.Store.List(ctx, prefix)
}

func (h hooked) Sync() error { return nil }

// intercept has something happen ahead of a shelf's next request of a kind.
func (s *scene) intercept(shelf *Shelf, kind string, happen func() error) {
	var once sync.Once
	shelf.objects = hooked{s.archive.objects, func(request string) (err error) {
		if strings.HasPrefix(request, kind) {
			once.Do(func() { err = happen() })
		}
		return err
	}}
}

// replica is another aggregator, which has loaded the newest checkpoint.
func (s *scene) replica() (*Shelf, *store.Table) {
	shelf := s.archive.Shelf()
	loaded, err := shelf.Load(s.Context(), s.log, math.MaxInt64, slog.New(slog.DiscardHandler))
	must(s, err)
	return shelf, loaded.Tables[1]
}

// elapse makes every object older.
func (s *scene) elapse(d time.Duration, pattern string) {
	for _, path := range s.files(pattern) {
		info, err := os.Stat(path)
		must(s, err)
		must(s, os.Chtimes(path, time.Time{}, info.ModTime().Add(-d)))
	}
	s.shelf.tended, s.shelf.swept = time.Time{}, time.Time{}
}

func remove(t testing.TB, table *store.Table, ids ...int64) *store.Snapshot {
	must(t, table.Delete(rowsWith(ids...)))
	table.Commit()
	table.Settle()
	return table.Snapshot()
}

func TestOneOfTwoReplicasWrites(t *testing.T) {
	s := newScene(t)
	s.step = time.Minute
	s.change(100, 0)
	must(t, s.save(s.table.Snapshot()))
	other, table := s.replica()
	stale := s.mark()
	for range 5 {
		at := s.mark()
		must(t, errors.Join(s.saveAt(s.shelf, at, s.table.Snapshot()), s.saveAt(other, at, table.Snapshot())))
	}
	must(t, s.saveAt(other, stale, table.Snapshot()))
	if got := len(s.files(manifestPrefix)); got != 6 {
		t.Fatalf("there are %d checkpoints, want the 6 of one writer", got)
	}
	for range 3 { // The writer has died.
		must(t, s.saveAt(other, s.mark(), table.Snapshot()))
	}
	s.restores(s.lsn, table.Snapshot())
}

func TestReplicaDoesNotDeferToOneThatLacksATable(t *testing.T) {
	s := newScene(t)
	s.step = time.Second
	s.change(100, 0)
	must(t, s.archive.Shelf().Save(t.Context(), s.log, s.mark(), nil))
	must(t, s.save(s.table.Snapshot()))
	s.restores(2, s.table.Snapshot())
}

func TestReplicaWithoutRoomDoesNotTakeOver(t *testing.T) {
	s := newScene(t)
	s.archive.linger, s.step = sharedLinger, time.Minute
	s.change(100, 0)
	must(t, s.save(s.table.Snapshot()))
	s.reopen(s.log, 0)
	small := s.shelf
	must(t, small.Save(t.Context(), s.log, s.mark(), nil))
	s.restores(1, s.table.Snapshot())
	s.step = 2 * time.Minute // The writer has died.
	if must(t, small.Save(t.Context(), s.log, s.mark(), nil)); len(s.files(manifestPrefix)) != 2 {
		t.Errorf("it never writes: %q", s.files(manifestPrefix))
	}
}

func TestParentThatGoesDuringASaveIsNotReliedOn(t *testing.T) {
	s := newScene(t)
	log := &agingLog{Trimmed: logtest.Trimmed{Log: s.log}}
	s.change(33000, 0)
	must(t, s.save(s.table.Snapshot()))
	// Another, whose chunks are its own, takes over and removes all that came before.
	other, before := s.archive.Shelf(), s.mark()
	s.intercept(s.shelf, "put "+manifestPrefix, func() error {
		must(t, s.saveAt(other, before, s.table.Snapshot()))
		log.First = before.Offset()
		_, err := other.Tend(t.Context(), log)
		return err
	})
	must(t, s.save(s.table.Snapshot()))
	s.restores(3, s.table.Snapshot())
}

func TestRowsAreErasedOnlyIfEveryCheckpointLacksThem(t *testing.T) {
	s := newScene(t)
	log := &agingLog{Trimmed: logtest.Trimmed{Log: s.log}}
	s.change(33000, 0)
	must(t, s.save(s.table.Snapshot()))
	reader, err := s.archive.Newest(t.Context())
	must(t, err)
	other, table := s.replica()
	oldest := s.mark()
	must(t, s.saveAt(s.shelf, oldest, remove(t, s.table, s.ids[:20]...)))
	must(t, s.saveAt(other, s.mark(), remove(t, table, s.ids[10:30]...)))
	log.First = oldest.Offset()
	s.elapse(0, "")
	s.tend(log)
	s.restores(3, table.Snapshot())
	// The first checkpoint's tail has gone as well. Its full chunk is there, without rows that it had.
	reader.manifest.Tables[1] = slices.DeleteFunc(reader.manifest.Tables[1], func(c chunk) bool { return c.Open })
	if _, err := reader.Load(t.Context(), math.MaxInt64); !errors.Is(err, ErrErased) {
		t.Errorf("a late reader got %v", err)
	}
}

func TestAbandonedChunksGoAndThoseUnderWayStay(t *testing.T) {
	s := newScene(t)
	s.change(100, 0)
	tables := map[frame.TableID]*store.Snapshot{1: s.table.Snapshot()}
	at := s.mark()
	must(t, s.archive.Keep(t.Context(), "whole", at, tables))
	for _, archive := range []Archive{s.archive, s.archive.named("killed"), s.archive.named("whole")} {
		must(t, archive.newDraft(1, at, parent{}).writeChunks(t.Context(), tables))
	}
	count := func() int { return len(s.files(chunkPrefix)) + len(s.files("named/*/"+chunkPrefix)) }
	must(t, s.save(s.table.Snapshot()))
	if s.tend(s.log); count() != 5 {
		t.Fatalf("%d chunks are left of 5", count())
	}
	s.elapse(2*longestSilence, "named/*/")
	s.elapse(2*longestSilence, "")
	must(t, s.save(s.table.Snapshot()))
	if s.tend(s.log); count() != 2 {
		t.Fatalf("%d chunks are left, want one in use and one named", count())
	}
	if _, err := s.archive.Named(t.Context(), "killed"); err == nil || !strings.HasSuffix(err.Error(), "which has whole") {
		t.Errorf("got %v", err)
	}
}

func TestSharedArchiveLingers(t *testing.T) {
	s, other := newScene(t), newScene(t)
	s.shelf.linger, s.step = sharedLinger, time.Minute
	must(t, other.saveAt(s.archive.Shelf(), other.mark(), other.table.Snapshot()))
	for range 100 {
		s.mark()
	}
	for range 6 {
		s.change(1, 0)
		must(t, s.save(s.table.Snapshot()))
	}
	if s.tend(s.log); len(s.files(manifestPrefix)) != 7 {
		t.Fatalf("a recent checkpoint is gone: %q", s.files(manifestPrefix))
	}
	s.elapse(sharedLinger+time.Minute, "")
	must(t, s.save(s.table.Snapshot()))
	if s.tend(s.log); len(s.files(manifestPrefix)) != 3 {
		t.Fatalf("want the first and the last two: %q", s.files(manifestPrefix))
	}
}

// Between any two requests of one aggregator the others may save and tend, and any may be killed.
func TestNoInterleavingLosesTheCheckpointsOrLeaks(t *testing.T) {
	s, random := newScene(t), rand.New(rand.NewPCG(1, 2))
	log := &agingLog{Trimmed: logtest.Trimmed{Log: s.log}}
	s.change(33000, 0)
	must(t, s.save(s.table.Snapshot()))
	rows := map[frame.LSN]int{s.lsn: len(s.ids)}
	type aggregator struct {
		shelf          *Shelf
		table          *store.Table
		deleted        int
		isBusy, isDead bool
	}
	var all [3]aggregator
	var act func()
	errKilled := errors.New("killed")
	act = func() {
		a := &all[random.IntN(len(all))]
		if a.isBusy {
			return
		}
		if a.shelf == nil || a.isDead {
			*a = aggregator{}
			a.shelf, a.table = s.replica() // This fails the test if no checkpoint is sound.
			a.deleted = len(s.ids) - a.table.Snapshot().Rows
			var turn sync.Mutex
			a.shelf.objects = hooked{s.archive.objects, func(string) error {
				turn.Lock()
				defer turn.Unlock()
				if a.isDead = a.isDead || random.IntN(40) == 0; a.isDead {
					return errKilled
				} else if random.IntN(5) == 0 {
					act()
				}
				return nil
			}}
		}
		a.isBusy = true
		at := s.mark()
		snapshot := remove(t, a.table, s.ids[a.deleted:s.lsn]...)
		a.deleted, rows[s.lsn] = int(s.lsn), snapshot.Rows
		err := s.saveAt(a.shelf, at, snapshot)
		if err == nil {
			log.First = max(log.First, at.Offset()-3)
			_, err = a.shelf.Tend(t.Context(), log)
		}
		if a.isBusy = false; err != nil && !a.isDead && !strings.Contains(err.Error(), "faster than") {
			t.Error(err)
		}
	}
	for s.lsn < 120 {
		act()
		newest, err := s.archive.Newest(t.Context())
		must(t, err)
		if loaded, err := newest.Load(t.Context(), math.MaxInt64); err == nil {
			table, lsn := loaded.Tables[1], loaded.Position.Mark.LSN
			if table.Snapshot().Rows != rows[lsn] || table.Delete(rowsWith(s.ids[len(s.ids)-rows[lsn]:][:200]...)) != nil {
				t.Fatalf("the checkpoint at %v has other rows than were saved", lsn)
			}
		} else if !errors.Is(err, ErrErased) {
			t.Fatal(err)
		}
	}
	s.shelf, s.table = s.replica()
	s.elapse(2*longestSilence, "")
	at := s.mark()
	must(t, s.saveAt(s.shelf, at, s.table.Snapshot()))
	log.First = at.Offset()
	if s.tend(log); len(s.files("")) != 1+len(s.table.Snapshot().Pieces()) {
		t.Errorf("more than one checkpoint is left: %q", s.files(""))
	}
}
