package changelog

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"daybreak/internal/frame"
)

// The rows of sharded tables go on the partitions from 1. Those have no marks. Instead their new frames are made
// durable before a mark, and partition 0 counts them in an Extents just ahead of it. So a partition that nothing was
// written to costs nothing, and a crash leaves no mark whose rows are missing.

// scratch is the buffers of one call of Write.
type scratch struct {
	encoder frame.Encoder
	spreads []frame.Spread
	parts   []frame.Entry
}

// writeSharded writes each of the entries where it belongs. Changes to different tables may pass each other.
func (w *Writer) writeSharded(ctx context.Context, s *scratch, entries []frame.Entry) error {
	var plain []frame.Entry
	spreads := s.spreads[:0]
	flush := func() error {
		if err := w.writeSpreads(ctx, s, spreads); err != nil {
			return err
		}
		defer func() { plain, spreads = plain[:0], spreads[:0] }()
		return w.writeTo(ctx, s, 0, plain)
	}
	for _, entry := range entries {
		table, isRows := frame.RowsOf(entry)
		// What precedes rows may describe their table, or be a mark that does not cover them.
		if isRows && len(plain) > 0 {
			if _, followsRows := frame.RowsOf(plain[len(plain)-1]); !followsRows {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		by := w.sharding(table, entry)
		if by.Partitions == 0 {
			plain = append(plain, entry)
			continue
		}
		spreads = slices.Grow(spreads, 1)[:len(spreads)+1]
		if err := spreads[len(spreads)-1].Reset(entry, by); err != nil {
			return w.fail(fmt.Errorf("rows of table %d were refused: %w", table, err))
		}
	}
	s.spreads = spreads
	return flush()
}

// sharding returns that of an entry with rows of a table. The one row that begins a derived table is for every reader.
func (w *Writer) sharding(id frame.TableID, entry frame.Entry) frame.Sharding {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, isChanges := entry.(*frame.Changes)
	if t := w.ledger.tables[id]; t != nil && (isChanges || t.From == nil) {
		return t.Shard
	}
	return frame.Sharding{}
}

func (w *Writer) writeSpreads(ctx context.Context, s *scratch, spreads []frame.Spread) error {
	for partition := 1; partition < len(w.partitions) && len(spreads) > 0; partition++ {
		s.parts = s.parts[:0]
		for i := range spreads {
			if part := spreads[i].Part(partition); part != nil {
				s.parts = append(s.parts, part)
			}
		}
		if err := w.writeTo(ctx, s, partition, s.parts); err != nil {
			return err
		}
	}
	return w.announceIfDue(ctx)
}

// announceBytes is the most that waits for a mark to be announced, so that readers keep up with a long copy or
// transaction while there are none.
const announceBytes = 32 << 20

func (w *Writer) announceIfDue(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failure == nil && w.bytes-w.announcedAt > announceBytes {
		var body []byte
		if body, w.failure = w.announce(ctx); w.failure == nil {
			w.failure = w.append(ctx, &w.partitions[0], frame.KindEntries, body)
		}
	}
	return w.failure
}

// announce makes the new frames of the other partitions durable, and returns the entry that counts them, if any.
func (w *Writer) announce(ctx context.Context) ([]byte, error) {
	if len(w.partitions) == 1 {
		return nil, nil
	}
	w.announcedAt = w.bytes
	var grown frame.Extents
	var syncs errgroup.Group
	for i := 1; i < len(w.partitions); i++ {
		if p := &w.partitions[i]; p.announced.Frames < p.frames {
			p.announced.Frames = p.frames
			grown = append(grown, p.announced)
			syncs.Go(func() error { return p.stream.Sync(ctx) })
		}
	}
	if err := syncs.Wait(); err != nil || grown == nil {
		return nil, err
	}
	bodies, err := new(frame.Encoder).Encode(grown)
	return slices.Concat(bodies...), err
}

// extents returns how far the other partitions have been announced. It needs mu.
func (w *Writer) extents() (all frame.Extents) {
	for _, p := range w.partitions[1:] {
		all = append(all, p.announced)
	}
	return all
}

// skipStrays moves the extents of idle partitions past the records that do not count, which are repeats and those of
// deposed writers. Once retention had removed such a one, a reader could not tell that it has missed nothing.
func (w *Writer) skipStrays(ctx context.Context, extents frame.Extents) error {
	for i := range extents {
		e := &extents[i]
		p := &w.partitions[e.Partition]
		_, end, err := p.stream.Bounds(ctx)
		if err != nil {
			return err
		}
		w.mu.Lock()
		if p.frames == e.Frames {
			e.Start = end - int64(e.Frames)
		}
		w.mu.Unlock()
	}
	return nil
}
