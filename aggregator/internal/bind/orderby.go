package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/ordered"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// sorting is an ORDER BY whose expressions are not columns yet.
type sorting struct {
	by   []*expr.Expr
	keys []ordered.Key
}

func (s sorting) project(p *plan.Projection) []ordered.Key {
	keys := slices.Clone(s.keys)
	for i := range keys {
		keys[i].Column = p.Column(s.by[i])
	}
	return keys
}

// sortValue binds an entry of ORDER BY or DISTINCT ON.
func (s *selection) sortValue(node *pg.Node, clause string) (*expr.Expr, error) {
	if at, err := s.target(node, clause); err != nil {
		return nil, err
	} else if at >= 0 {
		return s.fields[at].value, nil
	}
	value, err := s.repeats.value(node, s.scope)
	if err == nil && s.stmt.Op != pg.SetOperation_SETOP_NONE {
		return nil, sqlstate.FeatureNotSupported.Errorf("invalid UNION/INTERSECT/EXCEPT ORDER BY clause").
			WithHint("Only result column names can be used, not expressions or functions.")
	}
	return value, err
}

func (s *selection) orderBy() (err error) {
	s.order, err = bindSorting(s.stmt.SortClause, func(node *pg.Node) (*expr.Expr, error) { return s.sortValue(node, "ORDER BY") })
	return err
}

func bindSorting(nodes []*pg.Node, bind func(*pg.Node) (*expr.Expr, error)) (s sorting, err error) {
	for _, node := range nodes {
		by := node.GetSortBy()
		value, err := bind(by.Node)
		if err != nil {
			return s, err
		}
		if err := sql.NeedOrder(value.Type, "sorting by"); err != nil {
			return s, err
		}
		key := ordered.Key{Descending: by.SortbyDir == pg.SortByDir_SORTBY_DESC}
		if by.SortbyDir == pg.SortByDir_SORTBY_USING {
			operator := names(by.UseOp)[len(by.UseOp)-1]
			if key.Descending = operator == ">"; !key.Descending && operator != "<" {
				return s, sqlstate.Unsupported("ORDER BY ... USING %s", operator).At(by.Location)
			}
		}
		key.NullsFirst = by.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST ||
			key.Descending && by.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_LAST
		s.by, s.keys = append(s.by, value), append(s.keys, key)
	}
	return s, nil
}

// late returns the expressions that are computed last, after any grouping and windows.
func (s *selection) late() []**expr.Expr {
	slots := slices.Concat(plan.Slots(s.order.by), plan.Slots(s.distinctOn))
	for i := range s.fields {
		slots = append(slots, &s.fields[i].value)
	}
	return slots
}

// attachLate joins what those expressions need. It comes before the rows are put in order, which a join would spoil.
func (s *selection) attachLate() {
	s.node = s.scope.binder.attach(s.node, slices.Concat(values(s.fields), s.order.by, s.distinctOn)...)
	// A volatile field that is also sorted by must be computed once.
	var defs []plan.Def
	for _, slot := range s.late() {
		if volatile := *slot; volatile.IsVolatile() {
			column := s.scope.binder.plan.NewColumn(volatile.Type)
			defs = append(defs, plan.Def{Column: column.Index, Expr: volatile})
			for _, other := range s.late() {
				if *other == volatile {
					*other = column
				}
			}
		}
	}
	s.node = plan.NewProject(s.node, defs)
}

// finish binds DISTINCT, ORDER BY and LIMIT. A view may have the rows before any of them.
func (s *selection) finish() error {
	s.attachLate()
	if s.reuse(); len(s.stmt.DistinctClause) > 0 {
		if err := s.distinct(); err != nil {
			return err
		}
		s.reuse()
	}
	if s.stmt.LimitCount != nil || s.stmt.LimitOffset != nil {
		if err := s.limit(); err != nil || !s.reuse() {
			return err
		}
	}
	if keys := s.sortKeys(); len(keys) > 0 {
		s.node = &plan.Sort{Output: plan.OutputOf(s.node), Input: s.node, Keys: keys}
	}
	return nil
}

// sortKeys computes what ORDER BY sorts by.
func (s *selection) sortKeys() []ordered.Key {
	p := s.scope.projection()
	keys := s.order.project(&p)
	s.node = plan.NewProject(s.node, p.Defs)
	return keys
}

// limit binds LIMIT and OFFSET, with the order that they count in.
func (s *selection) limit() (err error) {
	keys := s.sortKeys()
	limit := &plan.Limit{Output: plan.OutputOf(s.node), Input: s.node, Order: keys}
	if sorted := s.scope.binder.arrivalOrder(s.node); len(keys) == 0 {
		limit.Order = sorted // A view drops a Sort.
	}
	if s.stmt.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES {
		if limit.Ties = plan.KeepTies; s.stmt.LimitCount.GetAConst().GetIsnull() {
			return sqlstate.InvalidRowCountInLimitClause.Errorf("row count cannot be null in FETCH FIRST ... WITH TIES clause")
		}
	}
	if limit.Offset, err = s.rowCount(s.stmt.LimitOffset, "OFFSET"); err != nil {
		return err
	}
	limit.Count, err = s.rowCount(s.stmt.LimitCount, "LIMIT")
	s.node = limit
	return err
}

// arrivalOrder returns the order that a subquery has put a node's rows in. People rely on it, so it is made explicit.
// A query keeps the order of a function's rows by itself, but a view must be told.
func (b *binder) arrivalOrder(n plan.Node) []ordered.Key {
	var keys []ordered.Key
	switch n := n.(type) {
	case *plan.Sort:
		return n.Keys
	case *plan.Limit:
		return n.Keys()
	case *plan.Filter, *plan.Project, *plan.Barrier:
		keys = b.arrivalOrder(plan.Inputs(n)[0])
	case *plan.Expand:
		if keys = b.arrivalOrder(n.Input); b.IsView || len(keys) > 0 {
			keys = append(slices.Clip(keys), ordered.Key{Column: n.Ordinality})
		}
	case *plan.Apply:
		if keys = b.arrivalOrder(n.Left); n.Mark == plan.NoColumn && (b.IsView || len(keys) > 0) {
			keys = slices.Concat(keys, b.arrivalOrder(n.Right))
		}
	}
	if len(plan.Without(ordered.Columns(keys), n.Columns())) > 0 {
		return nil
	}
	return keys
}

func (s *selection) rowCount(node *pg.Node, clause string) (*expr.Expr, error) {
	if node == nil {
		return plan.Null(sqltype.Int8.Type()), nil
	}
	e, err := s.scope.in(clause).count(node)
	if err != nil {
		return nil, err
	}
	if len(s.scope.binder.missing(nil, e)) > 0 {
		return nil, sqlstate.Unsupported("a subquery in %s", clause)
	}
	return e, nil
}

// count binds a number of rows.
func (s scope) count(node *pg.Node) (*expr.Expr, error) {
	e, err := s.constant(node)
	if err != nil {
		return nil, err
	}
	if kind := e.Type.Kind; !kind.IsInteger() && !kind.IsFloat() && kind != sqltype.Numeric && kind != sqltype.Unknown {
		return nil, sqlstate.DatatypeMismatch.Errorf("argument of %s must be type bigint, not type %s", s.clause, e.Type)
	}
	return s.binder.scalars.Cast(e, sqltype.Int8.Type(), sql.Assignment)
}

// constant binds an expression that must be the same for all the query's rows.
func (s scope) constant(node *pg.Node) (*expr.Expr, error) {
	e, err := s.binder.scalars.Bind(node, s)
	if err != nil {
		return nil, err
	}
	own := plan.Without(e.Columns(nil), s.binder.missing(nil, e))
	if slices.ContainsFunc(own, func(column int) bool { return column >= s.first }) {
		return nil, s.binder.at(e, sqlstate.InvalidColumnReference.Errorf("argument of %s must not contain variables", s.clause))
	}
	return e, nil
}
