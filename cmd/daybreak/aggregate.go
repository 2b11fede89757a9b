package main

import (
	"context"

	"daybreak/changelog"
)

type aggregateCommand struct {
	logFlags
	checkpointFlags
	analysisFlags
	serverFlags
	memoryFlags
	clickhouseFlags
	sinkOnlyFlags
	clusterFlags
}

func (c *aggregateCommand) Run(ctx context.Context, console *console) error {
	server, err := c.listen(c.sinkOnlyFlags, c.Clickhouse, console.logger)
	if err != nil {
		return err
	}
	defer server.Close()
	if err := c.joinCluster(server, console.logger); err != nil {
		return err
	}
	c.limitMemory()
	checkpoints, err := c.openCheckpoints(ctx, c.checkpointDir(), console.logger)
	if err != nil {
		return err
	}
	if c.isAnalysis() {
		return c.analyse(ctx, server, checkpoints)
	}
	// A log that an earlier run left in the working directory is easily forgotten.
	if c.Checkpoints != "" && c.Log == "" {
		console.logger.Info("there is a log under --data, so this aggregator follows it: an analysis node needs a --data without one", "log", c.dir())
	}
	if len(trimmed(c.Preload)) > 0 {
		return errPreloadWithLog
	}
	return c.withStageLog(ctx, func(log changelog.Log) error { return server.Run(ctx, log, checkpoints) })
}
