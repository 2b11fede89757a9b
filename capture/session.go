package capture

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"daybreak/capture/internal/pgoutput"
	"daybreak/capture/internal/rows"
	"daybreak/capture/internal/source"
	"daybreak/capture/internal/stream"
	"daybreak/changelog"
	"daybreak/internal/frame"
)

const (
	// queuedRuns is how far the stream is read ahead of the loop. Beyond that the server waits.
	queuedRuns = 32
	// batchBytes is how much of the stream is gathered for one write, at most, give or take a run.
	batchBytes = 2 << 20
	// heartbeat is the longest time between two marks.
	heartbeat = time.Second
)

// session follows the source over one replication connection, into one epoch of the log.
//
// Its loop decodes the stream and writes marks. A mark is written only when all of these hold:
//   - The stream stands between transactions, past the overlap with the log.
//   - The catalog's fingerprint is unchanged in a snapshot that sees every transaction decoded so far.
//   - The holdback allows it: no relation that readers could query is unsettled or waiting for a copy, or not for long.
//
// The other goroutines use only the first two groups of fields, and reach the rest through call.
type session struct {
	*pipeline
	slot     string
	binary   bool
	stream   *stream.Conn
	pool     *pgxpool.Pool
	lookout  *pgxpool.Pool
	writer   *changelog.Writer
	group    *errgroup.Group
	progress *progress
	calls    chan func()

	// written and durable are the LSNs of marks. marked signals a change of written.
	written, durable atomic.Uint64
	marked           chan struct{}

	// The source.
	conn        *pgx.Conn
	origin      changelog.Origin
	publication string
	catalog     *source.Catalog
	// begun is where the stream of a new slot has told the time.
	begun ticket
	// checked is the snapshot of the last check. The catalog is not behind the transactions that it sees.
	checked  source.Snapshot
	shortcut shortcut

	// The tables, by OID. stale says that they have to be reconciled with the catalog, and unfinished
	// counts those that are not live.
	tables     map[uint32]*table
	refused    map[uint32]refusal
	obstacles  map[uint32]source.Obstacle
	stale      bool
	unfinished int
	promoted   time.Time
	publishing publishing
	// rules, sharded and omitted bear on how the catalog is read, and reread says that it has to be read again for that.
	sharded map[uint32]shardMemory
	rules   ruleState
	omitted map[uint32][]omission
	reread  bool
	// needsText, unless nil, is a table that has to wait for a stream in text form.
	needsText *source.Table

	// The stream. unseen lists the transactions that no snapshot is yet known to see.
	overlap   *overlap
	message   pgoutput.Message
	described map[uint32]*pgoutput.Relation
	open      bool
	xid       uint32
	at        rows.Position
	unseen    []uint32
	lookups   int
	passed    ticket
	changed   []*table

	// The log. mark is the next one, and due says that it should not wait for the heartbeat. vouched is the catalog
	// that readers have, and outdated says that it is not the one that they should have. withheld says that
	// the new one is held back.
	mark      frame.Mark
	due       bool
	pace      pace
	horizon   *source.Probe
	vouched   *frame.Catalog
	views     viewState
	outdated  bool
	withheld  bool
	holdback  holdback
	discarded []frame.TableID
}

func (s *session) loop(ctx context.Context, runs <-chan stream.Run) error {
	s.due = true
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	for {
		if err := s.step(ctx); err != nil {
			return err
		}
		if s.due && !s.open {
			continue
		}
		select {
		case run := <-runs:
			if err := s.decodeArrived(ctx, run, runs); err != nil {
				return err
			}
		case f := <-s.calls:
			f()
		case <-beat.C:
			s.due = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// call runs f in the loop, and waits for it.
func (s *session) call(ctx context.Context, f func() error) error {
	done := make(chan error, 1)
	select {
	case s.calls <- func() { done <- f() }:
		return <-done
	case <-ctx.Done():
		return ctx.Err()
	}
}

// step writes the changes that were decoded, with a mark if it can.
func (s *session) step(ctx context.Context) error {
	s.finishChanges()
	var vouching []frame.Entry
	if s.due && !s.open {
		s.due = false
		if err := s.check(ctx); err != nil {
			return err
		}
		vouching = s.vouch()
	}
	if entries := append(s.changeEntries(), vouching...); len(entries) > 0 {
		if err := s.writer.Write(ctx, entries...); err != nil {
			return err
		}
		s.Monitor.wrote(entries)
	}
	s.resetChanges()
	if len(vouching) > 0 {
		s.written.Store(uint64(s.mark.LSN))
		signal(s.marked)
		// A strict reader is likely to be back at once, and waits for each of its marks.
		if mark := vouching[len(vouching)-1].(*frame.Mark); len(mark.Barriers) == 0 {
			return s.pace.keep(ctx, s.spacing())
		}
	}
	return nil
}
