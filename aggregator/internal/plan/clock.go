package plan

import (
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
)

// hoistClock makes each expression over now() and constants a column of its own Clock, joined to the node that uses it.
// To a view, time is then a table like any other, and current_date changes once a day.
func (o *optimizer) hoistClock(n Node, done map[Node]Node) Node {
	if len(o.plan.Varying) == 0 || isRecomputed(n) {
		return n
	}
	if done[n] != nil {
		return done[n]
	}
	hoisted := Clone(n)
	done[n] = hoisted
	if shared, ok := hoisted.(*Shared); ok {
		if done[shared.Root] == nil {
			done[shared.Root] = &Shared{shared.Output, &Subplan{o.hoistClock(shared.Root, map[Node]Node{})}}
		}
		shared.Subplan = done[shared.Root].(*Shared).Subplan
	}
	for _, slot := range InputSlots(hoisted) {
		*slot = o.hoistClock(*slot, done)
	}
	for _, slot := range ExprSlots(hoisted) {
		*slot = (*slot).Replace(func(e *expr.Expr) *expr.Expr {
			if !Covers(nil, e) || !readsClock(e) {
				return nil
			}
			if _, isLimit := n.(*Limit); isLimit {
				o.fail(sqlstate.Unsupported("a LIMIT or OFFSET that depends on the time, in a materialized view"))
			}
			column, input := o.plan.NewColumn(e.Type), InputSlots(hoisted)[0]
			*input = Cross(*input, ProjectOnly(&Clock{}, []Def{{column.Index, e}}))
			return column
		})
	}
	return hoisted
}
