package main

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/alecthomas/kong"

	"daybreak/aggregator"
)

// checkpointFlags say where checkpoints are.
type checkpointFlags struct {
	Checkpoints string `placeholder:"DIR|URL" help:"Where checkpoints are kept: a directory, s3://bucket/prefix, gs://bucket/prefix or azblob://container/prefix. Default: checkpoints, under --data."`
}

func (f checkpointFlags) isDirectory() bool {
	return f.Checkpoints != "" && !aggregator.IsBucket(f.Checkpoints)
}

func (f checkpointFlags) openCheckpoints(ctx context.Context, byDefault string, logger *slog.Logger) (aggregator.Checkpoints, error) {
	place := f.Checkpoints
	if place == "" {
		return aggregator.OwnCheckpoints(byDefault), nil
	} else if f.isDirectory() {
		place = kong.ExpandPath(place)
	}
	checkpoints, err := aggregator.OpenCheckpoints(ctx, place, logger)
	if err != nil {
		return checkpoints, fmt.Errorf("--checkpoints: %w", err)
	}
	return checkpoints, nil
}
