package aggfn

import (
	"sync"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/internal/expr"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Machine is an aggregate that a user has defined: a state, and expressions that change it. Its result is the state.
type Machine struct {
	Type    sqltype.Type
	Args    []sqltype.Type
	Initial vec.Value
	// Step adds a row, Inverse takes one out, and Combine adds another state. Only Step is always there.
	Step, Inverse, Combine *Transition
	// KeepsOrder says that the call asks for an order, so that the rows cannot be split up.
	KeepsOrder bool
	// IsInvertible says that a view has an Inverse for the call. The same call in a query has none.
	IsInvertible bool
}

// Transition is an expression of the state, in column 0, and further arguments.
type Transition struct {
	Body *expr.Expr
	// IsStrict says that it is given no NULL: a state that is NULL from the start becomes the first argument, and a
	// later one stays NULL. Rows with a NULL are the caller's to leave out.
	IsStrict bool
}

// Func returns the machine as an aggregate function.
func (m *Machine) Func(name string) *Func {
	if m.KeepsOrder {
		m.Combine, m.Inverse = nil, nil
	}
	f := &Func{Name: name, Lists: m.Combine == nil && m.Inverse == nil, machine: m}
	f.new = func(s setting) accumulator {
		switch {
		case s.retractable:
			return newRefolding(m, s)
		case m.Combine != nil:
			return newRunning(m, s.Env)
		}
		scratch := sync.Pool{New: func() any { return newRunning(m, s.Env) }}
		return newListing(s, func(rows List, out *vec.Vector) error {
			running := scratch.Get().(*running)
			defer scratch.Put(running)
			state, err := running.over(m.start(), rows)
			out.AppendValue(state.value)
			return err
		})
	}
	return f
}

// Recomputes reports whether a view goes over all of a group's rows when one of them goes.
func (f *Func) Recomputes() bool {
	if f.machine != nil {
		return !f.machine.IsInvertible
	}
	return f.Lists
}

// register holds a state.
type register struct {
	value vec.Value
	// isFresh says that it has seen no row.
	isFresh bool
}

func (m *Machine) start() register { return register{m.Initial, true} }

// stepper applies a transition to registers, to as many at once as it can.
type stepper struct {
	*Transition
	program *expr.Program
	t       sqltype.Type
	// observe, unless nil, is told of each new state.
	observe func(at int32, state vec.Value)
	batch   vec.Batch
	// Row i waits for the round rounds[i]. queued counts a register's rows, and order has the rows round by round.
	rounds, queued, starts, order, due []int32
}

func newStepper(t *Transition, state sqltype.Type, env *expr.Env) *stepper {
	if t == nil {
		return nil
	}
	return &stepper{Transition: t, program: expr.CompileFolded(t.Body, env), t: state}
}

// run applies row i to the register at[i]. The rows of one register are applied in order.
func (s *stepper) run(registers []register, at []int32, args []*vec.Vector) error {
	s.queued, s.rounds, s.order = extended(s.queued, len(registers)), vec.Resize(s.rounds, len(at)), vec.Resize(s.order, len(at))
	s.starts = append(s.starts[:0], 0)
	for i, r := range at {
		s.rounds[i] = s.queued[r]
		s.queued[r]++
		s.starts = extended(s.starts, int(s.queued[r])+1)
		s.starts[s.queued[r]]++
	}
	for round := 1; round < len(s.starts); round++ {
		s.starts[round] += s.starts[round-1]
	}
	for i, round := range s.rounds {
		s.order[s.starts[round]], s.queued[at[i]] = int32(i), 0
		s.starts[round]++
	}
	var start int32
	for _, end := range s.starts[:len(s.starts)-1] {
		if err := s.round(registers, at, args, s.order[start:end]); err != nil {
			return err
		}
		start = end
	}
	return nil
}

// round applies rows that are all for different registers.
func (s *stepper) round(registers []register, at []int32, args []*vec.Vector, rows []int32) error {
	states := s.batch.Column(0)
	states.Reset(s.t)
	s.due = s.due[:0]
	for _, row := range rows {
		switch r := &registers[at[row]]; {
		case !r.value.Null || !s.IsStrict:
			s.due = append(s.due, row)
			states.AppendValue(r.value)
		case r.isFresh:
			*r = register{value: args[0].Value(int(row))}
		}
	}
	for i, arg := range args {
		s.batch.Column(i+1).Gather(arg, s.due)
	}
	s.batch.Len = len(s.due)
	next, err := s.program.Eval(&s.batch)
	for i := 0; i < len(s.due) && err == nil; i++ {
		r := at[s.due[i]]
		if registers[r] = (register{value: next.Value(i)}); s.observe != nil {
			s.observe(r, registers[r].value)
		}
	}
	return err
}

// To run a transition on many rows at once, each of the first few groups has several registers, which are combined.
const laneCount, lanedGroups = 128, 32

// running is a machine whose rows are never retracted.
type running struct {
	machine       *Machine
	step, combine *stepper
	// registers has the further lanes of the first groups, and then one for each group.
	registers []register
	spare     int
	err       error
	finishing sync.Mutex

	at           []int32
	rows, states vec.Batch
}

func newRunning(m *Machine, env *expr.Env) *running {
	return &running{machine: m, step: newStepper(m.Step, m.Type, env), combine: newStepper(m.Combine, m.Type, env)}
}

func (f *running) grow(groups int) {
	if len(f.registers) == 0 && f.combine != nil {
		f.spare = laneCount * lanedGroups
	}
	for len(f.registers) < f.spare+groups {
		f.registers = append(f.registers, f.machine.start())
	}
}

func (f *running) add(rows *hashtab.Assignment, args []*vec.Vector, _ Sign) {
	f.at = f.at[:0]
	for i, group := range rows.Each() {
		if f.combine != nil && group < lanedGroups && rows.Rows > laneCount {
			f.at = append(f.at, group*laneCount+int32(i%laneCount))
		} else {
			f.at = append(f.at, int32(f.spare)+group)
		}
	}
	if f.err == nil {
		f.err = f.step.run(f.registers, f.at, args[:len(f.machine.Args)])
	}
}

// absorb combines registers with those of the groups that groupOf names.
func (f *running) absorb(others []register, groupOf func(i int) int32) {
	states := f.states.Column(0)
	states.Reset(f.machine.Type)
	f.at = f.at[:0]
	for i, r := range others {
		if r.isFresh || groupOf(i) < 0 {
			continue
		}
		others[i] = f.machine.start()
		switch at := int32(f.spare) + groupOf(i); {
		case f.registers[at].isFresh:
			f.registers[at] = r
		case !r.value.Null || !f.combine.IsStrict:
			f.at = append(f.at, at)
			states.AppendValue(r.value)
		}
	}
	if f.err == nil {
		f.err = f.combine.run(f.registers, f.at, f.states.Cols)
	}
}

func (f *running) joinLanes() {
	f.absorb(f.registers[:f.spare], func(i int) int32 { return int32(i / laneCount) })
}

func (f *running) merge(other accumulator, into merger) {
	theirs := other.(*running)
	if theirs.joinLanes(); f.err == nil {
		f.err = theirs.err
	}
	f.absorb(theirs.registers[theirs.spare:], func(i int) int32 { return into.to[i] })
}

func (f *running) finish(out *vec.Vector, groups []int32) error {
	f.finishing.Lock()
	defer f.finishing.Unlock()
	f.joinLanes()
	for _, group := range groups {
		out.AppendValue(f.registers[f.spare+int(group)].value)
	}
	return f.err
}

// over returns a state with some more rows added. It is for a running that has no groups of its own.
func (f *running) over(from register, rows List) (register, error) {
	f.grow(1)
	f.registers[f.spare], f.err = from, nil
	var all hashtab.Assignment
	flush := func() {
		all.Set(make([]int32, f.rows.Len))
		f.add(&all, f.rows.Cols, Add)
		f.rows.Reset()
	}
	for i, t := range rows.Types {
		f.rows.Column(i).Reset(t)
	}
	for row := range rows.All() {
		for i, x := range row {
			f.rows.Cols[i].AppendValue(x)
		}
		if f.rows.Len++; f.rows.Len == vec.BatchSize {
			flush()
		}
	}
	if flush(); f.combine != nil && rows.Len() > laneCount {
		f.absorb(f.registers[:laneCount], func(int) int32 { return 0 })
	}
	return f.registers[f.spare], f.err
}
