package kafkalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"

	"daybreak/changelog/group"
)

// A group of nodes is a consumer group that commits no offsets. A member's claim travels as its metadata, so to change
// it the member joins again. That costs the others nothing, since reading goes on meanwhile.

const (
	// sessionTimeout is how long a silent member keeps its partitions. It is the least that brokers allow by default.
	sessionTimeout = 6 * time.Second
	heartbeat      = 500 * time.Millisecond
	// steady is the least time between a member's claims. Kafka describes a group only while it is not changing.
	steady = watchPeriod + heartbeat
)

// groupPrefix begins the IDs of the log's consumer groups.
func (c *cluster) groupPrefix() string { return c.topic + ".nodes." }

// Join implements group.Coordinator.
func (l *Log) Join(ctx context.Context, name string, claim func() group.Claim, assigned func([]int)) error {
	c := l.cluster
	b := &balancer{topic: c.topic, claim: claim}
	consumers, err := kafka.NewConsumerGroup(kafka.ConsumerGroupConfig{
		ID: c.groupPrefix() + name, Brokers: c.brokers, Topics: []string{c.topic}, GroupBalancers: []kafka.GroupBalancer{b},
		Dialer:            &kafka.Dialer{ClientID: "daybreak", TLS: c.tls, SASLMechanism: c.sasl, Timeout: 2 * sessionTimeout},
		HeartbeatInterval: heartbeat, SessionTimeout: sessionTimeout, RebalanceTimeout: 2 * sessionTimeout, JoinGroupBackoff: heartbeat,
	})
	if err != nil {
		return err
	}
	defer consumers.Close()
	for failing := time.Now(); ; {
		generation, err := consumers.Next(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case isRefusal(err):
			return c.explainRefusal(err)
		case err == nil:
			var partitions []int
			for _, p := range generation.Assignments[c.topic] {
				partitions = append(partitions, p.ID)
			}
			assigned(partitions)
			announced := b.keep(partitions)
			generation.Start(func(ctx context.Context) { awaitChange(ctx, announced, claim) })
			failing = time.Time{}
		case failing.IsZero():
			failing = time.Now()
		case time.Since(failing) > time.Minute:
			slog.Warn("waiting to join the group of nodes", "error", c.explain(err))
			failing = time.Now()
		}
	}
}

// awaitChange returns when the generation ends, or ends it because a claim is out of date.
func awaitChange(ctx context.Context, announced group.Claim, claim func() group.Claim) {
	for wait := steady; ; wait = heartbeat / 5 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		if !claim().Equal(announced) {
			return
		}
	}
}

// isRefusal is true of the errors about a group that trying again will not cure.
func isRefusal(err error) bool {
	code, _ := errors.AsType[kafka.Error](err)
	return slices.Contains([]kafka.Error{kafka.GroupAuthorizationFailed, kafka.TopicAuthorizationFailed, kafka.InconsistentGroupProtocol,
		kafka.InvalidGroupId, kafka.InvalidSessionTimeout, kafka.GroupMaxSizeReached}, code)
}

func (c *cluster) explainRefusal(err error) error {
	switch {
	case errors.Is(err, kafka.GroupAuthorizationFailed):
		err = fmt.Errorf("%w: allow the user Read and Describe on the groups that begin with %s", err, c.groupPrefix())
	case errors.Is(err, kafka.InconsistentGroupProtocol):
		err = fmt.Errorf("%w: the group's members have another secret, or are not nodes of this version: give the same secret, or another --cluster", err)
	case errors.Is(err, kafka.InvalidSessionTimeout):
		err = fmt.Errorf("%w: set the brokers' group.min.session.timeout.ms to %d or less", err, sessionTimeout.Milliseconds())
	}
	return c.explain(err)
}

// balancer is a member's side of the group's protocol.
type balancer struct {
	topic string
	claim func() group.Claim

	mu sync.Mutex
	// self has the claim last sent, and the partitions last received.
	self group.Member
}

// ProtocolName has the version of the metadata, and the key. Kafka admits no member whose protocol differs from the others'.
func (b *balancer) ProtocolName() string { return "daybreak-1-" + b.claim().Key }

func (b *balancer) UserData() ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.self.Claim = b.claim()
	return json.Marshal(b.self)
}

// keep notes an assignment, and returns the claim that led to it.
func (b *balancer) keep(partitions []int) group.Claim {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.self.Assigned = partitions
	return b.self.Claim
}

// AssignGroups runs on the one member that Kafka has chosen for it.
func (b *balancer) AssignGroups(joined []kafka.GroupMember, _ []kafka.Partition) kafka.GroupMemberAssignments {
	members := make([]group.Member, len(joined))
	for i, m := range joined {
		if json.Unmarshal(m.UserData, &members[i]) != nil {
			members[i].IsLeaving = true
		}
	}
	assignments := kafka.GroupMemberAssignments{}
	for i, share := range group.Balance(members) {
		assignments[joined[i].ID] = map[string][]int{b.topic: share}
	}
	return assignments
}
