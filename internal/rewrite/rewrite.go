// Package rewrite is the contract between package transform and those that write a log: they describe a table, and
// get a plan for changing its rows on the way.
package rewrite

import (
	"errors"
	"slices"

	"daybreak/internal/frame"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Rules says what becomes of tables. It is safe for concurrent use.
type Rules interface {
	// Names returns the patterns, as for --tables, by which the rules name tables.
	Names() []string
	// Plan returns nil for a table that passes as it is. It brings memory up to date, which the caller keeps with the
	// table, through renames and restarts, for the next call.
	Plan(t Table, memory *Memory) *Plan
}

// Table is a table as the rules meet it.
type Table struct {
	Names   frame.Names
	Columns []Column
	// Absent are the columns that it has lost before the rules meet it. They may still name them.
	Absent []frame.AbsentColumn
	// Key identifies a row in its changes, and is empty for a multiset.
	Key, PrimaryKey []int
	// Collation is the database's.
	Collation sqltype.Collation
	// Guarded are the tables whose Memory has a Rule. Without a rule of its own, one that may hold their rows does not pass.
	Guarded []Table
	// Whole says that the caller can give whole old rows, if the plan NeedsWhole. WholeRemedy is how to make that so.
	Whole       bool
	WholeRemedy string
}

// Column is a column of a Table.
type Column struct {
	frame.Column
	// Number stays with it through renames, and is never another's. An added column has a higher one than all before.
	Number int
	// Generated is its expression, if the source generates it.
	Generated string
}

// Memory is what the rules remember of a table, so that renaming cannot take it or its columns out from under them.
// The zero value is that of a table which was never met. It holds nothing secret, and is stored as JSON.
type Memory struct {
	// Rule names the rule that hides something of the table, and Digest stands for what that said.
	Rule   string `json:",omitempty"`
	Digest uint64 `json:",omitempty"`
	Pins   []Pin  `json:",omitempty"`
	// Likeness says why a table without a rule was once taken to hold what one hides.
	Likeness string `json:",omitempty"`
}

// IsZero reports whether there is nothing to remember.
func (m Memory) IsZero() bool { return m.Rule == "" && m.Likeness == "" }

// Pin is the name under which a column was last hidden or filtered by. Treatment stands for how.
type Pin struct {
	Number    int
	Name      string
	Treatment uint64
}

// Plan is what becomes of one table while its columns stay as they are.
type Plan struct {
	// Problem, unless empty, says why none of the table may pass, and Remedy what would change that. Only Private is
	// set besides.
	Problem, Remedy string
	// Private says that the table has values which no message may quote.
	Private bool

	// Columns, Key and PrimaryKey are those of the result. Origins has the Table's column that each is unchanged, or -1.
	Columns         []frame.Column
	Key, PrimaryKey []int
	Origins         []int
	Absent          []frame.AbsentColumn
	// NeedsWhole asks for a Before ahead of every Update, for all columns in each Before and Delete, and for no
	// Unchanged flags.
	NeedsWhole bool
	Lineage    Lineage
	// New returns a Runner for one goroutine. Given whole old rows, it can name a changed row by more columns than Key.
	New func(besidesKey ...int) Runner
}

// Runner rewrites batches. A result is valid until the next call, and while the argument is unchanged. It may have no
// rows. An error quotes no value of a table that is Private.
type Runner interface {
	Rows(*vec.Batch) (*vec.Batch, error)
	Changes(*frame.Changes) (*frame.Changes, error)
}

// ErrUnsent is a Runner's error for a change that lacks a value which it needs. A new copy of the table repairs that.
var ErrUnsent = errors.New("a rule needs a large value that the source did not send")

// Lineage says how a plan's result is made, so that it can be compared with a later plan's. It is stored as JSON.
type Lineage struct {
	// Rows stands for the rule and for all that chooses and identifies rows, and Columns for what each is made from.
	Rows    uint64
	Columns []uint64
	// Numbered is the highest Number among the Table's columns.
	Numbered int
}

// Continues reports whether rows that an earlier plan made can be kept after the table's columns, now those of t, were
// added to, dropped or renamed. kept is then as in frame.Derivation, and every added column has an origin.
func (p *Plan) Continues(earlier Lineage, t Table) (kept []int, ok bool) {
	if p.Problem != "" || p.Lineage.Rows != earlier.Rows {
		return nil, false
	}
	for i, recipe := range p.Lineage.Columns {
		at := slices.Index(earlier.Columns, recipe)
		if origin := p.Origins[i]; at < 0 && (origin < 0 || t.Columns[origin].Number <= earlier.Numbered) {
			return nil, false
		}
		kept = append(kept, at)
	}
	return kept, true
}

// Constants turns the one row of a derivation's copy into that of the result, which has only the added columns' values.
func (p *Plan) Constants(row *vec.Batch, kept []int) *vec.Batch {
	out := &vec.Batch{Len: 1}
	for i, column := range p.Columns {
		value := vec.Null
		if kept[i] < 0 {
			value = row.Cols[p.Origins[i]].Value(0)
		}
		out.Cols = append(out.Cols, vec.Of(column.Type, value))
	}
	return out
}
