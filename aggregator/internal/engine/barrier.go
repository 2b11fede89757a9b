package engine

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"daybreak/changelog"
	"daybreak/internal/frame"
)

// barriers asks capture to say when the log has caught up with the source. An answer covers all lower numbers, so
// any number of waiting statements share one request.
type barriers struct {
	// reader tells this run of this engine from all others that read the log.
	reader uint64
	wanted atomic.Uint64
	wake   chan struct{}
	// looking is held for the rest: there were so many definitions once the barrier lookedAt was wanted.
	looking     chan struct{}
	lookedAt    uint64
	definitions int64
}

// A request is lost if capture is not listening, so it is repeated until it is answered, ever less often.
const (
	firstRepeat = 100 * time.Millisecond
	lastRepeat  = time.Second
)

func newBarriers() *barriers {
	return &barriers{reader: rand.Uint64(), wake: make(chan struct{}, 1), looking: make(chan struct{}, 1)}
}

// Barrier returns once everything that the source had committed before the call can be read, and every change
// of views and functions that any engine had made.
func (e *Engine) Barrier(ctx context.Context) error {
	if e.analysis != nil {
		return errNoSource
	}
	number := e.barriers.wanted.Add(1)
	select {
	case e.barriers.wake <- struct{}{}:
	default:
	}
	definitions, err := e.barriers.countDefinitions(ctx, e.log, number)
	if err == nil {
		_, err = e.await(ctx, func(s *State) bool { return s.answered >= number && s.definitions >= definitions })
	}
	return err
}

// countDefinitions returns how many the log had at some time after a barrier was wanted. It runs while capture answers.
func (b *barriers) countDefinitions(ctx context.Context, log changelog.Log, number uint64) (int64, error) {
	select {
	case b.looking <- struct{}{}:
		defer func() { <-b.looking }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	if wanted := b.wanted.Load(); b.lookedAt < number {
		_, end, err := log.Definitions().Bounds(ctx)
		if err != nil {
			return 0, err
		}
		b.lookedAt, b.definitions = wanted, end
	}
	return b.definitions, nil
}

func (b *barriers) ask(ctx context.Context, e *Engine) error {
	var repeat <-chan time.Time
	for delay := firstRepeat; ; {
		select {
		case <-b.wake:
			delay = firstRepeat
		case <-repeat:
			delay = min(2*delay, lastRepeat)
		case <-ctx.Done():
			return nil
		}
		if number := b.wanted.Load(); number > e.state.Load().answered {
			if err := changelog.Ask(ctx, e.log, changelog.Request{Barrier: &frame.Barrier{Reader: b.reader, Number: number}}); err != nil {
				return err
			}
			repeat = time.After(delay)
		}
	}
}

func (b *barriers) answeredBy(mark frame.Mark) (number uint64) {
	for _, answer := range mark.Barriers {
		if answer.Reader == b.reader {
			number = max(number, answer.Number)
		}
	}
	return number
}
