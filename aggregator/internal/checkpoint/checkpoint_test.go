package checkpoint

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"daybreak/aggregator/internal/store"
	"daybreak/changelog"
	"daybreak/changelog/filelog"
	"daybreak/internal/frame"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// shape has a column for each form that a chunk can hold.
var shape = &frame.Table{ID: 1, Key: []int{0}, Columns: []frame.Column{
	{Name: "id", Type: sqltype.Int8.Type()}, {Name: "wide", Type: sqltype.Int8.Type()}, {Name: "float", Type: sqltype.Float8.Type()},
	{Name: "unique", Type: sqltype.Text.Type()}, {Name: "repeated", Type: sqltype.Text.Type()}, {Name: "null", Type: sqltype.Text.Type()},
	{Name: "scales", Type: sqltype.Numeric.Type()}, {Name: "nan", Type: sqltype.Numeric.Type()},
}}

func rowsWith(ids ...int64) *vec.Batch {
	b := vec.NewBatch(shape.Types()...)
	for _, id := range ids {
		for i, value := range []vec.Value{
			{Int: id}, {Int: id * 0x61c8864680b583eb, Null: id%5 == 0}, vec.FloatValue(float64(id) / 3), {Text: fmt.Sprint("row ", id)},
			{Text: strings.Repeat("x", int(id%3))}, {Null: true}, {Int: id, Scale: uint8(id % 3)}, vec.NumericText([]string{"NaN", "1.5"}[id%2]),
		} {
			b.Cols[i].AppendValue(value)
		}
		b.Len++
	}
	return b
}

func contents(s *store.Snapshot) (rows []string) {
	scanner := store.NewScanner(s, nil)
	for slot := range s.Slots() {
		for scanner.Open(slot); scanner.Next(); {
			batch := make([]string, scanner.Len())
			for column := range shape.Columns {
				v := scanner.Read(column)
				for i := range batch {
					if batch[i] += "|"; !v.IsNull(i) {
						batch[i] += fmt.Sprint(v.Value(i))
					}
				}
			}
			rows = append(rows, batch...)
		}
	}
	slices.Sort(rows)
	return rows
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scene is a table, a log for it, and a shelf.
type scene struct {
	*testing.T
	dir        string
	log        changelog.Log
	writer     *changelog.Writer
	events     chan changelog.Event
	archive    Archive
	shelf      *Shelf
	table      *store.Table
	ids        []int64
	lsn        frame.LSN
	time, step time.Duration
}

func newScene(t *testing.T) *scene {
	log, err := filelog.Open(t.TempDir())
	must(t, err)
	s := &scene{T: t, step: time.Hour, dir: filepath.Join(t.TempDir(), "checkpoints"), log: log, events: make(chan changelog.Event), table: store.NewTable(shape.Types(), shape.Key)}
	s.writer, err = changelog.OpenWriter(t.Context(), log)
	must(t, err)
	must(t, s.writer.Write(t.Context(), shape, &frame.CopyEnd{Table: 1}, &frame.Catalog{Database: t.Name(), Relations: []frame.Relation{{Own: 1}}}))
	go func() { _ = changelog.Follow(t.Context(), log, s.events) }()
	s.archive = Directory(s.dir)
	s.shelf = s.archive.Shelf()
	t.Cleanup(func() { must(t, log.Close()) })
	return s
}

// change inserts some rows and deletes others, at random.
func (s *scene) change(inserts, deletes int) {
	random := rand.New(rand.NewPCG(uint64(len(s.ids)), 0))
	var added []int64
	for range inserts {
		added = append(added, random.Int64N(1<<40))
	}
	s.table.Insert(rowsWith(added...))
	s.ids = append(s.ids, added...)
	random.Shuffle(len(s.ids), func(i, j int) { s.ids[i], s.ids[j] = s.ids[j], s.ids[i] })
	must(s, s.table.Delete(rowsWith(s.ids[:deletes]...)))
	s.ids = s.ids[deletes:]
	s.table.Commit()
	s.table.Settle()
}

func (s *scene) save(snapshot *store.Snapshot) error { return s.saveAt(s.shelf, s.mark(), snapshot) }

func (s *scene) saveAt(shelf *Shelf, at *changelog.Position, snapshot *store.Snapshot) error {
	return shelf.Save(s.Context(), s.log, at, map[frame.TableID]*store.Snapshot{1: snapshot})
}

// mark writes one, a step after the last.
func (s *scene) mark() *changelog.Position {
	s.lsn++
	s.time += s.step
	must(s, s.writer.Write(s.Context(), &frame.Mark{LSN: s.lsn, Time: s.time.Microseconds(), Last: frame.LSN(rand.Uint64())}))
	for {
		if commit, ok := (<-s.events).(*changelog.Commit); ok {
			return commit.Position
		}
	}
}

func (s *scene) reopen(log changelog.Log, room int64) *Loaded {
	s.shelf = s.archive.Shelf()
	loaded, err := s.shelf.Load(s.Context(), log, room, slog.New(slog.DiscardHandler))
	must(s, err)
	return loaded
}

func (s *scene) restores(lsn frame.LSN, want *store.Snapshot) *store.Table {
	s.Helper()
	loaded := s.reopen(s.log, math.MaxInt64)
	if loaded == nil || loaded.Position.Mark.LSN != lsn {
		s.Fatalf("got %+v, want the checkpoint at %v", loaded, lsn)
	}
	if got := loaded.Tables[1].Snapshot(); got.Rows != want.Rows || !slices.Equal(contents(got), contents(want)) {
		s.Fatalf("the %d rows that were loaded are not the %d that were saved", got.Rows, want.Rows)
	}
	return loaded.Tables[1]
}

func (s *scene) files(prefix string) []string {
	paths, err := filepath.Glob(filepath.Join(s.dir, prefix+"*"))
	must(s, err)
	return paths
}

func TestRestoredTablesAreEqualAndCarryOn(t *testing.T) {
	s := newScene(t)
	for _, step := range [][2]int{{0, 0}, {1, 0}, {70000, 100}, {10, 60000}, {5, 9000}, {0, 916}, {3, 1}} {
		s.change(step[0], step[1])
		must(t, s.save(s.table.Snapshot()))
		s.table = s.restores(s.lsn, s.table.Snapshot())
	}
}

func TestColumnsThatAMigrationAddedAreSaved(t *testing.T) {
	for _, rows := range []int{1, 2, 3, 100} {
		for id := range int64(2) {
			s := newScene(t)
			s.change(rows+1, 1)
			s.table = s.table.Derive(shape.Types(), shape.Key, []int{0, -1, -1, -1, -1, -1, -1, -1}, rowsWith(id))
			must(t, s.save(s.table.Snapshot()))
			s.restores(1, s.table.Snapshot())
		}
	}
}

func TestLaterChangesAreNotSaved(t *testing.T) {
	s := newScene(t)
	s.change(33000, 10)
	earlier := s.table.Snapshot()
	s.change(100, 1000)
	must(t, s.save(earlier))
	s.restores(1, earlier)
}

func TestChunksAreWrittenOnce(t *testing.T) {
	s := newScene(t)
	s.change(33000, 0)
	for i := range 4 {
		must(t, s.save(s.table.Snapshot()))
		if len(s.files(chunkPrefix)) != 2+i {
			t.Fatalf("want one full chunk, and a tail for each checkpoint: %q", s.files(""))
		}
		if i == 2 {
			s.table = s.reopen(s.log, math.MaxInt64).Tables[1]
		}
		s.change(10, 10)
	}
	for _, path := range append(s.files(""), s.dir) {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v", path, err)
		}
	}
}

func TestRestartsLeaveNoSmallChunks(t *testing.T) {
	s := newScene(t)
	for _, inserts := range []int{10, 10, 0, 0, 10, 0, 10} {
		if inserts > 0 {
			s.change(inserts, 1)
		}
		before := len(s.files(chunkPrefix))
		must(t, s.save(s.table.Snapshot()))
		if s.table = s.restores(s.lsn, s.table.Snapshot()); len(s.table.Snapshot().Pieces()) != 1 || inserts == 0 && len(s.files(chunkPrefix)) != before {
			t.Fatalf("after checkpoint %v the table has %d chunks, and there are %q", s.lsn, len(s.table.Snapshot().Pieces()), s.files(chunkPrefix))
		}
	}
}

func TestDamageFallsBackAndIsNotInherited(t *testing.T) {
	for _, prefix := range []string{manifestPrefix, chunkPrefix} {
		for name, damage := range map[string]func([]byte) []byte{
			"flipped": func(b []byte) []byte { b[len(b)/2] ^= 1; return b },
			"cut":     func(b []byte) []byte { return b[:len(b)-8] },
			"empty":   func([]byte) []byte { return nil },
		} {
			t.Run(prefix+name, func(t *testing.T) {
				s := newScene(t)
				s.change(100, 5)
				first := s.table.Snapshot()
				must(t, s.save(first))
				sound := s.files(prefix)
				s.change(100, 5)
				must(t, s.save(s.table.Snapshot()))
				path := slices.DeleteFunc(s.files(prefix), func(path string) bool { return slices.Contains(sound, path) })[0]
				object, err := os.ReadFile(path)
				must(t, errors.Join(err, os.WriteFile(path, damage(object), 0o600)))
				s.restores(1, first)
				must(t, s.save(s.table.Snapshot()))
				s.restores(3, s.table.Snapshot())
			})
		}
	}
}

func TestFailedSaveLeavesTheLast(t *testing.T) {
	s := newScene(t)
	s.change(100, 0)
	first := s.table.Snapshot()
	must(t, s.save(first))
	s.change(100, 0)
	s.intercept(s.shelf, "put "+manifestPrefix, func() error { return syscall.EIO })
	if err := s.save(s.table.Snapshot()); err == nil || len(s.files("")) != 2 {
		t.Fatalf("got %v, and the files %q", err, s.files(""))
	}
	must(t, s.save(s.table.Snapshot()))
	s.restores(3, s.table.Snapshot())
}

func TestWhatDoesNotBelongIsNotLoaded(t *testing.T) {
	s, other := newScene(t), newScene(t)
	s.change(100, 0)
	must(t, errors.Join(s.save(s.table.Snapshot()), other.save(s.table.Snapshot())))
	if loaded := s.reopen(other.log, math.MaxInt64); loaded != nil {
		t.Error("the checkpoint of another log was loaded")
	}
	if loaded := s.reopen(s.log, 100); len(loaded.Tables) != 0 {
		t.Error("a table was loaded that does not fit")
	}
}

// FuzzDecode goes behind the checksum, which no mutation would pass. What is accepted must be readable.
func FuzzDecode(f *testing.F) {
	table := store.NewTable(shape.Types(), shape.Key)
	table.Insert(rowsWith(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 300, 303, 306, 309, 312))
	table.Commit()
	f.Add(table.Snapshot().Pieces()[0].AppendImage(make([]byte, 8)), []byte{5}, true)
	f.Add([]byte(`{"Position":{"Tables":[{"ID":1,"Columns":[{}],"Key":[0]}]},"Tables":{"1":[{"Object":"chunk-A","Size":1}]}}`), []byte{}, false)
	f.Add(endObject("", beginObject(nil)), []byte{}, false)
	f.Fuzz(func(t *testing.T, data, deleted []byte, isOpen bool) {
		if payload, err := payloadOf("", data); err == nil && !slices.Equal(endObject("", append(beginObject(nil), payload...)), data) {
			t.Error("an object was accepted that is not as it would be written")
		}
		if m, err := parseManifest(data); err == nil {
			Archive{}.opened("", m).fitting(m.Position.Tables, 1)
		}
		if piece, err := (chunk{Deleted: deleted, Open: isOpen}).piece(shape.Types(), data); err == nil {
			s := store.Restore(shape.Types(), shape.Key, 1, 0, slices.All([]store.Piece{piece})).Snapshot()
			if rows := contents(s); len(rows) != s.Rows {
				t.Errorf("%d rows were read, of %d", len(rows), s.Rows)
			}
		}
	})
}
