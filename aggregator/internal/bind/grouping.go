package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/ordered"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// grouping collects the keys and the aggregate calls of a query.
type grouping struct {
	// args computes the keys and the calls' arguments.
	args  plan.Projection
	keys  []groupKey
	calls []aggfn.Call
	// arrival is the order of the rows, if a subquery has sorted them.
	arrival []ordered.Key
	// sets has the places in keys of each grouping set, and levels the calls of GROUPING.
	sets   [][]int
	levels []level
	// targets lists the output columns that GROUP BY has named or numbered.
	targets []int
	// direct has the direct arguments of ordered-set aggregates, which must be the same throughout a group.
	direct []*expr.Expr
}

// groupKey is computed in the column before, and is in the column after once grouped. They differ for grouping sets.
type groupKey struct {
	value         *expr.Expr
	before, after int
}

// level is a call of GROUPING.
type level struct {
	args   []*expr.Expr
	column int
}

func (g *grouping) place(value *expr.Expr) int {
	return slices.IndexFunc(g.keys, func(key groupKey) bool { return key.value.Equal(value) })
}

func (g *grouping) addKey(value *expr.Expr) int {
	if g.place(value) < 0 {
		column := g.args.Column(value)
		g.keys = append(g.keys, groupKey{value, column, column})
	}
	return g.place(value)
}

func (g *grouping) isResult(e *expr.Expr) bool {
	return e.Op == expr.OpColumn && (slices.ContainsFunc(g.calls, func(call aggfn.Call) bool { return call.Result == e.Index }) ||
		slices.ContainsFunc(g.levels, func(l level) bool { return l.column == e.Index }))
}

// add returns the column that holds the result of an aggregate. Equal calls share it.
func (g *grouping) add(c boundCall, result sqltype.Type) *expr.Expr {
	call := c.project(&g.args)
	if c.Func.Lists && len(call.Order) == 0 && len(call.Distinct) == 0 {
		call.Order = g.arrival
	}
	at := slices.IndexFunc(g.calls, func(other aggfn.Call) bool {
		return other.Func == call.Func && slices.Equal(other.Args, call.Args) && slices.Equal(other.Order, call.Order) &&
			slices.Equal(other.Distinct, call.Distinct) && slices.Equal(other.Filter, call.Filter) && g.args.Plan.Types[other.Result] == result
	})
	if at < 0 {
		call.Result = g.args.Plan.NewColumn(result).Index
		at, g.calls = len(g.calls), append(g.calls, call)
	}
	return expr.Column(g.calls[at].Result, result)
}

func (s scope) groupingFunc(call *pg.GroupingFunc) (*expr.Expr, error) {
	args, err := s.in("GROUPING").values(call.Args)
	if err != nil {
		return nil, err
	}
	owner := s.owner(args)
	switch {
	case owner.grouping == nil:
		return nil, sqlstate.GroupingError.Errorf("grouping operations are not allowed in %s", owner.clause)
	case len(args) > 31:
		return nil, sqlstate.TooManyArguments.Errorf("GROUPING must have fewer than 32 arguments")
	}
	g := owner.grouping
	at := slices.IndexFunc(g.levels, func(l level) bool { return equalExprs(l.args, args) })
	if at < 0 {
		at, g.levels = len(g.levels), append(g.levels, level{args, s.binder.plan.NewColumn(sqltype.Int4.Type()).Index})
	}
	return expr.Column(g.levels[at].column, sqltype.Int4.Type()), nil
}

// owner returns the innermost query that some expressions read a column of, to which an aggregate over them belongs.
func (s scope) owner(exprs []*expr.Expr) scope {
	columns, subqueries := s.binder.underlying(exprs...)
	columns = slices.DeleteFunc(columns, func(column int) bool { return column < s.binder.firstOfBody })
	for level := s.outer; level != nil; level = level.outer {
		// The result of an outer query's aggregate is that query's, though it was numbered later.
		for i, column := range columns {
			if level.grouping != nil && level.grouping.isResult(&expr.Expr{Index: column}) {
				columns[i] = level.first
			}
		}
	}
	for len(columns) > 0 && slices.Max(columns) < s.first && s.outer != nil {
		s = *s.outer
	}
	for _, sub := range subqueries {
		sub.query = &s.first
	}
	return s
}

func (s *selection) groupBy() (err error) {
	b, g := s.scope.binder, s.scope.grouping
	var having []*expr.Expr
	if s.stmt.HavingClause != nil {
		in := s.scope.in("HAVING")
		in.grouping = g
		cond, err := b.condition(s.stmt.HavingClause, in, "HAVING")
		if err != nil {
			return err
		}
		having = append(having, cond)
	}
	if len(having)+len(s.stmt.GroupClause)+len(g.calls)+len(g.levels) == 0 {
		return nil
	}
	if g.sets, err = s.groupingSets(); err != nil {
		return err
	}
	for i := range g.keys {
		if len(g.sets) > 1 {
			g.keys[i].after = b.plan.NewColumn(g.keys[i].value.Type).Index
		}
	}
	r := regrouping{selection: s, grouping: g, done: map[*subquery]bool{}}
	slots := slices.Concat(s.late(), s.scope.windowing.slots(), plan.Slots(having))
	for _, slot := range slices.Concat(slots, plan.Slots(g.direct)) {
		*slot = r.rewrite(*slot)
	}
	if r.err != nil {
		return r.err
	}
	var keys []*expr.Expr
	for _, column := range g.read() {
		keys = append(keys, expr.Column(column, b.plan.Types[column]))
	}
	if s.node, err = g.grouped(b, b.project(b.attach(s.node, keys...), g.args.Defs), slots); err == nil {
		s.node = b.filter(s.node, having...)
	}
	return err
}

func (g *grouping) keyColumns() (columns []int) {
	for _, key := range g.keys {
		columns = append(columns, key.before)
	}
	return columns
}

// read lists the columns that the keys and the calls read.
func (g *grouping) read() []int {
	columns := g.keyColumns()
	for _, call := range g.calls {
		columns = append(columns, call.Columns()...)
	}
	return columns
}

// regrouping rewrites what comes after a GROUP BY in terms of its keys and results.
type regrouping struct {
	*selection
	*grouping
	done map[*subquery]bool
	err  error
}

func (r *regrouping) rewrite(e *expr.Expr) *expr.Expr {
	b := r.scope.binder
	return e.Replace(func(part *expr.Expr) *expr.Expr {
		if at := r.place(part); at >= 0 && (part == e || part.Op != expr.OpConst) {
			return expr.Column(r.keys[at].after, part.Type)
		}
		if part.Op != expr.OpColumn {
			return nil
		}
		if set := b.sets[part.Index]; set != nil {
			for i, arg := range set.Call.Args {
				set.Call.Args[i] = r.rewrite(arg)
			}
		} else if sub := b.subqueries[part.Index]; sub != nil && !r.done[sub] {
			r.done[sub] = true
			sub.node = r.rewriteNode(sub.node, map[plan.Node]plan.Node{})
			for i, cond := range sub.conds {
				sub.conds[i] = r.rewrite(cond)
			}
		} else if slices.Contains(r.selection.node.Columns(), part.Index) {
			return r.ungrouped(part)
		}
		return part
	})
}

// rewriteNode rewrites a subquery's references to the grouped rows.
func (r *regrouping) rewriteNode(n plan.Node, done map[plan.Node]plan.Node) plan.Node {
	if len(r.scope.binder.Free(n)) == 0 {
		return n
	}
	if done[n] == nil {
		done[n] = plan.Clone(n)
		for _, slot := range plan.InputSlots(done[n]) {
			*slot = r.rewriteNode(*slot, done)
		}
		for _, slot := range plan.ExprSlots(done[n]) {
			if !plan.Covers(nil, *slot) {
				*slot = r.rewrite(*slot)
			}
		}
	}
	return done[n]
}

// ungrouped returns a column that is no key. That is fine if it is one under another collation, or if its table's
// primary key is in every grouping set, for then grouping by it too changes no group.
func (r *regrouping) ungrouped(column *expr.Expr) *expr.Expr {
	plain := expr.Column(column.Index, r.args.Plan.Types[column.Index])
	if at := r.place(plain); at >= 0 {
		return expr.Column(r.keys[at].after, column.Type)
	}
	isOptional := func(value *expr.Expr) bool {
		return slices.ContainsFunc(r.sets, func(set []int) bool { return !slices.Contains(set, r.place(value)) })
	}
	name := "?column?"
	for _, it := range r.scope.items {
		at := slices.IndexFunc(it.fields, func(f field) bool { return slices.Contains(f.value.Columns(nil), column.Index) })
		if at < 0 {
			continue
		}
		if len(it.key) > 0 && !slices.ContainsFunc(it.key, func(k int) bool { return isOptional(it.fields[k].value) }) {
			place := r.addKey(plain)
			for i := range r.sets {
				r.sets[i] = append(slices.Clip(r.sets[i]), place)
			}
			return column
		}
		name = it.name.Relation + "." + it.fields[at].name
	}
	err := sqlstate.GroupingError.Errorf("column %q must appear in the GROUP BY clause or be used in an aggregate function", name)
	r.err = cmp.Or[error](r.err, r.scope.binder.at(column, err))
	return column
}
