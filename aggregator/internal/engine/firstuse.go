package engine

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/checkpoint"
	"daybreak/aggregator/internal/objectstore"
	"daybreak/aggregator/internal/store"
	"daybreak/internal/frame"
	"daybreak/internal/sqlstate"
)

// On an analysis node a table is an empty stand-in until it is first used, and the views that read it are not built.
// All of the node's states have the same data. So a statement whose state lacks some rows has them loaded, and takes
// them from a later one, even within a transaction.

// errNotLoaded is what a state has for such a table or view. No client sees it.
var errNotLoaded = errors.New("it is not loaded yet")

// notLoaded is the state of one in the schema daybreak.
const notLoaded = "not loaded"

// arrival is some tables on their way from the store. One that fails leaves no trace, so the next use tries again.
type arrival struct {
	done chan struct{}
	err  error
}

type noRoom struct{ error }

func (n noRoom) Unwrap() error { return n.error }

// markStandIns is the last thing done to a state before it is published.
func (a *analysis) markStandIns(s *State) {
	for id, r := range s.tables {
		if t := a.engine.tables[id]; t != nil && t.isStandIn || t == nil && isNotReady(r.err) {
			s.tables[id] = reading{r.snapshot, errNotLoaded}
		}
	}
}

// loaded returns the state with the rows of some tables and views.
func (s *State) loaded(ctx context.Context, ids []frame.TableID) (*State, error) {
	a := s.engine.analysis
	if a == nil {
		return s, nil
	}
	lacks := func(s *State) []frame.TableID {
		return slices.DeleteFunc(slices.Clone(ids), func(id frame.TableID) bool { return !errors.Is(s.tables[id].err, errNotLoaded) })
	}
	lacking := lacks(s)
	if len(lacking) == 0 {
		return s, nil
	}
	if err := a.bring(ctx, func() []frame.TableID { return lacking }); err != nil {
		return nil, err
	}
	later, err := s.engine.await(ctx, func(s *State) bool { return len(lacks(s)) == 0 })
	if err != nil {
		return nil, err
	}
	s = s.derived()
	for _, id := range lacking {
		r, isKept := later.tables[id]
		if s.tables[id] = r; !isKept {
			return nil, sqlstate.ObjectNotInPrerequisiteState.Errorf("a materialized view was dropped or replaced before it was first read")
		}
	}
	return s, nil
}

// loadTrial loads the tables of the views that a trial adds.
func (e *Engine) loadTrial(ctx context.Context, t *trial) error {
	if e.analysis == nil {
		return nil
	}
	return e.analysis.bring(ctx, func() (ids []frame.TableID) {
		served := e.views.served.instances
		for _, v := range t.layout.bound() {
			if v.isDraft || !served[v.instance] {
				ids = append(ids, v.instance.id)
			}
		}
		return ids
	})
}

// bring loads the tables that the writer finds by wanted, and those that the views among them read.
func (a *analysis) bring(ctx context.Context, wanted func() []frame.TableID) error {
	started := make(chan []*arrival, 1)
	if err := a.engine.views.ask(ctx, func() { started <- a.start(a.standIns(wanted())) }); err != nil {
		return err
	}
	arrivals, err := receive(ctx, a.engine, started)
	for _, r := range arrivals {
		if _, err := receive(ctx, a.engine, r.done); err != nil || r.err != nil {
			return cmp.Or(err, r.err)
		}
	}
	return err
}

func (a *analysis) standIns(ids []frame.TableID) (shapes []*frame.Table) {
	isWanted := map[frame.TableID]bool{}
	for _, id := range ids {
		isWanted[id] = true
	}
	for _, in := range slices.Backward(a.engine.views.instances) {
		for _, id := range in.plan.Tables {
			isWanted[id] = isWanted[id] || isWanted[in.id]
		}
	}
	for id, t := range a.engine.tables {
		if t.isStandIn && isWanted[id] {
			shapes = append(shapes, t.shape)
		}
	}
	return shapes
}

func (a *analysis) size(t *frame.Table) int64 {
	size, _ := a.checkpoint.Size(t.ID)
	return size
}

// start returns what to wait for. If the tables do not all fit, the smaller are loaded, and the last arrival says so.
func (a *analysis) start(shapes []*frame.Table) []*arrival {
	e, own := a.engine, &arrival{done: make(chan struct{})}
	awaited, refused := map[*arrival]bool{}, []*arrival(nil)
	var due []*frame.Table
	slices.SortFunc(shapes, func(x, y *frame.Table) int { return cmp.Compare(a.size(x), a.size(y)) })
	for _, t := range shapes {
		if room := e.tableRoom() - a.taken; a.arriving[t.ID] == nil && a.size(t) > room {
			refused = append(refused, a.refuse(t, room))
			break
		} else if a.arriving[t.ID] == nil {
			due, a.arriving[t.ID], a.taken = append(due, t), own, a.taken+a.size(t)
		}
		awaited[a.arriving[t.ID]] = true
	}
	if len(due) > 0 {
		e.views.builders.Go(func() { a.load(due, own) })
	}
	return append(slices.Collect(maps.Keys(awaited)), refused...)
}

func (a *analysis) refuse(t *frame.Table, room int64) *arrival {
	refused := &arrival{make(chan struct{}), noRoom{sqlstate.OutOfMemory.Errorf("table %s has %s, and the memory limit leaves room for %s",
		a.engine.nameOf(t.ID), humanize.IBytes(uint64(a.size(t))), humanize.IBytes(uint64(max(room, 0)))).
		WithHint("Raise --memory-limit, or name fewer tables in --preload.")}}
	close(refused.done)
	return refused
}

// load outlasts the statement that asked for it: one that timed out will be sent again.
func (a *analysis) load(shapes []*frame.Table, r *arrival) {
	e, began := a.engine, time.Now()
	loaded, err := a.checkpoint.LoadTables(a.running, shapes, math.MaxInt64)
	if err == nil {
		e.logger.Info("loaded tables", "count", len(shapes), "took", time.Since(began).Round(time.Millisecond))
	}
	// It fails only when the writer has stopped.
	_ = e.views.ask(a.running, func() {
		defer close(r.done)
		for _, t := range shapes {
			delete(a.arriving, t.ID)
			if a.taken -= a.size(t); err != nil {
				r.err = explainLoad(err)
				continue
			}
			rows := loaded.Tables[t.ID]
			e.tables[t.ID].Table, e.tables[t.ID].isStandIn, a.taken = rows, false, a.taken+int64(rows.Size())
			for _, in := range e.views.instances {
				if _, reads := in.sources[t.ID]; reads {
					in.sources[t.ID] = rows
				}
			}
		}
	})
}

func explainLoad(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, checkpoint.ErrErased):
		return sqlstate.SnapshotTooOld.Errorf("a table cannot be loaded, since the checkpoint that this node serves has been removed: %v", err).
			WithHint("Start the node again, to serve the newest. Name in --preload the tables that it is to have for hours.")
	case errors.Is(err, objectstore.ErrAway):
		return sqlstate.SystemError.Errorf("a table cannot be loaded: %v", err).WithHint("Try again.")
	default:
		return sqlstate.SystemError.Errorf("a table cannot be loaded: %v", err)
	}
}

// rows returns nil for a stand-in, so that no view is built over it.
func (t *table) rows() *store.Table {
	if t.isStandIn {
		return nil
	}
	return t.Table
}

func (ts tableSet) hasStandIn() bool { return slices.Contains(slices.Collect(maps.Values(ts)), nil) }

func tablesOf(parts []catalog.Part) (ids []frame.TableID) {
	for _, part := range parts {
		ids = append(ids, part.Table)
	}
	return ids
}
