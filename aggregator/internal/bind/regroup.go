package bind

import (
	"slices"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/sqltype"
)

// viewGroups is a view that groups the same join as a query.
type viewGroups struct {
	*match
	View
	binder *binder
	// keys has, for each of the view's columns that is one of its keys, that key over the query's inputs, or else nil.
	keys []*expr.Expr
}

// grouped returns the query's groups, from a view if it can. slots are all the expressions that read them.
func (g *grouping) grouped(b *binder, input plan.Node, slots []**expr.Expr) (plan.Node, error) {
	var query *summary
	if b.Views != nil {
		query = summarize(input, g.keyColumns(), g.calls, b.plan.Types)
	}
	if query == nil {
		return g.node(b, input)
	}
	for _, v := range b.candidates() {
		m := matchSummaries(v.outline().summary, query)
		if m == nil {
			continue
		}
		view := &viewGroups{match: m, View: v, binder: b}
		for _, f := range v.outline().fields {
			if view.keys = append(view.keys, nil); f.Op == expr.OpColumn && slices.Contains(m.view.keys, f.Index) && f.Type == m.view.types[f.Index] {
				view.keys[len(view.keys)-1] = m.translate(m.view.value(f.Index))
			}
		}
		conds := make([]*expr.Expr, len(m.residue))
		for i, cond := range m.residue {
			conds[i] = view.ofKeys(cond)
		}
		if slices.Contains(conds, nil) {
			continue
		}
		// Without keys there is a row even if a condition has let none through.
		if len(g.sets) == 1 && len(g.levels) == 0 && (len(g.keys) > 0 || len(conds) == 0) && view.standInExactly(slots) {
			return plan.NewFilter(b.readView(v), conds...), nil
		}
		if finer, calls := view.rollUp(conds); finer != nil {
			g.calls = calls
			return g.node(b, finer)
		}
	}
	return g.node(b, input)
}

// ofKeys returns an expression over the query's inputs as one over the view's keys, or nil if it is no such thing.
func (v *viewGroups) ofKeys(e *expr.Expr) *expr.Expr {
	e, first := v.binder.overView(v.keys, e), len(v.binder.plan.Types)
	// A group shows only one of 1.0 and 1.00, so nothing but a comparison may look at such a key.
	tellsSynonymsApart := func(part *expr.Expr) bool {
		return !part.Op.IsComparison() && part.Op != expr.OpIsNull &&
			slices.ContainsFunc(part.Args, func(arg *expr.Expr) bool {
				return arg.Op == expr.OpColumn && arg.Index >= first && arg.Type.HasSynonyms()
			})
	}
	if len(plan.Common(e.Columns(nil), plan.OutputOf(v.query.inputs...).Out)) > 0 || e.Any(tellsSynonymsApart) {
		return nil
	}
	return e
}

// standInExactly has the expressions read the view's own results, if it has the query's keys and no others.
func (v *viewGroups) standInExactly(slots []**expr.Expr) bool {
	numbers, gone := map[int]int{}, slices.Clone(v.query.keys)
	for _, key := range v.view.keys {
		at := slices.IndexFunc(v.query.keys, func(other int) bool { return v.same(key, other) })
		if at < 0 {
			return false
		}
		numbers[key] = v.query.keys[at]
	}
	for _, key := range v.query.keys {
		if !slices.ContainsFunc(v.view.keys, func(own int) bool { return v.same(own, key) }) {
			return false
		}
	}
	for _, call := range v.query.calls {
		gone = append(gone, call.Result)
		isSame := func(own aggfn.Call) bool {
			return v.sameCall(own, call) && v.view.types[own.Result] == v.query.types[call.Result]
		}
		if at := slices.IndexFunc(v.view.calls, isSame); at >= 0 {
			numbers[v.view.calls[at].Result] = call.Result
		}
	}
	meanings := make([]*expr.Expr, len(v.keys))
	for i, f := range v.outline().fields {
		meanings[i] = renumbered(f, numbers)
	}
	return v.binder.standIn(meanings, gone, slots)
}

// rollUp returns the view's groups with the query's keys beside them, and the calls that make the query's results of
// those. It returns nil if the view lacks something.
func (v *viewGroups) rollUp(conds []*expr.Expr) (_ plan.Node, calls []aggfn.Call) {
	needed := v.query.keys
	for _, call := range v.query.calls {
		unfiltered := call
		unfiltered.Filter = nil
		switch whole, part := v.result(call), v.result(unfiltered); {
		case whole >= 0:
			calls = append(calls, rolledUp(call, whole))
		case part >= 0:
			rolled := rolledUp(call, part)
			rolled.Filter, needed = call.Filter, plan.Merged(needed, call.Filter)
			calls = append(calls, rolled)
		case call.Func == aggfn.Min || call.Func == aggfn.Max || len(call.Distinct) > 0: // Repeats make no difference to these.
			calls, needed = append(calls, call), plan.Merged(needed, call.Columns())
		default:
			return nil, nil
		}
	}
	var defs []plan.Def
	for _, column := range plan.Merged(needed) {
		defs = append(defs, plan.Def{Column: column, Expr: v.ofKeys(v.query.value(column))})
	}
	// A view without keys has a row even for no rows at all.
	if len(v.view.keys) == 0 && len(defs) > 0 || slices.ContainsFunc(defs, func(def plan.Def) bool { return def.Expr == nil }) {
		return nil, nil
	}
	return plan.NewProject(plan.NewFilter(v.binder.readView(v.View), conds...), defs), calls
}

// result returns the column in which the view will have a call's result, if that can be rolled up, or else -1.
func (v *viewGroups) result(call aggfn.Call) int {
	for _, own := range v.view.calls {
		t := v.view.types[own.Result]
		// An average of integers wants their sum as a numeric, which is no different.
		fits := t == v.query.types[call.Result] || t.Kind == sqltype.Int8
		if at := slices.IndexFunc(v.outline().fields, expr.Column(own.Result, t).Equal); at >= 0 && fits && rollsUp(call) && v.sameCall(own, call) {
			return len(v.binder.plan.Types) + at
		}
	}
	return -1
}
