package logtest

import (
	"fmt"
	"strings"

	"daybreak/changelog"
	"daybreak/internal/frame"
)

func (s *scene) resumesAt(w *changelog.Writer, lsn frame.LSN, tables ...frame.TableID) {
	s.Helper()
	s.resumeIs(w.Resume(), lsn, tables...)
}

func (s *scene) resumeIs(r changelog.Resume, lsn frame.LSN, tables ...frame.TableID) {
	s.Helper()
	if r.Mark == nil || r.Catalog == nil {
		s.Fatalf("resumed at %+v", r)
	}
	var named, described []frame.TableID
	for _, relation := range r.Catalog.Relations {
		named = append(named, relation.Own)
	}
	for _, t := range r.Tables {
		described = append(described, t.ID)
	}
	s.equal([]string{fmt.Sprint(r.Mark.LSN, named, described)}, fmt.Sprint(lsn, tables, tables))
}

func marksVouch(s *scene) {
	next := s.follow()
	expect := func(events ...string) {
		s.Helper()
		for _, want := range events {
			got, err := next()
			s.must(err)
			s.equal([]string{got}, want)
		}
	}
	expect("caught up")
	w := s.writer(s.open())
	if r := w.Resume(); r.Mark != nil || r.Catalog != nil || len(r.Tables) > 0 {
		s.Fatalf("an empty log resumes at %+v", r)
	}
	s.must(w.Write(s.ctx, table(1), insert(1, "early"), &frame.CopyRows{Table: 1, Rows: rows("a", "b")}))
	expect("table 1", "copy 1 [a b]")
	s.must(w.Write(s.ctx, mark(1), insert(1, "later"), mark(2)))
	expect("commit 1", "commit 2")
	s.must(w.Write(s.ctx, &frame.CopyEnd{Table: 1}, insert(1, "last"), catalog(1), mark(3)))
	expect("commit 3 catalog 1[early] 1[later] 1[last]")
	s.write(w, table(2), &frame.CopyEnd{Table: 2}, catalog(2), mark(4), insert(2, "x"), mark(5))
	expect("table 2", "commit 4 catalog", "commit 5 2[x]")
	s.resumesAt(s.writer(s.open()), 5, 2)
}

func deadEpochIsDiscarded(s *scene) {
	first := s.begin(s.open())
	s.write(first, table(2), insert(2, "held"), mark(2), insert(1, "unvouched"), table(3), &frame.CopyEnd{Table: 3}, catalog(1, 3))
	second := s.writer(s.open())
	s.resumesAt(second, 2, 1)
	s.write(second, insert(1, "kept"), mark(3))
	s.historyIs("table 1", "commit 1 catalog", "table 2", "commit 2", "table 3", "abandoned [2 3]", "commit 3 1[kept]")

	if ids := (map[frame.TableID]bool{0: true, first.NewTableID(): true, second.NewTableID(): true, second.NewTableID(): true}); len(ids) != 4 {
		s.Fatalf("got the table IDs %v", ids)
	}
}

func discardedCopiesAreAbandoned(s *scene) {
	w := s.begin(s.open())
	first, second := catalog(1), catalog(1)
	first.Discarded, second.Discarded = []frame.TableID{2}, []frame.TableID{3, 4}
	s.write(w, table(2), table(3), insert(2, "held"), insert(3, "ended"), &frame.CopyEnd{Table: 3}, insert(1, "kept"), first, second, mark(2))
	s.resumesAt(s.writer(s.open()), 2, 1)
	s.historyIs("table 1", "commit 1 catalog", "table 2", "table 3", "abandoned [3 2]", "commit 2 catalog 1[kept]")
}

func peekDeposesNoOne(s *scene) {
	w := s.begin(s.open())
	s.write(w, table(2), catalog(2))
	r, err := changelog.Peek(s.ctx, s.open())
	s.must(err)
	s.resumeIs(r, 1, 1)
	s.write(w, mark(2))
}

func deposedWriterIsIgnored(s *scene) {
	log := s.open()
	old := s.begin(log)
	successor := s.writer(s.open())
	// Far more than a new writer's first look at the tail covers.
	for range 200 {
		s.must(old.Write(s.ctx, insert(1, "deposed")))
	}
	s.must(old.Write(s.ctx, catalog(), mark(9)))
	s.fails(old.Sync(s.ctx), changelog.ErrDeposed)
	s.fails(old.Write(s.ctx, mark(10)), changelog.ErrDeposed)
	s.write(successor, insert(1, "kept"), mark(2))
	s.historyIs("table 1", "commit 1 catalog", "commit 2 1[kept]")

	third := s.writer(s.open())
	s.must(successor.Write(s.ctx, mark(11)))
	s.fails(successor.Sync(s.ctx), changelog.ErrDeposed)
	s.resumesAt(third, 2, 1)
	s.resumesAt(s.writer(log), 2, 1)
}

func racingWritersAreToldApart(s *scene) {
	// The rival claims the same epoch, and writes in it, just before the slow writer's fence is stored.
	var rival *changelog.Writer
	slow := s.writer(&faultyLog{Log: s.open(), onAppend: func(record []byte) [][]byte {
		if rival == nil {
			rival = s.begin(s.open())
		}
		return [][]byte{record}
	}})
	s.resumesAt(slow, 1, 1)
	s.must(rival.Write(s.ctx, insert(1, "rival"), mark(2)))
	s.fails(rival.Sync(s.ctx), changelog.ErrDeposed)
	s.write(slow, insert(1, "slow"), mark(3))
	s.historyIs("table 1", "commit 1 catalog", "commit 3 1[slow]")
}

func repeatsAreDropped(s *scene) {
	// Every record is followed by all so far, the fence among them.
	var all [][]byte
	w := s.begin(&faultyLog{Log: s.open(), onAppend: func(record []byte) [][]byte {
		all = append(all, record)
		return append([][]byte{record}, all...)
	}})
	large := strings.Repeat("x", frame.MaxPayload)
	s.write(w, insert(1, "a"))
	s.write(w, insert(1, large), mark(2))
	s.historyIs("table 1", "commit 1 catalog", "commit 2 1[a] 1["+large+"]")
	s.resumesAt(s.writer(s.open()), 2, 1)
}

func gapIsAnError(s *scene) {
	log := &faultyLog{Log: s.open()}
	w := s.begin(log)
	log.onAppend = func([]byte) [][]byte { return nil }
	s.must(w.Write(s.ctx, insert(1, "lost")))
	log.onAppend = nil
	s.must(w.Write(s.ctx, mark(2)))
	s.must(log.Partitions()[0].Sync(s.ctx))

	events, err := s.history()
	s.fails(err, changelog.ErrGap)
	s.equal(events, "table 1", "commit 1 catalog")
	_, err = changelog.OpenWriter(s.ctx, s.open())
	s.fails(err, changelog.ErrGap)
}

func largeValuesSpanRecords(s *scene) {
	large := strings.Repeat("0123456", 100<<20/7)
	s.write(s.begin(s.open()), insert(1, large), mark(2))
	s.historyIs("table 1", "commit 1 catalog", "commit 2 1["+large+"]")
}

func openWriterReadsOnlyTheTail(s *scene) {
	w := s.writer(s.open())
	// The catalog makes each summary span records.
	wide := catalog(1)
	wide.Database = strings.Repeat("x", frame.MaxPayload)
	s.write(w, table(1), &frame.CopyEnd{Table: 1}, wide, mark(1))
	s.resumesAt(s.writer(s.open()), 1, 1)

	w = s.writer(s.open())
	s.write(w, catalog(1), mark(1))
	const marks = 9000
	for lsn := frame.LSN(1); lsn <= marks; lsn++ {
		if s.must(w.Write(s.ctx, mark(lsn))); lsn%100 == 0 {
			s.must(w.Sync(s.ctx))
		}
	}
	read := 0
	s.resumesAt(s.writer(&faultyLog{Log: s.open(), onRead: func() { read++ }}), marks, 1)
	if read > marks/4 {
		s.Fatalf("read %d records", read)
	}

	// A writer that dies in the middle of a summary.
	w = s.writer(&faultyLog{Log: s.open(), onAppend: func(record []byte) [][]byte {
		if f, _ := frame.Parse(record); f.Kind == frame.KindSummary && f.Part > 0 {
			return nil
		}
		return [][]byte{record}
	}})
	s.write(w, wide, mark(marks+1))
	s.resumesAt(s.writer(s.open()), marks+1, 1)
	s.resumesAt(s.writer(s.open()), marks+1, 1)
}

func badEntriesAreRefused(s *scene) {
	log := s.open()
	s.begin(log)
	twoColumns := rows("a")
	twoColumns.Cols = append(twoColumns.Cols, twoColumns.Cols[0])
	dangling := insert(1, "a")
	dangling.Ops[0] = frame.Before
	for _, entries := range [][]frame.Entry{
		{insert(2, "no such table")},
		{table(1)},
		{&frame.CopyRows{Table: 1, Rows: twoColumns}},
		{dangling},
		{catalog(1, 2), mark(2)},
		{catalog(), mark(2), insert(1, "retired")},
	} {
		w := s.writer(log)
		err := w.Write(s.ctx, entries...)
		if err == nil {
			s.Fatalf("wrote %+v", entries)
		}
		s.fails(w.Write(s.ctx, mark(3)), err)
	}
	s.historyIs("table 1", "commit 1 catalog")
}

func foreignRecordsAreRefused(s *scene) {
	log := s.open()
	s.must(log.Partitions()[0].Append(s.ctx, []byte(`{"someone else's": "message"}`)))
	s.must(log.Partitions()[0].Sync(s.ctx))
	_, err := s.history()
	s.fails(err, frame.ErrDamaged)
	_, err = changelog.OpenWriter(s.ctx, log)
	s.fails(err, frame.ErrDamaged)
	if _, end, err := log.Partitions()[0].Bounds(s.ctx); end != 1 || err != nil {
		s.Fatalf("the stream was written to: it ends at %d, %v", end, err)
	}
}
