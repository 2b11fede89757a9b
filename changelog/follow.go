package changelog

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"daybreak/internal/frame"
)

// Event is one of *frame.Table and *frame.CopyRows, which are sent at once and are not yet vouched for, and
// *Commit, *Abandoned, *Lost and CaughtUp.
type Event = any

// Commit is all that one mark vouches for.
type Commit struct {
	Mark frame.Mark
	// Offset is that of the record on partition 0 that has the mark.
	Offset int64
	// Catalog is nil if it has not changed.
	Catalog *frame.Catalog
	// Changes are in order for each table, whichever partitions they came on.
	// Those of a table being copied are held until its copy has ended.
	Changes []*frame.Changes
	// Position is where a reader that has applied the commit can carry on. It is nil while a copy is under way.
	Position *Position
	// Dropped lists tables whose changes passed the reader's budget, and are left out. It needs new copies of them.
	Dropped []frame.TableID
	// Derived lists the tables that take over from those that they stem from, in the order in which they do. Each does
	// so after the other's Changes, and before its own.
	Derived []*frame.Table
}

// Abandoned lists tables that no vouched catalog has named or ever will: their epoch ended, or one discarded them.
type Abandoned struct {
	Tables []frame.TableID
}

// CaughtUp is sent once, when all that the log held as Follow began has been sent.
type CaughtUp struct{}

// Follow sends the log's events from its start, until ctx ends or the log cannot be read. The receiver owns what it
// gets, except that it must not change a Table, a Catalog or a Position.
func Follow(ctx context.Context, log Log, events chan<- Event) error {
	return Reader{}.Follow(ctx, log, events)
}

// Reader says how to follow a log.
type Reader struct {
	// From, unless nil, is a position that has passed its Check. Only what follows it is sent.
	From *Position
	// Budget, unless 0, is the most bytes of changes that are held back for their mark.
	Budget int64
	// Partitions, unless nil, lists the only ones to read. Partition 0 is read in any case.
	Partitions []int
	// summary, unless nil, is where to start instead. The first commit may then lack changes.
	summary *replay
}

// Follow is like the function of that name.
func (r Reader) Follow(ctx context.Context, log Log, events chan<- Event) error {
	lead := log.Partitions()[0]
	_, end, err := lead.Bounds(ctx)
	if err != nil {
		return err
	}
	f := &follower{ctx: ctx, log: log, events: events, chosen: choose(r.Partitions), end: end, budget: budget{limit: r.Budget},
		ledger: newLedger(), held: map[frame.TableID][]*frame.Changes{}}
	defer f.leaveShards(0, nil)
	if r.From != nil {
		err = f.moveTo(r.From)
	} else if r.summary != nil {
		f.startAt(r.summary)
	}
	for err == nil {
		if err = f.read(lead); errors.Is(err, ErrGone) {
			err = f.rejoin(lead, err)
		}
	}
	return err
}

// read follows the log until a partition fails.
func (f *follower) read(lead Stream) error {
	if err := f.announceEnd(); err != nil {
		return err
	}
	return lead.Read(f.ctx, f.offset, func(offset int64, record []byte) error {
		if err := f.record(offset, record); err != nil {
			return err
		}
		return f.announceEnd()
	})
}

func (f *follower) announceEnd() error {
	if f.caughtUp || f.offset < f.end {
		return nil
	}
	err := f.send(CaughtUp{})
	f.caughtUp = err == nil
	return err
}

// follower is led by partition 0, which says how far to read the others before each mark.
type follower struct {
	ctx    context.Context
	log    Log
	events chan<- Event
	chosen choice
	// offset is that of the next record, and end is where the log ended as Follow began.
	offset, end int64
	caughtUp    bool
	sequencer   sequencer
	ledger      *ledger
	// inForce is the ledger as of its last catalog, for positions to share.
	inForce Resume
	// vouched is a commit that waits to learn whether its mark ends a record.
	vouched *Commit
	// shards has the partitions from 1, as far as the epoch has used them.
	shards []shardReader
	// pending awaits a mark. held has a key for each table being copied, with the changes that await its CopyEnd.
	pending []*frame.Changes
	held    map[frame.TableID][]*frame.Changes
	budget  budget
}

func (f *follower) record(offset int64, record []byte) error {
	f.offset, f.vouched = offset+1, nil
	accepted, err := f.sequencer.accept(offset, record)
	switch accepted.Kind {
	case frame.KindFence:
		return f.beginEpoch()
	case frame.KindEntries:
		if err := frame.Decode(accepted.Payload, f.ledger.tables, f.entry); err != nil || f.vouched == nil {
			return err
		}
		f.vouched.Position = f.position(record)
		return f.sendVouched()
	default:
		return err
	}
}

func (f *follower) sendVouched() error {
	commit := f.vouched
	if f.vouched = nil; commit == nil {
		return nil
	}
	return f.send(commit)
}

func (f *follower) beginEpoch() error {
	f.pending, f.budget.dropped = nil, nil
	f.leaveShards(0, nil)
	return f.abandon(f.ledger.endEpoch())
}

func (f *follower) abandon(tables []frame.TableID) error {
	if len(tables) == 0 {
		return nil
	}
	for _, id := range tables {
		delete(f.held, id)
	}
	f.pending = slices.DeleteFunc(f.pending, func(c *frame.Changes) bool { return slices.Contains(tables, c.Table) })
	return f.send(&Abandoned{Tables: tables})
}

func (f *follower) entry(entry frame.Entry) error {
	if err := f.sendVouched(); err != nil {
		return err
	}
	switch entry := entry.(type) {
	case *frame.Table:
		if err := f.ledger.apply(entry); err != nil {
			return err
		}
		f.held[entry.ID] = nil
		return f.send(entry)
	case *frame.CopyEnd:
		f.pending = append(f.pending, f.held[entry.Table]...)
		delete(f.held, entry.Table)
	case *frame.CopyRows, *frame.Changes:
		return f.rows(entry)
	case frame.Extents:
		return f.readExtents(entry)
	case *frame.Catalog:
		return f.ledger.apply(entry)
	case *frame.Mark:
		return f.commit(entry)
	}
	return nil
}

func (f *follower) rows(entry frame.Entry) error {
	switch entry := entry.(type) {
	case *frame.CopyRows:
		return f.send(entry)
	case *frame.Changes:
		f.hold(entry)
		return nil
	default:
		return fmt.Errorf("%w: a %T is not on partition 0", frame.ErrDamaged, entry)
	}
}

func (f *follower) commit(mark *frame.Mark) error {
	if err := f.abandon(f.ledger.discarded()); err != nil {
		return err
	}
	commit := &Commit{Mark: *mark, Offset: f.offset - 1, Catalog: f.ledger.proposed, Changes: f.inOrder(f.pending), Dropped: f.budget.dropped}
	commit.Derived = f.ledger.derived()
	if err := f.ledger.apply(mark); err != nil {
		return err
	}
	f.pending, f.budget.dropped, f.vouched = nil, nil, commit
	return nil
}

func (f *follower) send(event Event) error { return send(f.ctx, f.events, event) }

func send[T any](ctx context.Context, to chan<- T, value T) error {
	select {
	case to <- value:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
