package bind

import (
	"slices"

	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
)

// A subquery is joined to every row, but PostgreSQL runs it only for the rows whose evaluation reaches it, and people
// rely on that: CASE WHEN n <> 0 THEN (SELECT total / n ...) END. So one that can fail is joined under that condition.

func (b *binder) canFailByRow(s *subquery) bool {
	return len(b.Free(s.node)) > 0 && plan.HasExpr(s.node, (*expr.Expr).CanFail) || slices.ContainsFunc(s.conds, (*expr.Expr).CanFail)
}

// condsUnder returns a subquery's conditions with its guard. If it is the same for all rows, the guard goes around what
// they compute of the row, since that becomes the key of a join.
func (b *binder) condsUnder(guard []*expr.Expr, s *subquery) (conds []*expr.Expr) {
	if len(guard) == 0 || len(b.Free(s.node)) > 0 {
		return slices.Concat(guard, s.conds)
	}
	for _, cond := range s.conds {
		conds = append(conds, cond.Replace(func(e *expr.Expr) *expr.Expr {
			if e.CanFail() && len(plan.Common(e.Columns(nil), s.node.Columns())) == 0 {
				return onlyIf(guard[0], e)
			}
			return nil
		}))
	}
	return conds
}

// guards has the condition under which some expressions need each subquery that can fail, unless they always do.
type guards map[*subquery][]*expr.Expr

func (b *binder) guards(had []int, exprs []*expr.Expr) guards {
	// behind has, for each missing column, the subqueries that it takes: its own, and those of its arguments.
	behind := map[int][]*subquery{}
	var taken func(exprs []*expr.Expr) []*subquery
	taken = func(exprs []*expr.Expr) (subs []*subquery) {
		for _, column := range b.missing(had, exprs...) {
			if _, isKnown := behind[column]; !isKnown {
				behind[column] = append(taken(b.needs(column)), b.subqueries[column])
			}
			for _, sub := range behind[column] {
				if sub != nil && !slices.Contains(subs, sub) {
					subs = append(subs, sub)
				}
			}
		}
		return subs
	}
	all, waiting := guards{}, map[*subquery]bool{}
	var visit func(subs []*subquery)
	visit = func(subs []*subquery) {
		for _, sub := range subs {
			if _, isSeen := waiting[sub]; isSeen || !b.canFailByRow(sub) {
				continue
			}
			waiting[sub] = true
			cond := []*expr.Expr{reachedBy(exprs, func(e *expr.Expr) bool { return e.Op == expr.OpColumn && slices.Contains(behind[e.Index], sub) })}
			// Of subqueries that guard each other, one has to come first.
			if first := taken(cond); !plan.IsConstant(cond[0], true) && !slices.ContainsFunc(first, func(other *subquery) bool { return waiting[other] }) {
				all[sub] = cond
				visit(first)
			}
			waiting[sub] = false
		}
	}
	visit(taken(exprs))
	return all
}

// reachedBy returns the condition under which evaluating all of some expressions comes to a target.
func reachedBy(exprs []*expr.Expr, isTarget func(*expr.Expr) bool) *expr.Expr {
	either := expr.Predicate(expr.OpOr)
	for _, e := range exprs {
		if !e.Any(isTarget) {
			continue
		}
		cond := reached(e, isTarget)
		if plan.IsConstant(cond, true) {
			return cond
		}
		either.Args = append(either.Args, cond)
	}
	if len(either.Args) == 0 {
		return expr.Bool(false)
	}
	return either
}

// reached is reachedBy for one expression that has a target.
func reached(e *expr.Expr, isTarget func(*expr.Expr) bool) *expr.Expr {
	if isTarget(e) {
		return expr.Bool(true)
	}
	arms := expr.Predicate(expr.OpCase)
	args := e.Args
	for ; len(args) > 1 && !args[0].Any(isTarget); args = args[1:] {
		switch e.Op {
		case expr.OpCase:
			arms.Args, args = append(arms.Args, args[0], reachedBy(args[1:2], isTarget)), args[1:]
		case expr.OpOr:
			arms.Args = append(arms.Args, args[0], expr.Bool(false))
		case expr.OpCoalesce:
			arms.Args = append(arms.Args, expr.Predicate(expr.OpNot, expr.Predicate(expr.OpIsNull, args[0])), expr.Bool(false))
		default:
		}
	}
	// What follows the first target cannot be asked about without that target.
	rest := expr.Bool(true)
	if !slices.ContainsFunc(args[1:], func(arg *expr.Expr) bool { return arg.Any(isTarget) }) {
		rest = reachedBy(args[:1], isTarget)
	}
	if len(arms.Args) == 0 {
		return rest
	}
	arms.Args = append(arms.Args, rest)
	return arms
}
