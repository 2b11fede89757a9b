package changelog

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"daybreak/internal/frame"
)

// Lost says that records are gone which the reader had not read. What it has is void, and it carries on from a later
// place, where these tables were in use. It has none of their rows, so it has to ask for new copies.
type Lost struct {
	Resume
	// Cause says which records are missing.
	Cause error
}

// Needed returns for each partition the offset from which a new writer or reader needs the records.
func Needed(ctx context.Context, log Log) ([]int64, error) {
	partitions := log.Partitions()
	r, _, _, err := lastSummary(ctx, partitions[0])
	if err != nil {
		return nil, err
	}
	needed := make([]int64, len(partitions))
	copy(needed, r.offsets())
	return needed, nil
}

// offsets returns where a replay that stands at a summary is on each partition.
func (r *replay) offsets() []int64 {
	offsets := []int64{r.offset}
	for _, place := range r.shards {
		offsets = append(offsets, place.Offset)
	}
	return offsets
}

// horizon has the oldest offset of each partition, or 0 for one that is not read.
type horizon []int64

func findHorizon(ctx context.Context, log Log, chosen choice) (h horizon, err error) {
	partitions := log.Partitions()
	h = make(horizon, len(partitions))
	for i := 0; i < len(h) && err == nil; i++ {
		if chosen.has(i) {
			h[i], _, err = partitions[i].Bounds(ctx)
		}
	}
	return h, err
}

// HasStart reports whether the log can still be read from offset 0. Retention may reach any partition first.
func HasStart(ctx context.Context, log Log) (bool, error) {
	h, err := findHorizon(ctx, log, nil)
	return h.hasStart(), err
}

func (h horizon) hasStart() bool { return slices.Max(h) == 0 }

// retains reports whether the log has all that follows a summary.
func (h horizon) retains(summary *replay) bool {
	for i, offset := range summary.offsets() {
		if i < len(h) && offset < h[i] {
			return false
		}
	}
	return true
}

// summaryPoll is how often a reader looks for a summary in a log that has none.
const summaryPoll = 250 * time.Millisecond

// startAt moves to a summary.
func (f *follower) startAt(summary *replay) {
	f.offset, f.sequencer, f.ledger = summary.offset, summary.sequencer, summary.ledger
	f.pending, f.budget.dropped, f.held = nil, nil, map[frame.TableID][]*frame.Changes{}
	f.leaveShards(f.sequencer.epoch, summary.shards)
}

// rejoin moves to the last summary, and waits for capture to write one if there is none.
func (f *follower) rejoin(lead Stream, cause error) error {
	for ctx, warned := f.ctx, false; ; warned = true {
		r, _, _, err := lastSummary(ctx, lead)
		if err != nil {
			return err
		}
		h, err := findHorizon(ctx, f.log, f.chosen)
		if err != nil {
			return err
		}
		if h.retains(r) && r.ledger.catalog != nil {
			f.startAt(r)
			return f.send(&Lost{Resume: r.ledger.resume(), Cause: cause})
		}
		if !warned {
			slog.Warn("the log has no place to start from: waiting for capture to write one", "cause", cause)
		}
		select {
		case <-time.After(summaryPoll):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// lastSummary returns a replay that stands at the last summary, or at offset 0 if there is none, and the bounds.
func lastSummary(ctx context.Context, s Stream) (r *replay, first, end int64, err error) {
	for searched := int64(-1); ; searched = first {
		gone := err
		if first, end, err = s.Bounds(ctx); err != nil {
			return nil, 0, 0, err
		}
		if first == searched { // Retention does not explain it.
			return nil, 0, 0, gone
		}
		r = &replay{stream: s, ledger: newLedger()}
		if err = r.seekSummary(ctx, first, end); !errors.Is(err, ErrGone) {
			return r, first, end, err
		}
	}
}

// epochsBegan is the zero of the clock that gives epochs. Those of the next 68 years fit 31 bits.
var epochsBegan = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

// forget moves to the end of a partition that no longer says where capture stopped, as if it were empty. Readers may
// remember an epoch that the log does not, so the clock gives one that is higher.
func (r *replay) forget(ctx context.Context, first, end int64) error {
	epoch := uint32(max(time.Since(epochsBegan)/time.Second, 0))
	err := readRange(ctx, r.stream, max(first, end-searchWindow), end, func(offset int64, record []byte) error {
		f, err := parse(offset, record)
		epoch = max(epoch, f.Epoch+1)
		return err
	})
	r.offset, r.sequencer, r.ledger = end, sequencer{epoch: epoch}, newLedger()
	return err
}
