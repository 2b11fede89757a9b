package aggregator

import (
	"context"
	"fmt"

	"daybreak/aggregator/internal/checkpoint"
	"daybreak/aggregator/internal/engine"
	"daybreak/changelog"
	"daybreak/internal/point"
)

// ErrNoCheckpoint means that Analyse has found none.
var ErrNoCheckpoint = checkpoint.ErrNone

// Analyse is like Run, but serves the newest checkpoint alone, and writes none. own is an empty log, for the views and
// functions of the checkpoint and of clients. What preload does not match is loaded when it is first used.
func (a *Aggregator) Analyse(ctx context.Context, own changelog.Log, checkpoints Checkpoints, preload []string) error {
	newest, err := checkpoints.Newest(ctx)
	if err != nil {
		return fmt.Errorf("--checkpoints: %w", err)
	}
	definitions, err := newest.Definitions(ctx)
	if err != nil {
		return fmt.Errorf("--checkpoints: %w", err)
	}
	if err := own.Definitions().Append(ctx, definitions...); err != nil {
		return err
	}
	mark := newest.Position().Mark
	a.logger.Info("there is no log, so this is an analysis node: it serves one checkpoint", "lsn", mark.LSN, "time", point.FormatTime(mark.Time))
	e := engine.New(own, a.logger)
	e.Analyse(newest, preload)
	return a.serve(ctx, e)
}
