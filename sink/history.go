package sink

import (
	"context"
	"slices"

	"daybreak/internal/digest"
	"daybreak/internal/frame"
)

// historyPrefix marks the stored tables that cannot be made again from the source.
const historyPrefix = storedPrefix + "history_"

// history is the stored table that has one copy of a table and all its changes. Its exported fields are saved.
type history struct {
	Stored string
	Names  frame.Names
	// Copy, unless "", names the history of the same copy that this one continues.
	Copy string `json:",omitempty"`
	// Columns has the dropped ones too.
	Columns []*column

	// exists says that Stored has been created, with every column.
	exists bool
}

// follow takes on a table's present columns. A dropped one makes way for another of its name.
func (h *history) follow(t *table) {
	for _, c := range t.Columns {
		now := *c
		if at := slices.IndexFunc(h.Columns, func(old *column) bool { return old.Stored == c.Stored }); at >= 0 {
			now.Unfit = now.Unfit || h.Columns[at].Unfit
			h.Columns[at] = &now
		} else {
			h.Columns, h.exists = append(h.Columns, &now), false
		}
	}
	for _, old := range h.Columns {
		isDropped := !slices.ContainsFunc(t.Columns, func(c *column) bool { return c.Stored == old.Stored })
		for isDropped && slices.ContainsFunc(h.Columns, func(c *column) bool { return c != old && c.Name == old.Name }) {
			old.Name += "$old"
		}
	}
}

func (h *history) create(ctx context.Context, db *server) error {
	if h.exists {
		return nil
	}
	values := declare(fieldsOf(h.Columns))
	stamps := declare([]field{{"_op", byteType}, {"_version", versionType}, {"_time", instantType}})
	if err := db.exec(ctx, db.createTable(h.Stored, append(stamps, values...), []string{"_version"})); err != nil {
		return err
	}
	err := db.alter(ctx, h.Stored, "ADD COLUMN IF NOT EXISTS ", values)
	h.exists = err == nil
	return err
}

// keepHistory starts or stops keeping a table's changes, as its names now demand. A replay leaves no gap in a history.
func (s *session) keepHistory(t *table) {
	isKept := func(h *history) bool { return len(t.Names) > 0 && h.Names[0] == t.Names[0] }
	isWanted := t.Names.Match(s.history...) || s.isReplay && slices.ContainsFunc(s.Histories, isKept)
	if t.history = nil; t.Lacking || t.isDraft || !isWanted {
		return
	}
	stored, first := historyPrefix+digest.Hex(s.Series, t.Copy), ""
	if t.Part != 0 {
		stored, first = historyPrefix+digest.Hex(s.Series, t.Part), stored
	}
	at := slices.IndexFunc(s.Histories, func(h *history) bool { return h.Stored == stored })
	if at < 0 {
		at, s.Histories = len(s.Histories), append(s.Histories, &history{Stored: stored, Copy: first})
	}
	t.history = s.Histories[at]
	t.history.Names = t.Names
	t.history.follow(t)
}

// rename gives a table its names under a new catalog. The histories of its earlier copies go with it.
func (s *session) rename(names map[frame.TableID]frame.Names) {
	renamed := map[frame.Name]frame.Names{}
	for id, now := range names {
		t := s.Tables[id]
		if len(t.Names) > 0 && t.Names[0] != now[0] {
			renamed[t.Names[0]] = now
		}
		t.Names = now
	}
	for _, h := range s.Histories {
		if now := renamed[h.Names[0]]; now != nil {
			h.Names = now
		}
	}
	for _, id := range s.tableIDs() {
		s.keepHistory(s.Tables[id])
	}
}
