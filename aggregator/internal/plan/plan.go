// Package plan is a query as a tree of relational operators, and the optimizer that readies it to be run once, kept
// current, or split over shards.
//
// Every column of a query, read or computed, has one number throughout the tree, and that is its place in a batch.
// So operators can be moved and joins reordered without renumbering anything.
package plan

import (
	"slices"

	"daybreak/aggregator/internal/catalog"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Plan is a bound query. It is immutable.
type Plan struct {
	Root Node
	// Result has the number of each of the Columns.
	Result  []int
	Columns []frame.Column
	// Types has the type of each column of the tree, by number.
	Types  []sqltype.Type
	Params []sqltype.Type
	// Relations are those that the query names, and Tables hold their rows.
	Relations []*catalog.Relation
	Tables    []frame.TableID
	// Change is set for an INSERT, UPDATE or DELETE, whose Result has more than its Columns.
	Change *Change
	// Reused are the views that stand in for parts of it. Their tables are among Tables.
	Reused []*catalog.Relation
	// ResemblesView says that a view might stand in if the query had other constants.
	ResemblesView bool
	// Varying lists the query's functions whose result can change without any row changing.
	Varying []*expr.Func
	// Functions are the defined ones that it calls, itself or through others.
	Functions []*catalog.Function
	// Names has those of the tables' columns.
	Names map[int]string
	// Outline is the binder's own note of a view, by which it knows the queries that the view can answer.
	Outline any
	// isNested says that the tree may have Apply or Shared nodes.
	isNested bool
}

// ResultTypes returns the type of each column of the Result.
func (p *Plan) ResultTypes() []sqltype.Type { return sqltype.Pick(p.Types, p.Result) }

// CallsOut reports whether the query calls a function that is not written in SQL.
func (p *Plan) CallsOut() bool {
	return slices.ContainsFunc(p.Functions, func(f *catalog.Function) bool { return f.Outside != nil })
}

// NewColumn numbers a column.
func (p *Plan) NewColumn(t sqltype.Type) *expr.Expr {
	p.Types = append(p.Types, t)
	return expr.Column(len(p.Types)-1, t)
}

// SetRoot gives a plan its tree, once that is bound, and notes what its users must know of it.
func (p *Plan) SetRoot(root Node) {
	p.Root = root
	Walk(root, func(n Node) {
		switch n.(type) {
		case *Apply, *Shared:
			p.isNested = true
		}
		for _, slot := range ExprSlots(n) {
			(*slot).Any(func(e *expr.Expr) bool {
				if e.Func != nil && e.Func.Varies {
					p.Varying = append(p.Varying, e.Func)
				}
				return false
			})
		}
	})
}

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
