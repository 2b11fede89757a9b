// Package kafkalog keeps the change log in three Kafka topics.
package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"daybreak/changelog"
)

const (
	openTimeout  = 20 * time.Second
	closeTimeout = 5 * time.Second
)

// Log is a topic of frames, with one of requests and one of definitions beside it.
type Log struct {
	cluster               *cluster
	requests, definitions changelog.Stream
	// lead has partition 0. shards has all the others, which are synced together.
	lead      changelog.Stream
	shards    *producer
	widening  sync.Mutex
	producers sync.WaitGroup
	lifetime  changelog.Lifetime
}

// Open opens the log at kafka://[user:password@]host:port[,host:port...]/topic[?options], creating the topics that
// are missing. docs/formats.md lists the options. Open fails if the brokers cannot be reached; later calls wait for
// them, and warn of that on the default logger.
func Open(ctx context.Context, url string) (*Log, error) {
	c, topics, err := locate(url)
	if err != nil {
		return nil, err
	}
	l := &Log{cluster: c}

	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	// The named topic comes first, so that nothing is created beside one that is refused.
	partitions, err := l.prepare(ctx, topics[2])
	if err == nil {
		var group errgroup.Group
		for _, t := range topics[:2] {
			group.Go(func() error {
				_, err := l.prepare(ctx, t)
				return err
			})
		}
		err = group.Wait()
	}
	if err != nil {
		l.cluster.close()
		return nil, l.cluster.explain(err)
	}
	l.lifetime = changelog.Lifetime(topics[2].found)
	l.requests, l.definitions = l.newProducer(topics[0]).newStream(0), l.newProducer(topics[1]).newStream(0)
	l.lead, l.shards = l.newProducer(topics[2]).newStream(0), l.newProducer(topics[2])
	l.addPartitions(partitions)
	return l, nil
}

// locate returns the cluster that a URL names, and the topics of requests, definitions and frames.
func locate(url string) (*cluster, []*topic, error) {
	t, err := parseURL(url)
	if err != nil {
		return nil, nil, fmt.Errorf("the log's URL is not valid: %w (the form is kafka://[user:password@]host:port[,host:port]/topic[?tls=true])", err)
	}
	frames := changelog.LifetimeFor(changelog.DefaultRetention)
	topics := []*topic{
		{name: t.topic + ".requests", kept: 10 * time.Minute, segmentSpan: 10 * time.Minute},
		{name: t.topic + ".definitions"},
		{name: t.topic, kept: time.Duration(frames), segmentSpan: frames.SegmentSpan()},
	}
	return newCluster(t, []string{topics[0].name, topics[1].name, topics[2].name}), topics, nil
}

// prepare waits until a topic exists, and returns its number of partitions.
func (l *Log) prepare(ctx context.Context, t *topic) (partitions int, err error) {
	for {
		if partitions, err = t.prepare(ctx, l.cluster.client); !isSettling(err) {
			return partitions, err
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			return 0, errors.Join(ctx.Err(), err)
		}
	}
}

func (l *Log) newProducer(t *topic) *producer {
	p := &producer{cluster: l.cluster, topic: t.name, wake: make(chan struct{}, 1)}
	l.producers.Go(p.run)
	return p
}

func (l *Log) addPartitions(upTo int) {
	l.widening.Lock()
	defer l.widening.Unlock()
	for n := 1 + len(l.shards.all()); n < upTo; n++ {
		l.shards.newStream(n)
	}
}

// Requests implements changelog.Log.
func (l *Log) Requests() changelog.Stream { return l.requests }

// Definitions implements changelog.Log.
func (l *Log) Definitions() changelog.Stream { return l.definitions }

// Partitions implements changelog.Log.
func (l *Log) Partitions() []changelog.Stream {
	partitions := []changelog.Stream{l.lead}
	for _, s := range l.shards.all() {
		partitions = append(partitions, s)
	}
	return partitions
}

// Lifetime implements changelog.Log. It is the topic's retention.ms as the log was opened.
func (l *Log) Lifetime() changelog.Lifetime { return l.lifetime }

// Close implements changelog.Log.
func (l *Log) Close() (err error) {
	if l.cluster.open.Err() != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	for _, s := range append(l.Partitions(), l.requests, l.definitions) {
		if failure := s.Sync(ctx); failure != nil && err == nil {
			err = fmt.Errorf("the last records may not have reached Kafka: %w", failure)
		}
	}
	l.cluster.close()
	l.producers.Wait()
	return err
}
