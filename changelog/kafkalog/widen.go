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
	began := time.Now()
	err := c.retry(ctx, func() error {
		metadata, err := c.client.Metadata(ctx, &kafka.MetadataRequest{Topics: []string{c.topic}})
		if err != nil || len(metadata.Topics[0].Partitions) >= partitions {
			return err
		}
		created, err := c.client.CreatePartitions(ctx, &kafka.CreatePartitionsRequest{
			Topics: []kafka.TopicPartitionsConfig{{Name: c.topic, Count: int32(partitions)}},
		})
		if err != nil {
			return err
		}
		// The metadata may be old. Then they exist already, and a user who may not alter the topic has no need to.
		switch err := created.Errors[c.topic]; {
		case err == nil, errors.Is(err, kafka.InvalidPartitionNumber):
			return nil
		case time.Since(began) < 2*metadataTTL:
			return errors.New(err.Error())
		default:
			return fmt.Errorf("give topic %s %d partitions, which takes Alter on it, or kafka-topics.sh --alter --topic %[1]s --partitions %[2]d: %w",
				c.topic, partitions, err)
		}
	})
	if err == nil {
		l.addPartitions(partitions)
	}
	return err
}
