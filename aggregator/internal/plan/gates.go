package plan

import (
	"slices"

	"daybreak/internal/expr"
)

// findGates replaces each join to a single row that serves only as a threshold. When that moves, a join would retract
// and add all its rows, but a Gate only those between the old threshold and the new.
func (o *optimizer) findGates(slot *Node) {
	for _, input := range InputSlots(*slot) {
		o.findGates(input)
	}
	if p, ok := (*slot).(*Project); ok {
		if join, ok := p.Input.(*Join); ok {
			o.markByClock(p, join)
		}
	}
	n, ok := (*slot).(*Join)
	if !ok {
		return
	}
	for _, bound := range slices.Clone(n.Inputs) {
		uses, rest := Split(n.Conds, func(cond *expr.Expr) bool { return len(Common(cond.Columns(nil), bound.Columns())) > 0 })
		if !IsOneRow(bound) || len(uses) != 1 || len(Common(bound.Columns(), Merged(n.Out, slices.Concat(n.Classes...)))) > 0 {
			continue
		}
		for i, input := range n.Inputs {
			// Among other inputs a key that can fail would be computed for rows that join nothing.
			key, _, _ := sides(uses[0], input.Columns(), bound.Columns())
			gate := o.newGate(uses[0], input, bound)
			if gate == nil || key.CanFail() && len(n.Inputs) > 2 {
				continue
			}
			n.Inputs[i], n.Conds = gate, rest
			n.Inputs = slices.DeleteFunc(n.Inputs, func(input Node) bool { return input == bound })
			break
		}
	}
	if len(n.Inputs) == 1 {
		*slot = NewFilter(n.Inputs[0], n.Conds...)
	}
}

// newGate returns a gate for a comparison between an input and a bound, or nil if it is no such thing.
func (o *optimizer) newGate(cond *expr.Expr, input, bound Node) *Gate {
	key, op, threshold := sides(cond, input.Columns(), bound.Columns())
	if key == nil || op == expr.OpNe {
		return nil
	}
	// The left side of a comparison carries its collation.
	key = new(*key)
	key.Type.Collation = cond.Args[0].Type.Collation
	keys, thresholds := Projection{Plan: o.plan}, Projection{Plan: o.plan}
	gate := &Gate{Output: OutputOf(input), Key: keys.Column(key), Threshold: thresholds.Column(threshold), Op: op, Mark: NoColumn}
	gate.Input, gate.Bound = NewProject(input, keys.Defs), NewProject(bound, thresholds.Defs)
	return gate
}

// markByClock does the same for comparisons with the time that are computed rather than filtered by, as in
// count(*) FILTER (WHERE at > now() - '1h') or a CASE that sorts rows by their age.
func (o *optimizer) markByClock(n *Project, join *Join) {
	for _, bound := range slices.Clone(join.Inputs) {
		if _, isClock := SkipProjects(bound).(*Clock); !isClock || len(Common(bound.Columns(), Merged(n.Out, Reads(join)))) > 0 {
			continue
		}
		for i, input := range join.Inputs {
			var gate *Gate
			defs := slices.Clone(n.Defs)
			for d := range defs {
				defs[d].Expr = defs[d].Expr.Replace(func(e *expr.Expr) *expr.Expr {
					if gate != nil || e.CanFail() {
						return nil
					}
					if gate = o.newGate(e, input, bound); gate == nil {
						return nil
					}
					gate.Mark = o.plan.NewColumn(e.Type).Index
					return o.column(gate.Mark)
				})
			}
			if gate != nil && len(Common(bound.Columns(), Reads(&Project{Defs: defs}))) == 0 {
				gate.Out, join.Out = Merged(gate.Out, []int{gate.Mark}), Merged(Without(join.Out, bound.Columns()), []int{gate.Mark})
				n.Defs, join.Inputs[i] = defs, gate
				join.Inputs = slices.DeleteFunc(join.Inputs, func(input Node) bool { return input == bound })
				break
			}
		}
	}
	if len(join.Inputs) == 1 {
		n.Input = NewFilter(join.Inputs[0], join.Conds...)
	}
}
