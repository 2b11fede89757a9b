package stream

import (
	"testing"

	"daybreak/capture/internal/pgoutput"
	"daybreak/internal/frame"
)

// A commit record with one message for other sessions' caches is as long as a plain one and a page's header.
func TestOnlyARealPageHeaderIsAllowedFor(t *testing.T) {
	for _, c := range []struct {
		pageSize   int
		start, end frame.LSN
		plain      int
	}{
		{8192, 1000, 1048, 1}, {8192, 1000, 1072, 0},
		{8192, 8184, 8256, 1}, {8192, 8184, 8280, 0}, {16384, 8184, 8256, 0},
		{8192, 8144, 8192, 1}, {8192, 8120, 8192, 0},
	} {
		l := NewLedger(c.pageSize)
		l.Note(&pgoutput.Message{Kind: pgoutput.Begin, LSN: c.start})
		l.Note(&pgoutput.Message{Kind: pgoutput.Commit, LSN: c.end})
		if len(l.plain) != c.plain {
			t.Errorf("%+v: got %d", c, len(l.plain))
		}
	}
}
