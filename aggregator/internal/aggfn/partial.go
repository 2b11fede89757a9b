package aggfn

import (
	"daybreak/aggregator/internal/hashtab"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Merges reports whether InTwoSteps takes the call. Any other needs all of a group's values in one place.
func (c Call) Merges() bool {
	return c.Func.Combiner != nil || c.Func == Comoment || c.Func.machine != nil && c.Func.machine.Combine != nil
}

// InTwoSteps returns the calls that summarize a share of a group's rows, and the one that makes the result of those
// summaries. If the call has DISTINCT, no two shares may have the same value.
func (c Call) InTwoSteps(types []sqltype.Type, newColumn func(sqltype.Type) int) (partial []Call, final Call) {
	first := c
	final = Call{Func: c.Func.Combiner, Result: c.Result}
	if empty := c.emptyState(types); empty != nil {
		first.Func, first.Result = writing(c.Func), newColumn(sqltype.Bytea.Type())
		final.Func = &Func{Name: c.Func.Name, new: func(setting) accumulator { return stateReader{empty()} }}
	} else {
		first.Result = newColumn(types[c.Result])
	}
	partial, final.Args = []Call{first}, []int{first.Result}
	if m := c.Func.machine; m != nil {
		rows := Call{Func: Count, Filter: c.Filter, Result: newColumn(sqltype.Int8.Type())}
		partial, final.Args = append(partial, rows), append(final.Args, rows.Result)
		final.Func = &Func{Name: c.Func.Name, new: func(s setting) accumulator { return &machineStates{running: newRunning(m, s.Env)} }}
	}
	return partial, final
}

// emptyState is nil unless the call's result is rounded. Its exact state then travels, and is rounded once.
func (c Call) emptyState(types []sqltype.Type) func() exactState {
	switch {
	case c.Func == Sum && types[c.Args[0]].Kind.IsFloat():
		return func() exactState { return &floatSum{} }
	case c.Func == Comoment:
		return func() exactState { return &comoment{isSquare: c.Args[0] == c.Args[1]} }
	case c.Func == VectorSum:
		return func() exactState { return &vectorSum{} }
	default:
		return nil
	}
}

// exactState is an accumulator whose groups can be written down, and added to another's.
type exactState interface {
	accumulator
	// appendState gives the same bytes for as long as no row of the group comes or goes.
	appendState(b []byte, group int32) []byte
	// addState returns what follows the state.
	addState(b []byte, group int32) (rest []byte)
}

// writing returns a function whose result is the state of another.
func writing(f *Func) *Func {
	return &Func{Name: "partial " + f.Name, new: func(s setting) accumulator { return stateWriter{f.new(s).(exactState)} }}
}

type stateWriter struct{ exactState }

func (w stateWriter) merge(other accumulator, into merger) {
	w.exactState.merge(other.(stateWriter).exactState, into)
}

func (w stateWriter) finish(out *vec.Vector, groups []int32) error {
	for _, group := range groups {
		out.EndBytes(w.appendState(out.Data, group))
	}
	return nil
}

// stateReader adds what stateWriters have yielded. It never retracts.
type stateReader struct{ exactState }

func (r stateReader) add(rows *hashtab.Assignment, args []*vec.Vector, _ Sign) {
	for i, group := range rows.Each() {
		r.addState(args[0].Bytes(i), group)
	}
}

func (r stateReader) merge(other accumulator, into merger) {
	r.exactState.merge(other.(stateReader).exactState, into)
}

// machineStates combines the states of a machine. Each comes with its number of rows, so that one which has seen none
// is left out. It never retracts.
type machineStates struct {
	*running
	arrived []register
}

func (m *machineStates) add(rows *hashtab.Assignment, args []*vec.Vector, _ Sign) {
	groups := rows.Each()
	m.arrived = m.arrived[:0]
	for i := range groups {
		m.arrived = append(m.arrived, register{args[0].Value(i), args[1].Ints[i] == 0})
	}
	m.absorb(m.arrived, func(i int) int32 { return groups[i] })
}

func (m *machineStates) merge(other accumulator, into merger) {
	m.running.merge(other.(*machineStates).running, into)
}
