package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"daybreak/changelog"
	"daybreak/internal/calendar"
)

// A shared archive belongs to the log whose checkpoints came first, so that a pipeline which is given it by mistake
// neither removes those nor has its own served by an analysis node.

// ownerSilence is how long a log may write no checkpoint before another of its database is taken to replace it.
const ownerSilence = 3 * longestPeriod

func (s *Shelf) learnOrigin(ctx context.Context, log changelog.Log) error {
	if s.origin.Log != "" {
		return nil
	}
	origin, err := changelog.ReadOrigin(ctx, log)
	if origin != nil {
		s.origin = *origin
	}
	return err
}

func (s *Shelf) isOtherLog(origin changelog.Origin) bool {
	return origin.Log != "" && origin.Log != s.origin.Log
}

func (s *Shelf) isOfOtherDatabase(b *base) bool {
	return s.isShared() && s.isOtherLog(b.origin) && !b.origin.IsOfDatabase(s.origin)
}

// check is Position.Check, which by itself takes another log's low offsets for ones that retention has passed.
func (s *Shelf) check(ctx context.Context, log changelog.Log, m *manifest) error {
	if s.isOtherLog(m.Origin) {
		return changelog.ErrOtherLog
	}
	return m.Position.Check(ctx, log)
}

// checkOwner returns an error if the archive is another log's.
func (s *Shelf) checkOwner(at *changelog.Position) error {
	first := map[string]string{} // Each log's first manifest.
	for name, b := range s.known {
		if other, has := first[b.origin.Log]; !has || name < other {
			first[b.origin.Log] = name
		}
	}
	own, hasOwn := first[s.origin.Log]
	for _, b := range s.known {
		if !s.isShared() || !s.isOtherLog(b.origin) || hasOwn && own < first[b.origin.Log] {
			continue
		}
		if s.isOfOtherDatabase(b) {
			return fmt.Errorf("%s has the checkpoints of another database, named %s: give each log --checkpoints of its own, or empty this place", s, b.origin.Name)
		} else if calendar.ToTime(at.Mark.Time).Sub(b.time) < ownerSilence {
			return fmt.Errorf("another log of database %s has written checkpoints to %s in the last %d minutes: unless this one replaces it, give each --checkpoints of its own", b.origin.Name, s, ownerSilence/time.Minute)
		}
	}
	return nil
}

func (s *Shelf) hasOwn() bool {
	for _, b := range s.known {
		if b.origin.Log == s.origin.Log {
			return true
		}
	}
	return false
}

// checkPlace is checkOwner for the first checkpoint of an archive, whose place another log may use in another layout.
// Every layout writes to the top or to partition 0.
func (s *Shelf) checkPlace(ctx context.Context, log changelog.Log, at *changelog.Position) (refusal error) {
	if !s.isShared() || s.hasOwn() {
		return nil
	}
	top := *cmp.Or(s.top, &s.Archive)
	for _, archive := range []Archive{top, top.Partition(0)} {
		if archive.String() == s.String() {
			continue
		}
		other := archive.Shelf()
		if err := other.survey(ctx, log); err != nil {
			return err
		}
		err := other.checkOwner(at)
		if err == nil && other.hasOwn() {
			return nil
		}
		refusal = cmp.Or(refusal, err)
	}
	return refusal
}
