package engine

import (
	"cmp"
	"context"
	"time"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/store"
	"daybreak/changelog"
	"daybreak/internal/calendar"
	"daybreak/internal/frame"
)

// State is every table and view at one point in the source's commit order. It is immutable.
type State struct {
	engine  *Engine
	mark    frame.Mark
	catalog *catalog.Catalog
	views   *layout
	tables  map[frame.TableID]reading
	// The relations of vouched, the log's catalog, can be read as of any commit since earliest.
	vouched  *frame.Catalog
	earliest frame.Mark
	earlier  []period
	// offset is that of the mark in the log, and since that of the first state under these relations.
	offset, since int64
	// recorded is the newest revision of the definitions that had been read, and isCurrent says that the log's end had.
	recorded  int64
	isCurrent bool
	// A variant has reruns for the views whose rows are not in tables. isPast says that it was asked for by its position.
	reruns map[frame.TableID]*rerun
	isPast bool
	// grant limits its reader. isWhatIf says that it has rows which the reader has made up.
	grant    catalog.Grant
	isWhatIf bool
	// strays are the partitioned tables in which a what-if may have left rows in the wrong partitions.
	strays []*catalog.Relation
	// answered is the highest of this engine's barriers that the state is past.
	answered uint64
	// definitions counts the records of that stream which its views reflect.
	definitions int64
	// position is where the log can be read on from, or nil. lacking lists the tables to ask new copies of.
	position *changelog.Position
	lacking  []frame.TableID
	// firstLSN is that of the first state that had one.
	firstLSN frame.LSN
	// superseded is closed when there is a newer state.
	superseded chan struct{}
}

// reading is what reading a table gives.
type reading struct {
	snapshot *store.Snapshot
	err      error
}

// LSN is the state's position in the source's history.
func (s *State) LSN() frame.LSN { return s.mark.LSN }

func (s *State) snapshot(id frame.TableID) *store.Snapshot { return s.tables[id].snapshot }

func (e *Engine) publish() {
	e.next.firstLSN = cmp.Or(e.next.firstLSN, e.next.mark.LSN)
	if e.views.next == nil {
		e.next.definitions = e.views.records
	}
	s := e.next
	s.vouched = e.vouched
	s.earliest, s.earlier = e.remember()
	s.since, s.recorded = e.history.since, e.views.schema.revision
	s.engine, s.views, s.catalog, s.superseded = e, e.views.served, e.views.served.catalog, make(chan struct{})
	s.tables = make(map[frame.TableID]reading, len(e.tables)+len(e.views.instances))
	for id, t := range e.tables {
		s.tables[id] = reading{t.Snapshot(), t.broken}
	}
	for _, in := range e.views.instances {
		s.tables[in.id] = in.reading(s.tables)
	}
	if e.analysis != nil {
		e.analysis.markStandIns(&s)
	}
	if e.isShard() {
		e.recent.add(&s)
	}
	close(e.state.Swap(&s).superseded)
}

// await returns the first state, from the newest on, for which done is true.
func (e *Engine) await(ctx context.Context, done func(*State) bool) (*State, error) {
	for {
		s := e.state.Load()
		if done(s) {
			return s, nil
		}
		select {
		case <-s.superseded:
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-e.stopped:
			return nil, errStopped
		}
	}
}

// Ready reports whether the engine has caught up with the log and the views file, and no table is in its first copy.
func (e *Engine) Ready() bool {
	return e.state.Load().catalog.Complete() && !e.views.file.isStarting() && !e.isLoading()
}

// Staleness returns how far the state is behind the source's clock, and the likely reason if that is far.
func (s *State) Staleness() (age time.Duration, cause string) {
	if !s.catalog.Known() || s.isPast || s.engine.replay != nil && s.engine.analysis == nil {
		return 0, ""
	}
	now, e := time.Now(), s.engine
	const recently = 10 // Seconds. An idle capture writes a mark every second.
	switch newest := e.state.Load(); {
	case e.analysis != nil:
		cause = analysisCause
	case newest != s && now.Unix()-calendar.ToTime(newest.mark.Time).Unix() < recently:
		cause = "the transaction reads the state at which it began"
	case now.Unix()-e.heard.Load() < recently:
		cause = "a backlog of changes is being worked off"
	case now.Unix()-e.copied.Load() < recently:
		cause = "a table is being copied again after a change on the source"
	default:
		cause = "nothing is arriving in the log: capture is not running, or cannot reach the source or the log"
	}
	return now.Sub(calendar.ToTime(s.mark.Time)), cause
}
