package plan

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/store"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/vec"
)

// Change is what an INSERT, UPDATE or DELETE does with the rows of its plan. Each of those has the old row's part and
// ID, then a value for each of the relation's columns, and then the plan's Columns, which are those of RETURNING.
type Change struct {
	Verb     string
	Relation *catalog.Relation
	// Parts hold the old rows. New ones go to the first.
	Parts []catalog.Part
	// Assigned lists the relation's columns that get a new value.
	Assigned []int
}

// Split returns the parts of a batch of the plan's rows.
func (c *Change) Split(b *vec.Batch) (parts, ids *vec.Vector, values, returned *vec.Batch) {
	end := 2 + len(c.Relation.Columns)
	return b.Cols[0], b.Cols[1], &vec.Batch{Len: b.Len, Cols: b.Cols[2:end]}, &vec.Batch{Len: b.Len, Cols: b.Cols[end:]}
}

// IsChange reports whether a statement is one for BindChange.
func IsChange(stmt *pg.Node) bool {
	return stmt.GetInsertStmt() != nil || stmt.GetUpdateStmt() != nil || stmt.GetDeleteStmt() != nil
}

// changing is such a statement while it is being bound. The selection's fields are the row as it will be.
type changing struct {
	selection
	Change
	target *pg.RangeVar
	// old has the part and the ID of the row that goes.
	old []*expr.Expr
	// others is what FROM or USING makes visible.
	others *namespace
	// counted has the columns that a sequence is to fill in, each with the condition for the rows in which it does.
	counted           map[int]*expr.Expr
	overridesIdentity bool
}

// BindChange is Bind for an INSERT, UPDATE or DELETE.
func BindChange(stmt *pg.Node, context Context) (*Plan, error) {
	b := newBinder(context)
	c := &changing{selection: selection{scope: b.inner(nil)}, others: &namespace{}, counted: map[int]*expr.Expr{}, old: []*expr.Expr{bigint(0), null(store.IDType)}}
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
		id := b.plan.newColumn(store.IDType) // Just before the table's own columns is where store.IDColumn falls.
		scans[i] = b.scan(c.Relation, part, len(b.plan.Types))
		scans[i].node.output().Out = append(scans[i].node.Columns(), id.Index)
		scans[i].fields = append(scans[i].fields, field{value: bigint(int64(i))}, field{value: id})
	}
	fields, _ := b.plan.newFields(scans[0].fields)
	own := len(c.Relation.Columns)
	c.fields, c.old, c.node = fields[:own:own], values(fields[own:]), union(fields, scans)
	if len(c.stmt.FromClause) > 0 {
		var joined Node
		if joined, c.others, err = (fromClause{scope: c.scope}).bind(c.stmt.FromClause); err != nil {
			return err
		}
		c.node = cross(c.node, joined)
	}
	if err := c.see(); err != nil {
		return err
	}
	if err := c.where(); err != nil || len(c.stmt.FromClause) == 0 {
		return err
	}
	c.node = firstRows(c.node, bigint(1), With(nil, c.old...), nil)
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
