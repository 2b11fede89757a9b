package changelog

import (
	"context"
	"fmt"
	"slices"

	"daybreak/internal/frame"
)

// choice lists the partitions that a reader takes, in order and from 0, or is nil for all.
type choice []int

func choose(partitions []int) choice {
	if partitions == nil {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(append([]int{0}, partitions...))))
}

func (c choice) has(partition int) bool { return c == nil || slices.Contains(c, partition) }

func (c choice) String() string {
	if c == nil {
		return "all partitions"
	}
	return fmt.Sprint("the partitions ", []int(c))
}

// shardReader reads ahead on one of the partitions from 1, once the epoch has frames there.
type shardReader struct {
	offset    int64
	sequencer sequencer
	// records is nil until the reading begins. Its last has an error.
	records chan fetched
	stop    context.CancelFunc
}

type fetched struct {
	offset int64
	record []byte
	err    error
}

// leaveShards stops reading the partitions from 1, and stands at some places on them instead.
func (f *follower) leaveShards(epoch uint32, places []Place) {
	for _, r := range f.shards {
		if r.records != nil {
			r.stop()
			for range r.records {
				continue
			}
		}
	}
	f.shards = make([]shardReader, len(places))
	for i, place := range places {
		if f.chosen.has(i + 1) {
			f.shards[i] = shardReader{offset: place.Offset, sequencer: sequencer{epoch: epoch, next: place.Sequence}}
		}
	}
}

// readExtents takes the entries of the chosen partitions, as far as partition 0 says that they are durable.
func (f *follower) readExtents(extents frame.Extents) error {
	for _, e := range extents {
		if !f.chosen.has(e.Partition) {
			continue
		}
		f.shards = append(f.shards, make([]shardReader, max(e.Partition-len(f.shards), 0))...)
		if err := f.readExtent(&f.shards[e.Partition-1], e); err != nil {
			return fmt.Errorf("partition %d: %w", e.Partition, err)
		}
	}
	return nil
}

func (f *follower) readExtent(r *shardReader, e frame.Extent) error {
	if r.records == nil {
		// Capture may have added it since the log was opened.
		if err := f.log.Widen(f.ctx, e.Partition+1); err != nil {
			return err
		}
		r.offset, r.sequencer.epoch = max(r.offset, e.Start), f.sequencer.epoch
		r.start(f.ctx, f.log.Partitions()[e.Partition])
	}
	for r.sequencer.next < e.Frames {
		next, open := <-r.records
		if !open {
			return f.ctx.Err()
		} else if next.err != nil {
			return next.err
		}
		r.offset = next.offset + 1
		accepted, err := r.sequencer.accept(next.offset, next.record)
		if err == nil {
			err = frame.Decode(accepted.Payload, f.ledger.tables, f.rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *shardReader) start(ctx context.Context, s Stream) {
	ctx, r.stop = context.WithCancel(ctx)
	records, from := make(chan fetched), r.offset
	r.records = records
	go func() {
		defer close(records)
		err := s.Read(ctx, from, func(offset int64, record []byte) error {
			return send(ctx, records, fetched{offset: offset, record: record})
		})
		_ = send(ctx, records, fetched{err: err})
	}()
}

// inOrder interleaves the changes of each table that has them from several partitions.
func (f *follower) inOrder(pending []*frame.Changes) []*frame.Changes {
	if len(f.shards) < 2 || len(f.chosen) == 2 {
		return pending
	}
	var sharded []*frame.Table
	parts := map[frame.TableID][]*frame.Changes{}
	pending = slices.DeleteFunc(pending, func(c *frame.Changes) bool {
		t := f.ledger.tables[c.Table]
		if t == nil || t.Shard.Partitions < 2 {
			return false
		}
		if parts[t.ID] = append(parts[t.ID], c); len(parts[t.ID]) == 1 {
			sharded = append(sharded, t)
		}
		return true
	})
	for _, t := range sharded {
		if len(parts[t.ID]) > 1 {
			parts[t.ID] = frame.Interleave(t, parts[t.ID])
		}
		pending = append(pending, parts[t.ID]...)
	}
	return pending
}
