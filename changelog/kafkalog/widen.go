package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"
)

// Widen implements changelog.Log.
func (l *Log) Widen(ctx context.Context, partitions int) error {
	if len(l.Partitions()) >= partitions {
		return nil
	}
	c := l.cluster
	ctx, release := c.whileOpen(ctx)
	defer release()
	err := c.retry(ctx, func() error {
		created, err := c.client.CreatePartitions(ctx, &kafka.CreatePartitionsRequest{
			Topics: []kafka.TopicPartitionsConfig{{Name: c.topic, Count: int32(partitions)}},
		})
		if err != nil {
			return err
		}
		// A refusal does not count if another process has made them.
		if c.awaitPartitions(ctx, partitions) {
			return nil
		}
		if err = created.Errors[c.topic]; err == nil || errors.Is(err, kafka.InvalidPartitionNumber) {
			err = kafka.LeaderNotAvailable
		}
		return fmt.Errorf("give topic %s more partitions, as does kafka-topics.sh --alter --topic %[1]s --partitions %d: %w", c.topic, partitions, err)
	})
	if err == nil {
		l.addPartitions(partitions)
	}
	return err
}

// awaitPartitions reports whether the client comes to know of so many as it refreshes its metadata.
func (c *cluster) awaitPartitions(ctx context.Context, partitions int) bool {
	for began := time.Now(); ctx.Err() == nil && time.Since(began) < 2*metadataTTL; time.Sleep(20 * time.Millisecond) {
		metadata, err := c.client.Metadata(ctx, &kafka.MetadataRequest{Topics: []string{c.topic}})
		if err == nil && len(metadata.Topics[0].Partitions) >= partitions {
			return true
		}
	}
	return false
}
