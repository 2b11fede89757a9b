package sql

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/builtin"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// maxRepeated bounds the nodes that one construct adds by repeating an operand, as BETWEEN does.
// Nested, such constructs would grow exponentially.
const maxRepeated = 1 << 20

func checkRepeats(times int, operands ...*expr.Expr) error {
	nodes := 0
	tooMany := func(*expr.Expr) bool {
		nodes += times
		return nodes > maxRepeated
	}
	if slices.ContainsFunc(operands, func(e *expr.Expr) bool { return e.Any(tooMany) }) {
		return sqlstate.StatementTooComplex.Errorf("the expression expands to more than %d operations", maxRepeated)
	}
	if times > 1 && slices.ContainsFunc(operands, (*expr.Expr).IsVolatile) {
		return sqlstate.Unsupported("testing the result of a volatile function more than once").WithHint("Compute it in a subquery in FROM.")
	}
	return nil
}

func not(e *expr.Expr) *expr.Expr    { return expr.Predicate(expr.OpNot, e) }
func isNull(e *expr.Expr) *expr.Expr { return expr.Predicate(expr.OpIsNull, e) }

// junction joins conditions with AND or OR.
func junction(op expr.Op, arms ...*expr.Expr) *expr.Expr {
	switch len(arms) {
	case 0:
		return expr.Bool(op == expr.OpAnd)
	case 1:
		return arms[0]
	default:
		return expr.Predicate(op, arms...)
	}
}

func (b *Binder) boolean(e *pg.BoolExpr, scope Scope) (*expr.Expr, error) {
	op := map[pg.BoolExprType]expr.Op{
		pg.BoolExprType_AND_EXPR: expr.OpAnd, pg.BoolExprType_OR_EXPR: expr.OpOr, pg.BoolExprType_NOT_EXPR: expr.OpNot,
	}[e.Boolop]
	clause := strings.TrimSuffix(e.Boolop.String(), "_EXPR")
	args, err := convert(e.Args, func(node *pg.Node) (*expr.Expr, error) { return b.Condition(node, scope, clause) })
	return expr.Predicate(op, args...), err
}

func (b *Binder) nullTest(test *pg.NullTest, scope Scope) (*expr.Expr, error) {
	tests, err := b.fields(test.Arg, scope)
	if err == nil && test.Arg.GetRowExpr() == nil && tests[0].Type.Kind == sqltype.Record {
		tests, err = Fields(tests[0]), checkRepeats(len(tests[0].Type.Def.Fields), tests[0])
	}
	for i, field := range tests {
		if tests[i] = isNull(field); test.Nulltesttype == pg.NullTestType_IS_NOT_NULL {
			tests[i] = not(tests[i])
		}
	}
	return junction(expr.OpAnd, tests...), err
}

func (b *Binder) booleanTest(test *pg.BooleanTest, scope Scope) (*expr.Expr, error) {
	clause := strings.ReplaceAll(test.Booltesttype.String(), "_", " ")
	e, err := b.Condition(test.Arg, scope, clause)
	if err != nil {
		return nil, err
	}
	switch {
	case strings.HasSuffix(clause, "TRUE"):
		e = expr.Predicate(expr.OpCoalesce, e, expr.Bool(false))
	case strings.HasSuffix(clause, "FALSE"):
		e = expr.Predicate(expr.OpCoalesce, not(e), expr.Bool(false))
	default:
		e = isNull(e)
	}
	if strings.Contains(clause, "NOT") {
		e = not(e)
	}
	return e, nil
}

func (b *Binder) caseExpr(c *pg.CaseExpr, scope Scope) (*expr.Expr, error) {
	condition, err := b.caseCondition(c, scope)
	if err != nil {
		return nil, err
	}
	// ELSE comes first, because PostgreSQL lets it weigh most in the choice of the type.
	conditions, results := make([]*expr.Expr, len(c.Args)), make([]*expr.Expr, len(c.Args)+1)
	for i, when := range c.Args {
		if conditions[i], err = condition(when.GetCaseWhen().Expr); err != nil {
			return nil, sqlstate.From(err).At(location(when))
		}
		if results[i+1], err = b.Bind(when.GetCaseWhen().Result, scope); err != nil {
			return nil, err
		}
	}
	if results[0] = expr.Const(vec.Null, sqltype.Unknown.Type()); c.Defresult != nil {
		if results[0], err = b.Bind(c.Defresult, scope); err != nil {
			return nil, err
		}
	}
	if results, err = b.Unify("CASE", results...); err != nil {
		return nil, err
	}
	e := &expr.Expr{Op: expr.OpCase, Type: results[0].Type}
	for i := range conditions {
		e.Args = append(e.Args, conditions[i], results[i+1])
	}
	e.Args = append(e.Args, results[0])
	return e, nil
}

// caseCondition returns the way to bind what follows each WHEN.
func (b *Binder) caseCondition(c *pg.CaseExpr, scope Scope) (func(*pg.Node) (*expr.Expr, error), error) {
	if c.Arg == nil {
		return func(node *pg.Node) (*expr.Expr, error) { return b.Condition(node, scope, "CASE/WHEN") }, nil
	}
	subject, err := b.Bind(c.Arg, scope)
	if err != nil {
		return nil, err
	}
	if subject, err = b.Resolve(subject); err != nil {
		return nil, err
	}
	return func(node *pg.Node) (*expr.Expr, error) {
		value, err := b.Bind(node, scope)
		if err != nil {
			return nil, err
		}
		return b.Operator("=", subject, value)
	}, checkRepeats(len(c.Args), subject)
}

func (b *Binder) bindUnified(context string, nodes []*pg.Node, scope Scope) ([]*expr.Expr, error) {
	args, err := b.bindAll(nodes, scope)
	if err != nil {
		return nil, err
	}
	return b.Unify(context, args...)
}

func (b *Binder) coalesce(c *pg.CoalesceExpr, scope Scope) (*expr.Expr, error) {
	args, err := b.bindUnified("COALESCE", c.Args, scope)
	if err != nil {
		return nil, err
	}
	return &expr.Expr{Op: expr.OpCoalesce, Type: args[0].Type, Args: args}, nil
}

// extreme binds GREATEST or LEAST.
func (b *Binder) extreme(m *pg.MinMaxExpr, scope Scope) (*expr.Expr, error) {
	name, f := "GREATEST", builtin.Greatest
	if m.Op == pg.MinMaxOp_IS_LEAST {
		name, f = "LEAST", builtin.Least
	}
	args, err := b.bindUnified(name, m.Args, scope)
	if err != nil {
		return nil, err
	}
	return expr.Apply(f, args[0].Type, args...), NeedOrder(args[0].Type, name+" of")
}

func (b *Binder) nullIf(left, right *expr.Expr) (*expr.Expr, error) {
	equal, err := b.Operator("=", left, right)
	if err != nil {
		return nil, err
	}
	// The result has the type that the operator wants on its left.
	if isStructured(equal.Args[0].Type.Kind) {
		left = equal.Args[0]
	} else if left, err = b.toKind(left, choose(builtin.Lookup("="), []sqltype.Kind{left.Type.Kind, right.Type.Kind})[0].Args[0]); err != nil {
		return nil, err
	}
	return &expr.Expr{Op: expr.OpCase, Type: left.Type, Args: []*expr.Expr{equal, expr.Const(vec.Null, left.Type), left}}, checkRepeats(2, left)
}
