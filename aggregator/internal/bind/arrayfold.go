package bind

import (
	"slices"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/builtin"
	"daybreak/internal/expr"
	"daybreak/internal/sqltype"
)

// foldArrays returns the value of a subquery such as (SELECT sum(f * rate) FROM unnest(flows) f) as a plain expression,
// which needs no join, and no state in a view. It returns nil unless the subquery only counts, or adds up floats, over
// the elements of the outer row's arrays.
func (b *binder) foldArrays(r relation) *expr.Expr {
	results := steps{}
	n, ok := results.through(r.node).(*plan.Aggregate)
	if !ok || len(n.Keys)+len(results.conds) > 0 || len(b.Free(r.node)) == 0 || plan.HasExpr(r.node, (*expr.Expr).IsVolatile) {
		return nil
	}
	var terms, arguments steps
	expand, ok := terms.through(n.Input).(*plan.Expand)
	if !ok {
		return nil
	}
	if _, ok := arguments.through(expand.Input).(*plan.OneRow); !ok || len(arguments.conds) > 0 {
		return nil
	}
	var arrays []*expr.Expr
	var own []int
	for _, set := range expand.Sets {
		if set.Call.Name != "unnest" {
			return nil
		}
		arrays, own = append(arrays, arguments.spell(b.columnAt(set.Args[0]))), append(own, set.Results[0])
	}
	for _, call := range n.Calls {
		t, term := b.plan.Types[call.Result], expr.Bool(true)
		if len(call.Distinct) > 0 || call.Func != aggfn.Count && (call.Func != aggfn.Sum || t.Kind != sqltype.Float8) {
			return nil
		}
		if len(call.Args) > 0 {
			term = b.columnAt(call.Args[0])
		}
		if term.Type.Kind == sqltype.Float4 && call.Func == aggfn.Sum { // An average of reals.
			term = expr.Apply(builtin.Relabel, t, term)
		}
		for _, column := range call.Filter {
			term = onlyIf(b.columnAt(column), term)
		}
		for _, cond := range terms.conds {
			term = onlyIf(cond, term)
		}
		body, outside := expr.Enclose(arguments.spell(terms.spell(term)), append(own, expand.Ordinality))
		fold := expr.Apply(builtin.FoldArrays(len(arrays), body, call.Func == aggfn.Count), t, slices.Concat(arrays, outside)...)
		results.defs = append(results.defs, plan.Def{Column: call.Result, Expr: fold})
	}
	if value := results.spell(r.fields[0].value); max(results.copied, terms.copied, arguments.copied) <= maxCopied {
		return value
	}
	return nil
}

func (b *binder) columnAt(number int) *expr.Expr { return expr.Column(number, b.plan.Types[number]) }

// steps is what some projections and filters do, the last first.
type steps struct {
	defs  []plan.Def
	conds []*expr.Expr
	// copied counts the definitions that were copied, which nesting could double each time.
	copied int
}

const maxCopied = 64

// through collects those at the top of a node, and returns what is below them.
func (s *steps) through(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Project:
		s.defs = append(s.defs, n.Defs...)
	case *plan.Filter:
		s.conds = append(s.conds, expr.Predicate(expr.OpAnd, n.Conds...))
	default:
		return n
	}
	return s.through(plan.Inputs(n)[0])
}

// spell returns an expression with the definitions in place of their columns.
func (s *steps) spell(e *expr.Expr) *expr.Expr {
	return e.Replace(func(part *expr.Expr) *expr.Expr {
		if at := slices.IndexFunc(s.defs, func(def plan.Def) bool { return part.Op == expr.OpColumn && def.Column == part.Index }); at >= 0 && s.copied <= maxCopied {
			s.copied++
			return s.spell(s.defs[at].Expr)
		}
		return nil
	})
}
