package store

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"
	"unsafe"

	"daybreak/internal/frame"
)

// A table's past is cheap to keep, because rows never change: the state before any commit is a list of chunks, how
// far the last was filled, and the version up to which deletions count.

// past is the commits that a table remembers. Its arrays are only appended to, so snapshots share them.
type past struct {
	ended   []era
	current era
}

// era is the commits during which a table had the same chunks.
type era struct {
	sealed   []*chunk
	tailSlot int
	// tail follows the chunk that was being filled, so that its earlier forms need not be kept.
	tail    *atomic.Pointer[chunk]
	moments []moment
	// freed is the bytes of the chunks that were dropped after it, and that it keeps alive.
	freed int
}

// moment is a table just before a commit.
type moment struct {
	lsn frame.LSN
	// time is the commit's, or that of an earlier one if that is later.
	time     int64
	version  uint64
	tailRows int
}

// eraMoments bounds an era, which is forgotten only as a whole.
const eraMoments = 4096

// Remember has the table keep its past, until Forget.
func (t *Table) Remember() { t.remembers = true }

// noteCommits records a moment before each commit that begins among the changes from start up to end, before which
// the tail has some rows. All but the last of the changes must be insertions, for which it has room.
func (t *Table) noteCommits(c *frame.Changes, start, end, tailRows int) {
	for i := start; i < end && t.remembers; i++ {
		if c.LSNs[i] == t.last.lsn {
			continue
		}
		e := &t.past.current
		if len(e.moments) == eraMoments {
			t.endEra()
		}
		if len(e.moments) == 0 {
			*e = era{sealed: t.sealed, tailSlot: t.tail.slot, tail: t.tail.latest}
		}
		t.last = moment{c.LSNs[i], max(c.Times[i], t.last.time), t.version, tailRows + i - start}
		e.moments = append(e.moments, t.last)
		t.version++
	}
}

func (t *Table) endEra() {
	if len(t.past.current.moments) > 0 {
		t.past = past{ended: append(t.past.ended, t.past.current)}
	}
}

// noteDropped counts a chunk that only the past still has.
func (t *Table) noteDropped(c *chunk) {
	if t.endEra(); len(t.past.ended) > 0 {
		// Readers look at no era's freed.
		t.past.ended[len(t.past.ended)-1].freed += c.size()
	}
}

func (e *era) endsBefore(lsn frame.LSN) bool { return e.moments[len(e.moments)-1].lsn < lsn }

// Forget lets go of what only the states before a position need, and returns the bytes that the past still takes.
// It must not be called between Commit and Settle.
func (t *Table) Forget(before frame.LSN) (bytes int) {
	if e := &t.past.current; len(e.moments) > 0 && e.endsBefore(before) {
		t.endEra()
	}
	if ended := t.past.ended; len(ended) > 0 && ended[0].endsBefore(before) {
		t.past.ended = slices.DeleteFunc(slices.Clone(ended), func(e era) bool { return e.endsBefore(before) })
		shorter := *t.current
		shorter.past = t.past
		t.current, t.delta.Before, t.delta.After = &shorter, &shorter, &shorter
	}
	for e := range t.past.eras {
		bytes += e.freed + cap(e.moments)*int(unsafe.Sizeof(moment{}))
	}
	return bytes
}

func (p *past) eras(yield func(*era) bool) {
	for i := range p.ended {
		if !yield(&p.ended[i]) {
			return
		}
	}
	if len(p.current.moments) > 0 {
		yield(&p.current)
	}
}

// first returns the first moment that is not early, which those before it must all be, and the last that is.
func (p *past) first(isEarly func(moment) bool) (in *era, first, before moment) {
	for e := range p.eras {
		at, _ := slices.BinarySearchFunc(e.moments, 0, func(m moment, _ int) int {
			if isEarly(m) {
				return -1
			}
			return 1
		})
		if at > 0 {
			before = e.moments[at-1]
		}
		if at < len(e.moments) {
			return e, e.moments[at], before
		}
	}
	return nil, moment{}, before
}

// FirstAfter returns the first remembered commit that was made after a time, or else the highest LSN.
func (s *Snapshot) FirstAfter(time int64) frame.LSN {
	_, m, _ := s.past.first(func(m moment) bool { return m.time <= time })
	return cmp.Or(m.lsn, math.MaxUint64)
}

// LastBefore returns the time of the last remembered commit before a position, or else 0.
func (s *Snapshot) LastBefore(lsn frame.LSN) int64 {
	_, _, before := s.past.first(func(m moment) bool { return m.lsn < lsn })
	return before.time
}

// Before returns the table without the commits from a position on, which is s itself if it has had none. Nothing from
// that position on may have been forgotten.
func (s *Snapshot) Before(lsn frame.LSN) *Snapshot {
	e, m, _ := s.past.first(func(m moment) bool { return m.lsn < lsn })
	if e == nil {
		return s
	}
	tail := e.tail.Load().private(m.version)
	for offset := m.tailRows; offset < tail.rows; offset++ {
		tail.hideRow(offset)
	}
	then := &Snapshot{Key: s.Key, types: s.types, version: m.version, sealed: e.sealed, tail: tail, tailSlot: e.tailSlot}
	then.Rows = then.count()
	then.startSample()
	return then
}
