package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"

	"daybreak/aggregator/internal/exec"
	"daybreak/aggregator/internal/plan"
	"daybreak/aggregator/internal/store"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/sqlstate"
)

// UnableError says why one holder of a partition cannot answer, where another may.
type UnableError struct{ Cause error }

func (e UnableError) Error() string { return e.Cause.Error() }
func (e UnableError) Unwrap() error { return e.Cause }

var errOtherPlan = UnableError{sqlstate.FeatureNotSupported.Errorf("it plans the statement differently: the nodes run different versions of daybreak, " +
	"or the statement depends on something that only one node knows, such as a size")}

// Answer sends a shard's rows for a request that a node has made. send may keep each body.
func (e *Engine) Answer(ctx context.Context, text []byte, send func(body []byte) error) error {
	var r request
	if err := json.Unmarshal(text, &r); err != nil {
		return fmt.Errorf("read a node's request: %w", err)
	} else if r.Version != requestVersion {
		return errOtherPlan
	} else if r.Locate != nil {
		return e.answerLocate(ctx, r.Moment, *r.Locate, send)
	}
	at, err := e.At(ctx, r.Moment)
	if err != nil {
		return UnableError{err}
	}
	return exec.Guard(func() error {
		return sendRows(r.Part, func(emit exec.Sink) error {
			if r.View != nil {
				return at.answerView(ctx, r, emit)
			}
			return at.answerQuery(ctx, r, emit)
		}, send)
	})
}

func (r request) partOf(split *plan.Division) (*plan.Part, error) {
	part := split.Part(r.Part)
	if part == nil || !part.AtShards || part.Digest() != r.Digest {
		return nil, errOtherPlan
	}
	return part, nil
}

func (s *State) answerView(ctx context.Context, r request, emit exec.Sink) error {
	v := s.views.named(*r.View)
	if v == nil || v.spread == nil {
		return errOtherPlan
	}
	part, err := r.partOf(v.spread.Division)
	if err != nil {
		return err
	}
	return s.run(ctx, v.spread.Reading(part, v.instance.id), expr.Env{Zone: v.instance.env.Zone}, emit)
}

func (s *State) answerQuery(ctx context.Context, r request, emit exec.Sink) error {
	var hasStrayed atomic.Bool
	split, env, err := r.Query.split(s, func() { hasStrayed.Store(true) })
	if err != nil {
		return err
	}
	part, err := r.partOf(split)
	if err != nil {
		return err
	}
	in := inputs{rows: map[frame.TableID]*store.Snapshot{}}
	for _, id := range part.Tables {
		if given := split.Part(id); given != nil {
			if in.rows[id], err = s.engine.tabulate(given.Plan, func(emit exec.Sink) error { return takeRows(given, emit, r.Given[id]...) }); err != nil {
				return err
			}
		}
	}
	if err = s.runWith(ctx, part.Plan, in, env, emit); hasStrayed.Load() {
		return sqlstate.Unsupported("reading a setting whose name is computed from sharded rows")
	}
	return err
}
