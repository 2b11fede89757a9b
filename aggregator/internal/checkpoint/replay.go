package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"daybreak/aggregator/internal/objectstore"
	"daybreak/changelog"
	"daybreak/internal/frame"
	"daybreak/internal/pattern"
	"daybreak/internal/point"
)

// Need is what a replay asks of the checkpoint that it starts from.
type Need struct {
	// Points are those that it must precede. If the first is Start it is to be the oldest, and otherwise the newest.
	Points []point.Point
	// Spared names the tables that it may as well lack.
	Spared []pattern.Pattern
	// Room is the most bytes to load.
	Room int64
}

// Base loads a checkpoint, or returns nil if reading is to begin at offset 0. The error may be a *changelog.TooEarly.
func (a Archive) Base(ctx context.Context, log changelog.Log, need Need, logger *slog.Logger) (*Loaded, error) {
	hasStart, err := changelog.HasStart(ctx, log)
	fromStart := need.Points[0].Kind == point.Start
	if err != nil || fromStart && hasStart {
		return nil, err
	}
	names, err := a.manifests(ctx)
	if err != nil {
		return nil, err
	}
	s := search{Need: need, archive: a, log: log, logger: logger, refusal: new(changelog.TooEarly), unsound: unsound{}}
	if !fromStart {
		slices.Reverse(names)
	}
	// The log's start has every table, and so is better than a checkpoint that lacks one.
	loaded, err := s.first(ctx, names, true)
	if loaded == nil && err == nil && !hasStart {
		loaded, err = s.first(ctx, names, false)
	}
	switch {
	case loaded != nil || err != nil || hasStart:
		return loaded, err
	case s.refusal.Earliest == nil:
		return nil, fmt.Errorf("the log's start is gone, and %s has no checkpoint to start from: give the aggregator's --checkpoints, or the directory of that name under its --data", a)
	default:
		return nil, s.refusal
	}
}

// search is one for a base.
type search struct {
	Need
	archive Archive
	unsound unsound
	log     changelog.Log
	logger  *slog.Logger
	refusal *changelog.TooEarly
}

// first loads the first of some checkpoints that serves, or returns nil.
func (s *search) first(ctx context.Context, names []string, mustBeWhole bool) (*Loaded, error) {
	for _, name := range names {
		loaded, err := s.try(ctx, name, mustBeWhole)
		if loaded != nil || ctx.Err() != nil || errors.Is(err, objectstore.ErrAway) {
			return loaded, cmp.Or(ctx.Err(), err)
		}
		if err != nil && mustBeWhole && !errors.Is(err, changelog.ErrGone) && !errors.Is(err, os.ErrNotExist) {
			s.logger.Warn("a checkpoint cannot be used", "place", s.archive.String(), "manifest", name, "cause", err)
		}
	}
	return nil, nil
}

func (s *search) try(ctx context.Context, name string, mustBeWhole bool) (*Loaded, error) {
	m, err := s.archive.manifest(ctx, name)
	if err != nil {
		return nil, err
	}
	at := m.Position
	if len(at.Chosen) > 0 {
		return nil, errors.New("it has only some of the log's partitions")
	}
	missed := slices.IndexFunc(s.Points, func(p point.Point) bool { return p.Kind != point.Start && !at.Precedes(p) })
	names := at.Catalog.Names()
	isLacking := func(t *frame.Table) bool { return m.Tables[t.ID] == nil && !names[t.ID].Match(s.Spared...) }
	if mustBeWhole && (missed >= 0 || slices.ContainsFunc(at.Tables, isLacking)) {
		return nil, nil
	}
	if err := at.Check(ctx, s.log); err != nil {
		return nil, err
	}
	if missed >= 0 {
		if s.refusal.Earliest == nil || at.Offset() < s.refusal.Offset {
			*s.refusal = changelog.TooEarly{Point: s.Points[missed], Earliest: at.Mark, Offset: at.Offset() + 1}
		}
		return nil, nil
	}
	return s.unsound.load(ctx, s.archive.opened(name, m), s.Room)
}
