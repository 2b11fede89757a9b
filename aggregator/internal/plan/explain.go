package plan

import (
	"fmt"
	"slices"
	"strings"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/ordered"
	"daybreak/aggregator/internal/window"
	"daybreak/internal/expr"
)

// explanation is the lines that describe a plan.
type explanation struct {
	plan *Plan
	// remark says something of a node, in brackets after it.
	remark   func(Node) string
	names    map[int]string
	subplans []*Subplan
	lines    []string
}

// ExplainRun describes a plan that ForRun returned, with the rows that each part is estimated to yield.
func (p *Plan) ExplainRun(estimator *Estimator) []string {
	return p.explain(func(n Node) string { return fmt.Sprintf("rows=%.0f", estimator.Estimate(n).Rows) })
}

// ExplainView describes a plan that ForView returned, and says of each part what a change costs it.
func (p *Plan) ExplainView() []string { return p.explain(upkeep) }

func upkeep(node Node) string {
	switch n := node.(type) {
	case *Recompute:
		return "recomputed when its inputs change"
	case *Window:
		return "recomputed for each partition that changes"
	case *Aggregate:
		for _, call := range n.Calls {
			if call.Func.Recomputes() {
				return "incremental, but " + call.Func.Name + " is recomputed for each group that changes"
			}
		}
	case *Join:
		for _, input := range n.Inputs {
			if IsOneRow(input) && len(input.Columns()) > 0 && len(Common(input.Columns(), slices.Concat(n.Classes...))) == 0 {
				return "incremental, but recomputed when an input of one row changes"
			}
		}
	}
	return "incremental"
}

func (p *Plan) explain(remark func(Node) string) []string {
	e := &explanation{plan: p, remark: remark, names: map[int]string{}}
	e.tree(0)
	return e.lines
}

// tree describes the plan's root, and then its subplans.
func (e *explanation) tree(depth int) {
	e.node(e.plan.Root, depth)
	for i := 0; i < len(e.subplans); i++ {
		e.lines = append(e.lines, fmt.Sprintf("%sSubplan %d:", strings.Repeat("  ", depth), i+1))
		e.node(e.subplans[i].Root, depth+1)
	}
}

// node describes the inputs first, to learn the names of their columns, and then puts its own line before theirs.
func (e *explanation) node(n Node, depth int) {
	at := len(e.lines)
	for _, input := range Inputs(n) {
		e.node(input, depth+1)
	}
	e.lines = slices.Insert(e.lines, at, strings.Repeat("  ", depth)+e.describe(n)+"  ("+e.remark(n)+")")
}

func (e *explanation) name(column int) string {
	if name := e.names[column]; name != "" {
		return name
	}
	if name := e.plan.Names[column]; name != "" {
		return name
	}
	return fmt.Sprint("#", column)
}

func list[T any](label, separator string, items []T, text func(T) string) string {
	if len(items) == 0 {
		return ""
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return label + strings.Join(texts, separator)
}

func (e *explanation) columns(label string, columns []int) string {
	return list(label, ", ", columns, e.name)
}

func (e *explanation) expr(x *expr.Expr) string { return x.Format(e.name) }

func (e *explanation) conds(conds []*expr.Expr) string {
	return list(" where ", " AND ", conds, e.expr)
}

func (e *explanation) order(keys []ordered.Key) string {
	return list(" order by ", ", ", keys, func(key ordered.Key) string {
		if key.Descending {
			return e.name(key.Column) + " DESC"
		}
		return e.name(key.Column)
	})
}

func (e *explanation) keys(left, right []int) string {
	var pairs [][]int
	for i := range left {
		pairs = append(pairs, []int{left[i], right[i]})
	}
	return e.classes(pairs)
}

func (e *explanation) classes(classes [][]int) string {
	return list(" on ", " AND ", classes, func(class []int) string { return list("", " = ", class, e.name) })
}

// call also names the result after it.
func (e *explanation) call(name string, call aggfn.Call) string {
	if call.Func != nil {
		name = call.Func.Name
	}
	if name += "("; len(call.Distinct) > 0 {
		name += "DISTINCT "
	}
	e.names[call.Result] = name + e.columns("", call.Args) + ")"
	return e.names[call.Result] + e.columns(" filter ", call.Filter)
}

func (e *explanation) describe(node Node) string {
	switch n := node.(type) {
	case *Scan:
		return "Scan " + n.Name + e.conds(n.Conds)
	case *Filter:
		return "Filter" + e.conds(n.Conds)
	case *Project:
		return list("Compute ", ", ", n.Defs, func(def Def) string { return e.name(def.Column) + " = " + e.expr(def.Expr) })
	case *Join:
		return "Join" + e.classes(n.Classes) + e.conds(n.Conds)
	case *HashJoin:
		return "Hash Join" + e.keys(n.ProbeKeys, n.BuildKeys)
	case *Outer:
		if n.Mark != NoColumn {
			return "Mark " + e.name(n.Mark) + " if matched" + e.keys(n.LeftKeys, n.RightKeys) + e.conds(n.Conds)
		}
		return "Left Join" + e.keys(n.LeftKeys, n.RightKeys) + e.conds(n.Conds)
	case *Aggregate:
		return "Aggregate" + list(" ", ", ", n.Calls, func(call aggfn.Call) string { return e.call("", call) }) + e.columns(" by ", n.Keys)
	case *Window:
		return list("Window ", ", ", n.Calls, func(call window.Call) string { return e.call(call.Name, call.Call) }) +
			e.columns(" partition by ", n.Partition) + e.order(n.Order)
	case *Sort:
		return "Sort" + e.order(n.Keys)
	case *Limit:
		return "Limit " + e.expr(n.Count) + " offset " + e.expr(n.Offset) + e.columns(" for each ", n.Partition) + e.order(n.Order)
	case *Expand:
		return list("Expand ", ", ", n.Sets, func(set Set) string { return set.Call.Name + "(" + e.columns("", set.Args) + ")" })
	case *Gate:
		return "Threshold " + e.expr(expr.Predicate(n.Op, &expr.Expr{Index: n.Key}, &expr.Expr{Index: n.Threshold}))
	case *Shared:
		if !slices.Contains(e.subplans, n.Subplan) {
			e.subplans = append(e.subplans, n.Subplan)
		}
		return fmt.Sprint("Read Subplan ", slices.Index(e.subplans, n.Subplan)+1)
	case *Recursive, *Recompute:
		return "Recursive Union"
	case *WorkTable:
		return "Last Round"
	case *Union:
		return "Union All"
	case *Barrier:
		return "Security Barrier"
	case *Apply:
		return "Apply" + e.conds(n.Conds)
	case *Clock:
		return "Clock"
	default:
		return "One Row"
	}
}
