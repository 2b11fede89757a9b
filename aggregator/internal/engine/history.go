package engine

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"daybreak/aggregator/internal/store"
	"daybreak/internal/frame"
	"daybreak/internal/point"
	"daybreak/internal/sqlstate"
)

// The tables remember their own recent commits, so a state leads to every earlier one under the same catalog of the
// source. For those under earlier catalogs, the last state of each is kept.

// history is the writer's account of what is remembered.
type history struct {
	span time.Duration
	// marks has one for about each second, from the earliest that can be read.
	marks   []frame.Mark
	earlier []period
	// since is the offset at which the present period began.
	since int64
}

// period is the last state under a catalog, and about the bytes that only it keeps alive.
type period struct {
	last  *State
	bytes int64
}

// KeepHistory makes the states of a recent span of the source's time readable.
func (e *Engine) KeepHistory(span time.Duration) { e.history.span = span }

// historyRoom is the memory for rows that only earlier states have.
func (e *Engine) historyRoom() int64 { return e.share(e.memoryLimit / 10) }

// remember comes before a state is published. It returns where that state's past begins, and the periods before.
func (e *Engine) remember() (frame.Mark, []period) {
	h, now, last := &e.history, e.next.mark, e.state.Load()
	switch {
	case h.span == 0 || len(h.marks) == 0 || last.mark.Generation != now.Generation:
		h.marks, h.since, h.earlier = []frame.Mark{now}, e.next.offset, nil
	case !sameRelations(last.vouched, e.vouched):
		h.marks, h.since, h.earlier = []frame.Mark{now}, e.next.offset, append(slices.Clip(h.earlier), e.endPeriod(last))
	case time.Duration(1000*(now.Time-h.marks[len(h.marks)-1].Time)).Abs() >= time.Second: // The source's clock may be set back.
		h.marks = append(h.marks, now)
	default:
		return h.marks[0], h.earlier
	}
	if h.span > 0 {
		e.forget(now.Time - h.span.Microseconds())
	}
	return h.marks[0], h.earlier
}

// sameRelations reports whether every name means the same rows under two catalogs, as it does across a TRUNCATE.
func sameRelations(a, b *frame.Catalog) bool {
	return a == b || a != nil && reflect.DeepEqual(a.Views, b.Views) && slices.EqualFunc(a.Relations, b.Relations, func(r, other frame.Relation) bool {
		return r.Schema == other.Schema && r.Name == other.Name && r.Own == other.Own && r.Copying == other.Copying &&
			slices.Equal(r.Descendants, other.Descendants) && slices.Equal(r.Columns, other.Columns)
	})
}

func (e *Engine) endPeriod(last *State) period {
	const perRelation = 2 << 10
	p := period{last: last.derived(), bytes: int64(perRelation * len(last.tables))}
	named := cmp.Or(last.vouched, new(frame.Catalog)).Names()
	for id, r := range last.tables {
		switch {
		case id >= firstViewID:
			p.last.tables[id] = reading{}
		case named[id] == nil: // It was being copied, and would keep its last rows as they were before packing.
			p.last.tables[id] = reading{store.NewTable(r.snapshot.Types(), nil).Snapshot(), r.err}
		case e.tables[id] == nil || e.tables[id].broken != nil:
			p.bytes += int64(r.snapshot.Size())
		}
	}
	p.last.earlier, p.last.position = nil, nil
	return p
}

// forget lets go of what was over by a time, and of more if the rest does not fit.
func (e *Engine) forget(until int64) {
	h := &e.history
	h.earlier = slices.DeleteFunc(slices.Clone(h.earlier), func(p period) bool { return p.last.mark.Time < until })
	for len(h.marks) > 1 && h.marks[1].Time <= until {
		h.marks = h.marks[1:]
	}
	for {
		var bytes int64
		for _, t := range e.tables {
			bytes += int64(t.Forget(h.marks[0].LSN))
		}
		for _, p := range h.earlier {
			bytes += p.bytes
		}
		switch {
		case bytes <= e.historyRoom() || len(h.earlier) == 0 && len(h.marks) == 1:
			return
		case len(h.earlier) > 0:
			h.earlier = h.earlier[1:]
		default:
			h.marks = h.marks[max(len(h.marks)/8, 1):]
		}
	}
}

// reaches reports whether a mark is at or after a point.
func reaches(m frame.Mark, p point.Point) bool {
	return p.Kind == point.LSN && m.LSN >= p.LSN || p.Kind == point.Time && m.Time >= p.Time
}

// passes reports whether a mark is after a point.
func passes(m frame.Mark, p point.Point) bool {
	return p.Kind == point.LSN && m.LSN > p.LSN || p.Kind == point.Time && m.Time > p.Time
}

func describeMark(m frame.Mark) string { return m.LSN.String() + " at " + point.FormatTime(m.Time) }

// asOf returns the state at an LSN or a time. One that the engine has not reached may just have been read off the source.
func (e *Engine) asOf(ctx context.Context, p point.Point) (*State, error) {
	s, err := e.await(ctx, func(s *State) bool { return s.catalog.Known() })
	if err == nil && !reaches(s.mark, p) {
		err = e.Barrier(ctx)
		s = e.state.Load()
	}
	if err != nil {
		return nil, err
	}
	if !reaches(s.mark, p) {
		return nil, sqlstate.InvalidParameterValue.Errorf("daybreak.as_of is %s, which is still to come: the newest state is %s", p, describeMark(s.mark))
	}
	for _, before := range slices.Backward(s.earlier) {
		if !passes(s.earliest, p) {
			break
		}
		if !reaches(before.last.mark, p) {
			return nil, sqlstate.SnapshotTooOld.Errorf("no state is known for %s, since the schema or a table's copy changed about then", p).
				WithHint("The nearest states are %s and %s.", describeMark(before.last.mark), describeMark(s.earliest))
		}
		s = before.last
	}
	if passes(s.earliest, p) {
		return nil, sqlstate.SnapshotTooOld.Errorf("the state as of %s is no longer kept: the earliest is %s", p, describeMark(s.earliest)).
			WithHint("--history says how long states are kept in memory. daybreak replay --until rebuilds an older one from the log.")
	}
	mark, err := s.locateEverywhere(ctx, p)
	if err != nil {
		return nil, err
	}
	return s.rewound(mark), nil
}

// rewound returns the state at a mark since s.earliest.
func (s *State) rewound(mark frame.Mark) *State {
	changed := map[frame.TableID]*store.Snapshot{}
	for id, r := range s.tables {
		if id >= firstViewID {
			continue
		}
		if then := r.snapshot.Before(mark.LSN); then != r.snapshot {
			changed[id] = then
		}
	}
	past := s.with(changed, mark)
	past.isPast = true
	return past
}
