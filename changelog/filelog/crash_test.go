package filelog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"daybreak/changelog"
	"daybreak/internal/frame"
)

// TestMain lets the test binary be another process, which appends numbered records until it is killed.
func TestMain(m *testing.M) {
	dir, name, isChild := strings.Cut(os.Getenv("FILELOG_APPENDER"), "\n")
	if !isChild {
		goleak.VerifyTestMain(m)
	}
	log, err := open(dir, small)
	for i, parent := 0, os.Getppid(); err == nil && os.Getppid() == parent; i++ {
		err = log.Definitions().Append(context.Background(), fmt.Appendf(nil, "%s %d %s", name, i, strings.Repeat("x", i*7919%20_000)))
	}
	panic(err)
}

func TestAppendersAreKilled(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	running, next, started := map[string]*exec.Cmd{}, map[string]int{}, 0
	start := func() {
		cmd := exec.CommandContext(ctx, os.Args[0])
		name := fmt.Sprint("appender", started)
		cmd.Env, cmd.Stderr = append(os.Environ(), "FILELOG_APPENDER="+dir+"\n"+name), os.Stderr
		must(t, cmd.Start())
		running[name] = cmd
		started++
	}
	stream := mustOpen(t, dir, small).Definitions()
	for range 3 {
		start()
	}
	// This process never appends, so only the others' writes can wake its reader.
	err := stream.Read(ctx, 0, func(_ int64, record []byte) error {
		var name string
		var i int
		if _, err := fmt.Sscan(string(record[:min(len(record), 30)]), &name, &i); err != nil || i != next[name] {
			return fmt.Errorf("got %.30q after %v", record, next)
		}
		if next[name]++; i == 30 {
			must(t, running[name].Process.Kill())
			if err := running[name].Wait(); !strings.Contains(err.Error(), "killed") {
				return err
			}
			if delete(running, name); started < 20 {
				start()
			} else if len(running) == 0 {
				return errStop
			}
		}
		return nil
	})
	if !errors.Is(err, errStop) {
		t.Fatal(err)
	}
	must(t, stream.Append(ctx, []byte("last")))
	if records, err := readAll(mustOpen(t, dir, small).Definitions()); err != nil || records[len(records)-1] != "last" {
		t.Fatalf("got %d records, %v", len(records), err)
	}
}

// fill appends records to a new log, syncing after the first few, and returns its segment as the kernel has it.
func fill(t testing.TB, synced, unsynced int) (records []string, file []byte, durable int) {
	dir := t.TempDir()
	log := mustOpen(t, dir, forever)
	for i := range synced + unsynced {
		records = append(records, strings.Repeat(fmt.Sprint(i), 1+i*37%300))
		must(t, log.Partitions()[0].Append(t.Context(), []byte(records[i])))
		if i == synced-1 {
			must(t, log.Partitions()[0].Sync(t.Context()))
			durable = int((*log.partitions.Load())[0].end.position)
		}
	}
	file, err := os.ReadFile(firstSegment(dir))
	must(t, err)
	return records, file, durable
}

func firstSegment(dir string) string { return segmentPath(filepath.Join(dir, "partition-0"), 0) }

// The record that takes a torn one's place may well end as that would have.
func TestTornRecordIsNotCompletedByItsSuccessor(t *testing.T) {
	dir, ending := t.TempDir(), strings.Repeat("x", 1000)
	stream := mustOpen(t, dir, forever).Partitions()[0]
	must(t, stream.Append(t.Context(), []byte("whole")))
	file, err := os.OpenFile(firstSegment(dir), os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	_, err = file.Write(appendRecord(nil, 1, []byte("old"+ending))[:500])
	must(t, errors.Join(err, file.Close()))

	err = stream.Read(t.Context(), 0, func(offset int64, record []byte) error {
		switch {
		case offset == 0: // The torn bytes have been read ahead by now.
			return stream.Append(t.Context(), []byte("new"+ending))
		case string(record) != "new"+ending:
			return fmt.Errorf("got %.10q", record)
		}
		return errStop
	})
	if !errors.Is(err, errStop) {
		t.Fatal(err)
	}
}

// restore opens a log that has these bytes, and appends one more record. It returns all the others.
func restore(t testing.TB, dir string, file []byte) ([]string, error) {
	must(t, os.MkdirAll(filepath.Dir(firstSegment(dir)), 0o700))
	must(t, os.WriteFile(firstSegment(dir), file, 0o600))
	log, err := Open(dir)
	if err != nil {
		return nil, err
	}
	defer func() { must(t, log.Close()) }()
	must(t, log.Partitions()[0].Append(t.Context(), []byte("after")))
	records, err := readAll(log.Partitions()[0])
	must(t, err)
	if last := records[len(records)-1]; last != "after" {
		t.Fatalf("the last record is %q", last)
	}
	return records[:len(records)-1], nil
}

// A power cut keeps what was synced. Of the rest it keeps any length, and any of its sectors, in no order.
// The header is the old one or the new.
func TestPowerCut(t *testing.T) {
	const synced, sector = 10, 512
	records, file, durable := fill(t, synced, 20)
	_, empty, _ := fill(t, 0, 0)
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for range 100 {
		left := bytes.Clone(file[:durable+random.IntN(len(file)-durable+1)])
		for start := durable / sector * sector; start < len(left); start += sector {
			switch lost := left[max(start, durable):min(start+sector, len(left))]; random.IntN(12) {
			case 0:
				clear(lost)
			case 1:
				copy(lost, file[headerSize:]) // Stale records, from other offsets.
			}
		}
		if random.IntN(2) == 0 {
			copy(left, empty)
		}
		got, err := restore(t, dir, left)
		if err != nil || len(got) < synced || !slices.Equal(got, records[:len(got)]) {
			t.Fatalf("got %d records, %v", len(got), err)
		}
	}
}

func TestDamageToSyncedBytesIsAnError(t *testing.T) {
	_, file, durable := fill(t, 3, 2)
	dir := t.TempDir()
	for i := range durable {
		flipped := bytes.Clone(file)
		flipped[i] ^= 1 << (i % 8)
		for _, bad := range [][]byte{flipped, file[:i]} {
			if _, err := restore(t, dir, bad); !errors.Is(err, frame.ErrDamaged) {
				t.Fatalf("byte %d: got %v", i, err)
			}
			if after, err := os.ReadFile(firstSegment(dir)); err != nil || !bytes.Equal(after, bad) {
				t.Fatalf("byte %d: the damaged file was changed, %v", i, err)
			}
		}
	}
}

func TestDamageToEarlierSegmentsIsAnError(t *testing.T) {
	for name, test := range map[string]struct {
		harm func(path string) error
		want error
	}{
		"overwritten": {func(path string) error {
			file, err := os.ReadFile(path)
			return errors.Join(err, os.WriteFile(path, bytes.Replace(file, []byte("x"), []byte("y"), 1), 0o600))
		}, frame.ErrDamaged},
		"cut in a record":     {func(path string) error { return os.Truncate(path, 1000) }, frame.ErrDamaged},
		"cut between records": {func(path string) error { return os.Truncate(path, headerSize) }, frame.ErrDamaged},
		"removed":             {os.Remove, changelog.ErrGone},
	} {
		dir := t.TempDir()
		stream := mustOpen(t, dir, small).Partitions()[0]
		for range 4 {
			must(t, stream.Append(t.Context(), bytes.Repeat([]byte("x"), int(small.segmentSize))))
		}
		must(t, test.harm(segmentPath(filepath.Join(dir, "partition-0"), 1)))
		if records, err := readAll(mustOpen(t, dir, small).Partitions()[0]); len(records) != 1 || !errors.Is(err, test.want) {
			t.Errorf("%s: got %d records, %v", name, len(records), err)
		}
	}
}

func TestReaderOutlivesATornAppend(t *testing.T) {
	dir := t.TempDir()
	writer := mustOpen(t, dir, forever).Partitions()[0]
	reader := mustOpen(t, dir, forever).Partitions()[0]
	must(t, writer.Append(t.Context(), []byte("first")))
	file, err := os.ReadFile(firstSegment(dir))
	must(t, err)
	must(t, os.WriteFile(firstSegment(dir), appendRecord(file, 1, make([]byte, 100))[:len(file)+50], 0o600))
	// The reader has the torn bytes in its buffer by the time that they are replaced.
	err = reader.Read(t.Context(), 0, func(offset int64, record []byte) error {
		if offset == 0 {
			return writer.Append(t.Context(), []byte("second"))
		}
		return errors.New(string(record))
	})
	if err.Error() != "second" {
		t.Fatal(err)
	}
}

func FuzzSegment(f *testing.F) {
	_, file, _ := fill(f, 2, 2)
	f.Add(file)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := restore(t, dir, file); err != nil && !errors.Is(err, frame.ErrDamaged) {
			t.Fatal(err)
		}
	})
}
