package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"daybreak/aggregator/internal/engine"
	"daybreak/changelog/group"
)

// shard is a partition on this node. Its fields are under the node's lock.
type shard struct {
	engine    *engine.Engine
	stop      context.CancelFunc
	condition engine.Condition
	// isLoaded says that it has been current, with all its tables and views.
	isLoaded bool
	// company is the most shards that have run on the node in its time.
	company int
	// relieved is since when the next holder has served the partition, or zero.
	relieved time.Time
}

func (s *shard) serves() bool { return s.isLoaded && s.condition.IsWhole }

// overlap is how long a shard runs on beside its successor, so that all nodes hear of that first.
const overlap = 2 * time.Second

// tend starts and stops shards, as tasks.
func (n *Node) tend(ctx context.Context, tasks *errgroup.Group) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, p := range n.assigned {
		if n.shards[p] == nil && p <= n.partitions && !n.isLeaving {
			n.start(ctx, tasks, p)
		}
	}
	for p, s := range n.shards {
		s.condition = s.engine.Condition()
		if c := s.condition; !s.isLoaded && c.IsCurrent && c.IsBuilt && c.IsWhole {
			s.isLoaded = true
			n.config.Logger.Info("serving a partition", "partition", p, "rows", c.Rows)
		}
		// One that did not fit starts again when another has made room.
		if s.company = max(s.company, n.running); n.isSpare(p, s) || s.condition.IsFull && n.running < s.company {
			s.stop()
			delete(n.shards, p)
			n.config.Logger.Info("gave up a partition", "partition", p)
		}
	}
	n.isReady = n.isReady || n.hasJoined && !slices.ContainsFunc(n.assigned, func(p int) bool { return n.shards[p] == nil || !n.shards[p].isLoaded })
}

func (n *Node) start(ctx context.Context, tasks *errgroup.Group, partition int) {
	s := &shard{engine: n.own.NewShard(partition, n.config.Logger.With("partition", partition))}
	n.config.Prepare(s.engine, partition)
	ctx, s.stop = context.WithCancel(ctx)
	n.shards[partition] = s
	n.running++
	tasks.Go(func() error {
		defer func() {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.running--
		}()
		if err := s.engine.Run(ctx); err != nil && ctx.Err() == nil {
			return fmt.Errorf("partition %d: %w", partition, err)
		}
		return nil
	})
}

// isSpare reports whether the node can do without a shard.
func (n *Node) isSpare(partition int, s *shard) bool {
	switch {
	case slices.Contains(n.assigned, partition) && !n.isLeaving:
		s.relieved = time.Time{}
		return false
	case !s.isLoaded:
		return true
	case partition <= n.partitions && !slices.ContainsFunc(n.others, func(m group.Member) bool {
		return m.Group == n.config.Group && slices.Contains(m.Assigned, partition) && slices.Contains(m.Serves, partition)
	}):
		s.relieved = time.Time{}
		return false
	case s.relieved.IsZero():
		s.relieved = time.Now()
	}
	return time.Since(s.relieved) > overlap
}
