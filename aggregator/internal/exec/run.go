// Package exec runs a plan once, over snapshots, on all cores.
//
// Batches are pushed from the scans towards the root. Workers take chunks from a queue, and each has its own chain
// of operators up to the next one that needs all its input, so they share nothing that changes.
package exec

import (
	"context"
	"fmt"

	"daybreak/aggregator/internal/memory"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Sink takes batches that are not empty. See vec.Batch for who owns them.
type Sink func(*vec.Batch) error

// opener returns the sink of one more worker. Calls do not overlap.
type opener func() Sink

// Setting is what a query runs in.
type Setting struct {
	Env    *expr.Env
	Tables plan.Tables
	Meter  *memory.Meter
	// MaxRounds, unless 0, fails a recursion that goes deeper.
	MaxRounds int
	// Streams stand in for some of Tables, whose snapshots then only serve to plan by.
	Streams map[frame.TableID]Stream
}

type run struct {
	ctx     context.Context
	env     *expr.Env
	tables  plan.Tables
	meter   *memory.Meter
	types   []sqltype.Type
	streams map[frame.TableID]Stream
	// stored has the rows of the subplans that have been run, and rounds those of each recursion's last round.
	stored     map[*plan.Subplan]*vec.Batch
	rounds     map[*plan.Work]*vec.Batch
	built      map[plan.Node]built
	maxRounds  int
	callsOut   bool
	keyFilters map[*plan.Scan][]keyFilter
	slicings   map[*plan.Scan]*slicing
}

// Run sends the result of a query to emit, whose calls do not overlap.
func Run(ctx context.Context, p *plan.Plan, in Setting, emit Sink) error {
	if done, err := readByKey(p, in, emit); done {
		return err
	}
	env := *in.Env
	env.Scratch, in.Env = new(vec.Scratch), &env
	if env.CallOut == nil && p.CallsOut() {
		env.CallOut = expr.CallOutUnder(ctx)
	}
	p, err := p.ForRun(in.Env, in.Tables)
	if err != nil {
		return err
	}
	var result vec.Batch
	r := &run{ctx: ctx, env: in.Env, tables: in.Tables, streams: in.Streams, meter: in.Meter, maxRounds: in.MaxRounds, types: p.Types, callsOut: p.CallsOut()}
	err = r.stream(p.Root, serial(func(b *vec.Batch) error {
		result.Len, result.Cols = b.Len, b.Pick(result.Cols, p.Result)
		return emit(&result)
	}))
	if err == nil { // After a failure, an abandoned call to a worker may still be reading its arguments.
		env.Scratch.Release()
	}
	return err
}

// stream sends the rows of a node to as many sinks as it has workers.
func (r *run) stream(node plan.Node, open opener) error {
	switch n := node.(type) {
	case *plan.OneRow:
		return open()(&vec.Batch{Len: 1})
	case *plan.Scan:
		if rows := r.streams[n.Table]; rows != nil {
			return r.receive(n, rows, open)
		}
		return r.scan(n, open)
	case *plan.Filter:
		filtered := func() Sink { return NewFilter(n.Conds, n.Out, r.env).Then(open()) }
		if join, ok := n.Input.(*plan.HashJoin); ok {
			return r.hashJoin(join, n.Conds, filtered)
		}
		return r.stream(n.Input, filtered)
	case *plan.Project:
		return r.stream(n.Input, func() Sink { return NewProject(n, r.types, r.env).Then(open()) })
	case *plan.HashJoin:
		return r.hashJoin(n, nil, open)
	case *plan.Aggregate:
		return r.aggregate(n, open)
	case *plan.Sort:
		return r.sort(n, open)
	case *plan.Outer:
		return r.outer(n, open)
	case *plan.Window:
		return r.window(n, open)
	case *plan.Expand:
		return r.stream(n.Input, func() Sink {
			expand, sink := NewExpand(n, r.types, r.env), r.cancellable(open())
			return func(b *vec.Batch) error { return expand.Run(b, sink, func(err error) error { return err }) }
		})
	case *plan.Shared:
		return r.shared(n, open)
	case *plan.Recursive:
		return r.recursive(n, open)
	case *plan.WorkTable:
		return r.replay(r.rounds[n.Work], open)
	case *plan.Limit:
		return r.limit(n, open)
	case *plan.Union:
		return r.union(n, open)
	default:
		return fmt.Errorf("cannot run a %T", node)
	}
}

// cancellable is for an operator that can multiply a chunk's rows without limit, and so cannot leave it to the scan
// to notice that the query was cancelled.
func (r *run) cancellable(sink Sink) Sink {
	return func(b *vec.Batch) error {
		if err := r.ctx.Err(); err != nil {
			return err
		}
		return sink(b)
	}
}

// union runs its inputs in turn, and lends each the sinks of those before.
func (r *run) union(n *plan.Union, open opener) error {
	var sinks []Sink
	for _, input := range n.Inputs {
		lent := 0
		err := r.stream(input, func() Sink {
			if lent++; lent > len(sinks) {
				sinks = append(sinks, open())
			}
			return sinks[lent-1]
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// batches returns the number of batches that n rows make.
func batches(n int) int { return (n + vec.BatchSize - 1) / vec.BatchSize }

// numbers lists those from start up to end, reusing a buffer.
func numbers(list []int32, start, end int) []int32 {
	list = vec.Resize(list, end-start)
	for i := range list {
		list[i] = int32(start + i)
	}
	return list
}

// NewBatch returns an empty batch with some of a plan's columns.
func NewBatch(columns []int, types []sqltype.Type) *vec.Batch {
	b := new(vec.Batch)
	for _, column := range columns {
		b.Column(column).Reset(types[column])
	}
	return b
}
