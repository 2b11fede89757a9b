// Package ivm keeps the result of a plan current, by running it on changes instead of tables, as DBSP does.
//
// A change is a batch of rows that all come or all go. Filters and projections treat it like any batch, a join
// looks its rows up in the other inputs, and an aggregate replaces the rows of the groups that it touches. Every
// operator retracts only rows that it has yielded, so no count is ever negative.
package ivm

import (
	"cmp"
	"context"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/exec"
	"daybreak/aggregator/internal/memory"
	"daybreak/aggregator/internal/plan"
	"daybreak/aggregator/internal/store"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Tables finds the tables that a view reads.
type Tables func(frame.TableID) *store.Table

// View is a query's result, and what it takes to keep it current. Different views may work side by side.
type View struct {
	// Table holds the result.
	Table *store.Table

	types  []sqltype.Type
	env    *expr.Env
	tables Tables
	meter  *memory.Meter
	// inputs are the tables that it reads, and stored those that it writes.
	inputs []frame.TableID
	stored []*store.Table
	// scans are the sources that read inputs.
	scans []*source
	// subplans has the table of each, and updates the operators that bring them and then the result up to date.
	subplans map[*plan.Subplan]*store.Table
	updates  []operator
	joins    []indexed

	// step is the context of the step under way, and isLoading says that it is the first.
	step      context.Context
	isLoading bool
	// then is the time of the step before. readsClock says that it matters.
	then       int64
	readsClock bool

	faults  faults
	outside outside
	// broken is why the view has been given up: it ran out of memory, or met a fault of ours.
	broken error
}

// New builds a view over the tables as they are now, at the time env.Now. It must not be called within a step.
func New(ctx context.Context, p *plan.Plan, env *expr.Env, tables Tables, meter *memory.Meter) (*View, error) {
	v := &View{env: env, tables: tables, meter: meter, subplans: map[*plan.Subplan]*store.Table{}, faults: faults{}, step: ctx, isLoading: true}
	env.CallOut, env.IsView = v.callOut, true
	p, err := p.ForView(env)
	if err != nil {
		return nil, err
	}
	v.types = p.Types
	// Whether there is room does not depend on the row alone, so it cannot be counted as the row's fault.
	env.Allow = func(bytes int) error {
		v.giveUp(meter.Allow(bytes))
		return v.broken
	}
	table, update := v.materialize(p.Root, p.Result)
	v.Table, v.updates = table, append(v.updates, update)
	v.Step(ctx, env.Now)
	v.isLoading, v.outside.loaded = false, v.outside.entries
	if v.Settle(); v.broken != nil {
		return nil, v.broken
	}
	return v, nil
}

// Pending returns about how many rows have changed in the view's inputs in this step, whose time is now.
func (v *View) Pending(now int64) (rows int) {
	if v.readsClock && now != v.env.Now {
		rows++
	}
	return rows + v.changedRows(v.inputs)
}

func (v *View) changedRows(tables []frame.TableID) (rows int) {
	for _, id := range tables {
		rows += v.tables(id).Delta().Len()
	}
	return rows
}

// Step applies the changes of its inputs, between their Commit and their Settle, and commits its table.
func (v *View) Step(ctx context.Context, now int64) {
	v.step, v.then, v.env.Now = ctx, v.env.Now, now
	v.meter.Reset()
	v.outside.spent, v.outside.failures = 0, 0
	v.giveUp(exec.Guard(func() error {
		for _, update := range v.updates {
			update()
		}
		return ctx.Err()
	}))
}

func (v *View) snapshot(id frame.TableID) *store.Snapshot { return v.tables(id).Snapshot() }

func (v *View) giveUp(err error) { v.broken = cmp.Or(v.broken, err) }

// halted returns why the step should be cut short, if it should. The view is then given up.
func (v *View) halted() error { return cmp.Or(v.broken, v.step.Err()) }

// keep is for an operator that holds on to rows. It reports whether it may.
func (v *View) keep(b *vec.Batch, sign aggfn.Sign) bool {
	if sign == aggfn.Add && v.broken == nil {
		v.giveUp(v.meter.Take(b))
	}
	return v.broken == nil
}

// Settle ends a step. It comes after the Settle of its inputs, and after the Step of the views that read it.
func (v *View) Settle() {
	if v.broken != nil {
		v.Close()
		*v = View{Table: store.NewTable(nil, nil), env: v.env, meter: v.meter, broken: v.broken}
	}
	for _, table := range v.stored {
		table.Settle()
	}
	for _, j := range v.joins {
		j.tune()
	}
}

// Err returns the error that the query would fail with now, or nil.
func (v *View) Err() error {
	if v.broken != nil {
		return v.broken
	}
	return v.faults.first()
}

// Broken returns why the view has been given up, or nil. Such a view has no rows, and never recovers.
func (v *View) Broken() error { return v.broken }

// Close gives up the view's share in the indexes of its inputs.
func (v *View) Close() {
	for _, j := range v.joins {
		j.release()
	}
}
