package bind

import (
	"reflect"
	"slices"
	"time"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/sqltype"
)

// A query is answered from a view in one of two ways. If it has come to the very tree that the view has, whatever that
// does, the view stands in for it. If both group the same join, however they spell it, the view's groups are filtered
// or rolled up: see regroup.go.

// View is a materialized view that queries may be answered from.
type View struct {
	Relation *catalog.Relation
	Plan     *plan.Plan
	Zone     *time.Location
}

// outline is what a view's rows are: fields over a node.
type outline struct {
	node   plan.Node
	fields []*expr.Expr
	// summary is nil unless the node is a plain GROUP BY.
	summary *summary
	// See candidates for these.
	readsZone, listsUnordered bool
}

func (v View) outline() *outline { return v.Plan.Outline.(*outline) }

func (s *selection) noteOutline() {
	if b := s.scope.binder; b.IsView && s.stmt == b.top {
		b.outline = outline{node: s.node, fields: values(s.fields)}
		if a, ok := s.node.(*plan.Aggregate); ok {
			b.outline.summary = summarize(a.Input, a.Keys, a.Calls, b.plan.Types)
		}
	}
}

func (b *binder) finishOutline() {
	o := b.outline
	o.readsZone = plan.HasExpr(b.plan.Root, func(e *expr.Expr) bool { return e.Any(readsZone) })
	plan.Walk(b.plan.Root, func(n plan.Node) {
		if a, ok := n.(*plan.Aggregate); ok && slices.ContainsFunc(a.Calls, func(call aggfn.Call) bool { return call.Func.Lists && len(call.Order) == 0 }) {
			o.listsUnordered = true
		}
	})
	b.plan.Outline = &o
}

// candidates returns the views whose expressions mean what the query's would. A list that no ORDER BY sorts is in
// another order in a view, and people rely on the order of arrival.
func (b *binder) candidates() []View {
	var views []View
	for _, v := range b.Views() {
		readsMore := slices.ContainsFunc(v.Plan.Tables, func(id frame.TableID) bool { return !slices.Contains(b.plan.Tables, id) })
		if o := v.outline(); !readsMore && !o.listsUnordered && (!o.readsZone || v.Zone.String() == b.Zone.String()) {
			views, b.plan.ResemblesView = append(views, v), true
		}
	}
	return views
}

// reuse puts a view in place of the node, if one has its rows, or those before its HAVING.
func (s *selection) reuse() bool {
	s.noteOutline()
	b := s.scope.binder
	if b.Views == nil || plan.IsCheap(s.node) || len(s.order.by) == 0 && len(b.arrivalOrder(s.node)) > 0 {
		return false
	}
	having, _ := s.node.(*plan.Filter)
	for _, v := range b.candidates() {
		var conds []*expr.Expr
		switch o := v.outline(); {
		case reflect.DeepEqual(o.node, s.node):
		case having != nil && s.stmt.HavingClause != nil && reflect.DeepEqual(o.node, having.Input):
			conds = slices.Clone(having.Conds)
		default:
			continue
		}
		if b.standIn(v.outline().fields, s.node.Columns(), append(s.late(), plan.Slots(conds)...)) {
			s.node = plan.NewFilter(b.readView(v), conds...)
			return true
		}
	}
	return false
}

// standIn rewrites expressions to read the view that is scanned next, given what each of its columns means, or nil. It
// changes nothing, and reports false, if any would still need one of the columns that are gone.
func (b *binder) standIn(meanings []*expr.Expr, gone []int, slots []**expr.Expr) bool {
	rewritten := make([]*expr.Expr, len(slots))
	for i, slot := range slots {
		rewritten[i] = b.overView(meanings, *slot)
	}
	if len(plan.Common(plan.With(nil, rewritten...), gone)) > 0 || len(b.missing(nil, rewritten...)) > 0 {
		return false
	}
	for i, slot := range slots {
		*slot = rewritten[i]
	}
	return true
}

func (b *binder) overView(meanings []*expr.Expr, e *expr.Expr) *expr.Expr {
	return e.Replace(func(part *expr.Expr) *expr.Expr {
		if at := slices.IndexFunc(meanings, func(m *expr.Expr) bool { return m != nil && m.Equal(part) }); at >= 0 && !plan.Covers(nil, part) {
			return expr.Column(len(b.plan.Types)+at, part.Type)
		}
		return nil
	})
}

func (b *binder) readView(v View) plan.Node {
	b.plan.Reused = append(b.plan.Reused, v.Relation)
	return b.scan(v.Relation, v.Relation.Own[0], len(b.plan.Types)).node
}

func readsZone(call *expr.Expr) bool {
	isZoned := func(e *expr.Expr) bool {
		kind := e.Type.Kind.Element()
		return kind == sqltype.TimestampTZ || kind == sqltype.TimeTZ || kind == sqltype.Record
	}
	return call.Op == expr.OpCall && (isZoned(call) || slices.ContainsFunc(call.Args, isZoned) || call.Func.Body != nil && call.Func.Body.Any(readsZone))
}
