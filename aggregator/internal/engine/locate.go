package engine

import (
	"context"
	"encoding/json"

	"golang.org/x/sync/errgroup"

	"daybreak/internal/frame"
	"daybreak/internal/point"
)

// Of an earlier state the reader gives the LSN or the time. The other follows from the commits that the tables remember,
// and a node's own engine has seen only those that touched an unsharded table.

// locate returns the mark of a point since s.earliest, as far as this engine's tables tell.
func (s *State) locate(p point.Point) frame.Mark {
	mark := frame.Mark{Generation: s.mark.Generation, LSN: p.LSN, Time: s.earliest.Time}
	if p.Kind == point.Time {
		mark.LSN, mark.Time = s.mark.LSN, p.Time
	}
	for id, r := range s.tables {
		switch {
		case id >= firstViewID:
		case p.Kind == point.Time:
			mark.LSN = min(mark.LSN, r.snapshot.FirstAfter(p.Time))
		default:
			mark.Time = max(mark.Time, r.snapshot.LastBefore(p.LSN))
		}
	}
	return mark
}

// locateEverywhere is locate with the help of all shards, if there are any.
func (s *State) locateEverywhere(ctx context.Context, p point.Point) (frame.Mark, error) {
	mark := s.locate(p)
	if s.engine.partition != 0 {
		return mark, nil
	}
	text, err := json.Marshal(request{Version: requestVersion, Moment: s.Moment(), Locate: &p})
	if err != nil {
		return mark, err
	}
	found := make([]frame.Mark, s.vouched.Partitions)
	asking, ctx := errgroup.WithContext(ctx)
	for i := range found {
		asking.Go(func() error {
			return s.engine.shards.Ask(ctx, i+1, text, func(body []byte) error { return json.Unmarshal(body, &found[i]) })
		})
	}
	err = asking.Wait()
	for _, other := range found {
		mark.LSN, mark.Time = min(mark.LSN, other.LSN), max(mark.Time, other.Time)
	}
	return mark, err
}

// answerLocate is a shard's part in that.
func (e *Engine) answerLocate(ctx context.Context, m Moment, p point.Point, send func(body []byte) error) error {
	s, err := e.reach(ctx, m)
	if err == nil {
		s, err = s.remembering(m.Offset, p)
	}
	if err != nil {
		return UnableError{err}
	}
	text, err := json.Marshal(s.locate(p))
	if err != nil {
		return err
	}
	return send(text)
}
