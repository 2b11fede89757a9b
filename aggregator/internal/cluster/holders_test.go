package cluster

import (
	"fmt"
	"slices"
	"testing"

	"daybreak/aggregator/internal/engine"
	"daybreak/changelog/group"
)

func member(name, address string, assigned, serves []int) group.Member {
	return group.Member{Claim: group.Claim{Address: address, Serves: serves}, Group: name, Assigned: assigned}
}

func TestHoldersComeBestFirst(t *testing.T) {
	n, one := &Node{config: Config{Group: "b", Address: "self"}, partitions: 2}, []int{1}
	n.meet([]group.Member{
		member("a", "a-loading", one, nil), member("a", "a-old", nil, one), member("b", "b-loading", one, nil),
		member("b", "self", nil, one), member("b", "b-old", nil, one), member("b", "b-idle", nil, nil),
		{Claim: group.Claim{Address: "stranger", Key: "other", Serves: one}, Group: "c", Assigned: one},
	})
	if got, want := n.Holders(1), []string{"b-old", "a-old", "b-loading", "a-loading"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	const want = "[{1 a a-loading loading <nil>} {1 a a-old handing over <nil>} {1 b b-loading loading <nil>} {1 b b-old handing over <nil>} {2   missing <nil>}]"
	if got := fmt.Sprint(n.placements()); got != want {
		t.Errorf("got %s", got)
	}
}

func TestShardThatLacksATableGivesWay(t *testing.T) {
	full := &shard{engine: new(engine.Engine), condition: engine.Condition{IsCurrent: true, IsFull: true}}
	n := &Node{shards: map[int]*shard{1: full, 2: full}, others: []group.Member{member("a", "old", nil, []int{1})}}
	if n.Shard(1) != nil || n.Shard(2) == nil {
		t.Error("it should answer for the partition that no other node serves, and only for that")
	}
}

func TestShardRunsOnUntilItsSuccessorServes(t *testing.T) {
	one := []int{1}
	for name, c := range map[string]struct {
		other   group.Member
		isSpare bool
	}{
		"its successor is loading":    {member("a", "other", one, nil), false},
		"only a replica serves it":    {member("b", "other", one, one), false},
		"another is handing over too": {member("a", "other", nil, one), false},
		"its successor serves it":     {member("a", "other", one, one), true},
	} {
		n, s := &Node{config: Config{Group: "a"}, partitions: 1, others: []group.Member{c.other}}, &shard{isLoaded: true}
		if n.isSpare(1, s) {
			t.Errorf("%s: it stops before the others can have heard", name)
		}
		if !s.relieved.IsZero() {
			s.relieved = s.relieved.Add(-2 * overlap)
		}
		if n.isSpare(1, s) != c.isSpare {
			t.Errorf("%s: spare is %t", name, !c.isSpare)
		}
	}
}
