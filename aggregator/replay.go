package aggregator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"golang.org/x/sync/errgroup"

	"daybreak/aggregator/internal/checkpoint"
	"daybreak/aggregator/internal/engine"
	"daybreak/changelog"
	"daybreak/internal/pattern"
	"daybreak/internal/point"
)

// Past is a range of the log, and the checkpoints that stand in for what precedes it.
type Past struct {
	// Checkpoints is where an aggregator keeps them, if one does.
	Checkpoints Checkpoints
	From, Until Bound
	// SinkOnly has patterns for the tables that a state is rebuilt without. A range is delivered with them.
	SinkOnly []string
	Logger   *slog.Logger
}

// Bound is a point or, if it has a Name, the checkpoint that was kept under that.
type Bound struct {
	point.Point
	Name string
}

// Replay is like Run, but serves only the state at the end of a range. It writes no checkpoints.
func (a *Aggregator) Replay(ctx context.Context, log changelog.Log, past Past) error {
	replay, err := past.plan(ctx, log, false)
	if err != nil {
		return err
	}
	e := engine.New(log, a.logger)
	e.Replay(replay)
	return a.serve(ctx, e)
}

// Keep rebuilds the state at the range's end, and keeps it for good as a checkpoint with a name.
func (p Past) Keep(ctx context.Context, log changelog.Log, name string) error {
	replay, err := p.plan(ctx, log, false)
	if err = cmp.Or(err, p.Checkpoints.CheckFree(ctx, name)); err != nil {
		return err
	}
	e := engine.New(log, p.Logger)
	e.LeaveToSink(p.SinkOnly, "")
	e.Replay(replay)
	running, stop := context.WithCancel(ctx)
	var group errgroup.Group
	group.Go(func() error { return e.Run(running) })
	at, tables, err := e.Reached(ctx)
	stop()
	if err = cmp.Or(group.Wait(), err); err != nil {
		return err
	}
	if err := p.Checkpoints.Keep(ctx, name, at, tables); err != nil {
		return err
	}
	p.Logger.Info("the checkpoint is kept", "name", name, "lsn", at.Mark.LSN, "time", point.FormatTime(at.Mark.Time))
	return nil
}

// plan decides where to start. Without a From that is as late as can be, or as early if the whole range is wanted.
func (p Past) plan(ctx context.Context, log changelog.Log, isWhole bool) (engine.Replay, error) {
	archive, from, until := p.Checkpoints, p.From.Point, p.Until.Point
	hasFrom := p.From != Bound{}
	if p.Until.Name != "" {
		named, err := archive.Named(ctx, p.Until.Name)
		if err != nil || !hasFrom {
			return engine.Replay{Base: named.Load, Until: point.Point{Kind: point.Start}}, err
		}
		until = point.Point{Kind: point.LSN, LSN: named.Position().Mark.LSN}
	}
	if p.From.Name != "" {
		named, err := archive.Named(ctx, p.From.Name)
		if err != nil {
			return engine.Replay{}, err
		}
		if at := named.Position(); at.Check(ctx, log) == nil && at.Precedes(until) {
			return engine.Replay{Base: named.Load, Until: until}, nil
		}
		from = point.Point{Kind: point.LSN, LSN: named.Position().Mark.LSN}
	}
	if from.Kind == until.Kind && (from.LSN > until.LSN || from.Time > until.Time || from.Offset > until.Offset) {
		return engine.Replay{}, fmt.Errorf("--from %s is later than --until %s", from, until)
	}
	if until.Kind == point.Start || isWhole && !hasFrom {
		from = point.Point{Kind: point.Start}
	}
	return engine.Replay{Until: until, Base: func(ctx context.Context, room int64) (*checkpoint.Loaded, error) {
		need := checkpoint.Need{Points: []point.Point{cmp.Or(from, until), until}, Room: room}
		if !isWhole {
			need.Spared = pattern.Compile(p.SinkOnly)
		}
		base, err := archive.Base(ctx, log, need, p.Logger)
		if _, isGone := errors.AsType[*changelog.TooEarly](err); isGone && p.From.Name != "" {
			err = fmt.Errorf("%w; --until %s serves that checkpoint by itself", err, p.From.Name)
		} else if base != nil {
			p.Logger.Info("loaded a checkpoint", "lsn", base.Position.Mark.LSN, "time", point.FormatTime(base.Position.Mark.Time))
		}
		return base, err
	}}, nil
}
