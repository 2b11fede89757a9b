// Package cluster makes an aggregator one of several nodes that share a log's partitions.
//
// The log's coordinator assigns the partitions. A node runs a shard for each of its own, and goes on running one that
// it has lost until the next holder serves it. Nothing depends on there being only one holder, since a shard is a
// function of the log: any of them gives the same answer at the same moment.
package cluster

import (
	"context"
	"crypto/tls"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"daybreak/aggregator/internal/engine"
	"daybreak/changelog/group"
)

// Config describes a node.
type Config struct {
	// Group names those that it shares the partitions with, and Address is where all others reach it.
	Group, Address string
	// Listener takes their connections, and TLS is from Credentials.
	Listener net.Listener
	TLS      *tls.Config
	// HandOver is the longest that it waits, when it is stopped, for others to serve its partitions.
	HandOver time.Duration
	Logger   *slog.Logger
	// Prepare is given each shard's engine before it runs.
	Prepare func(shard *engine.Engine, partition int)
}

// Node is safe for concurrent use.
type Node struct {
	config      Config
	own         *engine.Engine
	coordinator group.Coordinator
	key         string
	client      *client

	mu sync.Mutex
	// partitions is how many the log has, and assigned has this node's, once hasJoined.
	partitions int
	assigned   []int
	hasJoined  bool
	shards     map[int]*shard
	// running counts those that are stopping too.
	running int
	// others are the other members of all groups.
	others []group.Member
	// doubled is since when another has had this node's address, or zero.
	doubled time.Time
	// isReady and isLeaving stay set.
	isReady, isLeaving bool
}

// NewNode makes an engine, which must not be running yet, a node's own.
func NewNode(own *engine.Engine, coordinator group.Coordinator, config Config) *Node {
	n := &Node{config: config, own: own, coordinator: coordinator, key: keyOf(config.TLS), shards: map[int]*shard{}}
	n.client = newClient(config.TLS, n.answerer, n.Holders)
	own.JoinCluster(n.placements, n.client)
	return n
}

// Ready reports whether the node has loaded the partitions that it was first given. Later moves do not change that.
func (n *Node) Ready() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.isReady
}

// tendPeriod is how often a node compares its shards with its assignment.
const tendPeriod = 100 * time.Millisecond

// Run holds the node's partitions until ctx ends, and then hands them over. The node's own engine must outlast it.
func (n *Node) Run(ctx context.Context) error {
	if err := n.count(ctx); err != nil {
		return err
	}
	staying, leave := context.WithCancel(context.WithoutCancel(ctx))
	defer leave()
	tasks, staying := errgroup.WithContext(staying)
	defer n.client.close()
	tasks.Go(func() error { return serve(staying, n.config.Listener, n.config.TLS, n.answerer) })
	tasks.Go(func() error { return n.coordinator.Join(staying, n.config.Group, n.claim, n.assign) })
	tasks.Go(func() error { return n.coordinator.Watch(staying, n.config.Group, n.meet) })
	tasks.Go(func() error {
		defer leave()
		var overdue <-chan time.Time
		for stop, tick := ctx.Done(), time.Tick(tendPeriod); !n.isFree(); {
			select {
			case <-tick:
				if err := n.count(staying); err != nil {
					return err
				}
				n.tend(staying, tasks)
			case <-stop:
				stop, overdue = nil, time.After(n.config.HandOver)
				n.resign()
			case <-overdue:
				n.config.Logger.Warn("stopping before other nodes serve this one's partitions: a longer --hand-over would wait for them")
				return nil
			case <-staying.Done():
				return nil
			}
		}
		return nil
	})
	return tasks.Wait()
}

// count learns the number of partitions, which changes when capture is given another.
func (n *Node) count(ctx context.Context) error {
	partitions, err := n.own.Partitions(ctx)
	if err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.partitions = partitions
	return nil
}

func (n *Node) claim() group.Claim {
	n.mu.Lock()
	defer n.mu.Unlock()
	c := group.Claim{Address: n.config.Address, Key: n.key, Partitions: n.partitions, IsLeaving: n.isLeaving}
	for _, p := range slices.Sorted(maps.Keys(n.shards)) {
		if n.shards[p].serves() {
			c.Serves = append(c.Serves, p)
		}
	}
	return c
}

func (n *Node) assign(partitions []int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.hasJoined || !slices.Equal(partitions, n.assigned) {
		n.config.Logger.Info("partitions were assigned", "cluster", n.config.Group, "to this node", partitions, "of", n.partitions)
	}
	n.assigned, n.hasJoined = partitions, true
}

// meet takes the members of all groups. One with this node's address is itself, or a forerunner that was killed. One
// with another key is of another cluster.
func (n *Node) meet(members []group.Member) {
	n.mu.Lock()
	defer n.mu.Unlock()
	members = slices.DeleteFunc(members, func(m group.Member) bool { return m.Key != n.key })
	n.others = slices.DeleteFunc(members, func(m group.Member) bool { return m.Address == n.config.Address })
	switch {
	case len(members)-len(n.others) < 2:
		n.doubled = time.Time{}
	case n.doubled.IsZero():
		n.doubled = time.Now()
	case time.Since(n.doubled) > time.Minute/2:
		n.config.Logger.Error("another node has this one's address: give each its own --cluster-listen or --cluster-advertise", "address", n.config.Address)
		n.doubled = time.Now()
	}
}

func (n *Node) resign() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.isLeaving = true
}

// isFree reports whether the node is leaving, and has nothing to hand over or nobody to hand it to.
func (n *Node) isFree() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.isLeaving && (len(n.shards) == 0 ||
		!slices.ContainsFunc(n.others, func(m group.Member) bool { return m.Group == n.config.Group && !m.IsLeaving }))
}
