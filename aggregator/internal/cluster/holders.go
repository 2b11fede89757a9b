package cluster

import (
	"cmp"
	"slices"

	"daybreak/aggregator/internal/engine"
	"daybreak/changelog/group"
	"daybreak/internal/monitor"
	"daybreak/internal/sqlstate"
)

// The states of a partition on a node, from the best to ask to the worst, and of one that is on none.
const (
	serving     = "serving"
	handingOver = "handing over"
	loading     = "loading"
	missing     = "missing"
)

// stateOf returns "" for a partition that is not on the node.
func stateOf(isAssigned, isServed bool) string {
	switch {
	case isServed && isAssigned:
		return serving
	case isServed:
		return handingOver
	case isAssigned:
		return loading
	default:
		return ""
	}
}

func stateOn(m group.Member, partition int) string {
	return stateOf(slices.Contains(m.Assigned, partition), slices.Contains(m.Serves, partition))
}

// Shard returns the engine of a partition, or nil unless it is on this node and has caught up with the log. One that
// lacks a table answers only where no other node can.
func (n *Node) Shard(partition int) *engine.Engine {
	n.mu.Lock()
	defer n.mu.Unlock()
	s := n.shards[partition]
	if s == nil || !s.condition.IsCurrent ||
		!s.condition.IsWhole && slices.ContainsFunc(n.others, func(m group.Member) bool { return slices.Contains(m.Serves, partition) }) {
		return nil
	}
	return s.engine
}

// Holders returns the addresses of the other nodes that have a partition: those that have loaded it first, and among
// them those of this node's group. A node that has died is listed for some seconds more.
func (n *Node) Holders(partition int) (addresses []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	var ranked [4][]string
	for _, m := range n.others {
		state, rank := stateOn(m, partition), 0
		if state == loading {
			rank += 2
		}
		if m.Group != n.config.Group {
			rank++
		}
		if state != "" {
			ranked[rank] = append(ranked[rank], m.Address)
		}
	}
	return slices.Concat(ranked[:]...)
}

// Missing is the error of a statement that no holder of a partition has answered. cause is the last one's, or nil.
func Missing(partition int, cause error) error {
	err := sqlstate.ConnectionFailure.Errorf("shard %d is missing: no node that holds it has answered", partition).
		WithHint("Try again once it has moved. daybreak.shards says where each is. A second --cluster group keeps a replica of all.")
	if cause != nil {
		err.Detail = "The last attempt failed: " + cause.Error()
	}
	return err
}

// placements returns the rows of daybreak.shards.
func (n *Node) placements() (rows []engine.Placement) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for p := 1; p <= n.partitions; p++ {
		first := len(rows)
		if s := n.shards[p]; s != nil {
			state := cmp.Or(stateOf(slices.Contains(n.assigned, p), s.serves()), loading)
			rows = append(rows, engine.Placement{Partition: p, Group: n.config.Group, Node: n.config.Address, State: state, Local: new(s.condition)})
		}
		for _, m := range n.others {
			if state := stateOn(m, p); state != "" {
				rows = append(rows, engine.Placement{Partition: p, Group: m.Group, Node: m.Address, State: state})
			}
		}
		if len(rows) == first {
			rows = append(rows, engine.Placement{Partition: p, State: missing})
		}
	}
	return rows
}

// Measure is a monitor.Source.
func (n *Node) Measure(r monitor.Report) {
	const served = "served"
	shards, best := map[string]int{serving: 0, loading: 0, handingOver: 0}, map[int]string{}
	var lag float64
	for _, p := range n.placements() {
		if p.Local != nil {
			shards[p.State]++
			lag = max(lag, p.Local.Lag.Seconds())
		}
		if p.State == serving || p.State == handingOver {
			best[p.Partition] = served
		} else {
			best[p.Partition] = cmp.Or(best[p.Partition], p.State)
		}
	}
	partitions := map[string]int{served: 0, loading: 0, missing: 0}
	for _, state := range best {
		partitions[state]++
	}
	r.Gauges("cluster_partitions", "Partitions of the log, by their best state on any node.", "state", partitions)
	r.Gauges("cluster_shards", "Shards on this node, by their state in daybreak.shards.", "state", shards)
	r.Gauge("cluster_shard_lag_seconds", "Age of the newest state of the shard on this node that is furthest behind.", lag)
}
