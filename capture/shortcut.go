package capture

import (
	"context"
	"time"
)

// shortcut spares the source the fingerprint, whose cost grows with its catalog. If as many transactions have ended
// since the last check as the stream has brought plain commits, then those are all of them, and the catalog is as it was.
type shortcut struct {
	plainCommits int
	// These say whether the stream has since brought something that the last check saw, and something else.
	hasChecked, hasUnchecked bool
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

// isCheckedAhead reports whether the stream has only brought transactions that a recent check saw, as in a backlog.
// If not, another check must follow.
func (s *session) isCheckedAhead() bool {
	c := &s.shortcut
	isAhead := c.hasChecked && !c.hasUnchecked && !s.stale && time.Since(c.compared) < heartbeat
	c.hasChecked, c.hasUnchecked = false, false
	return isAhead
}

// noteBegun takes each transaction that the stream brings.
func (s *session) noteBegun(xid uint32) {
	if s.checked.Sees(xid) {
		s.shortcut.hasChecked = true
	} else {
		s.unseen, s.shortcut.hasUnchecked = append(s.unseen, xid), true
	}
}

// tryShortcut reports whether the catalog is certainly as it was at the last check. If so, this is now the last.
func (s *session) tryShortcut(ctx context.Context) (bool, error) {
	c := &s.shortcut
	plain := c.plainCommits
	if c.plainCommits, c.taken = 0, false; c.doubts > 0 {
		c.doubts--
	} else if plain > 0 && time.Since(c.compared) < heartbeat {
		seen, err := s.glance(ctx)
		if err != nil {
			return false, err
		}
		if c.taken = seen.EndedSince(&s.checked) == plain; c.taken {
			s.checked = seen
			return true, nil
		}
		c.doubts = doubtsPerFailure
	}
	c.compared = time.Now()
	return false, nil
}
