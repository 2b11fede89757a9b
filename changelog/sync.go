package changelog

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"daybreak/internal/frame"
)

// A summary is written once this many frames or bytes follow the last, unless summaries would then take more than a
// sixteenth of the log, and in any case after summaryPeriod or a segment's span. They bound what OpenWriter reads,
// and what retention has to leave.
const (
	summaryFrames = 4096
	summaryBytes  = 8 << 20
	summaryPeriod = 10 * time.Minute
	summaryShare  = 16
	// markFrameSize is about the least that a frame takes.
	markFrameSize = 50
)

// position is a place on partition 0: the frames of the epoch before sequence lie before offset.
type position struct {
	offset   int64
	sequence uint64
}

// Sync returns nil once all that was written before is durable and counts. If another writer's fence came first it
// returns ErrDeposed, which is how a writer learns of that. It does not hold up Write.
func (w *Writer) Sync(ctx context.Context) error {
	w.syncMu.Lock()
	defer w.syncMu.Unlock()

	w.mu.Lock()
	stream, written, failure := w.partitions[0].stream, amount{w.partitions[0].frames, w.bytes}, w.failure
	var state []frame.Entry
	var extents frame.Extents
	if written.frames >= w.summaryDue.frames || written.bytes >= w.summaryDue.bytes || time.Since(w.summarized) > w.summaryPeriod {
		state, extents = w.ledger.entries(), w.extents()
	}
	w.mu.Unlock()

	if failure != nil || written.frames == w.confirmed.sequence {
		return failure
	}
	if err := stream.Sync(ctx); err != nil {
		return err
	}
	if err := w.confirm(ctx, stream, written.frames); err != nil || state == nil {
		return err
	}
	return w.summarize(ctx, state, extents, written)
}

// confirm checks that the epoch's first frames, which are durable, precede any newer fence.
func (w *Writer) confirm(ctx context.Context, s Stream, frames uint64) error {
	deposed := false
	look := func(offset int64, record []byte) error {
		f, err := parse(offset, record)
		if f.Epoch == w.epoch && f.Kind != frame.KindFence && f.Sequence == frames-1 {
			w.confirmed = position{offset + 1, frames}
			return ErrEnough
		}
		if deposed = f.Epoch > w.epoch; deposed {
			return ErrEnough
		}
		return err
	}
	// Nearly always the last of them is where it would be if nothing else was appended, and that record settles it.
	last := w.confirmed.offset + int64(frames-w.confirmed.sequence) - 1
	if err := readRange(ctx, s, last, last+1, look); err != nil || w.confirmed.sequence == frames {
		return err
	}
	_, end, err := s.Bounds(ctx)
	if err == nil {
		err = readRange(ctx, s, w.confirmed.offset, end, look)
	}
	switch {
	case err != nil || w.confirmed.sequence == frames:
		return err
	case deposed:
		return w.fail(ErrDeposed)
	default:
		return w.fail(fmt.Errorf("%w: frame %d of epoch %d was stored and is not there", ErrGap, frames-1, w.epoch))
	}
}

func (w *Writer) fail(err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.failure = err
	return err
}

// summarize writes the state at the confirmed position, up to which so much was written. The next summary is due by
// the distance from there: much may have been written during a slow sync, and retention has to leave it all.
func (w *Writer) summarize(ctx context.Context, state []frame.Entry, extents frame.Extents, written amount) error {
	if err := w.skipStrays(ctx, extents); err != nil {
		return err
	}
	bodies, err := new(frame.Encoder).Encode(state...)
	if err != nil {
		return err
	}
	body := frame.Summary{Offset: w.confirmed.offset, Sequence: w.confirmed.sequence, Extents: extents, Entries: bytes.Join(bodies, nil)}.Append(nil)

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failure == nil {
		w.failure = w.append(ctx, &w.partitions[0], frame.KindSummary, body)
		w.summarized = time.Now()
		least := summaryShare * uint64(len(body))
		w.summaryDue = amount{written.frames + max(summaryFrames, least/markFrameSize), written.bytes + max(summaryBytes, least)}
	}
	return w.failure
}
