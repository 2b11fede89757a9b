package logtest

import (
	"fmt"
	"strings"

	"daybreak/changelog"
	"daybreak/internal/frame"
)

// catchUp describes a reader's events until it has caught up, and gives the position of each, or nil.
func (s *scene) catchUp(reader changelog.Reader) (events []string, positions []*changelog.Position) {
	for next := s.events(reader); ; {
		event, err := next()
		s.must(err)
		if event == (changelog.CaughtUp{}) {
			return events, positions
		}
		var position *changelog.Position
		if commit, ok := event.(*changelog.Commit); ok {
			position = commit.Position
		}
		events, positions = append(events, describe(event)), append(positions, position)
	}
}

func readersResumeAtPositions(s *scene) {
	log := s.open()
	w := s.begin(log)
	s.write(w, insert(1, "a"), mark(2), insert(1, "in the same record as the mark"))
	s.write(w, table(2), insert(2, "held"), mark(3))
	s.write(w, &frame.CopyEnd{Table: 2}, catalog(1, 2), mark(4))
	s.write(w, insert(2, "b"), mark(5))
	s.write(w, insert(1, "never vouched for"))
	s.write(s.writer(log), insert(2, "c"), mark(6))

	all, positions := s.catchUp(changelog.Reader{})
	var marks []string
	for i, p := range positions {
		if p == nil {
			continue
		}
		marks = append(marks, fmt.Sprint(uint64(p.Mark.LSN)))
		s.must(p.Check(s.ctx, log))
		rest, _ := s.catchUp(changelog.Reader{From: p})
		s.equal(rest, all[i+1:]...)

		foreign := *p
		if foreign.Witness++; foreign.Check(s.ctx, log) == nil {
			s.Fatal("the position of another log passed its check")
		}
	}
	s.equal(marks, "1", "4", "5", "6")
}

func changesPastTheBudgetAreDropped(s *scene) {
	w := s.begin(s.open())
	large := strings.Repeat("x", 400)
	s.write(w, table(2), &frame.CopyEnd{Table: 2}, catalog(1, 2), mark(2))
	s.write(w, insert(1, large), insert(1, large), mark(3))
	s.write(w, insert(1, large), mark(4))
	s.write(w, insert(1, large), insert(2, "a"), insert(1, large), insert(1, large), insert(2, "b"), insert(1, "c"), mark(5))
	events, _ := s.catchUp(changelog.Reader{Budget: 1000})
	s.equal(events[4:], "commit 3 1["+large+"] 1["+large+"]", "commit 4 1["+large+"]", "commit 5 dropped [1] 2[a] 2[b]")
}

func summariesKeepUpWithSlowSyncs(s *scene) {
	log := &faultyLog{Log: s.open()}
	w := s.writer(log)
	s.must(w.Write(s.ctx, table(1), &frame.CopyEnd{Table: 1}, catalog(1), mark(1)))
	log.onRead = func() { // Sync reads its last record back.
		log.onRead = nil
		s.must(w.Write(s.ctx, insert(1, strings.Repeat("x", 9<<20)), mark(2)))
	}
	s.must(w.Sync(s.ctx))
	s.write(w, mark(3))
	if needed := s.needed(w, log); needed[0] < 10 {
		s.Fatalf("the log is needed from offset %d", needed[0])
	}
}
