package aggregator

import (
	"context"
	"log/slog"

	"daybreak/aggregator/internal/checkpoint"
	"daybreak/aggregator/internal/objectstore"
)

// Checkpoints is a place for those of one log.
type Checkpoints = checkpoint.Archive

// OwnCheckpoints returns a directory that is meant for one aggregator.
func OwnCheckpoints(dir string) Checkpoints { return checkpoint.Directory(dir) }

// OpenCheckpoints returns a directory or a bucket that several may share. It fails if the store refuses to be read.
func OpenCheckpoints(ctx context.Context, place string, logger *slog.Logger) (Checkpoints, error) {
	return checkpoint.Open(ctx, place, logger)
}

// IsBucket reports whether a place is meant as a URL.
func IsBucket(place string) bool { return objectstore.IsURL(place) }
