package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/produce"
	"golang.org/x/sync/errgroup"

	"daybreak/changelog"
)

// maxRound is the most bytes that are sent at a time, which is well under a broker's socket.request.max.bytes.
const maxRound = 32 << 20

// producer empties the queues of some partitions of a topic, in rounds of one request to each of their leaders.
// With one batch in flight on a partition a retry can repeat records, but no record can overtake another.
type producer struct {
	cluster *cluster
	topic   string
	wake    chan struct{}

	mu      sync.Mutex // Guards the following.
	streams []*stream
	failure error
}

// batch is the records at the head of a stream's queue.
type batch struct {
	stream  *stream
	records [][]byte
	size    int
	isSent  bool
}

func (p *producer) newStream(partition int) *stream {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := &stream{producer: p, partition: partition, failure: p.failure, changed: make(chan struct{})}
	p.streams = append(p.streams, s)
	return s
}

func (p *producer) all() []*stream {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.streams
}

func (p *producer) nudge() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// run sends until the log is closed or a broker refuses a batch.
func (p *producer) run() {
	ctx := p.cluster.open
	var err error
	for err == nil {
		select {
		case <-p.wake:
			err = p.drain(ctx)
		case <-ctx.Done():
			err = changelog.ErrClosed
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failure = err
	for _, s := range p.streams {
		s.fail(err)
	}
}

// drain sends a batch of each stream that has records.
func (p *producer) drain(ctx context.Context) error {
	for streams := p.all(); len(streams) > 0; {
		var round []*batch
		for size := 0; len(streams) > 0 && size < maxRound; streams = streams[1:] {
			if b := streams[0].nextBatch(); b != nil {
				round, size = append(round, b), size+b.size
			}
		}
		err := p.cluster.retry(ctx, func() error {
			round = slices.DeleteFunc(round, func(b *batch) bool { return b.isSent })
			return p.sendRound(ctx, round)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *producer) sendRound(ctx context.Context, round []*batch) error {
	if len(round) <= 1 {
		return p.send(ctx, round)
	}
	metadata, err := p.cluster.client.Metadata(ctx, &kafka.MetadataRequest{Topics: []string{p.topic}})
	if err != nil {
		return err
	}
	leaders, byLeader := map[int]int{}, map[int][]*batch{}
	for _, partition := range metadata.Topics[0].Partitions {
		leaders[partition.ID] = partition.Leader.ID
	}
	for _, b := range round {
		leader := leaders[b.stream.partition]
		byLeader[leader] = append(byLeader[leader], b)
	}
	var requests errgroup.Group
	for _, batches := range byLeader {
		requests.Go(func() error { return p.send(ctx, batches) })
	}
	return requests.Wait()
}

// send makes one request. kafka.Client has a call only for a single partition.
func (p *producer) send(ctx context.Context, batches []*batch) error {
	if len(batches) == 0 {
		return nil
	}
	topic := produce.RequestTopic{Topic: p.topic}
	for _, b := range batches {
		records := make([]kafka.Record, len(b.records))
		for i, record := range b.records {
			records[i].Value = kafka.NewBytes(record)
		}
		topic.Partitions = append(topic.Partitions,
			produce.RequestPartition{Partition: int32(b.stream.partition), RecordSet: protocol.RecordSet{Records: kafka.NewRecordReader(records...)}})
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	response, err := p.cluster.transport.RoundTrip(ctx, p.cluster.client.Addr,
		&produce.Request{Acks: int16(kafka.RequireAll), Timeout: int32(requestTimeout.Milliseconds() / 2), Topics: []produce.RequestTopic{topic}})
	if err == nil {
		err = acknowledge(batches, response.(*produce.Response))
	}
	if err != nil {
		return fmt.Errorf("write to topic %s: %w", p.topic, err)
	}
	return nil
}

// acknowledge takes the batches that were stored off their queues. It fails unless all were.
func acknowledge(batches []*batch, response *produce.Response) (err error) {
	codes := map[int]kafka.Error{}
	for _, topic := range response.Topics {
		for _, answer := range topic.Partitions {
			codes[int(answer.Partition)] = kafka.Error(answer.ErrorCode)
		}
	}
	for _, b := range batches {
		switch code, answered := codes[b.stream.partition]; {
		case !answered:
			err = errors.New("the broker's answer leaves out a partition")
		case code != 0:
			err = code
		default:
			b.isSent = true
			b.stream.remove(b)
		}
	}
	return err
}
