package checkpoint

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// ErrNone means that an archive has no checkpoint.
var ErrNone = errors.New("there is no checkpoint")

// Newest is for a reader that has no log. It returns the last checkpoint to have been written that has all its chunks.
func (a Archive) Newest(ctx context.Context) (*Checkpoint, error) {
	names, err := a.manifests(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := a.objects.List(ctx, chunkPrefix)
	if err != nil {
		return nil, err
	}
	isListed := map[string]bool{}
	for _, entry := range entries {
		isListed[entry.Name] = true
	}
	for _, name := range slices.Backward(names) {
		m, err := a.manifest(ctx, name)
		if err != nil && !isUseless(err) {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if err == nil && !slices.ContainsFunc(m.chunks(), func(chunk string) bool { return !isListed[chunk] }) {
			return a.opened(name, m), nil
		}
	}
	if len(names) > 0 {
		return nil, fmt.Errorf("every checkpoint in %s is damaged, or lacks some of its objects", a)
	}
	if ofNodes, _ := a.objects.List(ctx, partitionPrefix); len(ofNodes) > 0 {
		return nil, fmt.Errorf("%s has the checkpoints of a cluster, whose shards take theirs at different times: those in %s have the tables that are not sharded", a, a.Partition(0))
	}
	return nil, fmt.Errorf("%w in %s", ErrNone, a)
}

// Definitions returns the records of the log's stream of that name, as they were when the checkpoint was written.
func (c *Checkpoint) Definitions(ctx context.Context) (records [][]byte, err error) {
	name := c.manifest.Definitions.Object
	if name == "" {
		return nil, nil
	}
	text, err := c.archive.get(ctx, name)
	if err == nil {
		err = json.Unmarshal(text, &records)
	}
	if err != nil {
		return nil, chunkError{name, err}
	}
	return records, nil
}
