package plan

import (
	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/ordered"
	"daybreak/internal/expr"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// The nodes that are made here yield all the columns they can.

// OutputOf has all the columns of some nodes.
func OutputOf(nodes ...Node) Output {
	var all []int
	for _, n := range nodes {
		all = append(all, n.Columns()...)
	}
	return Output{all}
}

// NewFilter returns the input itself if there is no condition.
func NewFilter(input Node, conds ...*expr.Expr) Node {
	if len(conds) == 0 {
		return input
	}
	return &Filter{OutputOf(input), input, conds}
}

// NewProject adds columns, if there are any, to those of its input.
func NewProject(input Node, defs []Def) Node {
	if len(defs) == 0 {
		return input
	}
	p := ProjectOnly(input, defs)
	p.Out = Merged(input.Columns(), p.Out)
	return p
}

// Cross joins each row of each input to all of the others.
func Cross(inputs ...Node) Node {
	switch len(inputs) {
	case 0:
		return &OneRow{}
	case 1:
		return inputs[0]
	default:
		return &Join{Output: OutputOf(inputs...), Inputs: inputs}
	}
}

// InnerApply drops a left row that has no match.
func InnerApply(left, right Node, conds ...*expr.Expr) *Apply {
	return &Apply{Output: OutputOf(left, right), Left: left, Right: right, Conds: conds, Mark: NoColumn}
}

// LeftApply keeps it.
func LeftApply(left, right Node, conds ...*expr.Expr) *Apply {
	n := InnerApply(left, right, conds...)
	n.KeepLeft = true
	return n
}

// MarkApply tells in the column mark whether it has one.
func MarkApply(left, right Node, mark int, conds ...*expr.Expr) *Apply {
	return &Apply{Output{Merged(left.Columns(), []int{mark})}, left, right, conds, true, mark}
}

// NewAggregate groups by keys, which may repeat.
func NewAggregate(input Node, keys []int, calls ...aggfn.Call) *Aggregate {
	n := &Aggregate{Output{Merged(keys)}, input, Merged(keys), calls}
	for _, call := range calls {
		n.Out = append(n.Out, call.Result)
	}
	return n
}

// ProjectOnly is NewProject that hides all but the new columns.
func ProjectOnly(input Node, defs []Def) *Project {
	p := &Project{Input: input, Defs: defs}
	for _, def := range defs {
		p.Out = append(p.Out, def.Column)
	}
	return p
}

// Bigint returns a constant.
func Bigint(x int64) *expr.Expr { return expr.Const(vec.Value{Int: x}, sqltype.Int8.Type()) }

// Null returns the NULL of a type.
func Null(t sqltype.Type) *expr.Expr { return expr.Const(vec.Null, t) }

// FirstRows keeps some rows of each partition.
func FirstRows(input Node, count *expr.Expr, partition []int, order []ordered.Key) *Limit {
	return &Limit{Output: OutputOf(input), Input: input, Partition: partition, Order: order, Count: count, Offset: Null(count.Type)}
}

// DistinctRows groups by some columns. Without any it yields one row, but only if the input has one.
func DistinctRows(p *Plan, input Node, keys []int, calls ...aggfn.Call) Node {
	if len(keys) == 0 {
		keys = []int{p.NewColumn(Bigint(1).Type).Index}
		input = NewProject(input, []Def{{keys[0], Bigint(1)}})
	}
	return NewAggregate(input, keys, calls...)
}
