package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"daybreak/changelog"
)

// Besides the last two checkpoints a shelf keeps bases, spread over what the log retains, so that a replay finds one
// to start from whatever retention has removed. A checkpoint goes when the log no longer has its position.

const (
	// basesPerLog is how many bases span the log's records, however short a time those took.
	basesPerLog = 8
	// tendPeriod is how often a shelf looks at what others have done, or tries again.
	tendPeriod = time.Minute
	// longestSilence is how long a save may write nothing before its chunks are taken to be abandoned.
	longestSilence = time.Hour
)

// extent is what the log retains.
type extent struct {
	first, end int64
	lifetime   changelog.Lifetime
}

func extentOf(ctx context.Context, log changelog.Log) (extent, error) {
	first, end, err := log.Partitions()[0].Bounds(ctx)
	return extent{first, end, log.Lifetime()}, err
}

// stride is the most records between two bases.
func (e extent) stride() int64 { return (e.end - e.first) / basesPerLog }

// silence is longestSilence, or less if no row may be kept for so long.
func (e extent) silence() time.Duration {
	return min(longestSilence, cmp.Or(time.Duration(e.lifetime), longestSilence))
}

// Tend removes what is no longer needed, and reports whether the log has moved on so far from the last checkpoint that
// another is due. It seldom goes to the store, so it can be called often.
func (s *Shelf) Tend(ctx context.Context, log changelog.Log) (isDue bool, err error) {
	retained, err := extentOf(ctx, log)
	if err != nil {
		return false, err
	}
	if time.Since(s.tended) > tendPeriod || !s.hasFailed && (len(s.unwanted(retained)) > 0 || len(s.released) > 0 || s.mustErase(retained)) {
		if err = s.prune(ctx, log, retained); err == nil && time.Since(s.swept) > retained.silence() {
			s.swept, err = time.Now(), errors.Join(s.sweepNamed(ctx), s.sweepAbandoned(ctx, log, retained))
		}
		s.tended, s.hasFailed = time.Now(), err != nil
	}
	return len(s.bases) == 0 || retained.first > 0 && retained.end-s.bases[len(s.bases)-1].offset > retained.stride(), err
}

// prune is tidy, and erases the rows that no checkpoint has from the chunks that are left.
func (s *Shelf) prune(ctx context.Context, log changelog.Log, retained extent) error {
	if err := s.tidy(ctx, log, retained); err != nil || !s.mustErase(retained) {
		return err
	}
	return s.erase(ctx)
}

// tidy removes the checkpoints that are not wanted, and then the chunks that the others do not have.
func (s *Shelf) tidy(ctx context.Context, log changelog.Log, retained extent) error {
	if err := s.survey(ctx, log); err != nil {
		return err
	}
	if names := s.unwanted(retained); len(names) > 0 {
		if err := s.remove(ctx, names); err != nil {
			return err
		}
		for _, name := range names {
			s.forget(name)
		}
		if err := s.survey(ctx, log); err != nil {
			return err
		}
	}
	if err := s.remove(ctx, s.litter(retained.silence())); err != nil {
		return err
	}
	clear(s.released)
	return nil
}

// unwanted names the manifests to remove. Every shelf goes from the oldest, so that all choose the same.
func (s *Shelf) unwanted(retained extent) (names []string) {
	var kept []*base
	for i, b := range s.bases {
		isNeeded := i == len(s.bases)-1 && s.keeper == nil || b.offset >= retained.first
		if isNeeded && len(kept) > 0 && i < len(s.bases)-2 {
			before, after := kept[len(kept)-1], s.bases[i+1]
			isNeeded = after.time.Sub(before.time) > retained.lifetime.BaseGap() || after.offset-before.offset > retained.stride() || s.age(after.name) < s.linger
		}
		if isNeeded {
			kept = append(kept, b)
		} else {
			names = append(names, b.name)
		}
	}
	// Another log's are left while someone adds to them, and another database's for good: this place may be theirs.
	var others []string
	for name, b := range s.known {
		if b.standing == useless {
			names = append(names, name)
		} else if b.standing != usable && !s.isOfOtherDatabase(b) {
			others = append(others, name)
		}
	}
	if slices.ContainsFunc(others, func(name string) bool { return s.age(name) < s.linger }) {
		return names
	}
	return append(names, others...)
}

// litter names the objects that no checkpoint has, except those of saves that may still be under way.
func (c *census) litter(silence time.Duration) []string {
	isUsed := map[string]bool{}
	for name, b := range c.known {
		if b.standing == opaque {
			return nil
		}
		isUsed[name] = true
		for _, chunk := range b.chunks {
			isUsed[chunk.Value()] = true
		}
	}
	var names []string
	isAlive := map[string]bool{}
	for name := range c.listing {
		if id, _ := saveOf(name); !isUsed[name] {
			names, isAlive[id] = append(names, name), isAlive[id] || c.age(name) <= silence
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		id, _ := saveOf(name)
		return isAlive[id] && !c.released[name]
	})
}

// remove is durable, so that no crash brings back a manifest whose chunks then went.
func (a Archive) remove(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for _, name := range names {
		group.Go(func() error { return a.objects.Remove(ctx, name) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return a.objects.Sync()
}
