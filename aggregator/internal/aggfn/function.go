// Package aggfn is the one set of aggregate functions. Each can add rows, retract them, merge and finish, so the
// same code serves a parallel scan, a moving window and a view. Sums are exact, so neither order nor retraction
// leaves a trace.
package aggfn

import (
	"slices"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/aggregator/internal/ordered"
	"daybreak/internal/expr"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Func is an aggregate that keeps state. The others, like avg, are expressions over these.
type Func struct {
	Name string
	// Lists says that the result is made of all the group's rows, so that it depends on their order, and a view
	// goes over them all when one changes.
	Lists bool
	// Combiner, unless nil, makes the result for some groups together of the result for each.
	Combiner *Func
	// Steady is set for min and max. Of equal values, such as 1.0 and 1.00, it yields the one that a view would.
	Steady *Func
	// ranks says that it is made of a few rows that it finds by their place.
	ranks bool
	new   func(setting) accumulator
	// machine is set if a user has defined it.
	machine *Machine
}

// TakesOrder reports whether a call's Order matters to the function.
func (f *Func) TakesOrder() bool { return f.Lists || f.ranks }

// setting is what an accumulator is made for.
type setting struct {
	Call
	// types has the type of every column, by number.
	types       []sqltype.Type
	retractable bool
}

// Call applies a function to some columns, giving the column Result.
type Call struct {
	Func *Func
	Args []int
	// EndsInConstant says that the last of Args is the same in all rows.
	EndsInConstant bool
	// Order is that in which the function sees the rows.
	Order []ordered.Key
	// Distinct, unless empty, lets it see only one of the rows that are equal in these columns.
	Distinct []int
	// Filter, unless empty, has a column that is true in the rows that it sees.
	Filter []int
	Result int
	// Env is what the expressions of a Machine run in.
	Env *expr.Env
}

// Columns lists what the call reads. An accumulator is given these, less those that one around it has dealt with.
func (c Call) Columns() []int {
	return slices.Concat(c.Args, ordered.Columns(c.Order), c.Distinct, c.Filter)
}

// KeepsRows reports whether the call's state grows with the rows, and not only with the groups.
func (c Call) KeepsRows(retractable bool) bool {
	return c.Func.TakesOrder() || len(c.Distinct) > 0 || retractable && (c.Func.Steady != nil || c.Func.machine != nil)
}

// CanFail reports whether the rows of some group could make the call raise an error. A sum of floats or intervals that
// overflows does not count: it is too rare to give every such sum a slower plan.
func (c Call) CanFail(types []sqltype.Type) bool {
	switch f := c.Func; {
	case f.machine != nil:
		return slices.ContainsFunc([]*Transition{f.machine.Step, f.machine.Inverse, f.machine.Combine},
			func(t *Transition) bool { return t != nil && t.Body.CanFail() })
	case f == ArrayAgg:
		return types[c.Args[0]].Kind.IsArray()
	default:
		return f.ranks && !f.Lists && !c.EndsInConstant // A percentile checks its fraction.
	}
}

var (
	// Count counts rows, or the values of an argument.
	Count = &Func{Name: "count", Combiner: combining(&Func{Name: "sum", new: func(setting) accumulator { return &countSum{} }}),
		new: func(setting) accumulator { return &counter{} }}
	// Sum adds numbers or intervals.
	Sum = combining(&Func{Name: "sum", new: newSum})
	// Min finds the least value.
	Min = extremeFunc("min", false)
	// Max finds the greatest value.
	Max = extremeFunc("max", true)
	// Comoment is, for two floats that are not NULL, the sum of the products of their distances from their means.
	Comoment = &Func{Name: "comoment", new: newComoment}
)

// combining makes a function its own Combiner.
func combining(f *Func) *Func {
	f.Combiner = f
	return f
}

func newSum(s setting) accumulator {
	switch kind := s.types[s.Args[0]].Kind; {
	case kind.IsFloat():
		return &floatSum{growsOnly: !s.retractable}
	case kind == sqltype.Interval:
		return &intervalSum{}
	default:
		return &decimalSum{growsOnly: !s.retractable}
	}
}

func extremeFunc(name string, greatest bool) *Func {
	plain, steady := combining(&Func{Name: name}), combining(&Func{Name: name})
	plain.new = func(s setting) accumulator {
		if !s.retractable {
			return &extreme{t: s.types[s.Args[0]], greatest: greatest, isSteady: s.Func == steady}
		}
		s.Order = []ordered.Key{{Column: s.Args[0], Descending: greatest}}
		return newListing(s, func(rows List, out *vec.Vector) error {
			out.AppendValue(rows.At(0, 0)) // NULLs come last.
			return nil
		})
	}
	steady.new, steady.Steady, plain.Steady = plain.new, steady, steady
	return plain
}

// Sign says whether the rows of a batch come or go.
type Sign int

// A row can be retracted only after it was added.
const (
	Add     Sign = 1
	Retract Sign = -1
)

// accumulator is the state of one call, for all groups.
type accumulator interface {
	// grow makes sure that there is room for this many groups.
	grow(groups int)
	add(rows *hashtab.Assignment, args []*vec.Vector, sign Sign)
	// merge adds groups of other to its own.
	merge(other accumulator, into merger)
	// finish appends the result of each of the groups, and changes nothing.
	finish(out *vec.Vector, groups []int32) error
}

func newAccumulator(s setting) accumulator {
	inner := s
	switch {
	case len(s.Filter) > 0:
		inner.Filter = nil
		return &filtered{accumulator: newAccumulator(inner)}
	case len(s.Distinct) > 0:
		inner.Distinct = nil
		return newDistinct(s, newAccumulator(inner))
	default:
		return s.Func.new(s)
	}
}

// merger says which groups a merge takes, and has for every group the one that it joins, or -1.
type merger struct{ from, to []int32 }

func (m merger) pairs(yield func(from int, to int32) bool) {
	for _, from := range m.from {
		if !yield(int(from), m.to[from]) {
			return
		}
	}
}

// extended returns s with zero values added up to the length n.
func extended[T any](s []T, n int) []T {
	if n <= len(s) {
		return s
	}
	return append(vec.Grow(s, n-len(s)), make([]T, n-len(s))...)
}
