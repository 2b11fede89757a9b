package filelog

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"daybreak/changelog"
	"daybreak/internal/frame"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// writeMarks writes enough marks for a summary to follow them, and some more.
func writeMarks(t *testing.T, w *changelog.Writer, last frame.LSN) {
	for lsn := last - 4200; lsn <= last; lsn++ {
		must(t, w.Write(t.Context(), &frame.Mark{LSN: lsn}))
		if lsn == last-10 || lsn == last {
			must(t, w.Sync(t.Context()))
		}
	}
}

func TestRetentionLeavesWhatCaptureNeeds(t *testing.T) {
	for name, r := range map[string]Retention{"size": {Size: 1}, "age": {Age: time.Hour}} {
		t.Run(name, func(t *testing.T) {
			dir, ctx := t.TempDir(), t.Context()
			log := mustOpen(t, dir, small)
			w, err := changelog.OpenWriter(ctx, log)
			must(t, err)
			must(t, w.Write(ctx, &frame.Table{ID: 1}, &frame.CopyEnd{Table: 1}, &frame.Catalog{Database: "d", Relations: []frame.Relation{{Own: 1}}}))
			writeMarks(t, w, 5000)
			for range 2000 { // These follow the last summary.
				must(t, w.Write(ctx, &frame.Mark{LSN: 6000}))
			}
			first := func() int64 {
				first, _, err := log.Partitions()[0].Bounds(ctx)
				must(t, err)
				return first
			}
			must(t, errors.Join(log.SetRetention(Retention{Age: r.Age}), log.trim(ctx)))
			if first() != 0 {
				t.Fatal("a segment within the retention is gone")
			}
			segments, err := filepath.Glob(filepath.Join(dir, "partition-0", "*"+suffix))
			must(t, err)
			for _, segment := range segments {
				must(t, os.Chtimes(segment, time.Time{}, time.Now().Add(-2*r.Age)))
			}
			must(t, errors.Join(log.SetRetention(r), log.trim(ctx)))
			if first := first(); first < 3000 || first > 4200 {
				t.Fatalf("the log begins at %d", first)
			}

			events := make(chan changelog.Event)
			go func() { _ = changelog.Follow(ctx, log, events) }()
			if lost, ok := (<-events).(*changelog.Lost); !ok || lost.Mark.LSN != 4990 || len(lost.Tables) != 1 || !errors.Is(lost.Cause, changelog.ErrGone) {
				t.Fatalf("got %+v", lost)
			}
			if next := (<-events).(*changelog.Commit); next.Mark.LSN != 4991 {
				t.Fatalf("got the mark %v", next.Mark.LSN)
			}
			w, err = changelog.OpenWriter(ctx, log)
			must(t, err)
			if last := w.Resume(); last.Mark.LSN != 6000 || last.Catalog.Database != "d" || len(last.Tables) != 1 {
				t.Fatalf("capture would resume from %+v", last)
			}
		})
	}
}

func TestSizeBoundsAllPartitionsTogether(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	log := mustOpen(t, dir, small)
	must(t, errors.Join(log.Widen(ctx, 5), log.SetRetention(Retention{Size: 1 << 20})))
	rows := vec.NewBatch(sqltype.Text.Type())
	for ; rows.Len < 100; rows.Len++ {
		rows.Cols[0].AppendString(strings.Repeat("x", 3000+rows.Len))
	}
	for lsn := range frame.LSN(10) {
		w, err := changelog.OpenWriter(ctx, log) // Its first sync writes a summary.
		must(t, err)
		table := &frame.Table{ID: w.NewTableID(), Columns: []frame.Column{{Type: sqltype.Text.Type()}}, Shard: frame.Sharding{Partitions: 4}}
		must(t, w.Write(ctx, table, &frame.CopyRows{Table: table.ID, Rows: rows}, &frame.Mark{LSN: lsn}))
		log.askAgain = time.Time{}
		must(t, errors.Join(w.Sync(ctx), log.trim(ctx)))
	}
	if _, size, err := listClosed(*log.partitions.Load()); err != nil || size > 1<<20 || size < 1<<19 {
		t.Errorf("the partitions have %d bytes: %v", size, err)
	}
	for i, s := range log.Partitions() {
		if first, _, err := s.Bounds(ctx); err != nil || first == 0 {
			t.Errorf("partition %d has its start: %v", i, err)
		}
	}
}

func TestSlowSegmentsAreSealedInTime(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	log, other := mustOpen(t, dir, small), mustOpen(t, dir, small)
	s, read := other.Partitions()[0], make(chan string)
	must(t, s.Append(ctx, []byte("a")))
	for from := range int64(2) { // One reader comes to the seal, and the other waits where it will be.
		go func() {
			_ = s.Read(ctx, from, func(_ int64, record []byte) error {
				read <- string(record)
				return nil
			})
		}()
	}
	got := <-read
	first, yesterday := segmentPath(filepath.Join(dir, "partition-0"), 0), time.Now().Add(-24*time.Hour).Truncate(time.Second)
	must(t, os.Chtimes(first, time.Time{}, yesterday))
	for range 2 { // An empty segment is left as it is.
		must(t, log.SetRetention(Retention{}))
		must(t, errors.Join(log.sealInTime(), (*log.partitions.Load())[0].seal()))
	}
	must(t, s.Append(ctx, []byte("b")))
	if got += <-read + <-read; got != "abb" {
		t.Fatalf("the readers got %q", got)
	}
	if firsts, err := listSegments(filepath.Dir(first)); err != nil || len(firsts) != 2 {
		t.Fatalf("the segments begin at %v: %v", firsts, err)
	}
	if info, err := os.Stat(first); err != nil || !info.ModTime().Equal(yesterday) {
		t.Fatalf("the seal made the segment younger: %v", err)
	}
	if records, err := readAll(mustOpen(t, dir, small).Partitions()[0]); err != nil || strings.Join(records, "") != "ab" {
		t.Fatalf("a new reader got %q, %v", records, err)
	}
	if got := time.Duration(other.Lifetime()); got != 171*time.Hour {
		t.Fatalf("another process finds the lifetime %v", got)
	}
}

func TestFullDiskHoldsUpAppendsAndLosesNothing(t *testing.T) {
	dir := t.TempDir()
	s := mustOpen(t, dir, retention{segmentSize: headerSize + 1}).Partitions()[0]
	next := filepath.Join(dir, "partition-0", "next")
	must(t, os.Symlink("/dev/full", next)) // Every write to it fails as on a full disk.
	appended := make(chan error)
	go func() { appended <- s.Append(t.Context(), []byte("a"), []byte("b"), []byte("c")) }()
	for end := int64(0); end == 0; time.Sleep(time.Millisecond) {
		var err error
		_, end, err = s.Bounds(t.Context())
		must(t, err)
	}
	must(t, s.Sync(t.Context()))
	if records, err := readAll(s); err != nil || len(records) != 1 {
		t.Fatalf("on the full disk: %q, %v", records, err)
	}
	must(t, os.Remove(next))
	must(t, <-appended)
	if records, err := readAll(s); err != nil || strings.Join(records, "") != "abc" {
		t.Fatalf("with room: %q, %v", records, err)
	}
}
