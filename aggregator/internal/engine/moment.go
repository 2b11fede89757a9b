package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"daybreak/internal/frame"
	"daybreak/internal/point"
	"daybreak/internal/sqlstate"
)

// Moment names a state to the other engines that read the same log.
type Moment struct {
	// Offset is that of the state's mark on partition 0. An earlier state has that of the one it was made from.
	Offset int64
	LSN    frame.LSN
	Time   int64
	// Revision counts the definitions in effect.
	Revision int64
}

// Moment returns what At needs to find the same state on a shard.
func (s *State) Moment() Moment {
	return Moment{s.offset, s.mark.LSN, s.mark.Time, s.views.schema.revision}
}

// hasReached reports whether the engine had read as far as a moment, in the log and in the definitions.
func (s *State) hasReached(m Moment) bool {
	return s.catalog.Known() && (s.offset > m.Offset || s.offset == m.Offset && s.mark.LSN >= m.LSN) && s.recorded >= m.Revision
}

// reachPatience is how long a shard that is behind keeps a statement from asking another holder.
const reachPatience = 2 * time.Second

// CatchingUp is the code of a shard that is behind, and gaining. It is worth asking again for as long as that lasts.
const CatchingUp sqlstate.Code = "57P03"

// reach returns the newest state, once that is at or after a moment.
func (e *Engine) reach(ctx context.Context, m Moment) (*State, error) {
	if s := e.state.Load(); s.hasReached(m) {
		return s, nil
	}
	patient, cancel := context.WithTimeout(ctx, reachPatience)
	defer cancel()
	offset, rows := e.state.Load().offset, e.activity.copiedRows.Load()
	s, err := e.await(patient, func(s *State) bool { return s.hasReached(m) })
	switch {
	case err == nil || ctx.Err() != nil || patient.Err() == nil:
		return s, err
	case e.isStepping.Load() || e.state.Load().offset > offset || e.activity.copiedRows.Load() > rows:
		return nil, CatchingUp.Errorf("it has yet to reach %s", m.LSN)
	default:
		return nil, sqlstate.ObjectNotInPrerequisiteState.Errorf("it has not reached %s, and is getting no nearer: it may be cut off from Kafka", m.LSN)
	}
}

// At returns a shard's state at a moment. Another holder may succeed where this one fails.
func (e *Engine) At(ctx context.Context, m Moment) (*State, error) {
	newest, err := e.reach(ctx, m)
	if err != nil {
		return nil, err
	}
	s := e.recent.find(m)
	if s == nil {
		if s, err = newest.remembering(m.Offset, point.Point{Kind: point.LSN, LSN: m.LSN}); err != nil {
			return nil, err
		}
		s = s.rewound(frame.Mark{Generation: s.mark.Generation, LSN: m.LSN, Time: m.Time})
		s.offset = m.Offset
	} else if err := s.checkCopies(); err != nil {
		return nil, err
	}
	if s.views.schema.revision != m.Revision {
		return s.defined(ctx, m.Revision)
	}
	// A node has no rows to build a view over sharded tables from, so it is done long before its shards.
	for _, v := range s.views.views {
		if v.instance != nil && isNotReady(s.tables[v.instance.id].err) {
			return s.with(nil, s.mark), nil
		}
	}
	return s, nil
}

// remembering returns the last state under the catalog of the mark at an offset, if its tables' past reaches a point.
func (s *State) remembering(offset int64, p point.Point) (*State, error) {
	for _, before := range slices.Backward(s.earlier) {
		if s.since <= offset {
			break
		}
		s = before.last
	}
	if offset < s.since || offset > s.offset || passes(s.earliest, p) {
		return nil, sqlstate.SnapshotTooOld.Errorf("it does not have the state as of %s, which is older than --history or than its last move", p)
	}
	return s, s.checkCopies()
}

func (s *State) checkCopies() error {
	switch {
	case len(s.lacking) == 0:
		return nil
	case len(s.engine.state.Load().lacking) > 0:
		return sqlstate.ObjectNotInPrerequisiteState.Errorf("it is waiting for a new copy of a table")
	default:
		return sqlstate.SnapshotTooOld.Errorf("it does not have the state as of %s, which is older than its copy of a table", s.mark.LSN)
	}
}

// defined returns the state with the views and functions of another revision. Those views that it has no rows of are
// run when they are read.
func (s *State) defined(ctx context.Context, revision int64) (*State, error) {
	vs, found := s.engine.views, make(chan *layout, 1)
	if err := vs.ask(ctx, func() { found <- vs.layoutOf(revision) }); err != nil {
		return nil, err
	}
	l := <-found
	if l == nil || l.source != s.views.source {
		return nil, sqlstate.SnapshotTooOld.Errorf("it no longer has the definitions that were in effect at %s", s.mark.LSN)
	}
	d := *s
	d.views, d.catalog = l, l.catalog
	return d.with(nil, s.mark), nil
}

// layoutOf binds a recent revision under the source's present catalog. It returns nil for an old one.
func (vs *views) layoutOf(revision int64) *layout {
	for _, l := range []*layout{vs.served, vs.next} {
		if l != nil && l.schema.revision == revision {
			return l
		}
	}
	for _, s := range vs.former {
		if s.revision == revision {
			return vs.arrange(s)
		}
	}
	return nil
}

// keptSchemas is how many revisions a statement's node may be behind a shard.
const keptSchemas = 256

// recent has a shard's last states, one for each mark. They have their views' rows, which an earlier state lacks.
type recent struct {
	mu     sync.Mutex
	states []keptState
	// readings counts the tables and views of them all.
	readings int
}

type keptState struct {
	*State
	published time.Time
}

const (
	keptTime     = 5 * time.Second
	keptReadings = 1 << 17
)

func (r *recent) add(s *State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.states, r.readings = append(r.states, keptState{s, time.Now()}), r.readings+len(s.tables)
	for len(r.states) > 1 && (r.readings > keptReadings || time.Since(r.states[1].published) > keptTime) {
		r.readings -= len(r.states[0].tables)
		r.states[0], r.states = keptState{}, r.states[1:]
	}
}

// find returns the newest state at a moment's mark, one of its revision if there is a choice, or nil.
func (r *recent) find(m Moment) (found *State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range slices.Backward(r.states) {
		switch at := s.Moment(); {
		case at == m:
			return s.State
		case at.Offset < m.Offset:
			return found
		case found == nil && at == Moment{m.Offset, m.LSN, m.Time, at.Revision}:
			found = s.State
		}
	}
	return found
}
