package plan

import (
	"slices"

	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
)

// maxJoined bounds the work of ordering a join, which grows with the cube of its inputs.
const maxJoined = 128

// joinInput is an input of a join while conditions are being handed out.
type joinInput struct {
	node  Node
	conds []*expr.Expr
	// keys computes the join's keys that are not plain columns.
	keys Projection
}

// join merges nested joins into one, and sorts the conditions into those on one input, equalities between two, and
// the rest.
func (o *optimizer) join(n *Join, conds []*expr.Expr) Node {
	var inputs []*joinInput
	var flatten func(Node)
	flatten = func(n Node) {
		switch n := n.(type) {
		case *Join:
			for _, input := range n.Inputs {
				flatten(input)
			}
		case *Filter:
			if slices.ContainsFunc(n.Conds, (*expr.Expr).IsVolatile) { // It draws once for each of its own rows.
				inputs = append(inputs, &joinInput{node: n, keys: Projection{Plan: o.plan}})
				return
			}
			conds = append(o.foldAll(n.Conds), conds...)
			flatten(n.Input)
		default:
			inputs = append(inputs, &joinInput{node: n, keys: Projection{Plan: o.plan}})
		}
	}
	if flatten(n); len(inputs) > maxJoined {
		o.fail(sqlstate.StatementTooComplex.Errorf("a join can have at most %d inputs", maxJoined))
		return &OneRow{}
	}
	covering := func(e *expr.Expr) *joinInput {
		if at := slices.IndexFunc(inputs, func(in *joinInput) bool { return Covers(in.node.Columns(), e) }); at >= 0 && !e.IsVolatile() {
			return inputs[at]
		}
		return nil
	}

	joined := &Join{}
	for _, cond := range conds {
		switch in := covering(cond); {
		case in != nil:
			in.conds = append(in.conds, cond)
		case cond.Op == expr.OpEq && covering(cond.Args[0]) != nil && covering(cond.Args[1]) != nil:
			joined.equate(covering(cond.Args[0]).keys.key(cond.Args[0]), covering(cond.Args[1]).keys.key(cond.Args[1]))
		default:
			joined.Conds = append(joined.Conds, cond)
			for _, in := range inputs {
				in.conds = append(in.conds, implied(cond, in.node.Columns())...)
			}
		}
	}
	o.shareConstants(joined.Classes, inputs)
	for _, in := range inputs {
		joined.Inputs = append(joined.Inputs, o.separate(joined, NewProject(o.push(in.node, in.conds), in.keys.Defs)))
	}
	joined.Output, joined.Conds = OutputOf(joined.Inputs...), safeFirst(joined.Conds)
	if o.isView() || o.err != nil {
		return joined
	}
	return o.estimator.order(joined)
}

// implied returns what an OR over several inputs demands of one of them in any case.
func implied(cond *expr.Expr, columns []int) []*expr.Expr {
	if cond.Op != expr.OpOr {
		return nil
	}
	return anyOf(cond, func(part *expr.Expr) bool { return Covers(columns, part) && !part.CanFail() && !part.IsVolatile() })
}

// equate puts two columns in one class.
func (n *Join) equate(a, b int) {
	merged := []int{a, b}
	n.Classes = slices.DeleteFunc(n.Classes, func(class []int) bool {
		overlaps := slices.Contains(class, a) || slices.Contains(class, b)
		if overlaps {
			merged = Merged(class, merged)
		}
		return overlaps
	})
	n.Classes = append(n.Classes, merged)
}

func (o *optimizer) column(number int) *expr.Expr { return expr.Column(number, o.plan.Types[number]) }

// shareConstants turns a = b and a = 5 into b = 5 as well.
func (o *optimizer) shareConstants(classes [][]int, inputs []*joinInput) {
	for _, class := range classes {
		var constant *expr.Expr
		for _, in := range inputs {
			for _, cond := range in.conds {
				if c, ok := AsComparison(cond); ok && c.Op == expr.OpEq && slices.Contains(class, c.Column) {
					constant = c.Constant
				}
			}
		}
		for _, in := range inputs {
			if members := Common(class, in.node.Columns()); constant != nil && len(members) > 0 {
				if cond := expr.Predicate(expr.OpEq, o.column(members[0]), constant); !slices.ContainsFunc(in.conds, cond.Equal) {
					in.conds = append(in.conds, cond)
				}
			}
		}
	}
}

// separate leaves an input with one column in each class, by comparing its others to that one beforehand.
func (o *optimizer) separate(n *Join, input Node) Node {
	var conds []*expr.Expr
	for i, class := range n.Classes {
		members := Common(class, input.Columns())
		for _, other := range members[min(1, len(members)):] {
			conds = append(conds, expr.Predicate(expr.OpEq, o.column(members[0]), o.column(other)))
			n.Classes[i] = slices.DeleteFunc(n.Classes[i], func(column int) bool { return column == other })
		}
	}
	if scan, ok := input.(*Scan); ok {
		scan.Conds = append(conds, scan.Conds...)
		return scan
	}
	return NewFilter(input, conds...)
}
