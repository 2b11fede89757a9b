// Package expr is the one expression evaluator. An Expr is an immutable tree; a Program runs one over batches.
package expr

import (
	"slices"
	"time"

	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Op is what a node of an expression does.
type Op uint8

// Everything that is not listed is a Call. The two sides of a comparison have the same kind, or are both integers,
// both floats, or both text or varchar; the left one carries the collation.
const (
	OpColumn   Op = iota // Column Index of the batch.
	OpConst              // Value.
	OpParam              // Parameter Index, counted from 0.
	OpCall               // Func applied to Args.
	OpEq                 // Args[0] = Args[1].
	OpNe                 // Args[0] <> Args[1].
	OpLt                 // Args[0] < Args[1].
	OpLe                 // Args[0] <= Args[1].
	OpGt                 // Args[0] > Args[1].
	OpGe                 // Args[0] >= Args[1].
	OpAnd                // Any number of Args.
	OpOr                 // Any number of Args.
	OpNot                // NOT Args[0].
	OpIsNull             // Args[0] IS NULL.
	OpCase               // Pairs of condition and result, then the ELSE result.
	OpCoalesce           // The first of Args that is not NULL.
)

// Expr is a typed expression whose names are resolved and whose casts are spelled out.
type Expr struct {
	Op    Op
	Type  sqltype.Type
	Args  []*Expr
	Index int
	Value vec.Value
	Func  *Func
}

// Env is what an expression can see besides its row.
type Env struct {
	Params []vec.Value
	Zone   *time.Location
	// Now is the source's clock, as a timestamptz, and LSN the position, of the state being read.
	Now int64
	LSN uint64
	// Partition is that of the shard that reads it, from 1.
	Partition int
	// User, Database and Schema are the session's.
	User, Database, Schema string
	// Allow, unless nil, is asked before a batch of results takes much more memory.
	Allow func(bytes int) error
	// Scratch, unless nil, has the buffers of programs that do not outlive it.
	Scratch *vec.Scratch
	// CallOut is nil where a plan is only looked at. Functions outside the evaluator are then not folded.
	CallOut CallOut
	// IsView says that a view is being built or kept current.
	IsView bool
	// Setting looks up a run-time parameter. It is nil outside a session.
	Setting func(name string) (value string, ok bool)
	// Configure, unless nil, sets one, or for a nil value resets it, and returns what it then is.
	Configure func(name string, value *string, local bool) (string, error)
	// SettingNames lists the parameters, and Process is the session's number.
	SettingNames []string
	Process      uint32
	// Catalog is nil outside a session.
	Catalog Catalog
}

// Column refers to a column of the batch.
func Column(index int, t sqltype.Type) *Expr { return &Expr{Op: OpColumn, Type: t, Index: index} }

// Const is a constant.
func Const(value vec.Value, t sqltype.Type) *Expr { return &Expr{Op: OpConst, Type: t, Value: value} }

// Any reports whether test holds for any node of the tree.
func (e *Expr) Any(test func(*Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Any(test) })
}

// Columns appends the columns that e reads and that are not yet listed.
func (e *Expr) Columns(columns []int) []int {
	if e.Op == OpColumn && !slices.Contains(columns, e.Index) {
		return append(columns, e.Index)
	}
	for _, arg := range e.Args {
		columns = arg.Columns(columns)
	}
	return columns
}

// Replace returns e with each outermost node for which with returns an expression replaced by that.
func (e *Expr) Replace(with func(*Expr) *Expr) *Expr {
	if replacement := with(e); replacement != nil {
		return replacement
	}
	if len(e.Args) == 0 {
		return e
	}
	replaced := *e
	replaced.Args = make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		replaced.Args[i] = arg.Replace(with)
	}
	return &replaced
}

// Equal reports whether two trees are the same.
func (e *Expr) Equal(other *Expr) bool {
	return e.Op == other.Op && e.Type == other.Type && e.Index == other.Index && e.Value == other.Value &&
		e.Func.equal(other.Func) && slices.EqualFunc(e.Args, other.Args, (*Expr).Equal)
}
