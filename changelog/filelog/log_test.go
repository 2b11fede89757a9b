package filelog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"daybreak/changelog"
	"daybreak/changelog/logtest"
)

// small makes every test cross segments.
var small = retention{segmentSize: 48 << 10}

func TestContract(t *testing.T) {
	logtest.Run(t, func(t *testing.T, partitions int) func() (changelog.Log, error) {
		dir := t.TempDir()
		for i := 1; i < partitions; i++ {
			must(t, os.Mkdir(filepath.Join(dir, fmt.Sprint("partition-", i)), 0o700))
		}
		return func() (changelog.Log, error) { return open(dir, small) }
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustOpen(t testing.TB, dir string, r retention) *Log {
	t.Helper()
	log, err := open(dir, r)
	must(t, err)
	t.Cleanup(func() { must(t, log.Close()) })
	return log
}

var errStop = errors.New("stop")

// readAll returns the records of a stream that has some.
func readAll(s changelog.Stream) (records []string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	first, end, err := s.Bounds(ctx)
	if err == nil {
		err = s.Read(ctx, first, func(offset int64, record []byte) error {
			if records = append(records, string(record)); offset == end-1 {
				return errStop
			}
			return nil
		})
	}
	if errors.Is(err, errStop) {
		return records, nil
	}
	return records, err
}

func TestOnlyTheUserHasAccess(t *testing.T) {
	top := filepath.Join(t.TempDir(), "data")
	mustOpen(t, filepath.Join(top, "log"), small)
	must(t, filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestRequestsAreBounded(t *testing.T) {
	dir := t.TempDir()
	// The idle one finds that the segment it has open is gone.
	idle, busy := mustOpen(t, dir, small), mustOpen(t, dir, small)
	for range 50 {
		must(t, busy.Requests().Append(t.Context(), make([]byte, briefly.segmentSize/8)))
	}
	must(t, idle.Requests().Append(t.Context(), []byte("last")))
	records, err := readAll(busy.Requests())
	must(t, err)
	if _, end, _ := busy.Requests().Bounds(t.Context()); len(records) > 16 || end != 51 || records[len(records)-1] != "last" {
		t.Fatalf("%d records are kept, up to offset %d", len(records), end)
	}
	if err := busy.Requests().Read(t.Context(), 0, nil); !errors.Is(err, changelog.ErrGone) {
		t.Fatalf("got %v", err)
	}
}

// BenchmarkWake times an append until a reader has it that only the kernel can wake.
func BenchmarkWake(b *testing.B) {
	dir := b.TempDir()
	writer, reader := mustOpen(b, dir, forever).Partitions()[0], mustOpen(b, dir, forever).Partitions()[0]
	seen, record := make(chan error, 1), make([]byte, 2000)
	go func() {
		seen <- reader.Read(b.Context(), 0, func(int64, []byte) error {
			seen <- nil
			return nil
		})
	}()
	for b.Loop() {
		must(b, writer.Append(b.Context(), record))
		must(b, <-seen)
	}
}

func TestLongAppendsSyncByThemselves(t *testing.T) {
	s := (*mustOpen(t, t.TempDir(), forever).partitions.Load())[0]
	for range flushEvery/changelog.MaxRecord + 1 {
		must(t, s.Append(t.Context(), make([]byte, changelog.MaxRecord)))
	}
	s.syncing.Lock()
	defer s.syncing.Unlock()
	if _, durable, err := s.last.header(); err != nil || durable < flushEvery {
		t.Fatalf("%d bytes are durable, %v", durable, err)
	}
}
