package sql

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// operand is one side of an operator: a scalar, or the fields of a row constructor.
type operand struct {
	fields []*expr.Expr
	isRow  bool
}

func scalar(e *expr.Expr) operand { return operand{fields: []*expr.Expr{e}} }

func (b *Binder) operands(scope Scope, nodes ...*pg.Node) ([]operand, error) {
	operands := make([]operand, len(nodes))
	for i, node := range nodes {
		fields, err := b.fields(node, scope)
		if err != nil {
			return nil, err
		}
		operands[i] = operand{fields, node.GetRowExpr() != nil}
	}
	return operands, nil
}

// operation binds an operator, or one of the constructs that the grammar builds on operators.
func (b *Binder) operation(a *pg.A_Expr, scope Scope) (*expr.Expr, error) {
	name := builtinName(a.Name)
	switch {
	case a.Kind == pg.A_Expr_Kind_AEXPR_OP_ANY || a.Kind == pg.A_Expr_Kind_AEXPR_OP_ALL:
		return b.quantified(name, a, scope)
	case a.Lexpr == nil:
		right, err := b.Bind(a.Rexpr, scope)
		if err != nil {
			return nil, err
		}
		return b.Operator(name, nil, right)
	}
	nodes := []*pg.Node{a.Lexpr, a.Rexpr}
	if list := a.Rexpr.GetList(); list != nil {
		nodes = append(nodes[:1], list.Items...)
	}
	operands, err := b.operands(scope, nodes...)
	if err != nil {
		return nil, err
	}
	// Unless all are written as rows, one that is becomes a record.
	if a.Kind == pg.A_Expr_Kind_AEXPR_NULLIF || slices.ContainsFunc(operands, func(o operand) bool { return !o.isRow }) {
		for i := 0; i < len(operands) && err == nil; i++ {
			if operands[i].isRow {
				var record *expr.Expr
				record, err = b.record(operands[i].fields)
				operands[i] = scalar(record)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	left, right := operands[0], operands[1]
	switch a.Kind {
	case pg.A_Expr_Kind_AEXPR_IN:
		return b.in(name, left, operands[1:])
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		tests, err := pairwise(left, right, b.distinct)
		if a.Kind == pg.A_Expr_Kind_AEXPR_DISTINCT {
			return junction(expr.OpOr, tests...), err
		}
		return not(junction(expr.OpOr, tests...)), err
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return b.nullIf(left.fields[0], right.fields[0])
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN:
		return b.between(a.Kind == pg.A_Expr_Kind_AEXPR_BETWEEN, left, right, operands[2])
	case pg.A_Expr_Kind_AEXPR_BETWEEN_SYM, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		return b.betweenSymmetric(a.Kind == pg.A_Expr_Kind_AEXPR_BETWEEN_SYM, left, right, operands[2])
	default:
		return b.binary(name, left, right)
	}
}

// pairwise applies f to the matching fields of two operands.
func pairwise(left, right operand, f func(left, right *expr.Expr) (*expr.Expr, error)) ([]*expr.Expr, error) {
	switch {
	case len(left.fields) == 0:
		return nil, sqlstate.Unsupported("comparing rows of zero length")
	case len(left.fields) != len(right.fields):
		return nil, sqlstate.SyntaxError.Errorf("unequal number of entries in row expressions")
	}
	results := make([]*expr.Expr, len(left.fields))
	for i := range results {
		var err error
		if results[i], err = f(left.fields[i], right.fields[i]); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// binary applies an operator to two scalars, or a comparison to two rows.
func (b *Binder) binary(name string, left, right operand) (*expr.Expr, error) {
	tests, err := pairwise(left, right, func(left, right *expr.Expr) (*expr.Expr, error) { return b.Operator(name, left, right) })
	switch op := comparisons[name]; {
	case err != nil:
		return nil, err
	case left.isRow && !op.IsComparison():
		return nil, sqlstate.Unsupported("operator %s on rows", name)
	case op == expr.OpEq || len(tests) == 1:
		return junction(expr.OpAnd, tests...), nil
	case op == expr.OpNe:
		return junction(expr.OpOr, tests...), nil
	}
	// The first fields that differ, or hold a NULL, decide.
	decided := &expr.Expr{Op: expr.OpCase, Type: sqltype.Bool.Type()}
	for _, test := range tests[:len(tests)-1] {
		differ := expr.Predicate(expr.OpCoalesce, expr.Predicate(expr.OpNe, test.Args...), expr.Bool(true))
		decided.Args = append(decided.Args, differ, test)
	}
	decided.Args = append(decided.Args, tests[len(tests)-1])
	return decided, checkRepeats(2, tests...)
}

func (b *Binder) distinct(left, right *expr.Expr) (*expr.Expr, error) {
	isBareNull := func(e *expr.Expr) bool { return e.Type.Kind == sqltype.Unknown && e.Value.Null }
	switch {
	case isBareNull(right):
		return not(isNull(left)), nil
	case isBareNull(left):
		return not(isNull(right)), nil
	}
	equal, err := b.Operator("=", left, right)
	if err != nil {
		return nil, err
	}
	oneIsNull := expr.Predicate(expr.OpNe, isNull(equal.Args[0]), isNull(equal.Args[1]))
	return expr.Predicate(expr.OpCoalesce, not(equal), oneIsNull), checkRepeats(2, equal)
}

func (b *Binder) between(inside bool, x, low, high operand) (*expr.Expr, error) {
	op, lowTest, highTest := expr.OpAnd, ">=", "<="
	if !inside {
		op, lowTest, highTest = expr.OpOr, "<", ">"
	}
	first, err := b.binary(lowTest, x, low)
	if err != nil {
		return nil, err
	}
	second, err := b.binary(highTest, x, high)
	if err != nil {
		return nil, err
	}
	return junction(op, first, second), checkRepeats(2, x.fields...)
}

func (b *Binder) betweenSymmetric(inside bool, x, one, other operand) (*expr.Expr, error) {
	orders, err := convert([][2]operand{{one, other}, {other, one}}, func(bounds [2]operand) (*expr.Expr, error) {
		return b.between(inside, x, bounds[0], bounds[1])
	})
	if err != nil {
		return nil, err
	}
	if inside {
		return junction(expr.OpOr, orders...), checkRepeats(1, orders...)
	}
	return junction(expr.OpAnd, orders...), checkRepeats(1, orders...)
}

// in binds IN, whose operator is =, and NOT IN, whose operator is <>. As in PostgreSQL, the items that read no
// column are first given one type with x, if there are several and they have one.
func (b *Binder) in(name string, x operand, items []operand) (*expr.Expr, error) {
	fixed, others := slices.Clone(x.fields), []operand(nil)
	for _, item := range items {
		if x.isRow || item.isRow || item.fields[0].Any(func(e *expr.Expr) bool { return e.Op == expr.OpColumn }) {
			others = append(others, item)
		} else {
			fixed = append(fixed, item.fields[0])
		}
	}
	common, err := b.commonType("IN", fixed)
	fits := func(e *expr.Expr) bool { return isImplicit(e.Type.Kind, common.Kind) }
	if err == nil && len(items)-len(others) > 1 && !common.Kind.IsDefined() && len(slices.DeleteFunc(slices.Clone(fixed), fits)) == 0 {
		items = items[:0]
		for _, e := range fixed[1:] {
			if e, err = b.toKind(e, common.Kind); err != nil {
				return nil, err
			}
			items = append(items, scalar(e))
		}
		items = append(items, others...)
	}
	return b.anyOrAll(name, name == "=", x, items)
}

func (b *Binder) anyOrAll(name string, isAny bool, x operand, items []operand) (*expr.Expr, error) {
	if err := checkRepeats(len(items), x.fields...); err != nil {
		return nil, err
	}
	tests, err := convert(items, func(item operand) (*expr.Expr, error) { return b.binary(name, x, item) })
	switch {
	case err != nil:
		return nil, err
	case len(tests) > 0 && tests[0].Type.Kind != sqltype.Bool:
		return nil, sqlstate.WrongObjectType.Errorf("op ANY/ALL (array) requires operator to yield boolean")
	case isAny:
		return junction(expr.OpOr, tests...), nil
	default:
		return junction(expr.OpAnd, tests...), nil
	}
}
