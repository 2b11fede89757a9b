package logtest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"daybreak/changelog"
	"daybreak/internal/frame"
	"daybreak/internal/point"
)

func sharded(id frame.TableID, partitions int) *frame.Table {
	t := table(id)
	t.Shard.Partitions = partitions
	return t
}

// on returns a value that belongs on one of two partitions.
func on(partition int) string {
	for i := 0; ; i++ {
		if text := fmt.Sprint("p", partition, "-", i); frame.PartitionOf(rows(text).Cols[0], 0, 2) == partition {
			return text
		}
	}
}

// transaction makes changes, each written as its operation and its value.
func transaction(id frame.TableID, lsn frame.LSN, changes ...string) *frame.Changes {
	c, ordinal := &frame.Changes{Table: id}, uint64(0)
	var texts []string
	for _, change := range changes {
		op := frame.Op(change[0])
		c.Ops, c.LSNs, c.Ordinals, c.Times = append(c.Ops, op), append(c.LSNs, lsn), append(c.Ordinals, ordinal), append(c.Times, 0)
		if texts = append(texts, change[1:]); op != frame.Before {
			ordinal++
		}
	}
	c.Rows = rows(texts...)
	return c
}

// changesOf returns those that a reader gets until it has caught up, as transaction takes them.
func (s *scene) changesOf(reader changelog.Reader) (changes []string) {
	for next := s.events(reader); ; {
		event, err := next()
		if s.must(err); event == (changelog.CaughtUp{}) {
			return changes
		}
		if commit, ok := event.(*changelog.Commit); ok {
			for _, c := range commit.Changes {
				for i, text := range values(c.Rows) {
					changes = append(changes, string(c.Ops[i])+text)
				}
			}
		}
	}
}

func readersChoosePartitions(s *scene) {
	a, b := on(1), on(2)
	w := s.writer(s.open())
	derived := sharded(3, 2)
	derived.From = &frame.Derivation{Table: 2, Kept: []int{0}}
	s.write(w, table(1), sharded(2, 2), &frame.CopyRows{Table: 2, Rows: rows(a, b, a)}, &frame.CopyEnd{Table: 1}, &frame.CopyEnd{Table: 2}, catalog(1, 2), mark(1),
		insert(1, "all"), transaction(2, 1, "B"+a, "U"+b, "B"+a, "U"+a, "T"), mark(2),
		derived, &frame.CopyRows{Table: 3, Rows: rows(a)}, &frame.CopyEnd{Table: 3}, catalog(1, 3), mark(3))
	for _, test := range []struct {
		partitions      []int
		copies, changes []string
	}{
		{[]int{0}, nil, []string{"Iall"}},
		{[]int{1}, []string{"copy 2 [" + a + " " + a + "]"}, []string{"D" + a, "B" + a, "U" + a, "T", "Iall"}},
		{[]int{2, 7}, []string{"copy 2 [" + b + "]"}, []string{"Iall", "I" + b, "T"}},
	} {
		reader := changelog.Reader{Partitions: test.partitions}
		events, positions := s.catchUp(reader)
		s.equal(slices.DeleteFunc(events, func(e string) bool { return !strings.HasPrefix(e, "copy") }), append(test.copies, "copy 3 ["+a+"]")...)
		s.equal(s.changesOf(reader), test.changes...)
		if _, err := s.events(changelog.Reader{From: positions[len(positions)-1]})(); err == nil || !strings.Contains(err.Error(), "cannot carry on") {
			s.Fatalf("a reader of all partitions took the position of %v: %v", test.partitions, err)
		}
	}
}

func readerOfAllPartitionsHasTheSourcesOrder(s *scene) {
	log, random := s.open(), rand.New(rand.NewPCG(1, 2))
	early := s.events(changelog.Reader{})
	s.must(log.Widen(s.ctx, 6))
	w := s.writer(log)
	s.write(w, sharded(1, 5), mark(1))
	var all []string
	for lsn := frame.LSN(1); lsn <= 30; lsn++ {
		var changes []string
		for range []int{1, 10, 3000}[lsn%3] {
			op := []string{"I", "I", "U", "D", "B", "B", "T"}[random.IntN(7)]
			if changes = append(changes, fmt.Sprint(op, random.IntN(20))); op == "B" {
				changes = append(changes, fmt.Sprint("U", random.IntN(20)))
			}
		}
		all = append(all, changes...)
		if s.must(w.Write(s.ctx, transaction(1, lsn, changes...))); lsn == 15 { // Until here they are held for the copy.
			s.must(w.Write(s.ctx, &frame.CopyEnd{Table: 1}, catalog(1)))
		}
		if lsn%2 == 0 {
			s.write(w, mark(lsn+1))
		}
	}
	s.equal(s.changesOf(changelog.Reader{}), all...)

	// This one opened the log before it had the partitions.
	for rows := 0; rows < len(all); {
		event, err := early()
		s.must(err)
		if commit, ok := event.(*changelog.Commit); ok {
			for _, c := range commit.Changes {
				rows += len(c.Ops)
			}
		}
	}
}

func longCopiesArriveBeforeTheirMark(s *scene) {
	s.write(s.writer(s.open()), sharded(1, 2), &frame.CopyRows{Table: 1, Rows: rows(strings.Repeat("x", 33<<20))})
	if events, _ := s.catchUp(changelog.Reader{}); len(events) != 2 {
		s.Fatalf("got %.20q", events)
	}
}

func shardsCountOnlyWhatIsMarked(s *scene) {
	a, b, log := on(1), on(2), s.open()
	old := s.writer(log)
	s.write(old, sharded(1, 2), &frame.CopyEnd{Table: 1}, catalog(1), mark(1))
	s.write(old, transaction(1, 1, "I"+a), mark(2), transaction(1, 2, "D"+a, "D"+b))
	for _, p := range log.Partitions() {
		s.must(p.Sync(s.ctx))
	}
	w := s.writer(s.open())
	s.must(old.Write(s.ctx, transaction(1, 2, "T"), mark(3)))
	s.fails(old.Sync(s.ctx), changelog.ErrDeposed)
	s.write(w, transaction(1, 2, "I"+b), mark(3))
	s.write(w, transaction(1, 3, "U"+a, "U"+b), mark(4))
	s.write(w, mark(5))
	s.equal(s.changesOf(changelog.Reader{}), "I"+a, "I"+b, "U"+a, "U"+b)
	if _, end, err := log.Partitions()[1].Bounds(s.ctx); err != nil || end != 4 {
		s.Fatalf("partition 1 has %d records, and four had rows: %v", end, err)
	}

	for _, chosen := range [][]int{nil, {2}} {
		all, positions := s.catchUp(changelog.Reader{Partitions: chosen})
		for i, p := range positions {
			if p != nil {
				s.must(p.Check(s.ctx, log))
				rest, _ := s.catchUp(changelog.Reader{From: p, Partitions: chosen})
				s.equal(rest, all[i+1:]...)
			}
		}
	}

	moved := transaction(1, 5, "B"+a, "U"+b)
	moved.Unchanged = [][]bool{{false, true}}
	s.fails(w.Write(s.ctx, moved), frame.ErrMovedInPart)
	if err := s.writer(log).Write(s.ctx, sharded(2, 3)); err == nil {
		s.Fatal("wrote a table with more partitions than the log")
	}
}

func retentionOvertakesOnePartition(s *scene) {
	a, b, log := on(1), on(2), s.open()
	w := s.writer(log)
	s.write(w, sharded(1, 2), &frame.CopyEnd{Table: 1}, catalog(1), mark(2))
	s.write(w, transaction(1, 2, "I"+a, "I"+b), mark(3))
	s.write(w, transaction(1, 3, "I"+a, "I"+b), mark(4))
	w = s.writer(log) // Its first sync writes a summary.
	s.write(w, transaction(1, 4, "I"+a, "I"+b), mark(5))
	s.write(w, transaction(1, 5, "D"+a, "D"+b), mark(6))
	s.write(w, transaction(1, 6, "U"+a, "U"+b), mark(7))
	s.equal([]string{fmt.Sprint(s.needed(w, log)[1:])}, "[3 3]")

	_, positions := s.catchUp(changelog.Reader{})
	connect := s.connect
	s.connect = func() (changelog.Log, error) {
		log, err := connect()
		return Trimmed{Log: log, Partition: 2, First: 2}, err
	}
	trimmed := s.open()
	s.fails(positions[2].Check(s.ctx, trimmed), changelog.ErrGone)
	if hasStart, err := changelog.HasStart(s.ctx, trimmed); hasStart || err != nil {
		s.Fatalf("the log has its start: %v", err)
	}
	s.must(positions[3].Check(s.ctx, trimmed))
	events, _ := s.catchUp(changelog.Reader{Partitions: []int{2}})
	s.equal(events[2:], "*changelog.Lost", "commit 6 1["+b+"]", "commit 7 1["+b+"]")
	s.equal(s.changesOf(changelog.Reader{Partitions: []int{1}}), "I"+a, "I"+a, "I"+a, "D"+a, "U"+a)

	_, err := changelog.Seek(s.ctx, trimmed, atLSN(3))
	if refusal, ok := errors.AsType[*changelog.TooEarly](err); !ok || refusal.Earliest.LSN != 6 {
		s.Fatalf("a point that one partition has lost: %v", err)
	}
	earliest, err := changelog.Seek(s.ctx, trimmed, point.Point{Kind: point.Start})
	s.must(err)
	s.equal(s.changesOf(changelog.Reader{From: earliest}), "U"+a, "U"+b)
}
