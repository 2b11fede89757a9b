package ivm

import (
	"slices"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// aggregate retracts a group's row when a step first touches it, and yields the new one at the step's end.
type aggregate struct {
	view     *View
	emit     emitter
	newState func() *aggfn.Grouped
	state    *aggfn.Grouped
	// ungrouped says that there is one row, even without any input.
	ungrouped bool
	keepsRows bool
	// touched lists the step's groups, and isTouched marks them.
	touched   []int32
	isTouched []bool
	// live counts the groups that have a row.
	live int

	yielded []int32
	out     vec.Batch
}

// rowCount is the call that tells when a group is empty.
const rowCount = 0

func (v *View) aggregate(n *plan.Aggregate, emit emitter) operator {
	v.types = append(slices.Clip(v.types), sqltype.Int8.Type())
	calls := append([]aggfn.Call{rowCount: {Func: aggfn.Count, Result: len(v.types) - 1}}, n.Calls...)
	for _, key := range n.Keys {
		// A group that 1.0 began must show 1.00 once that is its only row, so such a key is shown as its minimum.
		if v.types[key].HasSynonyms() {
			calls = append(calls, aggfn.Call{Func: aggfn.Min, Args: []int{key}, Result: key})
		}
	}
	a := &aggregate{view: v, emit: emit, ungrouped: len(n.Keys) == 0}
	a.keepsRows = slices.ContainsFunc(calls, func(call aggfn.Call) bool { return call.KeepsRows(true) })
	a.newState = func() *aggfn.Grouped { return aggfn.NewGrouped(n.Keys, calls, v.types, true) }
	a.state = a.newState()
	changes := v.compile(n.Input, a.apply)
	return func() {
		if a.ungrouped && v.isLoading {
			a.touched, a.isTouched = []int32{0}, []bool{true}
		}
		changes()
		a.finish()
	}
}

func (a *aggregate) apply(b *vec.Batch, sign aggfn.Sign) {
	rows, known := a.state.Assign(b), len(a.touched)
	if (a.keepsRows || a.state.Len() > len(a.isTouched)) && !a.view.keep(b, sign) {
		return
	}
	a.isTouched = append(a.isTouched, make([]bool, a.state.Len()-len(a.isTouched))...)
	for _, part := range rows.Parts {
		a.touch(part.Group)
	}
	if len(rows.Parts) == 0 {
		for _, group := range rows.Each() {
			a.touch(group)
		}
	}
	a.yield(a.touched[known:], aggfn.Retract)
	a.state.Accumulate(rows, b, sign)
}

func (a *aggregate) touch(group int32) {
	if !a.isTouched[group] {
		a.isTouched[group], a.touched = true, append(a.touched, group)
	}
}

// yield sends the rows of those of the groups that have one.
func (a *aggregate) yield(groups []int32, sign aggfn.Sign) {
	counts := a.state.Counts(rowCount)
	a.yielded = a.yielded[:0]
	for _, group := range groups {
		if a.ungrouped || counts[group] > 0 {
			a.yielded = append(a.yielded, group)
		}
	}
	a.live += int(sign) * len(a.yielded)
	for batch := range slices.Chunk(a.yielded, vec.BatchSize) {
		a.send(batch, sign)
	}
}

func (a *aggregate) send(groups []int32, sign aggfn.Sign) {
	switch err := a.state.Finish(&a.out, groups); {
	case err == nil:
		a.emit(&a.out, sign)
	case len(groups) == 1:
		a.view.faults.count(err, sign)
	default:
		a.send(groups[:len(groups)/2], sign)
		a.send(groups[len(groups)/2:], sign)
	}
}

func (a *aggregate) finish() {
	a.yield(a.touched, aggfn.Add)
	for _, group := range a.touched {
		a.isTouched[group] = false
	}
	a.touched = a.touched[:0]
	if a.state.Len() > 2*a.live+vec.BatchSize {
		a.dropEmptyGroups()
	}
}

func (a *aggregate) dropEmptyGroups() {
	old := a.state
	a.state = a.newState()
	var kept []int32
	for group, rows := range old.Counts(rowCount) {
		if rows > 0 {
			kept = append(kept, int32(group))
		}
	}
	a.state.Merge(old, kept)
	a.isTouched = make([]bool, a.state.Len())
}
