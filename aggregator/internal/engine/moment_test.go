package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"daybreak/aggregator/internal/checkpoint"
	"daybreak/changelog"
	"daybreak/changelog/filelog"
	"daybreak/internal/calendar"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/vec"
)

// nodeScene is a node's own engine, on a log of one table that every shard has too.
type nodeScene struct {
	*repairScene
	archive checkpoint.Archive
	lsn     frame.LSN
}

var publicScope = Scope{SearchPath: []string{"public"}, Zone: time.UTC}

func newNodeScene(t *testing.T, ballast int) *nodeScene {
	s := &nodeScene{repairScene: &repairScene{T: t, ctx: t.Context(), ballast: ballast}, archive: checkpoint.Directory(t.TempDir())}
	log, err := filelog.Open(t.TempDir())
	s.must(err)
	t.Cleanup(func() { s.must(log.Close()) })
	s.writer, err = changelog.OpenWriter(s.ctx, log)
	s.must(err)
	s.table = s.writeCopy(0)
	s.vouch(s.table)
	s.engine = New(log, slog.New(slog.DiscardHandler))
	s.engine.KeepHistory(time.Hour)
	s.engine.JoinCluster(func() []Placement { return nil }, nil)
	s.run(s.engine)
	return s
}

func (s *nodeScene) run(e *Engine) (stop func()) {
	ctx, cancel := context.WithCancel(s.ctx)
	var err error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err = e.Run(ctx)
	}()
	stop = func() {
		cancel()
		<-ended
		s.must(err)
	}
	s.Cleanup(stop)
	return stop
}

func (s *nodeScene) newShard() *Engine { return s.engine.NewShard(1, s.engine.logger) }

// commit adds a row, and returns the node's state that has it.
func (s *nodeScene) commit() *State {
	s.lsn += 2
	now := calendar.FromTime(time.Now())
	s.must(s.writer.Write(s.ctx, &frame.Changes{Table: s.table, Ops: []frame.Op{frame.Insert}, LSNs: []frame.LSN{s.lsn - 1}, Ordinals: []uint64{0},
		Times: []int64{now}, Rows: rowWithID(int64(s.lsn))}, &frame.Mark{LSN: s.lsn, Time: now}))
	state, err := s.engine.await(s.ctx, func(state *State) bool { return state.LSN() == s.lsn })
	s.must(err)
	return state
}

func (s *nodeScene) define(statement string) {
	_, err := s.engine.Define(s.ctx, statement, publicScope)
	s.must(err)
}

// answers returns what some queries give in a state, or their errors.
func (s *nodeScene) answers(at *State) (all []string) {
	for _, text := range []string{"select sum(id), count(*), now() from t", "table v", "table w"} {
		statements, err := sql.Parse(text)
		s.must(err)
		p, err := (&Query{engine: at.engine, stmt: statements[0].Stmt.GetSelectStmt(), scope: publicScope}).planFor(at)
		if err == nil {
			err = at.run(s.ctx, p, expr.Env{Zone: time.UTC}, func(b *vec.Batch) error {
				for _, v := range b.Cols {
					all = append(all, fmt.Sprint(v.Value(0).Int))
				}
				return nil
			})
		}
		all = append(all, fmt.Sprint(err))
	}
	return all
}

// history commits and defines in turn, and returns the states that the node went through.
func (s *nodeScene) history() (states []*State) {
	for _, statement := range []string{
		"create materialized view v as select sum(id) as total, now() from t",
		"create materialized view w as select total * 2 from v",
		"drop materialized view v cascade",
		"create materialized view v as select max(id) from t",
	} {
		states = append(states, s.commit(), s.commit())
		s.define(statement)
		states = append(states, s.engine.state.Load(), s.commit())
	}
	return states
}

// at is At with no end to its patience.
func (s *nodeScene) at(shard *Engine, state *State) (*State, error) {
	_, err := shard.await(s.ctx, func(own *State) bool { return own.hasReached(state.Moment()) })
	s.must(err)
	return shard.At(s.ctx, state.Moment())
}

func (s *nodeScene) compare(shard *Engine, states []*State) {
	s.Helper()
	for _, state := range states {
		at, err := s.at(shard, state)
		s.must(err)
		if got, want := fmt.Sprint(s.answers(at)), fmt.Sprint(s.answers(state)); got != want || at.Moment() != state.Moment() {
			s.Errorf("at %+v the node has %s, and the shard at %+v has %s", state.Moment(), want, at.Moment(), got)
		}
	}
}

func TestShardAnswersAtEachMomentOfItsNode(t *testing.T) {
	s := newNodeScene(t, 0)
	early := s.newShard()
	s.run(early)
	states := s.history()
	s.compare(early, states)

	early.recent.mu.Lock()
	early.recent.states, early.recent.readings = nil, 0
	early.recent.mu.Unlock()
	s.compare(early, states)

	// This one reads all the definitions first, and has the node's marks for a backlog.
	late := s.newShard()
	s.run(late)
	s.compare(late, states)
}

func TestShardKeepsItsViewsRowsForRecentMarks(t *testing.T) {
	s := newNodeScene(t, 0)
	s.define("create materialized view v as select sum(id) from t")
	states := []*State{s.commit(), s.commit(), s.commit()}
	shard := s.newShard()
	s.run(shard)
	for _, state := range states {
		at, err := s.at(shard, state)
		if s.must(err); len(at.reruns) > 0 {
			t.Errorf("at %v the view would be run", at.LSN())
		}
	}
}

func TestShardAnswersUnderAnEarlierCatalog(t *testing.T) {
	s := newNodeScene(t, 0)
	shard := s.newShard()
	s.run(shard)
	states := []*State{s.commit(), s.commit()}
	// The new copy takes effect at the same LSN, and lacks the rows.
	s.table = s.writeCopy(s.table)
	s.must(s.writer.Write(s.ctx, &frame.Catalog{Relations: []frame.Relation{{Schema: "public", Name: "t", Columns: idColumn, Own: s.table}}}, &states[1].mark))
	copied, err := s.engine.await(s.ctx, func(state *State) bool { return state.offset > states[1].offset })
	s.must(err)
	states = append(states, copied, s.commit())
	s.compare(shard, states)
	shard.recent.mu.Lock()
	shard.recent.states, shard.recent.readings = nil, 0
	shard.recent.mu.Unlock()
	s.compare(shard, states)
}

func TestShardThatIsBehindSaysWhetherItIsGaining(t *testing.T) {
	s := newNodeScene(t, 0)
	shard := s.newShard()
	s.run(shard)
	s.compare(shard, []*State{s.commit()})
	future := Moment{Offset: 1 << 40}
	if _, err := shard.At(s.ctx, future); err == nil || !strings.Contains(err.Error(), "no nearer") {
		t.Errorf("on a silent log: %v", err)
	}
	for refused := make(chan error); ; {
		go func() {
			_, err := shard.At(s.ctx, future)
			refused <- err
		}()
		time.Sleep(reachPatience / 10)
		if s.commit(); sqlstate.From(<-refused).Code == CatchingUp {
			return
		}
	}
}

func TestShardInALongStepIsGaining(t *testing.T) {
	s := newNodeScene(t, 0)
	shard := s.newShard()
	s.run(shard)
	s.compare(shard, []*State{s.commit()})
	// The step cannot end while this is held.
	shard.recent.mu.Lock()
	defer shard.recent.mu.Unlock()
	state := s.commit()
	for shard.activity.changes.Load() < 2 {
		time.Sleep(time.Millisecond)
	}
	if _, err := shard.At(s.ctx, state.Moment()); err == nil || sqlstate.From(err).Code != CatchingUp {
		t.Errorf("got %v", err)
	}
}

// moved returns a shard that is to start from another's last checkpoint.
func (s *nodeScene) moved() *Engine {
	before, after := s.newShard(), s.newShard()
	before.KeepCheckpoints(s.archive)
	after.KeepCheckpoints(s.archive)
	stop := s.run(before)
	_, err := s.at(before, s.commit())
	s.must(err)
	stop()
	return after
}

func TestShardRefusesAMomentBeforeItsMove(t *testing.T) {
	s := newNodeScene(t, 0)
	old := s.commit()
	shard := s.moved()
	awaited := []*State{s.commit(), s.commit()}
	s.run(shard)
	s.compare(shard, awaited)
	if _, err := s.at(shard, old); err == nil || sqlstate.From(err).Code != sqlstate.SnapshotTooOld {
		t.Errorf("got %v", err)
	}
}

func TestShardOnAFullNodeAsksForNoCopy(t *testing.T) {
	s := newNodeScene(t, 200)
	size := int64(s.commit().snapshot(s.table).Size())
	// In the first the chunks do not fit, and in the second their index.
	for _, room := range []int64{size / 4, 2 * size} {
		shard := s.moved()
		_, taken := shard.household.besides(shard)
		shard.memoryLimit = (taken + room) / 7 * 10
		stop := s.run(shard)
		at, err := s.at(shard, s.commit())
		if s.must(err); !errors.Is(at.tables[s.table].err, errNodeFull) || !shard.Condition().IsFull || !strings.Contains(s.answers(at)[0], "does not fit") {
			t.Errorf("with %d bytes of room: %v, %+v", room, s.answers(at), shard.Condition())
		}
		stop()
	}
	// Neither has left a checkpoint without the table.
	shard := s.moved()
	s.run(shard)
	s.compare(shard, []*State{s.commit()})
}
