package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// cte is an entry of WITH. In a recursive one they can come in any order, so each is bound when it is first read.
type cte struct {
	*pg.CommonTableExpr
	// scope is that of its query.
	scope       scope
	isRecursive bool
	// rows has a column for each field. While a recursion's step is being bound, it is the work table.
	rows      *relation
	isBinding bool
	// reads counts how often that step reads it.
	reads int
}

func (s *selection) with() error {
	with := s.stmt.WithClause
	for _, node := range with.GetCtes() {
		c := &cte{CommonTableExpr: node.GetCommonTableExpr(), scope: s.scope, isRecursive: with.Recursive}
		if slices.ContainsFunc(s.scope.ctes, func(other *cte) bool { return other.Ctename == c.Ctename }) {
			return sqlstate.DuplicateAlias.Errorf("WITH query name %q specified more than once", c.Ctename).At(c.Location)
		}
		s.scope.ctes = append(s.scope.ctes, c)
	}
	for _, c := range s.scope.ctes {
		if with.Recursive {
			c.scope = s.scope
		}
	}
	for _, c := range s.scope.ctes {
		if err := c.bind(); err != nil {
			return err
		}
	}
	return nil
}

func (s scope) cte(v *pg.RangeVar) *cte {
	for level := &s; level != nil && v.Schemaname == ""; level = level.outer {
		if at := slices.IndexFunc(level.ctes, func(c *cte) bool { return c.Ctename == v.Relname }); at >= 0 {
			return level.ctes[at]
		}
	}
	return nil
}

func (f fromClause) readCTE(c *cte, v *pg.RangeVar) (plan.Node, *namespace, error) {
	if err := c.bind(); err != nil {
		return nil, nil, err
	}
	if c.reads++; c.rows == nil {
		return nil, nil, sqlstate.InvalidRecursion.Errorf("recursive reference to query %q must be in the last term of a UNION", c.Ctename).At(v.Location)
	}
	fields, defs := f.binder.newFields(c.rows.fields)
	visible, err := aliased(item{name: catalog.Name{Relation: c.Ctename}, fields: fields}, v.Alias)
	return plan.ProjectOnly(c.rows.node, defs), visible, err
}

func (c *cte) bind() error {
	b, stmt := c.scope.binder, c.Ctequery.GetSelectStmt()
	switch {
	case c.rows != nil || c.isBinding:
		return nil
	case stmt == nil:
		return sqlstate.Unsupported("a statement that writes, in WITH").At(c.Location)
	case c.SearchClause != nil || c.CycleClause != nil:
		return sqlstate.Unsupported("SEARCH or CYCLE").At(c.Location)
	}
	c.isBinding = true
	if c.isRecursive && stmt.Op == pg.SetOperation_SETOP_UNION {
		if isRecursion, err := c.bindRecursion(stmt); isRecursion || err != nil {
			return err
		}
		c.rows = nil
	}
	r, err := b.query(stmt, &c.scope)
	if err != nil {
		return err
	}
	return c.define(r.fields, func(defs []plan.Def) plan.Node { return b.share(plan.ProjectOnly(r.node, defs)) })
}

// define makes the rows a node whose columns are new ones, for some fields.
func (c *cte) define(like []field, node func([]plan.Def) plan.Node) error {
	fields, defs := c.scope.binder.newFields(like)
	visible, err := aliased(item{fields: fields}, &pg.Alias{Aliasname: c.Ctename, Colnames: c.Aliascolnames})
	if err == nil {
		c.rows = &relation{node(defs), visible.fields}
	}
	return err
}

// bindRecursion reports false if the second term of the UNION does not read the query after all.
func (c *cte) bindRecursion(stmt *pg.SelectStmt) (bool, error) {
	b := c.scope.binder
	within := &selection{scope: b.inner(&c.scope), stmt: stmt}
	if err := within.with(); err != nil {
		return false, err
	}
	base, err := b.query(stmt.Larg, &within.scope)
	if err != nil {
		return false, err
	}
	n := &plan.Recursive{Distinct: !stmt.All}
	if err := c.define(base.fields, func(defs []plan.Def) plan.Node {
		n.Base = plan.ProjectOnly(base.node, defs)
		n.Output, n.Work = plan.OutputOf(n.Base), &plan.Work{Columns: n.Base.Columns()}
		return &plan.WorkTable{Output: n.Output, Work: n.Work}
	}); err != nil {
		return false, err
	}
	step, err := b.untypedQuery(stmt.Rarg, &within.scope)
	switch {
	case err != nil || c.reads == 0:
		return false, err
	case len(step.fields) != len(base.fields):
		return false, sqlstate.SyntaxError.Errorf("each UNION query must have the same number of columns")
	case len(stmt.SortClause) > 0 || stmt.LimitCount != nil || stmt.LimitOffset != nil || len(stmt.LockingClause) > 0:
		return false, sqlstate.Unsupported("ORDER BY, LIMIT, OFFSET or FOR UPDATE in a recursive query")
	case c.reads > 1 || !isLinear(step.node, n.Work):
		return false, sqlstate.InvalidRecursion.Errorf("the recursive term of %q must read it once, and not within an aggregate, a subquery or an outer join's nullable side", c.Ctename)
	}
	var defs []plan.Def
	for i, f := range c.rows.fields {
		both, err := b.scalars.Unify("UNION", f.value, step.fields[i].value)
		if err != nil {
			return false, err
		}
		if t := both[0].Type; t.Kind != f.value.Type.Kind || f.value.Type.Mod != sqltype.NoMod && t.Mod != f.value.Type.Mod {
			return false, sqlstate.DatatypeMismatch.Errorf("recursive query %q column %d has type %s in non-recursive term but type %s overall", c.Ctename, i+1, f.value.Type, t).
				WithHint("Cast the output of the non-recursive term to the correct type.")
		}
		if defs = append(defs, plan.Def{Column: f.value.Index, Expr: both[1]}); n.Distinct {
			err = cmp.Or(err, sql.NeedEquality(f.value.Type, "UNION of"))
		}
		if err != nil {
			return false, err
		}
	}
	n.Step = plan.ProjectOnly(step.node, defs)
	c.rows.node = b.share(n)
	return true, nil
}

// isLinear reports whether a recursion's step reads the work table only where PostgreSQL allows it.
func isLinear(step plan.Node, work *plan.Work) bool {
	linear := true
	plan.Walk(step, func(n plan.Node) {
		apply, isApply := n.(*plan.Apply)
		aggregate, isAggregate := n.(*plan.Aggregate)
		if isApply && apply.KeepLeft && plan.ReadsWork(apply.Right, work) || isAggregate && len(aggregate.Calls) > 0 && plan.ReadsWork(aggregate.Input, work) {
			linear = false
		}
	})
	return linear
}
