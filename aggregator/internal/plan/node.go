package plan

import (
	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/ordered"
	"daybreak/aggregator/internal/window"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
)

// Node is an operator.
type Node interface {
	// Columns lists what the node yields. In an optimized plan that is only what its parent needs.
	Columns() []int
	// SetColumns is for a node that is still being made.
	SetColumns(columns []int)
}

// Output is part of every node.
type Output struct{ Out []int }

// Columns implements Node.
func (o *Output) Columns() []int { return o.Out }

// SetColumns implements Node.
func (o *Output) SetColumns(columns []int) { o.Out = columns }

// OneRow is the input of a query without FROM.
type OneRow struct{ Output }

// Scan reads the rows of a table for which all Conds hold.
type Scan struct {
	Output
	Table frame.TableID
	Name  string
	// The table's column i has the number First+i.
	First int
	Conds []*expr.Expr
}

// Filter keeps the rows for which all Conds hold. A condition is evaluated only on rows that passed those before it.
type Filter struct {
	Output
	Input Node
	Conds []*expr.Expr
}

// Project adds columns, and may hide others. Each may use those before it.
type Project struct {
	Output
	Input Node
	Defs  []Def
}

// Def defines a column.
type Def struct {
	Column int
	Expr   *expr.Expr
}

// Join is the inner join of any number of inputs, in no particular order.
type Join struct {
	Output
	Inputs []Node
	// Classes are sets of columns, of different inputs, that must be equal and not NULL.
	Classes [][]int
	Conds   []*expr.Expr
}

// HashJoin is a step of an ordered Join: it looks up each row of Probe among those of Build.
type HashJoin struct {
	Output
	Probe, Build         Node
	ProbeKeys, BuildKeys []int
}

// Aggregate yields the keys, under the numbers that they came with, and the results of the calls.
type Aggregate struct {
	Output
	Input Node
	Keys  []int
	Calls []aggfn.Call
}

// Union yields the rows of all inputs. Each input defines the union's columns, under the same numbers.
type Union struct {
	Output
	Inputs []Node
}

// Sort orders its input.
type Sort struct {
	Output
	Input Node
	Keys  []ordered.Key
}

// Limit skips Offset rows of each partition, in Order, and keeps Count. It yields them in that order.
type Limit struct {
	Output
	Input     Node
	Partition []int
	Order     []ordered.Key
	// Count and Offset are bigints, constant once optimized, and NULL if not given.
	Count, Offset *expr.Expr
	Ties          Ties
}

// Ties is what a Limit does with rows that Order does not tell apart.
type Ties uint8

// These go with row_number, rank and dense_rank.
const (
	CutTies   Ties = iota // It keeps any of them.
	KeepTies              // It keeps all that tie with the last.
	CountTies             // It counts them as one.
)

// Keys returns the order of the node's rows.
func (n *Limit) Keys() []ordered.Key { return append(ordered.Ascending(n.Partition...), n.Order...) }

// Window adds the results of window functions.
type Window struct {
	Output
	Input Node
	window.Spec
}

// Expand repeats each row beside the rows of some set-returning functions, the shorter ones padded with NULLs.
type Expand struct {
	Output
	Input Node
	Sets  []Set
	// Ordinality is the column that numbers the repeats.
	Ordinality int
}

// Set is a call of a set-returning function, whose arguments are computed already.
type Set struct {
	Call          *expr.SetCall
	Args, Results []int
}

// NoColumn stands where a column is optional.
const NoColumn = -1

// Apply joins each row of Left to those of Right for which Conds hold. Right may refer to the row: that is how
// subqueries and LATERAL are bound. The optimizer leaves none.
type Apply struct {
	Output
	Left, Right Node
	Conds       []*expr.Expr
	// KeepLeft keeps a row that has no match, with NULLs.
	KeepLeft bool
	// Mark, unless it is NoColumn, tells whether the row has a match. It is then yielded once, without the matches.
	Mark int
}

// matchesOnce reports whether every left row is sure to have exactly one match.
func (n *Apply) matchesOnce() bool { return len(n.Conds) == 0 && IsOneRow(n.Right) }

// Outer is an Apply that keeps or marks every left row, and whose right side does not refer to it.
type Outer struct {
	Output
	Left, Right         Node
	LeftKeys, RightKeys []int
	Conds               []*expr.Expr
	Mark                int
	// LeftRow is a column to spare, in which a left row is numbered while it is being matched.
	LeftRow int
	// BuildLeft says that the left side is the better one to hash.
	BuildLeft bool
}

// Shared reads a subplan that is run once, however many read it.
type Shared struct {
	Output
	*Subplan
}

// Subplan refers to no column outside itself.
type Subplan struct{ Root Node }

// Recursive yields the rows of Base, and those that Step makes of each round's rows, which it reads as a WorkTable.
// All three have the columns of Work.
type Recursive struct {
	Output
	Base, Step Node
	Work       *Work
	// Distinct drops the rows that have been seen before.
	Distinct bool
}

// Work identifies a recursion.
type Work struct{ Columns []int }

// WorkTable is the rows of a recursion's last round.
type WorkTable struct {
	Output
	Work *Work
}

// The rest appear only in the plan of a view.

// Clock is one row that is replaced whenever now() changes.
type Clock struct{ Output }

// Gate keeps the rows whose Key compares by Op to the Threshold of the one row of Bound.
type Gate struct {
	Output
	Input, Bound   Node
	Key, Threshold int
	Op             expr.Op
	// Mark, unless it is NoColumn, gets the result of the comparison, and all rows are kept.
	Mark int
}

// Recompute is a part that is run from scratch when one of its tables changes, or the clock if it reads that.
type Recompute struct {
	Output
	Plan       *Plan
	ReadsClock bool
}

// KeepsOne reports whether it yields at most one row.
func (n *Limit) KeepsOne() bool {
	return len(n.Partition) == 0 && n.Ties == CutTies && n.Count.Op == expr.OpConst && n.Count.Value == Bigint(1).Value
}
