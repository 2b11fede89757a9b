package expr

import (
	"slices"

	"daybreak/internal/vec"
)

// Program runs an expression over batches. It owns the buffers of its results, so it serves one goroutine.
type Program struct {
	expr *Expr
	env  *Env
	// Eval and Select each build what they need when first called.
	root      node
	conjuncts []filter
	selected  []int32
}

// node computes one expression for every row of a batch that is not empty. The result is valid until the next call.
type node interface {
	eval(b *vec.Batch) (*vec.Vector, error)
}

// Compile prepares to run e. The program reads env each time it runs.
func Compile(e *Expr, env *Env) *Program { return &Program{expr: e, env: env} }

// Eval returns the value for each row. The result is valid until the next call, and may be one of b's own vectors.
func (p *Program) Eval(b *vec.Batch) (*vec.Vector, error) {
	if b.Len == 0 {
		return vec.New(p.expr.Type), nil
	}
	if p.root == nil {
		p.root = compile(p.expr, p.env)
	}
	return p.root.eval(b)
}

func compile(e *Expr, env *Env) node {
	switch e.Op {
	case OpColumn:
		return column(e.Index)
	case OpConst, OpParam:
		return &constant{expr: e, env: env}
	case OpAnd, OpOr:
		if isList(e) {
			return newCall(e, e.Args[0].Args[:1], membership(e), env)
		}
		return newJunction(e, env)
	case OpCase, OpCoalesce:
		return newChoice(e, env)
	case OpNot:
		return newCall(e, e.Args, negate, env)
	case OpIsNull:
		return newCall(e, e.Args, testNull, env)
	case OpCall:
		return newCall(e, e.Args, e.Func.New(e), env)
	default:
		return newCall(e, e.Args, newComparison(e), env)
	}
}

type column int

func (c column) eval(b *vec.Batch) (*vec.Vector, error) { return b.Cols[c], nil }

// oneRow is the input of an expression that reads no column.
var oneRow = &vec.Batch{Len: 1}

// constant is an expression that has one value for a whole batch. It is expanded again only when that changes.
type constant struct {
	expr *Expr
	env  *Env
	// computed, unless nil, yields the value.
	computed node

	expanded        vec.Value
	one, many, view vec.Vector
}

func (c *constant) value() (vec.Value, error) {
	switch c.expr.Op {
	case OpConst:
		return c.expr.Value, nil
	case OpParam:
		return c.env.Params[c.expr.Index], nil
	}
	v, err := c.computed.eval(oneRow)
	if err != nil {
		return vec.Null, err
	}
	return v.Value(0), nil
}

func (c *constant) eval(b *vec.Batch) (*vec.Vector, error) {
	x, err := c.value()
	if err != nil {
		return nil, err
	}
	if c.one.Len() == 0 || x != c.expanded {
		c.expanded = x
		c.one.Reset(c.expr.Type)
		c.one.AppendValue(x)
		c.one.Bits = uint8(c.one.Magnitude() | 1)
		c.many.Reset(c.expr.Type)
	}
	if b.Len == 1 {
		return &c.one, nil
	}
	if c.many.Len() < b.Len {
		c.env.Scratch.Lend(&c.many, c.one.Form, b.Len)
		c.many.Gather(&c.one, firstRow(b.Len))
	}
	c.view.Slice(&c.many, 0, b.Len)
	return &c.view, nil
}

var zeros [vec.BatchSize]int32

// firstRow lists row 0 n times.
func firstRow(n int) []int32 {
	if n <= len(zeros) {
		return zeros[:n]
	}
	return make([]int32, n)
}

// arm is an expression that is computed only for the rows that reach it.
type arm struct {
	node
	expr     *Expr
	columns  []int
	gathered vec.Batch
}

func newArms(exprs []*Expr, env *Env) []arm {
	arms := make([]arm, len(exprs))
	for i, e := range exprs {
		arms[i] = arm{node: compile(e, env), expr: e}
	}
	return arms
}

// evalRows returns a value for each of the given rows, which ascend and are at least one.
func (a *arm) evalRows(b *vec.Batch, rows []int32) (*vec.Vector, error) {
	if len(rows) == b.Len {
		return a.eval(b)
	}
	if a.columns == nil {
		a.columns = a.expr.Columns([]int{})
	}
	a.gathered.Gather(b, a.columns, rows)
	return a.eval(&a.gathered)
}

// EveryRow lists n rows, reusing the buffer rows.
func EveryRow(rows []int32, n int) []int32 {
	rows = vec.Resize(rows, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// dropIfNone returns nulls, emptied if no row is NULL, so that later kernels take their quick paths.
func dropIfNone(nulls []bool) []bool {
	if slices.Contains(nulls, true) {
		return nulls
	}
	return nulls[:0]
}
