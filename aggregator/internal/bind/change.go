package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/plan"
	"daybreak/aggregator/internal/store"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
)

// IsChange reports whether a statement is one for Change.
func IsChange(stmt *pg.Node) bool {
	return stmt.GetInsertStmt() != nil || stmt.GetUpdateStmt() != nil || stmt.GetDeleteStmt() != nil
}

// changing is such a statement while it is being bound. The selection's fields are the row as it will be.
type changing struct {
	selection
	plan.Change
	target *pg.RangeVar
	// old has the part and the ID of the row that goes.
	old []*expr.Expr
	// others is what FROM or USING makes visible.
	others *namespace
	// counted has the columns that a sequence is to fill in, each with the condition for the rows in which it does.
	counted           map[int]*expr.Expr
	overridesIdentity bool
}

// Change is Query for an INSERT, UPDATE or DELETE.
func Change(stmt *pg.Node, context Context) (*plan.Plan, error) {
	b := newBinder(context)
	c := &changing{selection: selection{scope: b.inner(nil)}, others: &namespace{}, counted: map[int]*expr.Expr{}, old: []*expr.Expr{plan.Bigint(0), plan.Null(store.IDType)}}
	var clauses []func() error
	switch insert, update, del := stmt.GetInsertStmt(), stmt.GetUpdateStmt(), stmt.GetDeleteStmt(); {
	case insert != nil:
		c.Verb, c.target, c.stmt = "INSERT", insert.Relation, &pg.SelectStmt{WithClause: insert.WithClause, TargetList: insert.ReturningList}
		clauses = []func() error{func() error { return c.insert(insert) }, c.complete}
	case update != nil:
		c.Verb, c.target = "UPDATE", update.Relation
		c.stmt = &pg.SelectStmt{WithClause: update.WithClause, FromClause: update.FromClause, WhereClause: update.WhereClause, TargetList: update.ReturningList}
		clauses = []func() error{c.oldRows, func() error { return c.update(update.TargetList) }, c.complete}
	default:
		c.Verb, c.target = "DELETE", del.Relation
		c.stmt = &pg.SelectStmt{WithClause: del.WithClause, FromClause: del.UsingClause, WhereClause: del.WhereClause, TargetList: del.ReturningList}
		clauses = []func() error{c.oldRows}
	}
	for _, clause := range slices.Concat([]func() error{c.with, c.findTarget}, clauses) {
		if err := clause(); err != nil {
			return nil, err
		}
	}
	returned, err := c.returning()
	if err != nil {
		return nil, err
	}
	all := slices.Concat([]field{{value: c.old[0]}, {value: c.old[1]}}, c.fields, returned)
	p, err := b.finish(relation{b.attach(c.node, values(returned)...), all})
	if err == nil {
		p.Change, p.Columns = &c.Change, p.Columns[len(all)-len(returned):]
	}
	return p, err
}

func (c *changing) findTarget() (err error) {
	b := c.scope.binder
	if c.Relation, err = b.find(c.target); err != nil {
		return err
	}
	r := c.Relation
	if c.Parts = r.Own; c.target.Inh {
		c.Parts = slices.Concat(r.Own, r.Descendants)
	}
	switch {
	case !slices.Contains(b.Catalog.Tables(), r):
		return sqlstate.WrongObjectType.Errorf("%q is not a table of the source, so it cannot be changed", r.Name).At(c.target.Location)
	case len(c.Parts) == 0:
		return sqlstate.Unsupported("changing a partitioned table without its partitions").At(c.target.Location)
	}
	b.plan.Relations = append(b.plan.Relations, r)
	return nil
}

// oldRows finds the rows to change, each once.
func (c *changing) oldRows() (err error) {
	b := c.scope.binder
	scans := make([]relation, len(c.Parts))
	for i, part := range c.Parts {
		id := b.plan.NewColumn(store.IDType) // Just before the table's own columns is where store.IDColumn falls.
		scans[i] = b.scan(c.Relation, part, len(b.plan.Types))
		scans[i].node.SetColumns(append(scans[i].node.Columns(), id.Index))
		scans[i].fields = append(scans[i].fields, field{value: plan.Bigint(int64(i))}, field{value: id})
	}
	fields, _ := b.newFields(scans[0].fields)
	own := len(c.Relation.Columns)
	c.fields, c.old, c.node = fields[:own:own], values(fields[own:]), union(fields, scans)
	if len(c.stmt.FromClause) > 0 {
		var joined plan.Node
		if joined, c.others, err = (fromClause{scope: c.scope}).bind(c.stmt.FromClause); err != nil {
			return err
		}
		c.node = plan.Cross(c.node, joined)
	}
	if err := c.see(); err != nil {
		return err
	}
	if err := c.where(); err != nil || len(c.stmt.FromClause) == 0 {
		return err
	}
	c.node = plan.FirstRows(c.node, plan.Bigint(1), plan.With(nil, c.old...), nil)
	return nil
}

// see makes the target's name stand for the fields as they are now.
func (c *changing) see() error {
	own, err := aliased(item{name: c.Relation.Name, fields: slices.Clone(c.fields)}, c.target.Alias)
	if err == nil {
		c.scope.namespace, err = own.beside(c.others)
	}
	return err
}

func (c *changing) returning() (returned []field, err error) {
	err = c.see()
	for i := 0; i < len(c.stmt.TargetList) && err == nil; i++ {
		target := c.stmt.TargetList[i].GetResTarget()
		returned, err = c.appendTarget(c.scope.in("RETURNING"), returned, target.Val, target.Name)
	}
	for i := 0; i < len(returned) && err == nil; i++ {
		returned[i].value, err = c.scope.binder.scalars.Resolve(returned[i].value)
	}
	return returned, err
}
