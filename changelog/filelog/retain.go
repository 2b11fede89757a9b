package filelog

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"daybreak/changelog"
)

// Retention says how much of the partitions is kept.
type Retention struct {
	// Age is how far back a replay can go. Records are kept a little longer: see changelog.Lifetime. 0 means seven days.
	Age time.Duration
	// Size is the most bytes of them all. 0 means half of what they have and the disk has free, so that it never fills.
	Size int64
}

const (
	trimPeriod = time.Second
	// lifetimeFile tells other processes the log's lifetime, as text such as 171h0m0s.
	lifetimeFile = "lifetime"
)

// Lifetime implements changelog.Log.
func (l *Log) Lifetime() changelog.Lifetime {
	text, _ := os.ReadFile(filepath.Join(l.dir, lifetimeFile)) // It is missing until capture has run.
	lifetime, _ := time.ParseDuration(string(text))
	return changelog.Lifetime(lifetime)
}

// SetRetention comes before Retain, and before a writer is opened.
func (l *Log) SetRetention(r Retention) (err error) {
	if l.written, err = (*l.partitions.Load())[0].lastWritten(); err != nil {
		return err
	}
	l.size, l.lifetime = r.Size, changelog.LifetimeFor(cmp.Or(r.Age, changelog.DefaultRetention))
	if l.lifetime == l.Lifetime() {
		return nil // The disk may be full.
	}
	path := filepath.Join(l.dir, lifetimeFile)
	if err := os.WriteFile(path+".next", []byte(time.Duration(l.lifetime).String()), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".next", path)
}

// Retain removes old segments until ctx ends. It keeps those that capture needs to resume, whatever their age and size.
func (l *Log) Retain(ctx context.Context) {
	var warned time.Time
	for {
		if err := errors.Join(l.trim(ctx), l.sealInTime()); err != nil && ctx.Err() == nil && time.Since(warned) > time.Minute {
			slog.Warn("old segments of the log cannot be removed", "cause", err)
			warned = time.Now()
		}
		select {
		case <-time.After(trimPeriod):
		case <-ctx.Done():
			return
		}
	}
}

// sealInTime keeps each segment within one span of the clock, however slowly it fills.
func (l *Log) sealInTime() error {
	now, span := time.Now(), l.lifetime.SegmentSpan()
	if now.Truncate(span).Equal(l.written.Truncate(span)) {
		return nil
	}
	for _, s := range *l.partitions.Load() {
		if err := s.seal(); err != nil {
			return err
		}
	}
	l.written = now
	return nil
}

// closed is a segment that takes no more records. next is the first offset of the one that follows it.
type closed struct {
	partition   int
	first, next int64
	size        int64
	written     time.Time
}

// trim removes the segments that are beyond the retention, the oldest first whichever partition has them.
func (l *Log) trim(ctx context.Context) error {
	partitions := *l.partitions.Load()
	segments, size, err := listClosed(partitions)
	var disk syscall.Statfs_t
	if err := cmp.Or(err, syscall.Statfs(l.dir, &disk)); err != nil {
		return err
	}
	// Checkpoints are spaced and removed by what partition 0 retains, so however little it has, it keeps pace.
	if len(segments) > 0 && segments[len(segments)-1].partition > 0 {
		if err := partitions[0].seal(); err != nil {
			return err
		}
	}
	limit := cmp.Or(l.size, (size+int64(disk.Bavail*uint64(disk.Bsize)))/2)
	// An answer that holds a segment back stands for a while, since finding it can take long.
	isFresh := time.Now().Before(l.askAgain) && len(l.lastNeeded) >= len(partitions)
	for _, s := range segments {
		if size <= limit && time.Since(s.written) <= time.Duration(l.lifetime) {
			return nil
		}
		if !isFresh {
			if isFresh, err = true, l.findNeeded(ctx); err != nil {
				return err
			}
		}
		if s.next > l.lastNeeded[s.partition] {
			continue
		}
		// The directory is synced each time, so that a power cut leaves no hole. Another process may have been first.
		dir := partitions[s.partition].dir
		if err := os.Remove(segmentPath(dir, s.first)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		if err := syncDir(dir); err != nil {
			return err
		}
		size -= s.size
	}
	return nil
}

// findNeeded reads back to the last summary, which is far during a long copy.
func (l *Log) findNeeded(ctx context.Context) (err error) {
	began := time.Now()
	l.lastNeeded, err = changelog.Needed(ctx, l)
	l.askAgain = time.Now().Add(20 * time.Since(began))
	return err
}

// listClosed returns the closed segments from the oldest, each partition's in their order, and the size of all segments.
func listClosed(partitions []*stream) (segments []closed, size int64, _ error) {
	for partition, s := range partitions {
		firsts, err := listSegments(s.dir)
		if err != nil {
			return nil, 0, err
		}
		var written time.Time
		for i, first := range firsts {
			file, err := os.Stat(segmentPath(s.dir, first))
			if errors.Is(err, os.ErrNotExist) {
				return nil, 0, nil // Another process is at it.
			} else if err != nil {
				return nil, 0, err
			}
			if file.ModTime().After(written) {
				written = file.ModTime()
			}
			if size += file.Size(); i+1 < len(firsts) {
				segments = append(segments, closed{partition, first, firsts[i+1], file.Size(), written})
			}
		}
	}
	slices.SortStableFunc(segments, func(a, b closed) int { return a.written.Compare(b.written) })
	return segments, size, nil
}
