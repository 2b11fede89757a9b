package capture

import (
	"context"
	"time"

	"daybreak/capture/internal/source"
)

// shortcut spares the source the fingerprint, whose cost grows with its catalog. If as many transactions have ended
// since the last check as the stream brings plain commits for, then those are all of them, and the catalog is as it was.
type shortcut struct {
	// These say whether the stream has since brought something that the last check saw, and something else.
	hasChecked, hasUnchecked bool
	// doubts counts the checks for which it is not tried, and failures the times in a row that it has failed.
	doubts, failures int
	// compared is when a check last needed the fingerprint, and cost is how long the source took for that.
	compared time.Time
	cost     time.Duration
	// taken says that the last check did without.
	taken bool
}

// mostFailures bounds the doubts, which double with each failure. On a source that is busy with other tables or
// databases the shortcut always fails.
const mostFailures = 5

func (c *shortcut) noteComparison(p source.Probe) {
	c.compared, c.cost = time.Now(), min(p.Cost, mostCost)
}

func (c *shortcut) noteFailure() {
	c.doubts, c.failures = 1<<c.failures-1, min(c.failures+1, mostFailures)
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
	c, ledger := &s.shortcut, s.stream.Ledger
	if ledger.Forget(s.checked.Sees) == 0 || time.Since(c.compared) >= heartbeat {
		return false, nil
	}
	if c.doubts > 0 {
		c.doubts--
		return false, nil
	}
	seen, err := s.glance(ctx)
	if err != nil {
		return false, err
	}
	// With several writers, some of the commits are still on their way. They are worth as long a wait as the
	// fingerprint would be, if that is one that a timer can keep to.
	isBetween := func(xid uint32) bool { return seen.Sees(xid) && !s.checked.Sees(xid) }
	if !ledger.Await(ctx, seen.EndedSince(&s.checked), isBetween, c.cost.Truncate(time.Millisecond)) {
		c.noteFailure()
		return false, nil
	}
	s.checked, c.failures = seen, 0
	return true, nil
}
