package engine

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"daybreak/internal/calendar"
	"daybreak/internal/frame"
)

// A node of a cluster runs several engines. Its own reads partition 0 alone, so it has no rows of the sharded tables,
// and is the one that sessions talk to. Each shard reads partition 0 and one other, and is read through At.

// everyPartition is the partition of an engine that is in no cluster.
const everyPartition = -1

// JoinCluster makes the engine a node's own, and must come before Run. placements says where the partitions are.
func (e *Engine) JoinCluster(placements func() []Placement, shards Shards) {
	e.partition, e.placements, e.shards = 0, placements, shards
}

// NewShard returns an engine for a partition, which is configured like this one and shares its memory.
func (e *Engine) NewShard(partition int, logger *slog.Logger) *Engine {
	shard := New(e.log, logger)
	shard.partition, shard.household, shard.sinkOnly = partition, e.household, e.sinkOnly
	shard.views.takeOver, shard.history.span = e.views.takeOver, e.history.span
	shard.functions, shard.modules = e.functions, e.modules
	return shard
}

func (e *Engine) isShard() bool { return e.partition > 0 }

// choice returns the partitions for a changelog.Reader.
func (e *Engine) choice() []int {
	if e.partition == everyPartition {
		return nil
	}
	return []int{e.partition}
}

// Partitions returns how many the log spreads its sharded tables over. It waits until that is known.
func (e *Engine) Partitions(ctx context.Context) (int, error) {
	s, err := e.await(ctx, func(s *State) bool { return s.catalog.Known() })
	if err != nil {
		return 0, err
	}
	return s.vouched.Partitions, nil
}

// awaitedSpan is how old a mark may be that a statement is still waiting at for a shard to load.
const awaitedSpan = time.Minute

// mayBeAwaited reports whether a shard is to publish from a mark on, although it has not reached the log's end. It is
// only ever asked for a moment, so it shows nobody the past.
func (e *Engine) mayBeAwaited(mark frame.Mark) bool {
	return e.isShard() && time.Since(calendar.ToTime(mark.Time)) < awaitedSpan
}

// Condition is how a shard is doing.
type Condition struct {
	// IsCurrent says that it has read what the log held at its start.
	IsCurrent bool
	// IsBuilt says that no view is being built, and IsWhole that no table has lost its rows.
	IsBuilt, IsWhole bool
	// IsFull says that one has for good, as it does when memory is short.
	IsFull bool
	// Rows counts those of the sharded tables, and Bytes the memory of all tables.
	Rows, Bytes int64
	Lag         time.Duration
}

// isWhole reports whether the state has the rows of all tables that it is meant to.
func (s *State) isWhole() bool {
	for id, r := range s.tables {
		if id < firstViewID && r.err != nil && !s.engine.sinkOnly.is(r.err) {
			return false
		}
	}
	return true
}

// Condition never waits.
func (e *Engine) Condition() Condition {
	s := e.state.Load()
	if !s.catalog.Known() {
		return Condition{}
	}
	c := Condition{IsCurrent: s.isCurrent, IsWhole: s.isWhole()}
	c.IsFull = !c.IsWhole && len(s.lacking) == 0
	c.IsBuilt = !slices.ContainsFunc(s.views.bound(), func(v *view) bool { return isNotReady(s.tables[v.instance.id].err) })
	c.Lag, _ = s.Staleness()
	for _, r := range s.vouched.Relations {
		if own := s.tables[r.Own]; own.snapshot != nil {
			if c.Bytes += int64(own.snapshot.Size() + own.snapshot.IndexSize()); r.ShardedBy != "" {
				c.Rows += int64(own.snapshot.Rows)
			}
		}
	}
	return c
}
