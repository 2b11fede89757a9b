package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"

	"daybreak/changelog/group"
	"daybreak/internal/testenv"
)

// background runs something until the test ends, or the function that it returns is called.
func background(t *testing.T, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		must(t, <-ended)
	})
	t.Cleanup(stop)
	return stop
}

func TestGroupsShareOutAndSeeEachOther(t *testing.T) {
	t.Parallel()
	b, topic := testenv.Kafka(t), newTopic()
	at := func(topic string) *Log {
		return open(t, "kafka://"+url.UserPassword(b.User, b.Password).String()+"@"+b.SASLAddr+"/"+topic+"?ca="+b.CertFile)
	}
	log := at(topic)
	var isLeaving atomic.Bool
	join := func(log *Log, name, address string) (leave func()) {
		return background(t, func(ctx context.Context) error {
			return log.Join(ctx, name, func() group.Claim {
				return group.Claim{Address: address, Partitions: 2, IsLeaving: address == "a2" && isLeaving.Load()}
			}, func([]int) {})
		})
	}
	var seen atomic.Value
	await := func(want string) {
		t.Helper()
		for deadline := time.Now().Add(2 * time.Minute); seen.Load() != want; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("the members are %v, want %s", seen.Load(), want)
			}
		}
	}
	join(at(topic+".nodes"), "x", "another log's")
	join(log, "a", "a1")
	join(log, "b", "b1")
	background(t, func(ctx context.Context) error {
		return log.Watch(ctx, "a", func(members []group.Member) {
			var lines []string
			for _, m := range members {
				lines = append(lines, fmt.Sprint(m.Group, ":", m.Address, m.Assigned))
			}
			slices.Sort(lines)
			seen.Store(strings.Join(lines, " "))
		})
	})
	await("a:a1[1 2] b:b1[1 2]")
	leave := join(log, "a", "a2")
	await("a:a1[1] a:a2[2] b:b1[1 2]")
	isLeaving.Store(true)
	await("a:a1[1 2] a:a2[] b:b1[1 2]")
	leave()
	await("a:a1[1 2] b:b1[1 2]")
}

func TestGroupOfAnotherProgramIsRefused(t *testing.T) {
	t.Parallel()
	log := open(t, create(t, 1))
	c := log.cluster
	other, err := kafka.NewConsumerGroup(kafka.ConsumerGroupConfig{
		ID: c.groupPrefix() + "a", Brokers: c.brokers, Topics: []string{c.topic}, JoinGroupBackoff: heartbeat,
	})
	must(t, err)
	defer other.Close()
	for _, err := other.Next(t.Context()); err != nil; _, err = other.Next(t.Context()) {
		t.Log(err) // A new broker has no coordinator at first.
	}
	err = log.Join(t.Context(), "a", func() group.Claim { return group.Claim{} }, func([]int) {})
	if !errors.Is(err, kafka.InconsistentGroupProtocol) || !strings.Contains(err.Error(), "another --cluster") {
		t.Errorf("got %v", err)
	}
}
