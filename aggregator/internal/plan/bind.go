package plan

import (
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/catalog"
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
	plan    *Plan
	correlation
	inlining
	// subqueries and sets have, by column, what must be joined to a node before it has that column. See attach.
	subqueries map[int]*subquery
	sets       map[int]*Set
	// locations has where in the text each reference to a column, and each aggregate or window function, stands.
	locations map[*expr.Expr]int32
	// expanding has the source's views that are being bound, and expansions counts all so far.
	expanding  []*catalog.Relation
	expansions int
}

// relation is a bound query or FROM item. Its fields are expressions over the columns of its node. They are computed
// only where they are needed, so that a simple subquery is no barrier to ordering joins.
type relation struct {
	node   Node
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
	b := &binder{Context: context, plan: &Plan{names: map[int]string{}}, correlation: correlation{}, subqueries: map[int]*subquery{}, sets: map[int]*Set{}}
	b.locations = map[*expr.Expr]int32{}
	b.scalars = context.Scalars()
	return b
}

// Bind resolves a query's names and types. It fails with catalog.ErrNotReady if it names a table still being copied.
func Bind(stmt *pg.SelectStmt, context Context) (*Plan, error) {
	b := newBinder(context)
	b.top = stmt
	r, err := b.query(stmt, nil)
	if err != nil {
		return nil, err
	}
	return b.finish(r)
}

// finish makes the plan whose result is a relation.
func (b *binder) finish(r relation) (*Plan, error) {
	p := projection{plan: b.plan}
	for _, f := range r.fields {
		b.plan.Result = append(b.plan.Result, p.column(f.value))
		b.plan.Columns = append(b.plan.Columns, frame.Column{Name: f.name, Type: f.value.Type})
	}
	b.plan.Root, b.plan.Params = project(r.node, p.defs), b.scalars.Params
	for i, t := range b.plan.Params {
		if t.Kind == sqltype.Unknown {
			return nil, sqlstate.IndeterminateDatatype.Errorf("could not determine data type of parameter $%d", i+1)
		}
	}
	Walk(b.plan.Root, b.plan.note)
	return b.plan, nil
}

// note records what the plan's users must know of a node.
func (p *Plan) note(n Node) {
	switch n := n.(type) {
	case *Apply, *Shared:
		p.isNested = true
	case *Aggregate:
		p.listsUnordered = p.listsUnordered || slices.ContainsFunc(n.Calls, func(call aggfn.Call) bool { return call.Func.Lists && len(call.Order) == 0 })
	}
	for _, slot := range exprSlots(n) {
		(*slot).Any(func(e *expr.Expr) bool {
			if p.readsZone = p.readsZone || readsZone(e); e.Func != nil && e.Func.Varies {
				p.Varying = append(p.Varying, e.Func)
			}
			return false
		})
	}
}

// newColumn numbers a column.
func (p *Plan) newColumn(t sqltype.Type) *expr.Expr {
	p.Types = append(p.Types, t)
	return expr.Column(len(p.Types)-1, t)
}

// newFields returns fields like some others, each a new column, and their definitions.
func (p *Plan) newFields(like []field) (fields []field, defs []Def) {
	for _, f := range like {
		column := p.newColumn(f.value.Type)
		fields, defs = append(fields, field{f.name, column}), append(defs, Def{column.Index, f.value})
	}
	return fields, defs
}

// projection collects the expressions that an operator needs as columns.
type projection struct {
	plan *Plan
	// first is the lowest number of a column that the operator's input can have. Lower ones are an outer query's.
	first int
	defs  []Def
}

// column returns the number of a column that holds e. What an earlier column has computed is not computed again.
func (p *projection) column(e *expr.Expr) int {
	for _, def := range p.defs {
		if def.Expr.Equal(e) && !e.IsVolatile() {
			return def.Column
		}
		if len(def.Expr.Args) > 0 && !Covers(nil, def.Expr) && !def.Expr.IsVolatile() {
			e = e.Replace(func(part *expr.Expr) *expr.Expr {
				if part.Equal(def.Expr) {
					return expr.Column(def.Column, part.Type)
				}
				return nil
			})
		}
	}
	if e.Op == expr.OpColumn && e.Index >= p.first && p.plan.Types[e.Index] == e.Type {
		return e.Index
	}
	column := p.plan.newColumn(e.Type).Index
	p.defs = append(p.defs, Def{column, e})
	return column
}

// key is column for a join's key, whose type may differ from the column's in ways that equality ignores.
func (p *projection) key(e *expr.Expr) int {
	if e.Op == expr.OpColumn {
		return e.Index
	}
	return p.column(e)
}

func (p *projection) columns(exprs ...*expr.Expr) (columns []int) {
	for _, e := range exprs {
		columns = append(columns, p.column(e))
	}
	return columns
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
	return twoValued(cond, true), nil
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
func (b *binder) share(n Node) Node {
	if _, isShared := n.(*Shared); isShared || len(b.free(n)) > 0 {
		return n
	}
	return &Shared{columnsOf(n), &Subplan{n}}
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
