package engine

import (
	"context"
	"runtime"
	"slices"

	"daybreak/aggregator/internal/exec"
	"daybreak/aggregator/internal/ivm"
	"daybreak/aggregator/internal/store"
	"daybreak/internal/frame"
)

// build makes an instance beside the writer, in rounds. The first loads it from mirrors of its tables, and each later
// one applies what has changed during the one before. When that is little the writer does the last round itself, and
// the tables adopt the mirrors' indexes. Between rounds the build is the writer's, and during one the round's.
type build struct {
	mirrors map[frame.TableID]*store.Mirror
	view    *ivm.View
	rounds  int
	cancel  context.CancelFunc
}

const (
	// lastRoundRows is how many changed rows the writer takes on: about as many as in a step of its own.
	lastRoundRows = 4096
	// maxRounds ends the chase of a view that is slower than its changes. The writer will have to keep up with it anyway.
	maxRounds = 16
)

// load builds the instance over some tables as they are at a time.
func (vs *views) load(ctx context.Context, in *instance, tables tableSet, now int64) (view *ivm.View, err error) {
	env := in.env
	env.Now = now
	err = exec.Guard(func() (err error) {
		view, err = ivm.New(ctx, in.plan, &env, tables.table, vs.engine.newMeter())
		return err
	})
	return view, err
}

// buildServed has the writer wait while all cores build what is being served. They share the tables' indexes.
// A view that calls outside may take any time, so it is left to be built beside the writer.
func (vs *views) buildServed(ctx context.Context) {
	served := vs.served.instances
	for {
		due := slices.DeleteFunc(slices.Clone(vs.instances), func(in *instance) bool { return !served[in] || !in.canStart() || in.callsOut })
		errs := make([]error, len(due))
		err := exec.Spread(ctx, len(due), func() func(int) error {
			return func(i int) error {
				due[i].live, errs[i] = vs.load(ctx, due[i], due[i].tables(), vs.now())
				return nil
			}
		})
		if len(due) == 0 || err != nil {
			return
		}
		for i, err := range errs {
			if err != nil {
				vs.giveUp(due[i], err)
			}
		}
	}
}

// startBuilds starts as many as there are cores. Each has indexes of its own until it ends, so more would only take memory.
func (vs *views) startBuilds(ctx context.Context) {
	room := max(runtime.GOMAXPROCS(0), 2)
	for _, in := range vs.instances {
		if in.build != nil {
			room--
		}
	}
	for _, in := range vs.instances {
		if room > 0 && in.canStart() {
			vs.startBuild(ctx, in)
			room--
		}
	}
}

func (vs *views) startBuild(ctx context.Context, in *instance) {
	b, standIns, now := &build{mirrors: map[frame.TableID]*store.Mirror{}}, tableSet{}, vs.now()
	for id, table := range in.tables() {
		b.mirrors[id] = table.Mirror()
		standIns[id] = b.mirrors[id].Table
	}
	ctx, b.cancel = context.WithCancel(ctx)
	in.build = b
	vs.startRound(ctx, in, func() (err error) {
		b.view, err = vs.load(ctx, in, standIns, now)
		return err
	})
}

func (vs *views) startRound(ctx context.Context, in *instance, round func() error) {
	b := in.build
	vs.builders.Go(func() {
		err := exec.Guard(round)
		// It fails only if the build was abandoned.
		_ = vs.ask(ctx, func() {
			if in.build == b {
				vs.endRound(ctx, in, err)
			}
		})
	})
}

func (vs *views) endRound(ctx context.Context, in *instance, err error) {
	if err == nil {
		round, rows := in.build.nextRound(ctx, vs.now())
		if in.build.rounds++; (rows > lastRoundRows || rows > 0 && in.callsOut) && in.build.rounds < maxRounds {
			vs.startRound(ctx, in, round)
			return
		}
		in.build.view.Hurry(stepBudget)
		err = exec.Guard(round)
	}
	if err != nil {
		vs.giveUp(in, err)
		return
	}
	b := in.build
	for _, m := range b.mirrors {
		m.Adopt()
	}
	b.view.Move(in.tables().table)
	b.cancel()
	in.build, in.live = nil, b.view
}

// nextRound returns the round that brings the build to the present, and about how many rows it has to apply.
func (b *build) nextRound(ctx context.Context, now int64) (round func() error, rows int) {
	targets := map[*store.Mirror]*store.Snapshot{}
	for _, m := range b.mirrors {
		newest, behind := m.Behind()
		targets[m], rows = newest, rows+behind
	}
	return func() error {
		for m, target := range targets {
			m.Advance(target)
		}
		if b.view.Pending(now) > 0 {
			b.view.Step(ctx, now)
		}
		for m := range targets {
			m.Settle()
		}
		b.view.Settle()
		return b.view.Broken()
	}, rows
}

func (b *build) abandon() {
	b.cancel()
	for _, m := range b.mirrors {
		m.Close()
	}
}
