// Package sink delivers the log to ClickHouse.
//
// Each of the log's tables is a stored table, a ReplacingMergeTree whose versions are positions in the log, and each of
// the source's relations is a view that shows the live rows of its stored tables. A new copy or a TRUNCATE fills a new
// stored table, and then the view is replaced.
//
// The sink holds no rows but those on their way, and no files. It has one answer to every failure: start again from the
// state that it last saved in the database, and skip in each table what that already has.
package sink

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"daybreak/changelog"
	"daybreak/internal/digest"
	"daybreak/internal/frame"
)

// Follow sends the events after a position, or from a start of its choosing if that is nil.
type Follow func(ctx context.Context, from *changelog.Position, events chan<- changelog.Event) error

// sink is what lasts from one session to the next.
type sink struct {
	settings
	log    changelog.Log
	follow Follow
	// series names the stored tables of a database that starts from nothing.
	series func(context.Context) (string, error)
	// isReplay says that the events are a range of the past. afresh says that it replaces what the database has.
	isReplay, afresh bool
	// writer tells this process's progress from another's.
	writer  uint64
	lacking atomic.Pointer[[]frame.TableID]
}

func newSink(config Config, log changelog.Log, follow Follow) (*sink, error) {
	settings, err := config.read()
	k := &sink{settings: settings, log: log, follow: follow, writer: rand.Uint64()}
	k.lacking.Store(new([]frame.TableID))
	return k, err
}

// Run follows the log until ctx ends, or the log cannot be read. It waits out whatever is wrong with ClickHouse.
func Run(ctx context.Context, config Config, log changelog.Log) error {
	k, err := newSink(config, log, func(ctx context.Context, from *changelog.Position, events chan<- changelog.Event) error {
		return changelog.Reader{From: from, Budget: config.Budget}.Follow(ctx, log, events)
	})
	if err != nil {
		return err
	}
	k.series = func(ctx context.Context) (string, error) { return identify(ctx, log) }
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error {
		return changelog.AskForCopies(running, log, func() []frame.TableID { return *k.lacking.Load() })
	})
	group.Go(func() error { return k.persist(running) })
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

// Deliver brings the database to the end of a range of the log, where follow returns nil. Unless its tables are to be
// made afresh, it gets only what follows its own position. It fails at the first error, and can then be called again.
func Deliver(ctx context.Context, config Config, log changelog.Log, afresh bool, follow Follow) error {
	k, err := newSink(config, log, follow)
	if err != nil {
		return err
	}
	// The rows that follow starts with need not be those of the log's copies.
	k.series = func(context.Context) (string, error) { return digest.Hex(k.writer), nil }
	k.isReplay, k.afresh = true, afresh
	if err = k.attempt(ctx, nil); errors.Is(err, errDeposed) {
		err = fmt.Errorf("%w: stop it, or name another database", err)
	}
	return err
}

// checkDelivered returns an error if the range that has ended leaves a table without its rows.
func (s *session) checkDelivered() error {
	var lacking []string
	for _, id := range s.tableIDs() {
		if t := s.Tables[id]; t.Lacking && s.named[id] != nil {
			lacking = append(lacking, t.Names[0].String())
		}
	}
	if lacking != nil {
		return fmt.Errorf("ClickHouse lacks the rows of %s: replay with --afresh, which delivers every table whole", strings.Join(lacking, ", "))
	}
	return nil
}

// unreadable is an error of the log's.
type unreadable struct{ error }

func (u unreadable) Unwrap() error { return u.error }

// persist makes one attempt after another.
func (k *sink) persist(ctx context.Context) error {
	const firstPause, longestPause = 50 * time.Millisecond, 2 * time.Second
	var err error
	var warned time.Time
	var cause string
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		if err = k.attempt(ctx, err); ctx.Err() != nil || errors.As(err, new(unreadable)) {
			return err
		}
		k.monitor.interrupted()
		if time.Since(began) > 5*longestPause {
			pause = firstPause
		}
		if since := time.Since(warned); since > time.Minute || since > longestPause && err.Error() != cause {
			k.logger.Warn("ClickHouse is falling behind, and the sink keeps trying", "cause", err)
			warned, cause = time.Now(), err.Error()
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil
		}
	}
}

// waitingEvents bounds the memory of events that are decoded and not yet taken.
const waitingEvents = 64

// attempt runs a session, given why the last one ended.
func (k *sink) attempt(ctx context.Context, last error) error {
	db := &server{target: k.target}
	defer db.close()
	if errors.Is(last, errDeposed) {
		if err := k.awaitQuiet(ctx, db); err != nil {
			return err
		}
	}
	s, err := k.resume(ctx, db)
	if err != nil {
		return err
	}
	k.logger.Info("delivering to ClickHouse", "address", k.address, "database", k.database, "complete", s.progress.LSN)
	from, events := s.Position, make(chan changelog.Event, waitingEvents)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := k.follow(ctx, from, events); err != nil {
			return unreadable{err}
		}
		close(events)
		return nil
	})
	group.Go(func() error { return s.consume(ctx, events) })
	if err := group.Wait(); err != nil {
		return err
	}
	return s.checkDelivered()
}

// quiet is how long a database's progress must stand still before a sink takes over from another.
var quiet = 5 * time.Second

// awaitQuiet returns errDeposed if another sink is still at work.
func (k *sink) awaitQuiet(ctx context.Context, db *server) error {
	before, err := db.loadProgress(ctx)
	if err != nil || before.writer == k.writer || before.revision == 0 {
		return err
	}
	select {
	case <-time.After(quiet):
	case <-ctx.Done():
	}
	after, err := db.loadProgress(ctx)
	if err == nil && after.revision != before.revision {
		return errDeposed
	}
	return err
}
