package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"daybreak/aggregator/internal/objectstore"
	"daybreak/aggregator/internal/store"
	"daybreak/changelog"
)

// Shelf is one aggregator's use of an archive. It is for one goroutine at a time.
type Shelf struct {
	Archive
	// origin is the log's, and zero until that has one.
	origin changelog.Origin
	parent parent
	census
	// tended is when Tend last went to the store, and hasFailed says that it failed there.
	tended, swept time.Time
	hasFailed     bool
	// erased has what chunks are known to lack. erasedUpTo names an oldest checkpoint that left no more to erase.
	erased     map[string]erasure
	erasedUpTo string
	// abandoned has a shelf for each neighbour that no one writes to, by its place. Such a one has this as its keeper.
	abandoned map[string]*Shelf
	keeper    *Shelf
}

// parent is the checkpoint that was last saved or loaded, whose chunks the next may share.
type parent struct {
	name        string
	chunks      map[store.PieceID]chunk
	definitions definitions
}

// Shelf returns a new one.
func (a Archive) Shelf() *Shelf {
	empty := census{known: map[string]*base{}, released: map[string]bool{}, unsound: unsound{}}
	return &Shelf{Archive: a, census: empty, erased: map[string]erasure{}, abandoned: map[string]*Shelf{}}
}

const longestPeriod = time.Minute

// Period is the time between two checkpoints, which bounds how much of the log a restart reads.
func Period(log changelog.Log) time.Duration { return min(longestPeriod, log.Lifetime().BaseGap()/2) }

// Load returns the newest checkpoint that is sound and that the log can carry on from, or nil. It warns of those that
// it passes over, and loads at most room bytes. The error may be objectstore.ErrAway.
func (s *Shelf) Load(ctx context.Context, log changelog.Log, room int64, logger *slog.Logger) (*Loaded, error) {
	names, err := s.manifests(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.learnOrigin(ctx, log); err != nil {
		return nil, err
	}
	var warned string
	for _, name := range slices.Backward(names) {
		var loaded *Loaded
		m, err := s.manifest(ctx, name)
		if err == nil {
			err = s.check(ctx, log, m)
		}
		if err == nil {
			loaded, err = s.unsound.load(ctx, s.opened(name, m), room)
		}
		switch {
		case ctx.Err() != nil || errors.Is(err, objectstore.ErrAway):
			return nil, cmp.Or(ctx.Err(), err)
		case err == nil:
			s.parent = parent{name, loaded.saved, m.Definitions}
			return loaded, nil
		case err.Error() != warned:
			logger.Warn("a checkpoint cannot be used", "place", s.String(), "manifest", name, "cause", err)
			warned = err.Error()
		}
		if errors.Is(err, changelog.ErrGone) {
			break // Those before it are gone too.
		}
	}
	return nil, nil
}
