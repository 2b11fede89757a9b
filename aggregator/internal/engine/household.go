package engine

import (
	"context"
	"maps"
	"slices"
	"sync"

	"daybreak/aggregator/internal/checkpoint"
	"daybreak/internal/frame"
	"daybreak/internal/sqlstate"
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
	return e.begin(ctx)
}

var errNodeFull = final{sqlstate.OutOfMemory.Errorf("one of its shards does not fit in memory beside the others on its node").
	WithHint("Add nodes, or raise --memory-limit.")}

// moveIn follows the loading of a checkpoint. A shard that has come to a full node gives up its own tables, so that it
// costs the others none, and asks for no copies, which would not fit either.
func (e *Engine) moveIn(loaded *checkpoint.Loaded) {
	e.next.offset = loaded.Position.Offset()
	var total int64
	unfit, room := loaded.Unfit, e.tableRoom()
	for _, id := range slices.SortedFunc(maps.Keys(loaded.Tables), func(a, b frame.TableID) int { return loaded.Tables[a].Size() - loaded.Tables[b].Size() }) {
		if size := int64(loaded.Tables[id].Size()); e.isShard() && total+size > room {
			unfit = append(unfit, id)
		} else {
			total += size
		}
	}
	if e.household.report(e, total); !e.isShard() || len(unfit) == 0 {
		return
	}
	e.logger.Error("a partition does not fit in memory", "remedy", errNodeFull.cause.Hint)
	for _, id := range unfit {
		e.tables[id] = brokenTable(e.tables[id].shape, errNodeFull)
	}
	e.adopt(e.vouched)
}
