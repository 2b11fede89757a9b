package capture

import (
	"context"
	"time"

	"daybreak/capture/internal/source"
)

// shortcut spares the source the fingerprint, whose cost grows with its catalog. If as many transactions have ended
// since the last check as the stream has brought plain commits, then those are all of them, and the catalog is as it was.
type shortcut struct {
	plainCommits int
	// doubts counts the checks for which it is not tried, because it has just failed.
	doubts int
	// taken says that the last check took it, and compared is when one last did not.
	taken    bool
	compared time.Time
}

// doubtsPerFailure bounds the waste on a source that is busy with other tables or databases.
const doubtsPerFailure = 3

func (c *shortcut) spacing() time.Duration {
	if c.taken {
		return shortSpacing
	}
	return longSpacing
}

// fingerprint returns a probe with the fingerprint that the catalog has now.
func (s *session) fingerprint(ctx context.Context) (source.Probe, error) {
	c := &s.shortcut
	plain := c.plainCommits
	if c.plainCommits, c.taken = 0, false; c.doubts > 0 {
		c.doubts--
	} else if plain > 0 && time.Since(c.compared) < heartbeat {
		p, err := s.probe(ctx, false)
		if c.taken = p.Snapshot.EndedSince(&s.checked) == plain; c.taken || err != nil {
			p.Fingerprint = s.catalog.Taken.Fingerprint
			return p, err
		}
		c.doubts = doubtsPerFailure
	}
	c.compared = time.Now()
	return s.probe(ctx, true)
}
