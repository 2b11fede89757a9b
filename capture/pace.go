package capture

import (
	"context"
	"time"
)

// Each mark costs the source a check, which can be more than sending a small transaction does. So after a burst, marks
// are spaced, and the commits between them share one. The spacing is wider if the check had to read the catalog.
const (
	shortSpacing = 800 * time.Microsecond
	longSpacing  = 2500 * time.Microsecond
	markBurst    = 50 * time.Millisecond
	// spacingPerCost gives the source a rest from a large catalog. No cost counts for more than mostCost, so that one
	// slow fingerprint does not hold up the loop.
	spacingPerCost = 3
	mostCost       = markBurst / spacingPerCost
)

// spacing is what the last check calls for. Copies need the loop for each table, and cost the source more than checks do.
func (s *session) spacing() time.Duration {
	switch {
	case s.shortcut.taken:
		return shortSpacing
	case s.unfinished > 0:
		return longSpacing
	default:
		return max(longSpacing, spacingPerCost*s.shortcut.cost)
	}
}

// pace is the time at which the marks so far will have been paid for.
type pace struct{ paid time.Time }

// keep follows a mark, and waits until there may be another.
func (p *pace) keep(ctx context.Context, spacing time.Duration) error {
	if wait := p.spend(time.Now(), spacing); wait > 0 {
		return sleep(ctx, wait)
	}
	return nil
}

func (p *pace) spend(now time.Time, spacing time.Duration) (wait time.Duration) {
	if p.paid.Before(now) {
		p.paid = now
	}
	p.paid = p.paid.Add(spacing)
	return p.paid.Sub(now) - markBurst
}
