package changelog

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"daybreak/internal/frame"
)

// Position is a place just after a mark, at which no copy was under way. With the rows of its tables, it is all that
// a reader needs to carry on. It must not be changed.
type Position struct {
	Resume
	Epoch uint32
	// Partitions has a place on each partition from 0. It is zero or missing for one that the reader has not begun.
	Partitions []Place
	// Chosen lists the partitions of a reader that did not take all.
	Chosen []int `json:",omitempty"`
	// Witness is the start of the record that has the mark, checksum included. It ties the position to one log.
	Witness uint64
}

// Place is the offset of a partition's next record, and the sequence number that is due.
type Place struct {
	Offset   int64
	Sequence uint64
}

func witness(record []byte) uint64 { return binary.LittleEndian.Uint64(record) }

// ErrOtherLog says that a log does not have a position, though retention has not removed it.
var ErrOtherLog = errors.New("it belongs to another log, or to records that this one has lost")

// Check returns an error unless the log still has the position.
func (p *Position) Check(ctx context.Context, log Log) error {
	if p.Mark == nil || p.Catalog == nil || len(p.Partitions) == 0 {
		return ErrOtherLog
	}
	partitions, last := log.Partitions(), p.Offset()
	for i, place := range p.Partitions {
		needed := place.Offset
		switch {
		case i == 0:
			needed = last
		case place.Sequence == 0:
			continue
		case i >= len(partitions):
			return ErrOtherLog
		}
		switch first, end, err := partitions[i].Bounds(ctx); {
		case err != nil:
			return err
		case needed < first:
			return fmt.Errorf("%w: it is at offset %d of partition %d, which now begins at %d", ErrGone, needed, i, first)
		case place.Offset > end:
			return ErrOtherLog
		}
	}
	return readRange(ctx, partitions[0], last, last+1, func(_ int64, record []byte) error {
		if _, err := frame.Parse(record); err != nil || witness(record) != p.Witness {
			return ErrOtherLog
		}
		return nil
	})
}

// position returns where the follower is, given that a mark ended this record, or nil if a copy is under way.
func (f *follower) position(record []byte) *Position {
	if f.ledger.catalog == nil || f.ledger.isCopying() {
		return nil
	}
	if f.inForce.Catalog != f.ledger.catalog {
		f.inForce = f.ledger.resume()
	}
	p := &Position{Resume: f.inForce, Epoch: f.sequencer.epoch, Partitions: []Place{{f.offset, f.sequencer.next}}, Witness: witness(record)}
	p.Mark, p.Chosen = f.ledger.mark, f.chosen
	for _, r := range f.shards {
		p.Partitions = append(p.Partitions, Place{r.offset, r.sequencer.next})
	}
	return p
}

// moveTo makes a new follower carry on from a position.
func (f *follower) moveTo(p *Position) error {
	if !slices.Equal(p.Chosen, f.chosen) {
		return fmt.Errorf("a reader of %v cannot carry on from one of %v: give each its own checkpoints", f.chosen, choice(p.Chosen))
	}
	f.offset, f.sequencer = p.Partitions[0].Offset, sequencer{epoch: p.Epoch, next: p.Partitions[0].Sequence}
	f.leaveShards(p.Epoch, p.Partitions[1:])
	for _, t := range p.Tables {
		f.ledger.tables[t.ID] = t
	}
	f.ledger.proposed = p.Catalog
	return f.ledger.apply(p.Mark)
}
