package engine

import (
	"context"
	"sync"
)

// household is the engines of a process that are running. They share its memory limit.
type household struct {
	// loading is held while one loads a checkpoint, so that the next knows what room is left.
	loading chan struct{}

	mu sync.Mutex
	// bytes has those of each engine's tables, as they were last measured.
	bytes map[*Engine]int64
}

func newHousehold() *household {
	return &household{loading: make(chan struct{}, 1), bytes: map[*Engine]int64{}}
}

func (h *household) report(e *Engine, bytes int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.bytes[e] = bytes
}

func (h *household) leave(e *Engine) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.bytes, e)
}

// besides returns how many engines there are but one, and the bytes of their tables.
func (h *household) besides(e *Engine) (engines, bytes int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for other, taken := range h.bytes {
		if other != e {
			engines, bytes = engines+1, bytes+taken
		}
	}
	return engines, bytes
}

// share divides memory evenly among the household.
func (e *Engine) share(bytes int64) int64 {
	others, _ := e.household.besides(e)
	return bytes / (others + 1)
}

// beginInTurn is begin, for one of the household at a time.
func (e *Engine) beginInTurn(ctx context.Context) (follower, error) {
	select {
	case e.household.loading <- struct{}{}:
		defer func() { <-e.household.loading }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	reader, err := e.begin(ctx)
	if p := e.checkpoints.last; p != nil {
		e.next.offset = p.Partitions[0].Offset - 1
	}
	var total int64
	for _, t := range e.tables {
		total += int64(t.Size())
	}
	e.household.report(e, total)
	return reader, err
}
