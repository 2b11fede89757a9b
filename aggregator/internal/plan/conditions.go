package plan

import (
	"slices"

	"daybreak/internal/expr"
	"daybreak/internal/vec"
)

// Conjuncts appends the parts of conditions that must all hold, but for those that always do.
func Conjuncts(parts []*expr.Expr, conds ...*expr.Expr) []*expr.Expr {
	for _, cond := range conds {
		switch {
		case cond.Op == expr.OpAnd:
			parts = Conjuncts(parts, cond.Args...)
		case cond.Op == expr.OpOr:
			parts = factor(parts, cond)
		case !IsConstant(cond, true):
			parts = append(parts, cond)
		}
	}
	return parts
}

// IsConstant reports whether a condition is just this value.
func IsConstant(e *expr.Expr, value bool) bool {
	return e.Op == expr.OpConst && !e.Value.Null && (e.Value.Int != 0) == value
}

// factor turns (a AND b) OR (a AND c) into a, and b OR c, since a may be a join's key.
func factor(parts []*expr.Expr, or *expr.Expr) []*expr.Expr {
	arms := make([][]*expr.Expr, len(or.Args))
	for i, arm := range or.Args {
		arms[i] = Conjuncts(nil, arm)
	}
	common, _ := Split(arms[0], func(cond *expr.Expr) bool {
		return !cond.CanFail() && !slices.ContainsFunc(arms, func(arm []*expr.Expr) bool { return !slices.ContainsFunc(arm, cond.Equal) })
	})
	if len(common) == 0 {
		return append(parts, or)
	}
	rest := anyOf(or, func(cond *expr.Expr) bool { return !slices.ContainsFunc(common, cond.Equal) })
	return slices.Concat(parts, common, rest)
}

// anyOf weakens an OR to those parts of its arms that pass a test. It returns no condition if that leaves an arm empty.
func anyOf(or *expr.Expr, test func(*expr.Expr) bool) []*expr.Expr {
	weaker := expr.Predicate(expr.OpOr)
	for _, arm := range or.Args {
		kept, _ := Split(Conjuncts(nil, arm), test)
		if len(kept) == 0 {
			return nil
		}
		if len(kept) > 1 {
			kept[0] = expr.Predicate(expr.OpAnd, slices.Clone(kept)...)
		}
		weaker.Args = append(weaker.Args, kept[0])
	}
	return []*expr.Expr{weaker}
}

// TwoValued simplifies a condition of which it matters only whether it has the value wanted, so that NULL is as good
// as the opposite. That spares most IN subqueries the work of finding out about NULLs.
func TwoValued(cond *expr.Expr, wanted bool) *expr.Expr {
	switch cond.Op {
	case expr.OpConst:
		if cond.Value.Null {
			return expr.Bool(!wanted)
		}
	case expr.OpNot:
		return expr.Predicate(expr.OpNot, TwoValued(cond.Args[0], !wanted))
	case expr.OpAnd, expr.OpOr:
		simple := expr.Predicate(cond.Op)
		for _, arg := range cond.Args {
			if arg = TwoValued(arg, wanted); IsConstant(arg, cond.Op == expr.OpOr) {
				return arg
			}
			simple.Args = append(simple.Args, arg)
		}
		return simple
	default:
	}
	return cond
}

// safeFirst moves the conditions that cannot fail to the front, where they guard the others.
func safeFirst(conds []*expr.Expr) []*expr.Expr {
	fallible, safe := Split(conds, (*expr.Expr).CanFail)
	return append(safe, fallible...)
}

// rejectsNulls reports whether a condition cannot be true when these columns are all NULL.
func rejectsNulls(cond *expr.Expr, columns []int) bool {
	rejects := func(arg *expr.Expr) bool { return rejectsNulls(arg, columns) }
	switch {
	case cond.Op == expr.OpAnd:
		return slices.ContainsFunc(cond.Args, rejects)
	case cond.Op == expr.OpOr:
		return !slices.ContainsFunc(cond.Args, func(arg *expr.Expr) bool { return !rejects(arg) })
	case cond.Op == expr.OpNot && cond.Args[0].Op == expr.OpIsNull:
		return isNullWith(cond.Args[0].Args[0], columns)
	default:
		return isNullWith(cond, columns)
	}
}

func isNullWith(e *expr.Expr, columns []int) bool {
	if e.Op == expr.OpColumn {
		return slices.Contains(columns, e.Index)
	}
	isStrict := e.Op.IsComparison() || e.Op == expr.OpNot || e.Op == expr.OpCall && !e.Func.SeesNulls
	return isStrict && slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return isNullWith(arg, columns) })
}

// sides returns the two sides of a comparison if each reads some of one set of columns and nothing else, and the
// operator between them in that order.
func sides(cond *expr.Expr, left, right []int) (l *expr.Expr, op expr.Op, r *expr.Expr) {
	if !cond.Op.IsComparison() || cond.IsVolatile() || Covers(nil, cond.Args[0]) || Covers(nil, cond.Args[1]) {
		return nil, 0, nil
	}
	switch a, b := cond.Args[0], cond.Args[1]; {
	case Covers(left, a) && Covers(right, b):
		return a, cond.Op, b
	case Covers(left, b) && Covers(right, a):
		return b, cond.Op.Mirror(), a
	default:
		return nil, 0, nil
	}
}

// Comparison is a condition of the form column, operator other than <>, constant that is not NULL.
type Comparison struct {
	Column   int
	Op       expr.Op
	Constant *expr.Expr
}

// AsComparison recognises such a condition, once it is folded.
func AsComparison(cond *expr.Expr) (Comparison, bool) {
	if !cond.Op.IsComparison() || cond.Op == expr.OpNe {
		return Comparison{}, false
	}
	column, constant := cond.Args[0], cond.Args[1]
	return Comparison{column.Index, cond.Op, constant}, column.Op == expr.OpColumn && constant.Op == expr.OpConst && !constant.Value.Null
}

// AllowedValues recognises a folded condition that lets a column have only some values, as = and IN do.
func AllowedValues(cond *expr.Expr) (column int, values *vec.Vector) {
	arms := []*expr.Expr{cond}
	if cond.Op == expr.OpOr {
		arms = cond.Args
	}
	for _, arm := range arms {
		c, ok := AsComparison(arm)
		if ok && values == nil {
			column, values = c.Column, vec.New(c.Constant.Type)
		}
		if !ok || c.Op != expr.OpEq || c.Column != column || c.Constant.Type.Kind != values.Type.Kind {
			return 0, nil
		}
		values.AppendValue(c.Constant.Value)
	}
	return column, values
}

// Limits returns the first of a join's conditions by which an expression of the right side must be at most one of the
// left, and the first by which one must be at least that. Each has the right side first, and is nil if there is none.
func Limits(conds []*expr.Expr, left, right []int) (atMost, atLeast []*expr.Expr) {
	for _, cond := range slices.Backward(Conjuncts(nil, conds...)) {
		switch r, op, l := sides(cond, right, left); {
		case r == nil || cond.CallsOut() || r.Type.Collation != l.Type.Collation:
		case op == expr.OpLt || op == expr.OpLe:
			atMost = []*expr.Expr{r, l}
		case op == expr.OpGt || op == expr.OpGe:
			atLeast = []*expr.Expr{r, l}
		}
	}
	return atMost, atLeast
}
