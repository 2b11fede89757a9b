package aggfn

import (
	"math"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/aggregator/internal/ordered"
	"daybreak/internal/vec"
)

// refolding is a machine whose rows may be retracted. It keeps each group's state current for as long as it can. It
// also keeps the rows, to start again from them when there is no inverse, or that fails or declines by returning NULL.
type refolding struct {
	rows          *treeListing
	machine       *Machine
	step, inverse *stepper
	scratch       *running
	// isOrdered says that a state is brought up to date only when it is wanted, from the rows in their order.
	isOrdered bool
	// keys counts the columns by which the rows are sorted.
	keys      int
	registers []register
	progress  []progress
	current   subset
}

// progress says what a group's register is worth.
type progress struct {
	isStale bool
	err     error
	// If the rows have an order, the register has so many of them, of which this is the last.
	rows int
	last ordered.Row
}

func newRefolding(m *Machine, s setting) *refolding {
	r := &refolding{
		rows: newListing(s, nil).(*treeListing), machine: m, scratch: newRunning(m, s.Env), isOrdered: len(s.Order) > 0,
		step: newStepper(m.Step, m.Type, s.Env), inverse: newStepper(m.Inverse, m.Type, s.Env), keys: 1 + len(s.Order),
	}
	if r.inverse != nil {
		r.inverse.observe = r.doubt
	}
	return r
}

// doubt marks a state that the inverse has declined, or cannot have got back from.
func (r *refolding) doubt(group int32, state vec.Value) {
	if state.Null || r.machine.Type.Kind.IsFloat() && (math.IsNaN(state.Float()) || math.IsInf(state.Float(), 0)) {
		r.progress[group].isStale = true
	}
}

func (r *refolding) grow(groups int) {
	for len(r.registers) < groups {
		r.registers, r.progress = append(r.registers, r.machine.start()), append(r.progress, progress{})
	}
}

func (r *refolding) add(rows *hashtab.Assignment, args []*vec.Vector, sign Sign) {
	r.rows.add(rows, args, sign)
	transition := r.step
	if sign == Retract {
		transition = r.inverse
	}
	current := &r.current
	current.rows, current.groups = current.rows[:0], current.groups[:0]
	for i, group := range rows.Each() {
		switch p := &r.progress[group]; {
		case transition == nil || p.err != nil || sign == Retract && r.isOrdered:
			p.isStale = true
		case !p.isStale && !r.isOrdered:
			current.include(i, group)
		}
	}
	if len(current.rows) == 0 {
		return
	}
	for i := range r.machine.Args {
		current.args.Column(i).Gather(args[i], current.rows)
	}
	// Which group has failed shows when it starts again.
	if transition.run(r.registers, current.groups, current.args.Cols) != nil {
		for _, group := range current.groups {
			r.progress[group].isStale = true
		}
	}
}

func (r *refolding) merge(other accumulator, into merger) {
	theirs := other.(*refolding)
	r.rows.merge(theirs.rows, into)
	for from, to := range into.pairs {
		r.registers[to], r.progress[to] = theirs.registers[from], theirs.progress[from]
		if last := r.progress[to].last; last != nil {
			last[0].Int = int64(to)
		}
	}
}

func (r *refolding) finish(out *vec.Vector, groups []int32) error {
	tree := r.rows.tree
	for _, group := range groups {
		prefix, p, state := ordered.Row{{Int: int64(group)}}, &r.progress[group], &r.registers[group]
		rows := List{r.rows.args, r.rows, tree.Before(prefix), tree.Through(prefix)}
		// Rows that have all come after the last one can simply be added.
		if p.isStale || rows.Len() == 0 || p.last != nil && tree.Through(p.last)-rows.start != p.rows {
			*state, *p = r.machine.start(), progress{}
		} else if !r.isOrdered {
			rows.start = rows.end
		}
		all := rows.Len()
		if rows.start += p.rows; rows.Len() > 0 && p.err == nil {
			if *state, p.err = r.scratch.over(*state, rows); r.isOrdered {
				p.rows, p.last = all, tree.At(rows.end - 1)[:r.keys]
			}
		}
		if p.err != nil {
			return p.err
		}
		out.AppendValue(state.value)
	}
	return nil
}
