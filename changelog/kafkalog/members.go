package kafkalog

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"

	"daybreak/changelog/group"
)

const (
	watchPeriod = 500 * time.Millisecond
	// listPeriod is longer, because a list has all of the brokers' groups.
	listPeriod = 5 * time.Second
)

// Watch implements group.Coordinator.
func (l *Log) Watch(ctx context.Context, own string, each func([]group.Member)) error {
	c, groups := l.cluster, map[string][]group.Member{own: nil}
	for listed := (time.Time{}); ; {
		if time.Since(listed) > listPeriod && c.findGroups(ctx, groups) {
			listed = time.Now()
		}
		var members []group.Member
		for _, name := range slices.Sorted(maps.Keys(groups)) {
			switch found, isSettled, err := c.describeGroup(ctx, name); {
			case isRefusal(err):
				return c.explainRefusal(err)
			case isSettled && len(found) == 0 && name != own:
				delete(groups, name)
			case isSettled:
				groups[name] = found
			}
			members = append(members, groups[name]...)
		}
		each(members)
		select {
		case <-time.After(watchPeriod):
		case <-ctx.Done():
			return nil
		}
	}
}

// findGroups adds the log's groups to a set, and reports whether the brokers answered.
func (c *cluster) findGroups(ctx context.Context, groups map[string][]group.Member) bool {
	listed, err := c.client.ListGroups(ctx, new(kafka.ListGroupsRequest))
	if err != nil {
		return false
	}
	for _, g := range listed.Groups {
		if name, isOurs := strings.CutPrefix(g.GroupID, c.groupPrefix()); isOurs && groups[name] == nil {
			groups[name] = nil
		}
	}
	return listed.Error == nil
}

// describeGroup gives no members unless the group is settled.
func (c *cluster) describeGroup(ctx context.Context, name string) (members []group.Member, isSettled bool, err error) {
	response, err := c.client.DescribeGroups(ctx, &kafka.DescribeGroupsRequest{GroupIDs: []string{c.groupPrefix() + name}})
	if err != nil || len(response.Groups) != 1 {
		return nil, false, err
	}
	described := response.Groups[0]
	if described.Error != nil || !slices.Contains([]string{"Stable", "Empty", "Dead"}, described.GroupState) {
		return nil, false, described.Error
	}
	for _, m := range described.Members {
		// Another topic's name may begin with the prefix.
		member := group.Member{Group: name}
		if !slices.Contains(m.MemberMetadata.Topics, c.topic) || json.Unmarshal(m.MemberMetadata.UserData, &member) != nil {
			continue
		}
		member.Assigned = nil
		for _, topic := range m.MemberAssignments.Topics {
			member.Assigned = append(member.Assigned, topic.Partitions...)
		}
		members = append(members, member)
	}
	return members, true, nil
}
