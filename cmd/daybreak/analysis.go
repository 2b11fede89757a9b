package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"daybreak/aggregator"
	"daybreak/changelog"
	"daybreak/changelog/filelog"
)

type analysisFlags struct {
	Preload []string `placeholder:"PATTERN" help:"With --checkpoints and no log: the tables and views to load at once, or none. The rest are loaded on first use. Default: all."`
}

var errPreloadWithLog = errors.New("--preload is for an analysis node, which has --checkpoints and no log: one that follows a log needs every table")

// isAnalysis reports whether the command has checkpoints and no log.
func (c *aggregateCommand) isAnalysis() bool {
	return c.Checkpoints != "" && c.Log == "" && !filelog.Exists(c.dir())
}

func (c *aggregateCommand) analyse(ctx context.Context, server *aggregator.Aggregator, checkpoints aggregator.Checkpoints) error {
	preload := trimmed(c.Preload)
	if len(preload) == 0 {
		preload = []string{"*"}
	} else if slices.Equal(preload, []string{"none"}) {
		preload = nil
	}
	err := c.withPrivateLog("", func(own changelog.Log) error { return server.Analyse(ctx, own, checkpoints, preload) })
	if errors.Is(err, aggregator.ErrNoCheckpoint) {
		return fmt.Errorf("%w, and no log at %s: give the --checkpoints of an aggregator that has run, or the --log to follow", err, c.dir())
	}
	return err
}
