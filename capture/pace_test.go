package capture

import (
	"testing"
	"time"

	"daybreak/capture/internal/source"
)

func TestMarksAreSpacedOnlyAfterABurst(t *testing.T) {
	const burst = int(markBurst / longSpacing)
	var p pace
	now := time.Now()
	for range 2 {
		for i := range burst + 3 {
			wait := max(p.spend(now, longSpacing), 0)
			if want := time.Duration(min(max(i+1-burst, 0), 1)) * longSpacing; wait != want {
				t.Fatalf("after mark %d it waits %v, want %v", i, wait, want)
			}
			now = now.Add(wait)
		}
		now = now.Add(time.Second)
	}
}

func TestSpacingFollowsTheFingerprintsCostWithinLimits(t *testing.T) {
	var s session
	for cost, want := range map[time.Duration]time.Duration{0: longSpacing, 8 * time.Millisecond: 24 * time.Millisecond, time.Minute: markBurst} {
		s.shortcut.noteComparison(source.Probe{Cost: cost})
		if got := s.spacing().Round(time.Microsecond); got != want {
			t.Errorf("after a fingerprint of %v it is %v, want %v", cost, got, want)
		}
	}
}
