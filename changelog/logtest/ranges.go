package logtest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"daybreak/changelog"
	"daybreak/internal/frame"
	"daybreak/internal/point"
)

func atLSN(lsn frame.LSN) point.Point   { return point.Point{Kind: point.LSN, LSN: lsn} }
func atTime(time int64) point.Point     { return point.Point{Kind: point.Time, Time: time} }
func atOffset(offset int64) point.Point { return point.Point{Kind: point.Offset, Offset: offset} }

// timed returns a mark whose time is ten times its LSN.
func timed(lsn frame.LSN) *frame.Mark { return &frame.Mark{LSN: lsn, Time: 10 * int64(lsn)} }

// commits returns transactions that each insert their LSN, at ten times that.
func commits(id frame.TableID, lsns ...frame.LSN) *frame.Changes {
	c := &frame.Changes{Table: id, LSNs: lsns}
	var texts []string
	for _, lsn := range lsns {
		c.Ops, c.Ordinals, c.Times = append(c.Ops, frame.Insert), append(c.Ordinals, 0), append(c.Times, 10*int64(lsn))
		texts = append(texts, fmt.Sprint(uint64(lsn)))
	}
	c.Rows = rows(texts...)
	return c
}

// Trimmed has lost the records of a partition before an offset.
type Trimmed struct {
	changelog.Log
	Partition int
	First     int64
}

// Partitions implements changelog.Log.
func (l Trimmed) Partitions() []changelog.Stream {
	partitions := l.Log.Partitions()
	partitions[l.Partition] = trimmedStream{partitions[l.Partition], l.First}
	return partitions
}

type trimmedStream struct {
	changelog.Stream
	first int64
}

func (s trimmedStream) Bounds(ctx context.Context) (first, end int64, err error) {
	_, end, err = s.Stream.Bounds(ctx)
	return s.first, end, err
}

func (s trimmedStream) Read(ctx context.Context, from int64, each func(int64, []byte) error) error {
	if from < s.first {
		return changelog.ErrGone
	}
	return s.Stream.Read(ctx, from, each)
}

func seekFindsTheLastPosition(s *scene) {
	log := s.open()
	s.write(s.writer(log), table(1), &frame.CopyEnd{Table: 1}, catalog(1), timed(2))
	for lsn := frame.LSN(4); lsn < 40; lsn += 6 {
		w := s.writer(log) // Its first sync writes a summary.
		if lsn == 16 {
			s.must(w.Write(s.ctx, table(2)))
		}
		s.write(w, commits(1, lsn-1), timed(lsn))
		s.write(w, commits(1, lsn+1), timed(lsn+2))
		s.write(w, commits(1, lsn+3), timed(lsn+4))
	}
	_, all := s.catchUp(changelog.Reader{})
	points := []point.Point{{Kind: point.End}}
	for n := range int64(41) {
		points = append(points, []point.Point{atLSN(frame.LSN(n)), atTime(10 * n), atOffset(n)}[n%3])
	}
	trimmed := Trimmed{Log: log, First: 9}
	earliest, err := changelog.Seek(s.ctx, trimmed, point.Point{Kind: point.Start})
	s.must(err)
	for _, at := range points {
		var want *changelog.Position
		for _, p := range all {
			if p != nil && p.Precedes(at) {
				want = p
			}
		}
		got, err := changelog.Seek(s.ctx, log, at)
		if s.must(err); got == nil && want != nil && want.Mark.LSN > 2 || got != nil && (want == nil || got.Offset() != want.Offset()) {
			s.Fatalf("%v: got %+v, want %+v", at, got, want)
		}
		got, err = changelog.Seek(s.ctx, trimmed, at)
		if refusal, ok := errors.AsType[*changelog.TooEarly](err); ok != !earliest.Precedes(at) ||
			ok && refusal.Earliest.LSN != earliest.Mark.LSN || !ok && got.Offset() != want.Offset() {
			s.Fatalf("%v in the trimmed log: got %+v, %v", at, got, err)
		}
	}
}

// lastCommit describes the last commit of a range, and its catalog if it has one.
func (s *scene) lastCommit(log changelog.Log, until point.Point) string {
	events := make(chan changelog.Event, 100)
	if err := (changelog.Range{Until: until}).Follow(s.ctx, log, events); err != nil {
		return err.Error()
	}
	var last *changelog.Commit
	for event := <-events; event != (changelog.CaughtUp{}); event = <-events {
		if commit, ok := event.(*changelog.Commit); ok {
			last = commit
		}
	}
	text := fmt.Sprint(describe(last), " at ", last.Mark.Time)
	if last.Catalog != nil {
		for _, r := range last.Catalog.Relations {
			text += fmt.Sprintf(" %s=%d", r.Name, r.Own) + strings.Repeat("!", min(len(r.Problem), 1))
		}
	}
	return text
}

func rangesEndAtAnyCommit(s *scene) {
	log := s.open()
	w := s.writer(log)
	s.write(w, table(1), table(2), &frame.CopyEnd{Table: 1}, &frame.CopyEnd{Table: 2}, catalog(1, 2), timed(2))
	early := commits(2, 4, 6)
	early.Times[1] = 45 // It took its time before the commit at 5 did.
	s.write(w, commits(1, 3, 5, 5), early, timed(8))
	s.write(w, commits(1, 8), timed(10))
	for until, want := range map[point.Point]string{
		atLSN(1):            "position 0/1 is not retained: the earliest that is has the LSN 0/2, the time 2000-01-01T00:00:00.00002Z and the offset 1",
		{Kind: point.Start}: "commit 2 catalog at 20 t1=1 t2=2",
		atLSN(3):            "commit 3 at 20",
		atLSN(5):            "commit 5 1[3] 2[4] at 40",
		atLSN(6):            "commit 6 1[3 5 5] 2[4] at 50",
		atLSN(8):            "commit 8 1[3 5 5] 2[4 6] at 80",
		atTime(47):          "commit 5 1[3] 2[4] at 47",
		atTime(50):          "commit 8 1[3 5 5] 2[4 6] at 50",
		atOffset(2):         "commit 8 1[3 5 5] 2[4 6] at 80",
		{}:                  "commit 10 1[8] at 100",
	} {
		s.equal([]string{s.lastCommit(log, until)}, want)
	}
}

func rangesEndAmongSchemaChanges(s *scene) {
	log := s.open()
	w := s.writer(log)
	for id := range frame.TableID(3) {
		s.must(w.Write(s.ctx, table(id+1), &frame.CopyEnd{Table: id + 1}))
	}
	s.write(w, catalog(1, 2, 3), timed(2))
	// Table 1 gets other columns as 4, table 2 is copied again as 5, table 3 is renamed, and one is created.
	derived, after := table(4), catalog(4, 5, 3, 0)
	derived.From = &frame.Derivation{Table: 1, Kept: []int{0}}
	after.Relations[0].Name, after.Relations[1].Name, after.Relations[2].Name, after.Relations[3].Copying = "t1", "t2", "renamed", true
	s.write(w, commits(1, 3), derived, &frame.CopyEnd{Table: 4}, table(5), &frame.CopyEnd{Table: 5}, commits(4, 5, 7), commits(3, 4), after, timed(9))
	s.equal([]string{s.lastCommit(log, atLSN(5)), s.lastCommit(log, atLSN(6)), s.lastCommit(log, atLSN(9))},
		"commit 5 catalog 1[3] 3[4] at 40 t1=1 t2=0! t3=3 t0=0!",
		"commit 6 catalog 1[3] 4[5] 3[4] at 50 t1=4 t2=0! renamed=3 t0=0!",
		"commit 9 catalog at 90 t1=4 t2=5 renamed=3 t0=0!")
}
