package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"daybreak/changelog"
	"daybreak/changelog/filelog"
)

// retentionFlags say how much of a local log is kept. Kafka has its topic's settings for that.
type retentionFlags struct {
	Retention     period   `placeholder:"TIME" help:"How far back a local log can be replayed, such as 36h. Default: 168h, seven days."`
	RetentionSize byteSize `placeholder:"SIZE" help:"The most that a local log keeps, such as 50GB. Default: half of the room that its disk has for it."`
}

// retaining runs capture, and meanwhile removes what is old from its log.
func (f retentionFlags) retaining(ctx context.Context, log changelog.Log, capture func() error) error {
	local, isLocal := log.(*filelog.Log)
	if !isLocal {
		if f != (retentionFlags{}) {
			return errors.New("--retention and --retention-size are for a local log: on Kafka, set the topic's retention.ms and retention.bytes")
		}
		return capture()
	}
	if err := local.SetRetention(filelog.Retention{Age: time.Duration(f.Retention), Size: int64(f.RetentionSize)}); err != nil {
		return fmt.Errorf("--retention: %w", err)
	}
	var trimming sync.WaitGroup
	defer trimming.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	trimming.Go(func() { local.Retain(ctx) })
	return capture()
}
