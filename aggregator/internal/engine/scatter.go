package engine

import (
	"context"
	"encoding/json"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"daybreak/aggregator/internal/exec"
	"daybreak/aggregator/internal/plan"
	"daybreak/aggregator/internal/store"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/sqlstate"
	"daybreak/internal/vec"
)

// Shards is how a node's own engine reaches them.
type Shards interface {
	// Ask has one holder of a partition Answer a request, and passes on each body that it sends, once. take may keep it.
	Ask(ctx context.Context, partition int, request []byte, take func(body []byte) error) error
}

// maxGiven bounds the bytes of the rows that go to each shard with a request.
const maxGiven = 64 << 20

// scatter runs a plan that needs the shards. If a view that stands in for a part of it fails, that part is run instead.
func (q *Query) scatter(ctx context.Context, p *plan.Plan, at *State, env expr.Env, emit exec.Sink) error {
	if at.isWhatIf {
		return errSpreadWhatIf
	}
	hasEmitted := false
	x, err := q.split(p, at, env)
	if err == nil {
		err = at.censoring(p, func(b *vec.Batch) error {
			hasEmitted = true
			return emit(b)
		}, func(emit exec.Sink) error { return x.run(ctx, x.Top, emit) })
	}
	if err == nil || len(p.Reused) == 0 || hasEmitted || ctx.Err() != nil || sqlstate.From(err).Code == sqlstate.ConnectionFailure {
		return err
	}
	if p, err = q.bind(at).direct(); err != nil {
		return err
	}
	return q.scatter(ctx, p, at, env, emit)
}

func (q *Query) split(p *plan.Plan, at *State, env expr.Env) (*scatter, error) {
	if err := at.readable(p.Tables); err != nil {
		return nil, at.censor(err, p.Relations...)
	}
	sent, err := q.sent(p, at, env)
	if err != nil {
		return nil, err
	}
	noting := at.timed(env)
	if env.Setting != nil {
		noting.Setting = func(name string) (value string, ok bool) {
			sent.Settings[name] = nil
			if value, ok = env.Setting(name); ok {
				sent.Settings[name] = new(value)
			}
			return value, ok
		}
	}
	split, err := p.Split(&noting, at.views.placement)
	return at.newScatter(split, env, request{Query: sent}), err
}

// scatter is one run of a split plan, at the node that was asked.
type scatter struct {
	*plan.Division
	at  *State
	env expr.Env
	// request has what is the same for all parts, and made the rows of those that the node has run.
	request request
	made    map[frame.TableID]*store.Snapshot
}

func (s *State) newScatter(split *plan.Division, env expr.Env, r request) *scatter {
	r.Version, r.Moment = requestVersion, s.Moment()
	return &scatter{split, s, env, r, map[frame.TableID]*store.Snapshot{}}
}

// run runs the top, or one of the node's own parts.
func (x *scatter) run(ctx context.Context, p *plan.Plan, emit exec.Sink) (err error) {
	in := inputs{rows: map[frame.TableID]*store.Snapshot{}, streams: map[frame.TableID]exec.Stream{}}
	for _, id := range p.Tables {
		switch part := x.Part(id); {
		case x.at.views.isSpread(id):
			in.rows[id], err = x.at.merged(ctx, x.at.views.viewOf(id))
		case part != nil && part.AtShards:
			in.rows[id] = store.NewTable(part.ResultTypes(), nil).Snapshot()
			in.streams[id], err = x.stream(ctx, part)
		case part != nil:
			in.rows[id], err = x.rowsOf(ctx, part)
		}
		if err != nil {
			return err
		}
	}
	return x.at.runWith(ctx, p, in, x.env, emit)
}

func (x *scatter) tabulate(ctx context.Context, p *plan.Plan) (*store.Snapshot, error) {
	return x.at.engine.tabulate(p, func(emit exec.Sink) error { return x.run(ctx, p, emit) })
}

func (x *scatter) rowsOf(ctx context.Context, part *plan.Part) (rows *store.Snapshot, err error) {
	if rows = x.made[part.ID]; rows == nil {
		rows, err = x.tabulate(ctx, part.Plan)
		x.made[part.ID] = rows
	}
	return rows, err
}

// given encodes the rows of the node's own parts that a shard's part reads.
func (x *scatter) given(ctx context.Context, part *plan.Part) (map[frame.TableID][][]byte, error) {
	bodies, bytes := map[frame.TableID][][]byte{}, 0
	for _, id := range part.Tables {
		if x.Part(id) == nil {
			continue
		}
		rows, err := x.rowsOf(ctx, x.Part(id))
		if err != nil {
			return nil, err
		}
		err = sendRows(id, func(emit exec.Sink) error { return rows.Batches(emit) }, func(body []byte) error {
			if bodies[id], bytes = append(bodies[id], body), bytes+len(body); bytes > maxGiven {
				return plan.NeedsShuffle("more than %s of merged rows are joined to a sharded table", humanize.IBytes(maxGiven))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return bodies, nil
}

// stream returns the rows that a part has on all its shards. They are asked at once, and the first error stops them all.
func (x *scatter) stream(ctx context.Context, part *plan.Part) (_ exec.Stream, err error) {
	r := x.request
	r.Part, r.Digest = part.ID, part.Digest()
	if r.Given, err = x.given(ctx, part); err != nil {
		return nil, err
	}
	request, err := json.Marshal(r)
	return func(ctx context.Context, sink exec.Sink) error {
		asking, ctx := errgroup.WithContext(ctx)
		for _, partition := range part.Partitions {
			asking.Go(func() error {
				return exec.Guard(func() error {
					return x.at.engine.shards.Ask(ctx, partition, request, func(body []byte) error { return takeRows(part, sink, body) })
				})
			})
		}
		return asking.Wait()
	}, err
}
