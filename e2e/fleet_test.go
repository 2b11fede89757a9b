package e2e

import (
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"time"

	"daybreak/e2e/rig"
)

// A storm on a sharded log has a fleet in place of its aggregator: three shards on the nodes of one group, and a
// replica of each on those of another.
const (
	shardCount   = 3
	largestGroup = 4
)

var fleetGroups = []string{"main", "replica"}

type fleet struct {
	mu sync.Mutex
	// running has the nodes of each group, and started all that there have been.
	running map[string][]*rig.Pipeline
	started []*rig.Pipeline
}

func (f *fleet) of(groups ...string) (nodes []*rig.Pipeline) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, group := range groups {
		nodes = append(nodes, f.running[group]...)
	}
	return nodes
}

// server returns the aggregator, or any node. It may be down.
func (s *storm) server() *rig.Pipeline {
	if nodes := s.fleet.of(fleetGroups...); len(nodes) > 0 {
		return nodes[rand.IntN(len(nodes))]
	}
	return s.pipeline
}

func (s *storm) addNode(group string) {
	node := startNode(s.T, s.pipeline, group)
	s.fleet.mu.Lock()
	defer s.fleet.mu.Unlock()
	s.fleet.running[group], s.fleet.started = append(s.fleet.running[group], node), append(s.fleet.started, node)
}

// takeNode returns one of a group's nodes, which the caller is to end.
func (s *storm) takeNode(group string) *rig.Pipeline {
	s.fleet.mu.Lock()
	defer s.fleet.mu.Unlock()
	nodes := s.fleet.running[group]
	i := s.random.IntN(len(nodes))
	node := nodes[i]
	s.fleet.running[group] = slices.Delete(nodes, i, i+1)
	return node
}

// killNodes kills up to so many of each of some groups.
func (s *storm) killNodes(most int, groups ...string) {
	for _, group := range groups {
		for range min(most, len(s.fleet.of(group))) {
			must(s.T, s.takeNode(group).Kill())
		}
	}
}

// fillGroups starts nodes until the first group has two, and the other one.
func (s *storm) fillGroups() {
	for i, group := range fleetGroups {
		for len(s.fleet.of(group)) < 2-i {
			s.addNode(group)
		}
	}
}

// settle waits until no partition is on the move.
func (s *storm) settle() {
	holders := 0
	for _, group := range fleetGroups {
		holders += min(len(s.fleet.of(group)), shardCount)
	}
	awaitShards(s.T, s.server(), shardCount*len(fleetGroups), holders)
}

// nodeFaults leave moves under way, for the next fault to meet.
func (s *storm) nodeFaults() []fault {
	anyGroup := func() string { return fleetGroups[s.random.IntN(len(fleetGroups))] }
	return []fault{
		{"add a node", func() {
			group := anyGroup()
			if len(s.fleet.of(group)) == largestGroup {
				must(s.T, s.takeNode(group).Stop())
			}
			s.addNode(group)
		}},
		{"remove a node", func() {
			group := anyGroup()
			if len(s.fleet.of(group)) == 1 {
				s.addNode(group)
			}
			must(s.T, s.takeNode(group).Stop())
		}},
		{"kill a node", func() {
			group := anyGroup()
			if s.killNodes(1, group); len(s.fleet.of(group)) == 0 {
				s.addNode(group)
			}
		}},
		{"kill a node and every replica", func() {
			s.killNodes(1, fleetGroups[0])
			s.killNodes(largestGroup, fleetGroups[1])
			s.pause()
			s.fillGroups()
		}},
		{"freeze a node", func() {
			nodes := s.fleet.of(anyGroup())
			pid := nodes[s.random.IntN(len(nodes))].Process(rig.Aggregate).Pid()
			must(s.T, syscall.Kill(pid, syscall.SIGSTOP))
			time.Sleep(s.moment(9000)) // Kafka gives it up after six seconds.
			must(s.T, syscall.Kill(pid, syscall.SIGCONT))
		}},
	}
}

// amongNodeFaults adds those to a few of the others. A move takes seconds, so a round of all would be too long.
func (s *storm) amongNodeFaults(others []fault) []fault {
	faults := s.nodeFaults()
	for _, i := range s.random.Perm(len(others))[:4] {
		faults = append(faults, others[i])
	}
	return faults
}
