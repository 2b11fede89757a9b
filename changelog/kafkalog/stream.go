package kafkalog

import (
	"bytes"
	"cmp"
	"context"
	"sync"

	"daybreak/changelog"
)

const (
	// maxQueued is the bytes that may await the broker's answer. Beyond it Append waits.
	maxQueued = 16 << 20
	// A partition from 1 is read only after a Sync, so its records wait for that, or until there are lazyBytes. There
	// can be many such partitions, so each queues less.
	lazyBytes, maxQueuedLazily = 256 << 10, 2 * maxBatch
	// batchOverhead and recordOverhead bound what Kafka adds to a batch and to each record.
	batchOverhead  = 128
	recordOverhead = 32
)

// stream is one partition. Append queues records, and its producer sends all that are waiting as soon as the batch
// before is answered.
type stream struct {
	*producer
	partition int

	mu sync.Mutex // Guards the following.
	// queue has the records not yet acknowledged, of size bytes. They follow acknowledged others.
	queue        [][]byte
	size         int
	acknowledged int
	// sending counts those of them that are in flight, and awaited is how many a Sync wants acknowledged.
	sending, awaited int
	// failure is final, since no record may follow one that was dropped.
	failure error
	// changed is closed and replaced when the queue shrinks or the stream fails.
	changed chan struct{}
}

// await waits until done or a failure. It needs mu, which it releases meanwhile.
func (s *stream) await(ctx context.Context, done func() bool) error {
	for s.failure == nil && !done() && ctx.Err() == nil {
		changed := s.changed
		s.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		s.mu.Lock()
	}
	if s.failure != nil || done() {
		return s.failure
	}
	return ctx.Err()
}

// Append implements changelog.Stream.
func (s *stream) Append(ctx context.Context, records ...[]byte) error {
	if err := cmp.Or(ctx.Err(), changelog.CheckSizes(records)); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.await(ctx, func() bool { return s.size < maxQueuedLazily || s.partition == 0 && s.size < maxQueued }); err != nil {
		return err
	}
	for _, record := range records {
		s.queue, s.size = append(s.queue, bytes.Clone(record)), s.size+len(record)+recordOverhead
	}
	s.nudgeIfDue()
	return nil
}

// nudgeIfDue needs mu.
func (s *stream) nudgeIfDue() {
	if len(s.queue) > 0 && (s.partition == 0 || s.size >= lazyBytes || s.acknowledged+s.sending < s.awaited) {
		s.nudge()
	}
}

// Sync implements changelog.Stream. Durable means that every replica in sync has acknowledged.
func (s *stream) Sync(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	appended := s.acknowledged + len(s.queue)
	s.awaited = appended
	s.nudgeIfDue()
	return s.await(ctx, func() bool { return s.acknowledged >= appended })
}

// nextBatch returns nil if the queue is empty.
func (s *stream) nextBatch() *batch {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) == 0 {
		return nil
	}
	size := 0
	for _, record := range s.queue {
		if batchOverhead+size+len(record)+recordOverhead > maxBatch {
			break
		}
		s.sending, size = s.sending+1, size+len(record)+recordOverhead
	}
	return &batch{stream: s, records: s.queue[:s.sending], size: size}
}

// remove takes a batch that was acknowledged off the queue.
func (s *stream) remove(b *batch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(b.records)
	s.queue, s.size, s.acknowledged, s.sending = s.queue[s.sending:], s.size-b.size, s.acknowledged+s.sending, 0
	s.nudgeIfDue()
	s.announce()
}

func (s *stream) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = err
	s.announce()
}

func (s *stream) announce() {
	close(s.changed)
	s.changed = make(chan struct{})
}
