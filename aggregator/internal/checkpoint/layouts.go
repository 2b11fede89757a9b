package checkpoint

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"daybreak/aggregator/internal/objectstore"
	"daybreak/changelog"
)

// An aggregator that reads all partitions has the top of a place, and a cluster has an archive under it for each.
// When the layout changes, some are left without a writer. Retention must still reach their rows.

const partitionPrefix = "partition-"

// Partition returns the archive for those who read that one, besides partition 0.
func (a Archive) Partition(number int) Archive {
	partition := a.under(fmt.Sprint(partitionPrefix, number))
	partition.top = &a
	return partition
}

// neighbours returns the place's other archives. A shard has none: its node's own engine sees to them.
func (a Archive) neighbours(ctx context.Context) (others []Archive, err error) {
	top := a
	if a.top != nil {
		if top = *a.top; a.String() != top.Partition(0).String() {
			return nil, nil
		}
	}
	others = []Archive{top}
	entries, err := top.objects.List(ctx, partitionPrefix)
	for _, entry := range entries {
		if entry.IsFolder && strings.Trim(entry.Name[len(partitionPrefix):], "0123456789") == "" {
			others = append(others, top.under(entry.Name))
		}
	}
	return slices.DeleteFunc(others, func(other Archive) bool { return other.String() == a.String() }), err
}

// sweepAbandoned prunes the neighbours that have had no checkpoint lately. Unlike a writer, it does not spare the last.
func (s *Shelf) sweepAbandoned(ctx context.Context, log changelog.Log, retained extent) error {
	others, err := s.neighbours(ctx)
	if err != nil {
		return err
	}
	isRecent := func(manifest objectstore.Entry) bool { return s.now.Sub(manifest.Written) <= retained.silence() }
	for _, other := range others {
		manifests, err := other.objects.List(ctx, manifestPrefix)
		if err != nil {
			return err
		}
		place := other.String()
		if slices.ContainsFunc(manifests, isRecent) {
			delete(s.abandoned, place)
			continue
		}
		if s.abandoned[place] == nil {
			s.abandoned[place] = other.Shelf()
			s.abandoned[place].keeper, s.abandoned[place].origin = s, s.origin
		}
		if err := s.abandoned[place].prune(ctx, log, retained); err != nil {
			return err
		}
	}
	return nil
}
