package sink

import (
	"context"
	"slices"
	"strings"
	"time"

	"daybreak/internal/digest"
)

// grace lets a query that has read a view's old definition find what that names.
var grace = 5 * time.Second

// tidy drops the stored tables and columns that neither a view nor the saved state has needed for a while, or at once
// if it is the last chance. Histories stay.
func (s *session) tidy(ctx context.Context, isLast bool) error {
	existing, err := s.db.objects(ctx)
	if err != nil {
		return err
	}
	before := s.unneeded
	s.unneeded = map[string]time.Time{}
	isDue := func(name string) bool {
		since, known := before[name]
		if !known {
			since = time.Now()
		}
		if isLast || time.Since(since) >= grace {
			return true
		}
		s.unneeded[name] = since
		return false
	}
	needed := map[string]bool{progressTable: true, stateTable: true}
	for _, t := range s.Tables {
		if needed[t.Stored] = true; !t.Lacking && len(t.Dropped) > 0 && isDue(digest.Hex(t.Stored, t.Dropped)) {
			if err := s.db.alter(ctx, t.Stored, "DROP COLUMN IF EXISTS ", t.Dropped); err != nil {
				return err
			}
			t.Dropped = nil
		}
	}
	for _, o := range existing {
		for _, stored := range storedName.FindAllString(o.definition, -1) {
			needed[stored] = needed[stored] || o.isOurs
		}
	}
	for name, o := range existing {
		isKept := strings.HasPrefix(name, historyPrefix) && !slices.Contains(s.abandoned, name)
		if o.isOurs && !o.isView && !needed[name] && !isKept && isDue(name) {
			if err := s.db.drop(ctx, name); err != nil {
				return err
			}
		}
	}
	return nil
}
