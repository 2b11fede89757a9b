package changelog

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"daybreak/internal/frame"
	"daybreak/internal/point"
)

// compare orders the mark in the record at an offset against a point.
func compare(mark *frame.Mark, offset int64, p point.Point) int {
	switch p.Kind {
	case point.LSN:
		return cmp.Compare(mark.LSN, p.LSN)
	case point.Time:
		return cmp.Compare(mark.Time, p.Time)
	case point.Offset:
		if offset < p.Offset {
			return -1
		}
		return 0
	case point.Start:
		return 0
	default:
		return -1
	}
}

// precedes reports whether reading on from a mark misses nothing that follows a point, or is at its offset.
func precedes(mark *frame.Mark, offset int64, p point.Point) bool {
	order := compare(mark, offset, p)
	return order < 0 || order == 0 && (p.Kind == point.LSN || p.Kind == point.Time)
}

// Precedes reports whether a reader that carries on from p gets every commit from a point on.
func (p *Position) Precedes(at point.Point) bool { return precedes(p.Mark, p.Offset(), at) }

// Offset is that of the record on partition 0 that has the mark.
func (p *Position) Offset() int64 { return p.Partitions[0].Offset - 1 }

// TooEarly refuses a point that precedes what is retained.
type TooEarly struct {
	Point point.Point
	// Earliest is the mark from which on it would work. It is nil if there is none.
	Earliest *frame.Mark
	// Offset is the least that would work.
	Offset int64
}

func (e *TooEarly) Error() string {
	if e.Earliest == nil {
		return fmt.Sprintf("position %s is not retained, and neither is any other", e.Point)
	}
	return fmt.Sprintf("position %s is not retained: the earliest that is has the LSN %s, the time %s and the offset %d",
		e.Point, e.Earliest.LSN, point.FormatTime(e.Earliest.Time), e.Offset)
}

// Seek returns the last position that Precedes a point, or nil if reading has to begin at offset 0. For the start
// of a log that has lost that, it returns the first position. The error may be a *TooEarly.
//
// It reads a few summaries, by bisection, and the records after one of them.
func Seek(ctx context.Context, log Log, at point.Point) (*Position, error) {
	s := log.Partitions()[0]
	first, end, err := s.Bounds(ctx)
	if err != nil {
		return nil, err
	}
	h, err := findHorizon(ctx, log, nil)
	if err != nil {
		return nil, err
	}
	// The point may lie before a summary's first position, as when a copy was under way. Then an earlier one is due.
	for before := end; at.Kind != point.Start; {
		summary, start, err := bisect(ctx, s, first, before, end, at)
		if err != nil {
			return nil, err
		}
		if summary == nil || !h.retains(summary) {
			break
		}
		if found, _, err := scan(ctx, log, summary, at); found != nil || err != nil {
			return found, err
		}
		before = start
	}
	if h.hasStart() {
		return nil, nil
	}
	earliest, err := firstPosition(ctx, log, h, end)
	switch {
	case err != nil:
		return nil, err
	case earliest == nil:
		return nil, &TooEarly{Point: at}
	case at.Kind == point.Start:
		return earliest, nil
	default:
		return nil, &TooEarly{at, earliest.Mark, earliest.Offset() + 1}
	}
}

// bisect returns the last summary that starts from low up to high and whose mark precedes a point, and its start.
func bisect(ctx context.Context, s Stream, low, high, end int64, at point.Point) (last *replay, lastStart int64, err error) {
	for low < high {
		middle := low + (high-low)/2
		summary, start, err := nextSummary(ctx, s, middle, high, end)
		switch {
		case err != nil:
			return nil, 0, err
		case summary != nil && (summary.ledger.mark == nil || precedes(summary.ledger.mark, summary.offset-1, at)):
			last, lastStart, low = summary, start, start+1
		default:
			high = middle
		}
	}
	return last, lastStart, nil
}

// nextSummary returns the first whole summary that starts from an offset up to before, or nil, and its start.
func nextSummary(ctx context.Context, s Stream, from, before, end int64) (summary *replay, start int64, err error) {
	r := &replay{stream: s, ledger: newLedger()}
	err = readRange(ctx, s, from, before, func(offset int64, record []byte) error {
		f, err := parse(offset, record)
		if f.Kind != frame.KindSummary || f.Part != 0 {
			return err
		}
		if err := r.loadSummary(ctx, offset, end); err != nil || r.offset == 0 {
			return err
		}
		summary, start = r, offset
		return ErrEnough
	})
	return summary, start, err
}

// firstPosition returns the first that follows a summary, or nil.
func firstPosition(ctx context.Context, log Log, h horizon, end int64) (*Position, error) {
	for from := h[0]; ; {
		summary, start, err := nextSummary(ctx, log.Partitions()[0], from, end, end)
		if summary == nil || err != nil {
			return nil, err
		}
		if from = start + 1; h.retains(summary) {
			_, next, err := scan(ctx, log, summary, point.Point{Kind: point.Start})
			return next, err
		}
	}
}

// scan follows the log from a summary, and returns the last position that precedes a point and the first that does not.
func scan(ctx context.Context, log Log, summary *replay, at point.Point) (last, next *Position, err error) {
	err = Reader{summary: summary}.Each(ctx, log, func(event Event) error {
		switch event := event.(type) {
		case *Commit:
			if p := event.Position; p != nil && p.Precedes(at) {
				last = p
			} else if next = p; next != nil || last != nil && !precedes(&event.Mark, event.Offset, at) {
				return ErrEnough
			}
		case *Lost:
			return event.Cause
		case CaughtUp:
			return ErrEnough
		}
		return nil
	})
	return last, next, err
}

// Each is Follow for a function, which can end it without an error by returning ErrEnough.
func (r Reader) Each(ctx context.Context, log Log, handle func(Event) error) error {
	const readAhead = 64
	ctx, cancel := context.WithCancel(ctx)
	events := make(chan Event, readAhead)
	var failure error
	go func() {
		defer close(events)
		failure = r.Follow(ctx, log, events)
	}()
	defer func() {
		cancel()
		for range events {
			continue
		}
	}()
	for event := range events {
		if err := handle(event); errors.Is(err, ErrEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return failure
}
