package bind

import (
	"reflect"
	"slices"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/ordered"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/sqltype"
)

// summary is a GROUP BY in a form that can be compared: the inputs of a join, its conditions, keys and calls, with
// every expression spelled out over the inputs' own columns.
type summary struct {
	inputs []plan.Node
	conds  []*expr.Expr
	keys   []int
	calls  []aggfn.Call
	// values has what is in each column that is computed, and types the type of every column.
	values map[int]*expr.Expr
	types  []sqltype.Type
}

// summarize returns nil for a GROUP BY that no view could stand in for.
func summarize(input plan.Node, keys []int, calls []aggfn.Call, types []sqltype.Type) *summary {
	s := &summary{keys: keys, calls: calls, values: map[int]*expr.Expr{}, types: types}
	if !s.flatten(input) {
		return nil
	}
	return s
}

// maxSpelled bounds the size of an expression that is spelled out, which each level of nesting could double.
const maxSpelled = 2000

func (s *summary) flatten(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Join, *plan.Filter, *plan.Project:
		if slices.ContainsFunc(plan.Inputs(n), func(input plan.Node) bool { return !s.flatten(input) }) {
			return false
		}
	default:
		s.inputs = append(s.inputs, n)
		return true
	}
	for i, slot := range plan.ExprSlots(node) {
		e, size := (*slot).Replace(func(e *expr.Expr) *expr.Expr { return s.computed(e) }), 0
		if e.Any(func(*expr.Expr) bool { size++; return size > maxSpelled }) || e.IsVolatile() {
			return false
		}
		if p, ok := node.(*plan.Project); ok {
			s.values[p.Defs[i].Column] = e
		} else {
			s.conds = plan.Conjuncts(s.conds, e)
		}
	}
	return true
}

// computed returns the expression that a reference to a column stands for, or nil.
func (s *summary) computed(e *expr.Expr) *expr.Expr {
	value := s.values[e.Index]
	if e.Op != expr.OpColumn || value == nil {
		return nil
	}
	if value.Type != e.Type { // As under COLLATE.
		value = new(*value)
		value.Type = e.Type
	}
	return value
}

func (s *summary) value(column int) *expr.Expr {
	if value := s.values[column]; value != nil {
		return value
	}
	return expr.Column(column, s.types[column])
}

// match relates a view's summary to a query's.
type match struct {
	view, query *summary
	// columns has the query's number for each column of the view's inputs.
	columns map[int]int
	// residue is the query's conditions that the view lacks.
	residue []*expr.Expr
}

// matchSummaries returns nil unless the two join the same inputs, and the query has every condition of the view's.
func matchSummaries(view, query *summary) *match {
	if view == nil || len(view.inputs) != len(query.inputs) {
		return nil
	}
	m, unpaired := &match{view: view, query: query, columns: map[int]int{}}, slices.Clone(query.inputs)
	for _, input := range view.inputs {
		at := slices.IndexFunc(unpaired, func(other plan.Node) bool { return sameRows(input, other) })
		if at < 0 {
			return nil
		}
		for i, column := range input.Columns() {
			m.columns[column] = unpaired[at].Columns()[i]
		}
		unpaired = slices.Delete(unpaired, at, at+1)
	}
	m.residue = query.conds
	for _, cond := range view.conds {
		isSame := sameCondition(m.translate(cond))
		if !slices.ContainsFunc(query.conds, isSame) {
			return nil
		}
		_, m.residue = plan.Split(m.residue, isSame)
	}
	return m
}

// sameRows reports whether two inputs have the same rows, with their columns in the same order.
func sameRows(a, b plan.Node) bool {
	switch a := a.(type) {
	case *plan.Scan:
		b, ok := b.(*plan.Scan)
		return ok && a.Table == b.Table && slices.EqualFunc(a.Out, b.Out, func(x, y int) bool { return x-a.First == y-b.First })
	case *plan.Union:
		isScan := func(n plan.Node) bool { _, ok := n.(*plan.Scan); return ok }
		if b, ok := b.(*plan.Union); ok && len(a.Inputs) > 0 && isScan(a.Inputs[0]) {
			return slices.EqualFunc(a.Inputs, b.Inputs, sameRows)
		}
	}
	return reflect.DeepEqual(a, b)
}

func sameCondition(cond *expr.Expr) func(*expr.Expr) bool {
	mirrored := cond
	if cond.Op.IsComparison() && cond.Args[0].Type.Collation == cond.Args[1].Type.Collation {
		mirrored = expr.Predicate(cond.Op.Mirror(), cond.Args[1], cond.Args[0])
	}
	return func(other *expr.Expr) bool { return other.Equal(cond) || other.Equal(mirrored) }
}

// translate returns an expression over the view's inputs as the query would have it.
func (m *match) translate(e *expr.Expr) *expr.Expr { return renumbered(e, m.columns) }

// renumbered returns nil if e reads a column that has no new number.
func renumbered(e *expr.Expr, numbers map[int]int) *expr.Expr {
	isComplete := true
	e = e.Replace(func(part *expr.Expr) *expr.Expr {
		if part.Op != expr.OpColumn {
			return nil
		}
		number, ok := numbers[part.Index]
		isComplete = isComplete && ok
		return expr.Column(number, part.Type)
	})
	if !isComplete {
		return nil
	}
	return e
}

// same reports whether a column of the view's and one of the query's hold the same before they are grouped.
func (m *match) same(view, query int) bool {
	e := m.translate(m.view.value(view))
	return e != nil && e.Equal(m.query.value(query))
}

// sameCall leaves the type of the result aside.
func (m *match) sameCall(view, query aggfn.Call) bool {
	sameKey := func(a, b ordered.Key) bool {
		return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst && m.same(a.Column, b.Column)
	}
	return view.Func == query.Func && slices.EqualFunc(view.Args, query.Args, m.same) && slices.EqualFunc(view.Order, query.Order, sameKey) &&
		slices.EqualFunc(view.Distinct, query.Distinct, m.same) && slices.EqualFunc(view.Filter, query.Filter, m.same)
}
