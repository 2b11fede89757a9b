// Package group is the contract by which nodes share out a log's partitions, and find each other. A Coordinator
// keeps the membership. kafkalog has the only one: Kafka's consumer groups.
package group

import (
	"context"
	"slices"
)

// Claim is what a node tells all others.
type Claim struct {
	// Address is where they reach it.
	Address string `json:"address"`
	// Key stands for its secret, and gives nothing away. A group admits no node whose key differs from its members'.
	Key string `json:"key"`
	// Partitions is how many it takes the log to have, after partition 0.
	Partitions int `json:"partitions"`
	// Serves lists those that it has loaded, whether or not they are still assigned to it.
	Serves []int `json:"serves,omitempty"`
	// IsLeaving asks that it be assigned none.
	IsLeaving bool `json:"leaving,omitempty"`
}

// Equal reports whether two claims say the same.
func (c Claim) Equal(other Claim) bool {
	return c.Address == other.Address && c.Key == other.Key && c.Partitions == other.Partitions && c.IsLeaving == other.IsLeaving &&
		slices.Equal(c.Serves, other.Serves)
}

// Member is a node in a group. Each partition is assigned to one member of each group.
type Member struct {
	Claim
	Group    string `json:"-"`
	Assigned []int  `json:"assigned,omitempty"`
}

// Coordinator knows the groups of one log.
type Coordinator interface {
	// Join is a member of a group until ctx ends, or a fault needs a person. It makes known what claim returns, soon
	// after each change, and calls assigned each time that the partitions have been shared out.
	Join(ctx context.Context, group string, claim func() Claim, assigned func(partitions []int)) error
	// Watch calls each with the members of a group and of all others, again and again, on the same terms.
	// A group that is changing, or cannot be seen, is given as it last was.
	Watch(ctx context.Context, group string, each func([]Member)) error
}
