package changelog

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"daybreak/internal/frame"
)

// Writer writes one epoch. Its methods are safe for concurrent use. Once Write has failed or the writer is deposed,
// every call fails, so that no mark can vouch for entries that are missing: open a new one.
type Writer struct {
	epoch    uint32
	resume   Resume
	tableIDs atomic.Uint32
	scratch  sync.Pool

	mu         sync.Mutex // Guards the following.
	partitions []partitionWriter
	ledger     *ledger
	buffer     []byte
	failure    error
	// bytes counts those of all partitions, and announcedAt is what it was at the last Extents.
	bytes, announcedAt uint64
	// summaryDue is how much is written before the next summary.
	summaryDue    amount
	summarized    time.Time
	summaryPeriod time.Duration

	syncMu    sync.Mutex // Guards confirmed, and is taken before mu.
	confirmed position
}

type partitionWriter struct {
	stream Stream
	frames uint64
	// announced is what partition 0 has said of any other.
	announced frame.Extent
}

// amount measures an epoch, by its frames on partition 0 and its bytes on all.
type amount struct {
	frames, bytes uint64
}

// OpenWriter starts a new epoch, which deposes any other writer.
func OpenWriter(ctx context.Context, log Log) (*Writer, error) {
	partitions := log.Partitions()
	r, err := replayToEnd(ctx, partitions[0])
	for won := false; err == nil && !won; {
		won, err = r.claim(ctx)
	}
	if err != nil {
		return nil, err
	}
	w := &Writer{
		epoch:     r.sequencer.epoch,
		resume:    r.ledger.resume(),
		scratch:   sync.Pool{New: func() any { return new(scratch) }},
		ledger:    r.ledger,
		confirmed: position{offset: r.offset},

		summaryPeriod: min(summaryPeriod, log.Lifetime().SegmentSpan()),
	}
	for i, s := range partitions {
		p := partitionWriter{stream: s, announced: frame.Extent{Partition: i}}
		if i > 0 {
			if _, p.announced.Start, err = s.Bounds(ctx); err != nil {
				return nil, err
			}
		}
		w.partitions = append(w.partitions, p)
	}
	return w, nil
}

// Resume returns the state that the writer carries on from, which is durable.
func (w *Writer) Resume() Resume { return w.resume }

// NewTableID returns an ID that the log has never used.
func (w *Writer) NewTableID() frame.TableID {
	return frame.TableID(w.epoch)<<32 | frame.TableID(w.tableIDs.Add(1))
}

// Write appends entries, and keeps none of their memory. The rows of a sharded table go to its partitions, which the log
// must have had when the writer was opened. It refuses entries that readers could not take, such as rows that do not
// fit a table in use.
func (w *Writer) Write(ctx context.Context, entries ...frame.Entry) error {
	s := w.scratch.Get().(*scratch)
	defer w.scratch.Put(s)
	if len(w.partitions) > 1 {
		return w.writeSharded(ctx, s, entries)
	}
	return w.writeTo(ctx, s, 0, entries)
}

func (w *Writer) writeTo(ctx context.Context, s *scratch, partition int, entries []frame.Entry) error {
	bodies, err := s.encoder.Encode(entries...)

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failure != nil {
		return w.failure
	}
	if err == nil {
		err = w.write(ctx, &w.partitions[partition], entries, bodies)
	}
	w.failure = err
	return err
}

func (w *Writer) write(ctx context.Context, p *partitionWriter, entries []frame.Entry, bodies [][]byte) error {
	for _, body := range bodies {
		if err := w.ledger.skim(body); err != nil {
			return fmt.Errorf("entries were refused, because with them %w", err)
		}
	}
	for _, entry := range entries {
		switch entry := entry.(type) {
		case *frame.Table:
			if entry.Shard.Partitions >= len(w.partitions) {
				return fmt.Errorf("table %d was refused, because the log has no partition %d", entry.ID, entry.Shard.Partitions)
			}
		case *frame.Mark:
			extents, err := w.announce(ctx)
			if err != nil {
				return err
			}
			if extents != nil {
				bodies[0] = append(extents, bodies[0]...)
			}
		}
	}
	for _, body := range bodies {
		if err := w.append(ctx, p, frame.KindEntries, body); err != nil {
			return err
		}
	}
	return nil
}

// append writes a body in as many frames as it takes.
func (w *Writer) append(ctx context.Context, p *partitionWriter, kind frame.Kind, body []byte) error {
	f := frame.Frame{Kind: kind, Epoch: w.epoch, Parts: uint16((len(body) + frame.MaxPayload - 1) / frame.MaxPayload)}
	for ; f.Part < f.Parts; f.Part++ {
		size := min(len(body), frame.MaxPayload)
		f.Sequence, f.Payload, body = p.frames, body[:size], body[size:]
		w.buffer = f.Append(w.buffer[:0])
		if err := p.stream.Append(ctx, w.buffer); err != nil {
			return err
		}
		p.frames++
		w.bytes += uint64(size)
	}
	return nil
}
