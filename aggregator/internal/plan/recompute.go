package plan

// isRecomputed reports whether a view runs a node as a query: a recursion, with the limit that may be all that ends it.
func isRecomputed(n Node) bool {
	limit, isLimit := n.(*Limit)
	_, isRecursive := n.(*Recursive)
	return isRecursive || isLimit && len(limit.Keys()) == 0 && isRecursion(limit.Input)
}

// isRecursion reports whether a node does no more than pass on some rows of a recursion.
func isRecursion(n Node) bool {
	switch n := n.(type) {
	case *Filter, *Project:
		return isRecursion(Inputs(n)[0])
	case *Shared:
		return isRecursion(n.Root)
	default:
		_, ok := n.(*Recursive)
		return ok
	}
}

// recomputed leaves a bound node for a view to run as a query.
func (o *optimizer) recomputed(n Node) Node {
	part := &Plan{Root: n, Types: o.plan.Types, Varying: o.plan.Varying, Functions: o.plan.Functions, isNested: true}
	Walk(n, func(n Node) {
		if scan, ok := n.(*Scan); ok {
			part.Tables = append(part.Tables, scan.Table)
		}
	})
	return &Recompute{OutputOf(n), part, HasExpr(n, readsClock)}
}
