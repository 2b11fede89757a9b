package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// sampled binds TABLESAMPLE. There are no pages to skip, so SYSTEM draws row by row, as BERNOULLI does.
func (f fromClause) sampled(s *pg.RangeTableSample) (plan.Node, *namespace, error) {
	b, method := f.binder, names(s.Method)
	switch name := method[len(method)-1]; {
	case name != "system" && name != "bernoulli":
		return nil, nil, sqlstate.UndefinedObject.Errorf("tablesample method %s does not exist", name).At(s.Location)
	case len(s.Args) != 1:
		return nil, nil, sqlstate.InvalidTablesampleArgument.Errorf("tablesample method %s requires 1 argument", name).At(s.Location)
	case s.Repeatable != nil:
		return nil, nil, sqlstate.Unsupported("TABLESAMPLE with REPEATABLE").At(s.Location)
	}
	alone := f.in("TABLESAMPLE")
	alone.namespace = &namespace{}
	percent, err := b.scalars.Bind(s.Args[0], alone)
	if err == nil {
		percent, err = b.scalars.Cast(percent, sqltype.Float8.Type(), sql.Assignment)
	}
	if err != nil {
		return nil, nil, err
	}
	bound := func(op expr.Op, x float64) *expr.Expr {
		return expr.Predicate(op, percent, expr.Const(vec.FloatValue(x), percent.Type))
	}
	isBad := expr.Predicate(expr.OpOr, expr.Predicate(expr.OpIsNull, percent), bound(expr.OpLt, 0), bound(expr.OpGt, 100))
	draw, err := b.scalars.Bind(randomPercent, alone)
	if err != nil {
		return nil, nil, err
	}
	node, visible, err := f.item(s.Relation)
	if err != nil {
		return nil, nil, err
	}
	return b.filter(node, expr.Predicate(expr.OpLt, draw, unless(isBad, percent, badPercent))), visible, nil
}

var (
	randomPercent = pg.MakeAExprNode(pg.A_Expr_Kind_AEXPR_OP, []*pg.Node{pg.MakeStrNode("*")}, pg.MakeAConstIntNode(100, -1),
		pg.MakeFuncCallNode([]*pg.Node{pg.MakeStrNode("pg_catalog"), pg.MakeStrNode("random")}, nil, -1), -1)
	badPercent = raising(sqlstate.InvalidTablesampleArgument.Errorf("sample percentage must be between 0 and 100"))
)
