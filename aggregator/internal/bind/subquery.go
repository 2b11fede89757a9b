package bind

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// subquery is the right side of an Apply whose left is not known yet. A subquery in an expression is bound as columns
// that stand for its result, and is joined to whichever node first needs one of them.
type subquery struct {
	node  plan.Node
	conds []*expr.Expr
	mark  int
	// query is the first column of the query that it belongs to, if an aggregate has taken it out to an enclosing one.
	query *int
}

// missing lists the columns of subqueries and sets that the expressions read and that are not among those had.
func (b *binder) missing(had []int, exprs ...*expr.Expr) []int {
	return slices.DeleteFunc(plan.With(nil, exprs...), func(column int) bool {
		return b.subqueries[column] == nil && b.sets[column] == nil || slices.Contains(had, column)
	})
}

// needs returns, as expressions, the columns that a subquery or set reads from the row that it is joined to.
func (b *binder) needs(column int) (exprs []*expr.Expr) {
	if set := b.sets[column]; set != nil {
		return set.Call.Args
	}
	sub := b.subqueries[column]
	for _, column := range plan.Merged(b.Free(sub.node), plan.Without(plan.With(nil, sub.conds...), sub.node.Columns())) {
		exprs = append(exprs, expr.Column(column, b.plan.Types[column]))
	}
	return exprs
}

// underlying returns the columns that expressions read, themselves or through their subqueries, and those subqueries.
func (b *binder) underlying(exprs ...*expr.Expr) (columns []int, subqueries []*subquery) {
	for _, column := range plan.With(nil, exprs...) {
		if b.subqueries[column] == nil {
			columns = append(columns, column)
			continue
		}
		more, nested := b.underlying(b.needs(column)...)
		columns, subqueries = append(columns, more...), append(append(subqueries, nested...), b.subqueries[column])
	}
	return columns, subqueries
}

// attach joins to a node what the expressions need. Sets that do not depend on each other run side by side.
func (b *binder) attach(n plan.Node, exprs ...*expr.Expr) plan.Node {
	return b.attachUnder(b.guards(n.Columns(), exprs), n, exprs)
}

func (b *binder) attachUnder(guards guards, n plan.Node, exprs []*expr.Expr) plan.Node {
	var needs []*expr.Expr
	missing := b.missing(n.Columns(), exprs...)
	for _, column := range missing {
		needs = append(append(needs, b.needs(column)...), guards[b.subqueries[column]]...)
	}
	if len(needs) > 0 {
		n = b.attachUnder(guards, n, needs)
	}
	expand, args := &plan.Expand{}, plan.Projection{Plan: b.plan}
	for _, column := range missing {
		switch sub, set := b.subqueries[column], b.sets[column]; {
		case slices.Contains(n.Columns(), column):
		case set != nil:
			expand.Sets = append(expand.Sets, plan.Set{Call: set.Call, Args: args.Columns(set.Call.Args...), Results: set.Results})
			expand.Out = append(expand.Out, column)
		case sub.mark != plan.NoColumn:
			n = plan.MarkApply(n, sub.node, sub.mark, b.condsUnder(guards[sub], sub)...)
		default:
			n = plan.LeftApply(n, sub.node, guards[sub]...)
		}
	}
	if len(expand.Sets) == 0 {
		return n
	}
	expand.Ordinality = b.plan.NewColumn(sqltype.Int8.Type()).Index
	expand.Input, expand.Out = plan.NewProject(n, args.Defs), plan.Merged(n.Columns(), expand.Out, []int{expand.Ordinality})
	return expand
}

func (b *binder) filter(n plan.Node, conds ...*expr.Expr) plan.Node {
	return plan.NewFilter(b.attach(n, conds...), conds...)
}

func (b *binder) project(n plan.Node, defs []plan.Def) plan.Node {
	var exprs []*expr.Expr
	for i := 0; i < len(defs) && len(b.subqueries)+len(b.sets) > 0; i++ {
		// A subquery's guard is tested before any of these columns is there.
		exprs = append(exprs, defs[i].Expr.Replace(func(e *expr.Expr) *expr.Expr {
			if at := slices.IndexFunc(defs[:i], func(def plan.Def) bool { return e.Op == expr.OpColumn && def.Column == e.Index }); at >= 0 {
				return exprs[at]
			}
			return nil
		}))
	}
	return plan.NewProject(b.attach(n, exprs...), defs)
}

// settle ends the life of a query's subqueries and sets, which are numbered from first: to other queries, theirs are
// columns like any other.
func (b *binder) settle(first int) {
	for column := first; column < len(b.plan.Types) && len(b.subqueries)+len(b.sets) > 0; column++ {
		if sub := b.subqueries[column]; sub != nil && (sub.query == nil || *sub.query >= first) {
			delete(b.subqueries, column)
		}
		delete(b.sets, column)
	}
}

func (s scope) subLink(link *pg.SubLink) (*expr.Expr, error) {
	b, first := s.binder, len(s.binder.plan.Types)
	r, err := b.query(link.Subselect.GetSelectStmt(), &s)
	switch {
	case err != nil:
		return nil, err
	case link.SubLinkType == pg.SubLinkType_EXISTS_SUBLINK:
		return b.mark(r.node), nil
	case link.SubLinkType == pg.SubLinkType_ANY_SUBLINK || link.SubLinkType == pg.SubLinkType_ALL_SUBLINK:
		return s.quantified(link, r)
	case len(r.fields) != 1:
		return nil, sqlstate.SyntaxError.Errorf("subquery must return only one column")
	case link.SubLinkType == pg.SubLinkType_EXPR_SUBLINK:
		return b.scalar(r, first), nil
	default:
		return b.array(r, first), nil
	}
}

// mark returns a column that tells whether a node has a row for which conds hold.
func (b *binder) mark(n plan.Node, conds ...*expr.Expr) *expr.Expr {
	column := b.plan.NewColumn(sqltype.Bool.Type())
	b.subqueries[column.Index] = &subquery{node: n, conds: conds, mark: column.Index}
	return column
}

var manyRows = raising(sqlstate.CardinalityViolation.Errorf("more than one row returned by a subquery used as an expression"))

// scalar returns the value of a query's one row. As much as possible is left to the expression, which may be in an
// arm of a CASE that most rows never reach.
func (b *binder) scalar(r relation, first int) *expr.Expr {
	if value := b.foldArrays(r); value != nil {
		return value
	}
	value := r.fields[0].value
	if !plan.IsOneRow(r.node) || value.IsVolatile() {
		p := plan.Projection{Plan: b.plan, First: first}
		value = expr.Column(p.Column(value), value.Type)
		r.node = plan.NewProject(r.node, p.Defs)
	}
	if limit, ok := plan.SkipProjects(r.node).(*plan.Limit); !plan.IsOneRow(r.node) && (!ok || !limit.KeepsOne()) {
		rows, found := b.plan.NewColumn(sqltype.Int8.Type()), b.plan.NewColumn(value.Type)
		r.node = plan.NewAggregate(r.node, nil, aggfn.Call{Func: aggfn.Count, Result: rows.Index},
			aggfn.Call{Func: aggfn.Min, Args: []int{value.Index}, Result: found.Index})
		value = unless(expr.Predicate(expr.OpGt, rows, plan.Bigint(1)), found, manyRows)
	}
	sub := &subquery{node: r.node, mark: plan.NoColumn}
	for _, column := range plan.Common(value.Columns(nil), r.node.Columns()) {
		b.subqueries[column] = sub
	}
	return value
}

// quantified binds IN, ANY and ALL. x = ANY (q) is true if a comparison is, and otherwise NULL if one is.
func (s scope) quantified(link *pg.SubLink, r relation) (*expr.Expr, error) {
	b := s.binder
	test, err := s.compareToRow(link, r.fields)
	if err != nil {
		return nil, err
	}
	rows, decisive := b.share(r.node), test
	if link.SubLinkType == pg.SubLinkType_ALL_SUBLINK {
		decisive = expr.Predicate(expr.OpNot, test)
	}
	isNull := func(e *expr.Expr) *expr.Expr { return expr.Predicate(expr.OpIsNull, e) }
	var unknown *expr.Expr
	if test.Op.IsComparison() && len(plan.Common(test.Args[0].Columns(nil), rows.Columns())) == 0 {
		// This way neither join needs to look at pairs of rows.
		unknown = expr.Predicate(expr.OpOr, b.mark(rows, isNull(test.Args[1])), expr.Predicate(expr.OpAnd, isNull(test.Args[0]), b.mark(rows)))
	} else {
		unknown = b.mark(rows, isNull(test))
	}
	result := expr.Predicate(expr.OpOr, b.mark(rows, decisive), expr.Predicate(expr.OpAnd, unknown, plan.Null(test.Type)))
	if decisive != test {
		return expr.Predicate(expr.OpNot, result), nil
	}
	return result, nil
}

// compareToRow binds the comparison of a sublink's left side with a row of its query.
func (s scope) compareToRow(link *pg.SubLink, fields []field) (*expr.Expr, error) {
	row, left := placeholders{s, map[*pg.ColumnRef]*expr.Expr{}}, link.Testexpr.GetRowExpr()
	right := &pg.RowExpr{}
	for i, f := range fields {
		ref := pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(strconv.Itoa(i))}, link.Location)
		row.values[ref.GetColumnRef()], right.Args = f.value, append(right.Args, ref)
	}
	operator := link.OperName
	if len(operator) == 0 {
		operator = []*pg.Node{pg.MakeStrNode("=")}
	}
	other := &pg.Node{Node: &pg.Node_RowExpr{RowExpr: right}}
	switch wanted := max(len(left.GetArgs()), 1); {
	case len(fields) > wanted:
		return nil, sqlstate.SyntaxError.Errorf("subquery has too many columns")
	case len(fields) < wanted:
		return nil, sqlstate.SyntaxError.Errorf("subquery has too few columns")
	case left == nil:
		other = right.Args[0]
	}
	return s.binder.scalars.Condition(pg.MakeAExprNode(pg.A_Expr_Kind_AEXPR_OP, operator, link.Testexpr, other, link.Location), row, "a row comparison")
}

// placeholders is a scope in which some references stand for expressions that are bound already.
type placeholders struct {
	scope
	values map[*pg.ColumnRef]*expr.Expr
}

// Column implements sql.Scope.
func (p placeholders) Column(ref *pg.ColumnRef) (*expr.Expr, error) {
	if value := p.values[ref]; value != nil {
		return value, nil
	}
	return p.scope.Column(ref)
}
