// Package bind resolves the names and types of a statement by PostgreSQL's rules, and expresses it as a plan.
package bind

import (
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// Context is what a query's names and literals are read in.
type Context struct {
	Catalog *catalog.Catalog
	// Everything, unless nil, is for the bodies of functions. A view's own names mean only what they did when it was made.
	Everything *catalog.Catalog
	SearchPath []string
	Zone       *time.Location
	// Params has the types of the parameters, as far as they are known. A view can have none.
	Params []sqltype.Type
	IsView bool
	// Grant limits what the statement, and the functions that it calls, may name.
	Grant catalog.Grant
	// Views, unless nil, returns those that the query may be answered from, the best first.
	Views func() []View
}

// Scalars returns a binder for the expressions of one statement.
func (c Context) Scalars() *sql.Binder {
	b := &sql.Binder{Collation: c.Catalog.Collation, Zone: c.Zone, Params: slices.Clone(c.Params), NoParams: c.IsView}
	for i, t := range c.Params {
		b.Params[i] = c.Catalog.Identify(t)
	}
	b.Types = func(name string) (sqltype.Type, bool) { return c.Catalog.FindType(name, c.SearchPath) }
	return b
}

// binder builds the plan of one statement.
type binder struct {
	Context
	top     *pg.SelectStmt
	scalars *sql.Binder
	plan    *plan.Plan
	plan.Correlation
	inlining
	// subqueries and sets have, by column, what must be joined to a node before it has that column. See attach.
	subqueries map[int]*subquery
	sets       map[int]*plan.Set
	// locations has where in the text each reference to a column, and each aggregate or window function, stands.
	locations map[*expr.Expr]int32
	// expanding has the source's views that are being bound, and expansions counts all so far.
	expanding  []*catalog.Relation
	expansions int
	outline    outline
}

// relation is a bound query or FROM item. Its fields are expressions over the columns of its node. They are computed
// only where they are needed, so that a simple subquery is no barrier to ordering joins.
type relation struct {
	node   plan.Node
	fields []field
}

type field struct {
	name  string
	value *expr.Expr
}

func values(fields []field) []*expr.Expr {
	exprs := make([]*expr.Expr, len(fields))
	for i, f := range fields {
		exprs[i] = f.value
	}
	return exprs
}

func newBinder(context Context) *binder {
	return &binder{
		Context: context, scalars: context.Scalars(), plan: &plan.Plan{Names: map[int]string{}}, Correlation: plan.Correlation{},
		subqueries: map[int]*subquery{}, sets: map[int]*plan.Set{}, locations: map[*expr.Expr]int32{},
	}
}

// Query resolves a query's names and types. It fails with catalog.ErrNotReady if it names a table still being copied.
func Query(stmt *pg.SelectStmt, context Context) (*plan.Plan, error) {
	b := newBinder(context)
	b.top = stmt
	r, err := b.query(stmt, nil)
	if err != nil {
		return nil, err
	}
	return b.finish(r)
}

// finish makes the plan whose result is a relation.
func (b *binder) finish(r relation) (*plan.Plan, error) {
	p := plan.Projection{Plan: b.plan}
	for _, f := range r.fields {
		b.plan.Result = append(b.plan.Result, p.Column(f.value))
		b.plan.Columns = append(b.plan.Columns, frame.Column{Name: f.name, Type: f.value.Type})
	}
	b.plan.SetRoot(plan.NewProject(r.node, p.Defs))
	b.plan.Params = b.scalars.Params
	for i, t := range b.plan.Params {
		if t.Kind == sqltype.Unknown {
			return nil, sqlstate.IndeterminateDatatype.Errorf("could not determine data type of parameter $%d", i+1)
		}
	}
	if b.IsView {
		b.finishOutline()
	}
	return b.plan, nil
}

// newFields returns fields like some others, each a new column, and their definitions.
func (b *binder) newFields(like []field) (fields []field, defs []plan.Def) {
	for _, f := range like {
		column := b.plan.NewColumn(f.value.Type)
		fields, defs = append(fields, field{f.name, column}), append(defs, plan.Def{Column: column.Index, Expr: f.value})
	}
	return fields, defs
}

// value binds an expression and gives it a definite type.
func (b *binder) value(node *pg.Node, s sql.Scope) (*expr.Expr, error) {
	e, err := b.scalars.Bind(node, s)
	if err != nil {
		return nil, err
	}
	return b.scalars.Resolve(e)
}

// condition binds the condition of a clause that keeps the rows for which it is true.
func (b *binder) condition(node *pg.Node, s sql.Scope, clause string) (*expr.Expr, error) {
	cond, err := b.scalars.Condition(node, s, clause)
	if err != nil {
		return nil, err
	}
	return plan.TwoValued(cond, true), nil
}

// at points an error at the first column reference or aggregate in an expression, if it has one.
func (b *binder) at(e *expr.Expr, err *sqlstate.Error) *sqlstate.Error {
	e.Any(func(part *expr.Expr) bool {
		location, ok := b.locations[part]
		if ok {
			err = err.At(location)
		}
		return ok
	})
	return err
}

// share returns a node that can be read in several places.
func (b *binder) share(n plan.Node) plan.Node {
	if _, isShared := n.(*plan.Shared); isShared || len(b.Free(n)) > 0 {
		return n
	}
	return &plan.Shared{Output: plan.OutputOf(n), Subplan: &plan.Subplan{Root: n}}
}

// unless returns an expression that is value, but raises a check's error in the rows where bad is true.
func unless(bad, value *expr.Expr, check *expr.Func) *expr.Expr {
	return expr.Apply(check, value.Type, value, bad)
}

// raising returns a check. Expressions are equal only if they share it.
func raising(err *sqlstate.Error) *expr.Func {
	return &expr.Func{Name: "check", SeesNulls: true, CanFail: func(*expr.Expr) bool { return true }, New: func(*expr.Expr) expr.Kernel {
		return func(c *expr.Call) error {
			for i, isBad := range c.Args[1].Ints {
				if isBad != 0 && !c.Args[1].IsNull(i) {
					return err
				}
			}
			c.Out.Slice(c.Args[0], 0, c.Len)
			return nil
		}
	}}
}
