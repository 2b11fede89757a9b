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

// setCall binds a set-returning function in an expression, as a column. It returns nil for any other function.
func (s scope) setCall(node *pg.FuncCall) (*expr.Expr, error) {
	calls, err := s.binder.scalars.SetCalls(node, s)
	if calls == nil {
		return nil, err
	}
	return s.setColumn(calls)
}

func (s scope) setColumn(calls []*expr.SetCall) (*expr.Expr, error) {
	switch {
	case !s.allowsSets:
		return nil, sqlstate.FeatureNotSupported.Errorf("set-returning functions are not allowed in %s", s.clause)
	case len(calls) > 1 || len(calls[0].Types) > 1:
		return nil, sqlstate.Unsupported("%s, which returns rows, outside FROM", calls[0].Name)
	}
	call := calls[0]
	// The same call twice, as in SELECT and GROUP BY, is one column.
	for column, set := range s.binder.sets {
		if column >= s.first && set.Call.Name == call.Name && equalExprs(set.Call.Args, call.Args) {
			return expr.Column(column, call.Types[0]), nil
		}
	}
	column := s.binder.plan.NewColumn(call.Types[0])
	s.binder.sets[column.Index] = &plan.Set{Call: call, Results: []int{column.Index}}
	return column, nil
}

// setCalls binds a function in FROM, where an ordinary one is a set of one row.
func (s scope) setCalls(node *pg.Node, hasDefinitions bool) ([]*expr.SetCall, error) {
	if hasDefinitions {
		call, err := s.binder.scalars.ObjectsCall(node.GetFuncCall(), s)
		return []*expr.SetCall{call}, err
	}
	if call := node.GetFuncCall(); call != nil {
		if calls, err := s.anySetCalls(call); calls != nil || err != nil {
			return calls, err
		}
	}
	value, err := s.binder.value(node, s)
	if err != nil {
		return nil, err
	}
	return []*expr.SetCall{repeat(sql.ColumnName(node), value, plan.Bigint(1))}, nil
}

// repeat is a set that has a value some number of times.
func repeat(name string, value, times *expr.Expr) *expr.SetCall {
	return &expr.SetCall{
		Name: name, Args: []*expr.Expr{value, times}, Names: []string{""}, Types: []sqltype.Type{value.Type},
		Rows: func(_ *expr.Env, args []vec.Value) (func([]vec.Value) bool, error) {
			value, left := args[0], args[1].Int
			return func(row []vec.Value) bool {
				row[0], left = value, left-1
				return left >= 0
			}, nil
		},
	}
}
