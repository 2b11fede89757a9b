package capture

import (
	"testing"
	"time"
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
