package plan

import (
	"daybreak/internal/expr"
)

// Barrier stands over one of the source's views that reads more than its reader may. No function of the reader's is
// computed below it, where an error could quote a row that the view leaves out. The optimizer leaves none.
type Barrier struct {
	Output
	Input Node
}

// pushThrough lets comparisons pass, so that a key is still looked up.
func (o *optimizer) pushThrough(n *Barrier, conds []*expr.Expr) Node {
	above, below := Split(conds, func(cond *expr.Expr) bool {
		return cond.Any(func(e *expr.Expr) bool { return e.Op == expr.OpCall })
	})
	input := o.push(n.Input, below)
	if o.isPortable {
		input = &Barrier{OutputOf(input), input}
	}
	return NewFilter(input, safeFirst(above)...)
}
