// Package filelog keeps the change log in a local directory, which several processes may use at once.
package filelog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"daybreak/changelog"
)

// retention says how a stream is cut into segments, and how many it keeps: all, if segments is 0.
type retention struct {
	segmentSize int64
	segments    int
}

var (
	forever = retention{segmentSize: 16 << 20}
	briefly = retention{segmentSize: 512 << 10, segments: 2}
)

// Log is a directory with a directory for each stream.
type Log struct {
	requests, definitions *stream
	// partitions only grows, under widening.
	partitions atomic.Pointer[[]*stream]
	widening   sync.Mutex
	kept       retention
	watcher    *watcher
	dir        string
	// These are Retain's. The last segments began in the span that has written.
	size       int64
	lifetime   changelog.Lifetime
	written    time.Time
	lastNeeded []int64
	askAgain   time.Time
}

// Open opens the log in a directory, creating what is missing and repairing what a crash left half written.
// A new log has one partition.
func Open(dir string) (*Log, error) { return open(dir, forever) }

// Exists reports whether a log has been opened in a directory before.
func Exists(dir string) bool { return exists(partitionDir(dir, 0)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func partitionDir(dir string, n int) string { return filepath.Join(dir, fmt.Sprint("partition-", n)) }

func open(dir string, kept retention) (*Log, error) {
	w, err := newWatcher()
	if err != nil {
		return nil, fmt.Errorf("watch the log in %s: %w", dir, err)
	}
	l := &Log{watcher: w, dir: dir, kept: kept}
	l.partitions.Store(new([]*stream))
	partitions := 1
	for exists(partitionDir(dir, partitions)) {
		partitions++
	}
	if l.requests, err = openStream(filepath.Join(dir, "requests"), briefly, w); err == nil {
		l.definitions, err = openStream(filepath.Join(dir, "definitions"), kept, w)
	}
	if err == nil {
		err = l.Widen(context.Background(), partitions)
	}
	if err != nil {
		return nil, fmt.Errorf("open the log in %s: %w", dir, errors.Join(err, l.Close()))
	}
	return l, nil
}

// Requests implements changelog.Log.
func (l *Log) Requests() changelog.Stream { return l.requests }

// Definitions implements changelog.Log.
func (l *Log) Definitions() changelog.Stream { return l.definitions }

// Partitions implements changelog.Log.
func (l *Log) Partitions() (partitions []changelog.Stream) {
	for _, s := range *l.partitions.Load() {
		partitions = append(partitions, s)
	}
	return partitions
}

// Widen implements changelog.Log.
func (l *Log) Widen(_ context.Context, partitions int) error {
	l.widening.Lock()
	defer l.widening.Unlock()
	for n := len(*l.partitions.Load()); n < partitions; n++ {
		s, err := openStream(partitionDir(l.dir, n), l.kept, l.watcher)
		if err != nil {
			return err
		}
		wider := append(*l.partitions.Load(), s)
		l.partitions.Store(&wider)
	}
	return nil
}

// Close implements changelog.Log.
func (l *Log) Close() (err error) {
	for _, s := range append([]*stream{l.requests, l.definitions}, *l.partitions.Load()...) {
		if s != nil {
			err = errors.Join(err, s.close())
		}
	}
	return errors.Join(err, l.watcher.close())
}
