package plan

import (
	"slices"

	"daybreak/aggregator/internal/ordered"
	"daybreak/internal/expr"
)

// Inputs returns the nodes that n reads. A Shared node has none.
func Inputs(n Node) []Node {
	var inputs []Node
	for _, slot := range InputSlots(n) {
		inputs = append(inputs, *slot)
	}
	return inputs
}

// InputSlots returns the places of Inputs, by which they can be replaced.
func InputSlots(n Node) []*Node {
	switch n := n.(type) {
	case *Filter:
		return []*Node{&n.Input}
	case *Project:
		return []*Node{&n.Input}
	case *Barrier:
		return []*Node{&n.Input}
	case *Aggregate:
		return []*Node{&n.Input}
	case *Sort:
		return []*Node{&n.Input}
	case *Limit:
		return []*Node{&n.Input}
	case *Window:
		return []*Node{&n.Input}
	case *Expand:
		return []*Node{&n.Input}
	case *HashJoin:
		return []*Node{&n.Probe, &n.Build}
	case *Apply:
		return []*Node{&n.Left, &n.Right}
	case *Outer:
		return []*Node{&n.Left, &n.Right}
	case *Recursive:
		return []*Node{&n.Base, &n.Step}
	case *Gate:
		return []*Node{&n.Input, &n.Bound}
	case *Join:
		return Slots(n.Inputs)
	case *Union:
		return Slots(n.Inputs)
	default:
		return nil
	}
}

// Slots returns the place of each item.
func Slots[T any](items []T) []*T {
	all := make([]*T, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	return all
}

// ExprSlots returns the places of a node's own expressions.
func ExprSlots(n Node) []**expr.Expr {
	switch n := n.(type) {
	case *Scan:
		return Slots(n.Conds)
	case *Filter:
		return Slots(n.Conds)
	case *Join:
		return Slots(n.Conds)
	case *Apply:
		return Slots(n.Conds)
	case *Outer:
		return Slots(n.Conds)
	case *Limit:
		return []**expr.Expr{&n.Count, &n.Offset}
	case *Project:
		var slots []**expr.Expr
		for i := range n.Defs {
			slots = append(slots, &n.Defs[i].Expr)
		}
		return slots
	default:
		return nil
	}
}

// Clone returns a copy of a bound node whose slots and output can be changed.
func Clone(n Node) Node {
	switch n := n.(type) {
	case *Filter:
		return &Filter{n.Output, n.Input, slices.Clone(n.Conds)}
	case *Project:
		return &Project{n.Output, n.Input, slices.Clone(n.Defs)}
	case *Join:
		return &Join{n.Output, slices.Clone(n.Inputs), n.Classes, slices.Clone(n.Conds)}
	case *Union:
		return &Union{n.Output, slices.Clone(n.Inputs)}
	case *Apply:
		return &Apply{n.Output, n.Left, n.Right, slices.Clone(n.Conds), n.KeepLeft, n.Mark}
	case *Barrier:
		return new(*n)
	case *Aggregate:
		return new(*n)
	case *Sort:
		return new(*n)
	case *Limit:
		return new(*n)
	case *Window:
		return new(*n)
	case *Expand:
		return new(*n)
	case *Recursive:
		return new(*n)
	case *Scan:
		return new(*n)
	case *Shared:
		return new(*n)
	case *WorkTable:
		return new(*n)
	case *Clock:
		return &Clock{}
	default:
		return &OneRow{}
	}
}

// over returns a copy of a node with one input, on another input. It also yields the columns extra.
func over(n, input Node, extra ...int) Node {
	n = Clone(n)
	*InputSlots(n)[0] = input
	n.SetColumns(Merged(n.Columns(), extra))
	return n
}

// Reads lists the columns that a node itself looks at.
func Reads(n Node) (columns []int) {
	for _, slot := range ExprSlots(n) {
		columns = (*slot).Columns(columns)
	}
	switch n := n.(type) {
	case *Aggregate:
		columns = n.Keys
		for _, call := range n.Calls {
			columns = Merged(columns, call.Columns())
		}
	case *Window:
		columns = ordered.Columns(n.Keys())
		for _, call := range n.Calls {
			columns = Merged(columns, call.Columns(), call.Frame.Start.Columns, call.Frame.End.Columns)
		}
	case *Expand:
		for _, set := range n.Sets {
			columns = Merged(columns, set.Args)
		}
	case *Sort:
		return ordered.Columns(n.Keys)
	case *Limit:
		return Merged(columns, ordered.Columns(n.Keys()))
	case *Join:
		return Merged(columns, slices.Concat(n.Classes...))
	case *HashJoin:
		return Merged(n.ProbeKeys, n.BuildKeys)
	case *Outer:
		return Merged(columns, n.LeftKeys, n.RightKeys)
	case *Gate:
		return []int{n.Key, n.Threshold}
	case *Recursive:
		return n.Work.Columns
	}
	return columns
}

// Walk calls visit for each node of a tree and of its subplans, once, parents first.
func Walk(n Node, visit func(Node)) {
	seen := map[Node]bool{}
	var walk func(Node)
	walk = func(n Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		visit(n)
		if shared, ok := n.(*Shared); ok {
			walk(shared.Root)
		}
		for _, input := range Inputs(n) {
			walk(input)
		}
	}
	walk(n)
}

// HasExpr reports whether test holds for an expression anywhere in a tree.
func HasExpr(n Node, test func(*expr.Expr) bool) (found bool) {
	Walk(n, func(n Node) {
		found = found || slices.ContainsFunc(ExprSlots(n), func(e **expr.Expr) bool { return test(*e) })
	})
	return found
}

func readsClock(e *expr.Expr) bool {
	return e.Any(func(e *expr.Expr) bool { return e.Func != nil && e.Func.Clock })
}

// Correlation remembers, for each bound node, the columns that it takes from an enclosing query.
type Correlation map[Node][]int

// Free returns them for one node.
func (c Correlation) Free(n Node) []int {
	free, ok := c[n]
	if ok {
		return free
	}
	inputs := Inputs(n)
	own := OutputOf(inputs...).Out
	switch n := n.(type) {
	case *Project:
		for _, def := range n.Defs {
			own = append(own, def.Column)
		}
	case *Window:
		own = n.Out
	}
	free = Without(Reads(n), own)
	for i, input := range inputs {
		if _, isApply := n.(*Apply); isApply && i == 1 {
			free = Merged(free, Without(c.Free(input), inputs[0].Columns()))
		} else {
			free = Merged(free, c.Free(input))
		}
	}
	c[n] = free
	return free
}

// IsOneRow reports whether a node always has exactly one row.
func IsOneRow(n Node) bool {
	switch n := n.(type) {
	case *OneRow, *Clock:
		return true
	case *Aggregate:
		return len(n.Keys) == 0
	case *Project:
		return IsOneRow(n.Input)
	case *Sort:
		return IsOneRow(n.Input)
	case *Shared:
		return IsOneRow(n.Root)
	default:
		return false
	}
}

// SkipProjects returns the first node from n down that is no Project.
func SkipProjects(n Node) Node {
	if p, ok := n.(*Project); ok {
		return SkipProjects(p.Input)
	}
	return n
}

// ReadsWork reports whether a node reads a recursion's work table, or if work is nil, that of any.
func ReadsWork(n Node, work *Work) (reads bool) {
	Walk(n, func(n Node) {
		table, ok := n.(*WorkTable)
		reads = reads || ok && (table.Work == work || work == nil)
	})
	return reads
}
