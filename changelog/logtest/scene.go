package logtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"daybreak/changelog"
	"daybreak/internal/frame"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// scene is one test with its log.
type scene struct {
	*testing.T
	ctx     context.Context
	connect func() (changelog.Log, error)
}

func (s *scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scene) fails(err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Fatalf("got error %v, want %v", err, want)
	}
}

func (s *scene) equal(got []string, want ...string) {
	s.Helper()
	if !slices.Equal(got, want) {
		s.Fatalf("got  %.200q\nwant %.200q", got, want)
	}
}

func (s *scene) open() changelog.Log {
	s.Helper()
	log, err := s.connect()
	s.must(err)
	s.Cleanup(func() { s.must(log.Close()) })
	return log
}

func (s *scene) writer(log changelog.Log) *changelog.Writer {
	s.Helper()
	w, err := changelog.OpenWriter(s.ctx, log)
	s.must(err)
	return w
}

// write makes entries durable.
func (s *scene) write(w *changelog.Writer, entries ...frame.Entry) {
	s.Helper()
	s.must(w.Write(s.ctx, entries...))
	s.must(w.Sync(s.ctx))
}

// needed is [changelog.Needed] once w's last summary is stored, which follows the sync that it describes.
func (s *scene) needed(w *changelog.Writer, log changelog.Log) []int64 {
	s.Helper()
	s.must(w.Sync(s.ctx))
	offsets, err := changelog.Needed(s.ctx, log)
	s.must(err)
	return offsets
}

// begin writes an empty table with the ID 1, and the mark 0/1.
func (s *scene) begin(log changelog.Log) *changelog.Writer {
	s.Helper()
	w := s.writer(log)
	s.write(w, table(1), &frame.CopyEnd{Table: 1}, catalog(1), mark(1))
	return w
}

var errStop = errors.New("stop")

// read returns n records from an offset.
func (s *scene) read(stream changelog.Stream, from int64, n int) (records []string) {
	s.Helper()
	s.fails(stream.Read(s.ctx, from, func(offset int64, record []byte) error {
		if want := from + int64(len(records)); offset != want {
			return fmt.Errorf("got offset %d, want %d", offset, want)
		}
		if records = append(records, string(record)); len(records) == n {
			return errStop
		}
		return nil
	}), errStop)
	return records
}

// follow starts a follower. Each call of next describes its next event, or returns the error that ended it.
func (s *scene) follow() (next func() (string, error)) {
	events := s.events(changelog.Reader{})
	return func() (string, error) {
		event, err := events()
		if err != nil {
			return "", err
		}
		return describe(event), nil
	}
}

func (s *scene) events(reader changelog.Reader) (next func() (changelog.Event, error)) {
	log, events := s.open(), make(chan changelog.Event)
	ctx, cancel := context.WithCancel(s.ctx)
	var err error
	go func() {
		err = reader.Follow(ctx, log, events)
		close(events)
	}()
	s.Cleanup(func() {
		cancel()
		for range events {
			continue
		}
	})
	return func() (changelog.Event, error) {
		if event, ok := <-events; ok {
			return event, nil
		}
		return nil, err
	}
}

// history describes the events of a new follower until it has caught up.
func (s *scene) history() (events []string, err error) {
	for next := s.follow(); ; {
		event, err := next()
		if err != nil || event == "caught up" {
			return events, err
		}
		events = append(events, event)
	}
}

func (s *scene) historyIs(want ...string) {
	s.Helper()
	got, err := s.history()
	s.must(err)
	s.equal(got, want...)
}

func describe(event changelog.Event) string {
	switch event := event.(type) {
	case *frame.Table:
		return fmt.Sprint("table ", event.ID)
	case *frame.CopyRows:
		return fmt.Sprint("copy ", event.Table, values(event.Rows))
	case *changelog.Abandoned:
		return fmt.Sprint("abandoned ", event.Tables)
	case *changelog.Commit:
		text := fmt.Sprint("commit ", uint64(event.Mark.LSN))
		if event.Catalog != nil {
			text += " catalog"
		}
		if event.Dropped != nil {
			text += fmt.Sprint(" dropped ", event.Dropped)
		}
		for _, c := range event.Changes {
			text += fmt.Sprintf(" %d%v", c.Table, values(c.Rows))
		}
		return text
	case changelog.CaughtUp:
		return "caught up"
	default:
		return fmt.Sprintf("%T", event)
	}
}

func values(b *vec.Batch) (texts []string) {
	for i := range b.Len {
		texts = append(texts, b.Cols[0].Value(i).Text)
	}
	return texts
}

func table(id frame.TableID) *frame.Table {
	return &frame.Table{ID: id, Columns: []frame.Column{{Name: "text", Type: sqltype.Text.Type()}}}
}

func rows(texts ...string) *vec.Batch {
	b := vec.NewBatch(sqltype.Text.Type())
	for _, text := range texts {
		b.Cols[0].AppendString(text)
		b.Len++
	}
	return b
}

func insert(id frame.TableID, text string) *frame.Changes {
	return &frame.Changes{
		Table: id, Ops: []frame.Op{frame.Insert}, LSNs: []frame.LSN{1}, Ordinals: []uint64{0}, Times: []int64{0}, Rows: rows(text),
	}
}

func catalog(ids ...frame.TableID) *frame.Catalog {
	c := new(frame.Catalog)
	for _, id := range ids {
		c.Relations = append(c.Relations, frame.Relation{Schema: "public", Name: fmt.Sprint("t", id), Own: id})
	}
	return c
}

func mark(lsn frame.LSN) *frame.Mark { return &frame.Mark{LSN: lsn} }

// faultyLog puts faults into partition 0 of a real log.
type faultyLog struct {
	changelog.Log
	// onAppend, if set, returns the records to store in place of one. onRead is told of each record read.
	onAppend func(record []byte) [][]byte
	onRead   func()
}

func (l *faultyLog) Partitions() []changelog.Stream {
	partitions := slices.Clone(l.Log.Partitions())
	partitions[0] = faultyStream{partitions[0], l}
	return partitions
}

type faultyStream struct {
	changelog.Stream
	log *faultyLog
}

func (s faultyStream) Append(ctx context.Context, records ...[]byte) error {
	if s.log.onAppend == nil {
		return s.Stream.Append(ctx, records...)
	}
	var stored [][]byte
	for _, record := range records {
		stored = append(stored, s.log.onAppend(slices.Clone(record))...)
	}
	return s.Stream.Append(ctx, stored...)
}

func (s faultyStream) Read(ctx context.Context, from int64, each func(int64, []byte) error) error {
	return s.Stream.Read(ctx, from, func(offset int64, record []byte) error {
		if s.log.onRead != nil {
			s.log.onRead()
		}
		return each(offset, record)
	})
}
