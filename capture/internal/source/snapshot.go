package source

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Snapshot says which committed transactions a statement sees. Transaction IDs are the stream's: 32 bits that wrap.
type Snapshot struct {
	next    uint32
	running []uint32
}

// Scan reads the text of a pg_snapshot.
func (s *Snapshot) Scan(src any) error {
	text, _ := src.(string)
	fields := strings.FieldsFunc(text, func(r rune) bool { return r == ':' || r == ',' })
	xids := make([]uint32, len(fields))
	for i, field := range fields {
		xid, err := strconv.ParseUint(field, 10, 64)
		if err != nil {
			return fmt.Errorf("reading a snapshot: %w", err)
		}
		xids[i] = uint32(xid)
	}
	if len(xids) < 2 {
		return fmt.Errorf("%q is not a snapshot", text)
	}
	s.next, s.running = xids[1], xids[2:]
	return nil
}

// EndedSince counts the transactions that have committed or aborted since an earlier snapshot, subtransactions included.
func (s *Snapshot) EndedSince(earlier *Snapshot) int {
	return int(s.next-earlier.next) + len(earlier.running) - len(s.running)
}

// Sees reports whether a top-level transaction that has committed is visible.
func (s *Snapshot) Sees(xid uint32) bool {
	return int32(xid-s.next) < 0 && !slices.Contains(s.running, xid)
}
