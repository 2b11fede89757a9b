package engine

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/ivm"
	"daybreak/aggregator/internal/plan"
	"daybreak/aggregator/internal/store"
	"daybreak/internal/calendar"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/sqlstate"
)

// instance is the rows of a view, and what keeps them current. It knows no names, so it outlives a change of the
// view's name, or of columns that it does not use. Only its id may be read by others than the writer.
type instance struct {
	id frame.TableID
	// signature is the same for views that are bound to yield the same rows. They share an instance.
	signature [sha256.Size]byte
	plan      *plan.Plan
	uses      []plan.Input
	env       expr.Env
	// sources are the source's tables that it reads, and inputs the views. Its level is above theirs.
	sources tableSet
	inputs  []*instance
	level   int
	// callsOut says that it has functions that are not written in SQL.
	callsOut bool
	renewal

	// At most one of these is set. With none, it is waiting to be built.
	build   *build
	live    *ivm.View
	failure error
}

type tableSet map[frame.TableID]*store.Table

func (ts tableSet) table(id frame.TableID) *store.Table { return ts[id] }

// firstViewID is far above the IDs of the source's tables.
const firstViewID = 1 << 63

// instanceFor returns the instance of a bound view, which is a new one unless it exists already.
func (vs *views) instanceFor(c *creation, p *plan.Plan) (*instance, error) {
	q, err := c.parsed()
	if err != nil {
		return nil, err
	}
	in := &instance{plan: p, env: expr.Env{Partition: vs.engine.partition}, callsOut: p.CallsOut(), sources: tableSet{}}
	if in.env.Zone, err = calendar.NamedZone(c.TimeZone); err != nil {
		return nil, err
	}
	optimized, err := p.ForView(&in.env)
	if err != nil {
		return nil, err
	}
	signature := sha256.New()
	fmt.Fprintf(signature, "%x %q %#v\n", q.digest, c.TimeZone, (&frame.Table{Columns: p.Columns}).Types())
	for _, r := range p.Relations {
		if fmt.Fprintln(signature, r.PrimaryKey); r.Source != nil {
			fmt.Fprintf(signature, "%q %#v\n", r.Source.Definition, r.Columns)
		}
	}
	for _, f := range p.Functions {
		fmt.Fprintln(signature, meaningOf(f), f.Edition)
	}
	in.uses = optimized.Inputs()
	for _, input := range in.uses {
		fmt.Fprintf(signature, "%d %v %#v\n", vs.engine.lineage(input.Table), input.Positions, input.Columns)
	}
	for _, id := range p.Tables {
		if at := slices.IndexFunc(vs.instances, func(input *instance) bool { return input.id == id }); at >= 0 {
			input := vs.instances[at]
			in.inputs, in.level, in.failure = append(in.inputs, input), max(in.level, input.level+1), cmp.Or(in.failure, input.failure)
		} else {
			in.sources[id] = vs.engine.tables[id].rows()
		}
		fmt.Fprintln(signature, vs.engine.lineage(id))
	}
	signature.Sum(in.signature[:0])
	if same := vs.bySignature[in.signature]; same != nil && (same.failure == nil || !c.isDraft) {
		return same, nil
	}
	vs.lastID++
	in.id, vs.bySignature[in.signature], vs.instances = vs.lastID, in, append(vs.instances, in)
	return in, nil
}

func (in *instance) isDone() bool { return in.live != nil || in.failure != nil }

// canStart reports whether it is waiting to be built, and for nothing else.
func (in *instance) canStart() bool {
	return in.build == nil && !in.isDone() && !in.sources.hasStandIn() &&
		!slices.ContainsFunc(in.inputs, func(input *instance) bool { return input.live == nil })
}

// tables returns all that it reads, once its inputs are live.
func (in *instance) tables() tableSet {
	tables := tableSet{}
	for _, id := range in.plan.Tables {
		tables[id] = in.sources[id]
	}
	for _, input := range in.inputs {
		tables[input.id] = input.live.Table
	}
	return tables
}

// stop frees all that it holds.
func (in *instance) stop() {
	if in.build != nil {
		in.build.abandon()
	}
	if in.live != nil {
		in.live.Close()
	}
	in.build, in.live, in.sources = nil, nil, nil
}

// giveUp stops an instance for good, and with it those that read it.
func (vs *views) giveUp(in *instance, cause error) {
	in.stop()
	in.failure, vs.hasNews = cause, true
	for _, reader := range vs.instances {
		if reader.failure == nil && slices.Contains(reader.inputs, in) {
			vs.giveUp(reader, cause)
		}
	}
}

// reading returns what a query finds, given what it would of the earlier instances.
func (in *instance) reading(tables map[frame.TableID]reading) reading {
	switch {
	case isLapse(in.failure):
		problem := *sqlstate.From(in.failure)
		problem.Detail = strings.TrimSpace(problem.Detail + "\nA materialized view was given up for this. It is built again by itself, or at once by REFRESH.")
		return reading{err: &problem}
	case in.failure != nil:
		problem := *sqlstate.From(in.failure)
		problem.Position, problem.Detail = 0, "A materialized view was given up, and its memory freed."
		return reading{err: problem.WithHint("REFRESH MATERIALIZED VIEW builds it again, as does a restart.")}
	case in.live == nil:
		return reading{err: catalog.ErrNotReady}
	}
	var err error
	for _, input := range in.inputs {
		err = cmp.Or(err, tables[input.id].err)
	}
	return reading{in.live.Table.Snapshot(), cmp.Or(err, in.live.Err())}
}
