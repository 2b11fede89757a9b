package changelog

import (
	"context"
	"encoding/binary"
	"math"
	"math/rand/v2"

	"daybreak/internal/frame"
)

// searchWindow is the number of records read at a time in the search for a summary.
const searchWindow = 128

// Resume is where the writers before this one stopped.
type Resume struct {
	// Mark is the last that counts. It is nil if there is none.
	Mark *frame.Mark
	// Catalog is the one in force at Mark, or nil, and Tables are those that it names. They must not be changed.
	Catalog *frame.Catalog
	Tables  []*frame.Table
}

// Peek returns what a new writer would resume from just now. It writes nothing, and so deposes no one.
func Peek(ctx context.Context, log Log) (Resume, error) {
	r, err := replayToEnd(ctx, log.Partitions()[0])
	if err != nil {
		return Resume{}, err
	}
	r.ledger.endEpoch()
	return r.ledger.resume(), nil
}

// replay is a new writer's reading of partition 0, without the rows.
type replay struct {
	stream Stream
	// offset is that of the next record.
	offset    int64
	sequencer sequencer
	ledger    *ledger
	// shards has where the summary that it began with stands on each partition from 1.
	shards []Place
}

// replayToEnd reads the partition from its last summary.
func replayToEnd(ctx context.Context, s Stream) (*replay, error) {
	r, first, end, err := lastSummary(ctx, s)
	if err != nil {
		return nil, err
	}
	if r.offset < first {
		return r, r.forget(ctx, first, end)
	}
	return r, readRange(ctx, s, r.offset, end, r.record)
}

// seekSummary moves to the state that the last whole summary describes, if there is one. A summary is about records
// that its writer had read back, so it is true even if that writer was deposed before it wrote the summary.
func (r *replay) seekSummary(ctx context.Context, first, end int64) error {
	for to := end; to > first; to -= searchWindow {
		var starts []int64
		err := readRange(ctx, r.stream, max(to-searchWindow, first), to, func(offset int64, record []byte) error {
			f, err := parse(offset, record)
			if f.Kind == frame.KindSummary && f.Part == 0 {
				starts = append(starts, offset)
			}
			return err
		})
		for i := len(starts) - 1; i >= 0 && err == nil && r.offset == 0; i-- {
			err = r.loadSummary(ctx, starts[i], end)
		}
		if err != nil || r.offset > 0 {
			return err
		}
	}
	return nil
}

// loadSummary moves to the state described by the summary that starts at an offset, unless it was left unfinished.
func (r *replay) loadSummary(ctx context.Context, start, end int64) error {
	var s sequencer
	return readRange(ctx, r.stream, start, end, func(offset int64, record []byte) error {
		f, err := parse(offset, record)
		if offset == start {
			s = sequencer{epoch: f.Epoch, next: f.Sequence}
		}
		if err != nil {
			return err
		}
		if f.Epoch > s.epoch {
			return ErrEnough
		}
		if f, err = s.accept(offset, record); f.Kind != frame.KindSummary {
			return err
		}
		summary, err := frame.ParseSummary(f.Payload)
		if err != nil {
			return err
		}
		r.offset, r.sequencer = summary.Offset, sequencer{epoch: f.Epoch, next: summary.Sequence}
		for _, e := range summary.Extents {
			r.shards = append(r.shards, Place{e.Start + int64(e.Frames), e.Frames})
		}
		if err := r.ledger.skim(summary.Entries); err != nil {
			return err
		}
		return ErrEnough
	})
}

func (r *replay) record(offset int64, record []byte) error {
	r.offset = offset + 1
	f, err := r.sequencer.accept(offset, record)
	switch f.Kind {
	case frame.KindFence:
		r.ledger.endEpoch()
	case frame.KindEntries:
		return r.ledger.skim(f.Payload)
	default:
	}
	return err
}

// claim appends a fence for the next epoch and reads up to it, so that it sees the last mark that will ever count of
// the writer before. It reports whether the fence came before any other for that epoch.
func (r *replay) claim(ctx context.Context) (won bool, err error) {
	epoch := r.sequencer.epoch + 1
	payload := binary.LittleEndian.AppendUint64(nil, rand.Uint64())
	fence := frame.Frame{Kind: frame.KindFence, Epoch: epoch, Parts: 1, Payload: payload}.Append(nil)
	if err := r.stream.Append(ctx, fence); err != nil {
		return false, err
	}
	if err := r.stream.Sync(ctx); err != nil {
		return false, err
	}
	err = readRange(ctx, r.stream, r.offset, math.MaxInt64, func(offset int64, record []byte) error {
		won = r.sequencer.epoch < epoch
		if err := r.record(offset, record); err != nil || string(record) != string(fence) {
			return err
		}
		return ErrEnough
	})
	return won, err
}
