package main

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"daybreak/aggregator"
	"daybreak/capture"
	"daybreak/changelog"
	"daybreak/sink"
)

type runCommand struct {
	sourceFlags
	logFlags
	checkpointFlags
	serverFlags
	memoryFlags
	retentionFlags
	sinkFlags
}

// Validate is called by kong.
func (c *runCommand) Validate() error {
	if err := c.sourceFlags.Validate(); err != nil {
		return err
	}
	if len(c.SinkOnly) > 0 && c.Clickhouse == "" {
		return errors.New("--sink-only needs --clickhouse, or those tables would be kept nowhere")
	}
	return c.checkSink()
}

func (c *runCommand) Run(ctx context.Context, console *console) error {
	server, err := c.listen(c.sinkOnlyFlags, c.Clickhouse, console.logger)
	if err != nil {
		return err
	}
	defer server.Close()
	return c.runStages(ctx, server, console)
}

// runStages runs until ctx ends or a stage fails. Capture starts last: a fault in an address or
// in the log must show before it has made a slot.
func (c *runCommand) runStages(ctx context.Context, server *aggregator.Aggregator, console *console) error {
	memory := c.limitMemory()
	checkpoints, err := c.openCheckpoints(ctx, c.checkpointDir(), console.logger)
	if err != nil {
		return err
	}
	return c.withStageLog(ctx, func(log changelog.Log) error {
		stages, ctx := errgroup.WithContext(ctx)
		stages.Go(func() error { return server.Run(ctx, log, checkpoints) })
		if c.Clickhouse != "" {
			stages.Go(func() error { return c.deliver(ctx, log, memory, console, new(sink.Monitor)) })
		}
		stages.Go(func() error {
			return c.retaining(ctx, log, func() error { return c.capture(ctx, log, memory, console, new(capture.Monitor)) })
		})
		return stages.Wait()
	})
}
