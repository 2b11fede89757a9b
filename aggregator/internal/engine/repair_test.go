package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"daybreak/aggregator/internal/catalog"
	"daybreak/changelog"
	"daybreak/changelog/filelog"
	"daybreak/internal/frame"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// lossyLog tells a reader that waits for a record that it is gone, each time that lose is set.
type lossyLog struct {
	changelog.Log
	changelog.Stream
	lose atomic.Bool
}

func (l *lossyLog) Partitions() []changelog.Stream { return []changelog.Stream{l} }

func (l *lossyLog) Read(ctx context.Context, from int64, each func(int64, []byte) error) error {
	return l.Stream.Read(ctx, from, func(offset int64, record []byte) error {
		if l.lose.Swap(false) {
			return changelog.ErrGone
		}
		return each(offset, record)
	})
}

// repairScene is an engine, and a stand-in for capture that follows one table.
type repairScene struct {
	*testing.T
	ctx    context.Context
	log    *lossyLog
	engine *Engine
	writer *changelog.Writer
	table  frame.TableID
	// ballast is how many thousand rows a copy has besides the first.
	ballast int
	asked   chan []frame.TableID
}

func (s *repairScene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func newRepairScene(t *testing.T) *repairScene {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	s := &repairScene{T: t, ctx: ctx, asked: make(chan []frame.TableID, 1000)}
	log, err := filelog.Open(t.TempDir())
	s.must(err)
	s.log = &lossyLog{Log: log, Stream: log.Partitions()[0]}
	s.engine = New(s.log, slog.New(slog.DiscardHandler))
	s.engine.memoryLimit = 10 << 20
	ended := make(chan error, 2)
	go func() { ended <- s.engine.Run(ctx) }()
	go func() {
		_ = changelog.Listen(ctx, log, func(r changelog.Request) { s.asked <- r.Copy })
		ended <- nil
	}()
	t.Cleanup(func() {
		cancel()
		s.must(errors.Join(<-ended, <-ended, log.Close()))
	})
	s.copyTable()
	s.awaitProblem("<nil>")
	return s
}

var idColumn = []frame.Column{{Name: "id", Type: sqltype.Int8.Type()}}

func rowWithID(id int64) *vec.Batch {
	b := vec.NewBatch(idColumn[0].Type)
	b.Cols[0].AppendInt(id)
	b.Len++
	return b
}

// copyTable writes a new copy, in an epoch of its own so that a summary follows it.
func (s *repairScene) copyTable() {
	var err error
	s.writer, err = changelog.OpenWriter(s.ctx, s.log.Log)
	s.must(err)
	s.table = s.writeCopy(s.table)
	s.vouch(s.table)
}

func (s *repairScene) writeCopy(supersedes frame.TableID) frame.TableID {
	id := s.writer.NewTableID()
	s.must(s.writer.Write(s.ctx, &frame.Table{ID: id, Columns: idColumn, Key: []int{0}, Supersedes: supersedes},
		&frame.CopyRows{Table: id, Rows: rowWithID(1)}))
	for part := range s.ballast {
		rows := vec.NewBatch(idColumn[0].Type)
		for ; rows.Len < 1000; rows.Len++ {
			rows.Cols[0].AppendInt(int64(1000*(part+1) + rows.Len))
		}
		s.must(s.writer.Write(s.ctx, &frame.CopyRows{Table: id, Rows: rows}))
	}
	s.must(s.writer.Write(s.ctx, &frame.CopyEnd{Table: id}))
	return id
}

// vouch writes a catalog in which the tables are named t, tt and so on.
func (s *repairScene) vouch(tables ...frame.TableID) {
	named := new(frame.Catalog)
	for i, id := range tables {
		named.Relations = append(named.Relations, frame.Relation{Schema: "public", Name: strings.Repeat("t", i+1), Columns: idColumn, Own: id})
	}
	s.must(s.writer.Write(s.ctx, named, &frame.Mark{}))
	s.must(s.writer.Sync(s.ctx))
}

func (s *repairScene) awaitProblem(want string) {
	s.Helper()
	_, err := s.engine.await(s.ctx, func(state *State) bool {
		r := state.catalog.Find(catalog.Name{Schema: "public", Relation: "t"}, nil)
		return r != nil && strings.Contains(fmt.Sprint(r.Problem), want)
	})
	s.must(err)
}

func (s *repairScene) awaitRequest() {
	s.Helper()
	for {
		select {
		case ids := <-s.asked:
			if slices.Equal(ids, []frame.TableID{s.table}) {
				return
			}
		case <-s.ctx.Done():
			s.Fatal("no copy was asked for")
		}
	}
}

// overtake makes the engine lose its place, and returns once it has gone on from the last summary.
func (s *repairScene) overtake() {
	before := s.engine.state.Load().catalog
	s.log.lose.Store(true)
	s.must(s.writer.Write(s.ctx, &frame.Mark{}))
	_, err := s.engine.await(s.ctx, func(state *State) bool { return state.catalog != before })
	s.must(err)
}

func TestDivergedTableIsCopiedAgain(t *testing.T) {
	s := newRepairScene(t)
	s.must(s.writer.Write(s.ctx, &frame.Changes{Table: s.table, Ops: []frame.Op{frame.Delete}, LSNs: []frame.LSN{1}, Ordinals: []uint64{0},
		Times: []int64{0}, Rows: rowWithID(2)}, &frame.Mark{}))
	s.awaitProblem("diverged")
	s.awaitRequest()
	s.copyTable()
	s.awaitProblem("<nil>")
}

func TestStateThatLackedATableIsNotWorthWaitingForOnceItIsCopied(t *testing.T) {
	s := newRepairScene(t)
	s.overtake()
	s.awaitProblem(errMissing.Error())
	lacking := s.engine.state.Load()
	if err := lacking.checkCopies(); err == nil || sqlstate.From(err).Code != sqlstate.ObjectNotInPrerequisiteState {
		t.Errorf("before the copy: %v", err)
	}
	s.copyTable()
	s.awaitProblem("<nil>")
	if err := lacking.checkCopies(); err == nil || sqlstate.From(err).Code != sqlstate.SnapshotTooOld {
		t.Errorf("after it: %v", err)
	}
}

func TestOvertakenEngineRecoversEachTime(t *testing.T) {
	s := newRepairScene(t)
	for i := range maxLosses + 1 {
		s.overtake()
		if s.awaitProblem(errMissing.Error()); s.engine.Ready() {
			t.Fatal("it is ready without its table")
		}
		if i == 0 {
			s.awaitRequest()
		}
		s.copyTable()
		s.awaitProblem("<nil>")
	}
}

func TestEngineThatIsAlwaysOvertakenGivesUp(t *testing.T) {
	s := newRepairScene(t)
	for range maxLosses + 1 {
		s.overtake()
	}
	s.awaitProblem("the log is too small")
	if lacking := s.engine.state.Load().lacking; len(lacking) > 0 {
		t.Errorf("it still asks for %v", lacking)
	}
}

func TestOldCopyMakesRoomForTheNew(t *testing.T) {
	s := newRepairScene(t)
	for _, step := range []struct {
		thousands int
		want      string
	}{{260, "<nil>"}, {260, "<nil>"}, {900, "outgrew the memory limit"}} {
		s.ballast = step.thousands
		s.copyTable()
		state, err := s.engine.await(s.ctx, func(state *State) bool { return state.position != nil && state.position.Tables[0].ID == s.table })
		s.must(err)
		if got := fmt.Sprint(state.tables[s.table].err); !strings.Contains(got, step.want) {
			t.Fatalf("a copy of %d thousand rows: got %s, want %s", step.thousands, got, step.want)
		}
	}
}

func TestNewTableThatDoesNotFitFailsByItself(t *testing.T) {
	s := newRepairScene(t)
	s.ballast = 200
	s.copyTable()
	s.ballast = 900
	twin := s.writeCopy(0)
	s.vouch(s.table, twin)
	state, err := s.engine.await(s.ctx, func(state *State) bool { return state.position != nil && len(state.position.Tables) == 2 })
	s.must(err)
	if err := state.tables[s.table].err; err != nil {
		t.Errorf("another table with the same columns failed: %v", err)
	}
	if got := fmt.Sprint(state.tables[twin].err); !strings.Contains(got, "outgrew the memory limit") {
		t.Errorf("the new table has the problem %s", got)
	}
}

func TestQueryWaitsForATableWhereverItIsNamed(t *testing.T) {
	s := newRepairScene(t)
	s.overtake()
	state := s.engine.state.Load()
	for _, text := range []string{
		"select * from t",
		"select (select max(id) from t)",
		"select case when exists (select from t) then (select 1 from t)::text end",
		"select 1 where 1 in (select id from t)",
		"with w as (select * from t) select array(select id from w)",
	} {
		statements, err := sql.Parse(text)
		s.must(err)
		q := &Query{engine: s.engine, stmt: statements[0].Stmt.GetSelectStmt(), scope: Scope{SearchPath: []string{"public"}, Zone: time.UTC}}
		if b := q.bind(state); !b.mustWait(state) {
			t.Errorf("%s does not wait: %v", text, b.err)
		}
	}
}
