package aggfn

import (
	"slices"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/internal/kernel"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// State is the state of one call, for groups that the caller numbers.
type State struct {
	accumulator
	columns []int
	args    []*vec.Vector
}

// NewState returns an empty state. types has the type of every column, by number. If rows are never retracted, most
// functions need not keep them.
func NewState(call Call, types []sqltype.Type, retractable bool) *State {
	return &State{accumulator: newAccumulator(setting{call, types, retractable}), columns: call.Columns()}
}

// Grow makes sure that there is room for this many groups.
func (s *State) Grow(groups int) { s.grow(groups) }

// Accumulate adds or retracts rows.
func (s *State) Accumulate(rows *hashtab.Assignment, b *vec.Batch, sign Sign) {
	s.args = b.Pick(s.args, s.columns)
	s.add(rows, s.args, sign)
}

// Finish appends the result of each of the groups.
func (s *State) Finish(out *vec.Vector, groups []int32) error { return s.finish(out, groups) }

// Grouped is the state of a GROUP BY. Without keys it has one group, 0, from the start.
type Grouped struct {
	keys   []int
	calls  []Call
	types  []sqltype.Type
	groups *hashtab.Groups
	// growsOnly says that no row is ever retracted.
	growsOnly bool
	states    []*State

	rows   hashtab.Assignment
	picked []*vec.Vector
	// into is for merges from this state, which come one at a time.
	into []int32
}

// NewGrouped returns an empty state. See NewState.
func NewGrouped(keys []int, calls []Call, types []sqltype.Type, retractable bool) *Grouped {
	g := &Grouped{keys: keys, calls: calls, types: types, growsOnly: !retractable, groups: hashtab.NewGroups(sqltype.Pick(types, keys)...)}
	for _, call := range calls {
		g.states = append(g.states, NewState(call, types, retractable))
	}
	if len(keys) == 0 {
		g.assign(nil, 1)
	}
	return g
}

// Depend promises that the last n keys follow from the others.
func (g *Grouped) Depend(n int) *Grouped {
	g.groups.Depend(n)
	return g
}

// Reset forgets all groups, of a state that has keys. The plainest functions keep their memory.
func (g *Grouped) Reset() {
	g.groups.Reset()
	for i, s := range g.states {
		if plain, ok := s.accumulator.(interface{ reset() }); ok {
			plain.reset()
		} else {
			g.states[i] = NewState(g.calls[i], g.types, !g.growsOnly)
		}
	}
}

// Groups returns the groups' keys and the way to find them, which the caller must not change.
func (g *Grouped) Groups() *hashtab.Groups { return g.groups }

// Len returns the number of groups, including any whose rows are all retracted.
func (g *Grouped) Len() int { return g.groups.Keys.Len }

// Assign finds the group of each row, making those that are new. The result is valid until the next call.
func (g *Grouped) Assign(b *vec.Batch) *hashtab.Assignment {
	g.picked = b.Pick(g.picked, g.keys)
	return g.assign(g.picked, b.Len)
}

func (g *Grouped) assign(keys []*vec.Vector, n int) *hashtab.Assignment {
	g.groups.Assign(&g.rows, keys, n)
	for _, s := range g.states {
		s.grow(g.Len())
	}
	return &g.rows
}

// Accumulate adds or retracts rows that were just assigned.
func (g *Grouped) Accumulate(rows *hashtab.Assignment, b *vec.Batch, sign Sign) {
	for _, s := range g.states {
		s.Accumulate(rows, b, sign)
	}
}

// Counts returns the result so far of call i, which is a plain count, for every group.
func (g *Grouped) Counts(i int) []int64 { return g.states[i].accumulator.(*counter).counts }

// Merge adds some groups of another state for the same keys and calls, and may spoil those. If the states are
// retractable, g must be empty.
func (g *Grouped) Merge(other *Grouped, groups []int32) {
	other.into = vec.Resize(other.into, other.Len())
	into := other.into
	kernel.Fill(into, -1)
	var keys vec.Batch
	for batch := range slices.Chunk(groups, vec.BatchSize) {
		for c, key := range other.groups.Keys.Cols {
			keys.Column(c).Gather(key, batch)
		}
		for i, group := range g.assign(keys.Cols, len(batch)).Each() {
			into[batch[i]] = group
		}
	}
	for i, s := range g.states {
		s.merge(other.states[i].accumulator, merger{groups, into})
	}
}

// Finish sets out to the keys and results of some groups. It changes nothing else, so calls may overlap.
func (g *Grouped) Finish(out *vec.Batch, groups []int32) error {
	out.Len = len(groups)
	for c, key := range g.keys {
		out.Column(key).Gather(g.groups.Keys.Cols[c], groups)
	}
	for i, call := range g.calls {
		result := out.Column(call.Result)
		result.Reset(g.types[call.Result])
		if err := g.states[i].finish(result, groups); err != nil {
			return err
		}
	}
	return nil
}
