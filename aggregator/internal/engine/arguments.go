package engine

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/catalog"
	"daybreak/internal/expr"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

func (scope Scope) scalars(c *catalog.Catalog) *sql.Binder {
	return scope.context(c, nil).Scalars()
}

// Types resolves the types that a PREPARE declares.
func (e *Engine) Types(ctx context.Context, names []*pg.Node, scope Scope) ([]sqltype.Type, error) {
	s, err := e.await(ctx, func(s *State) bool { return s.catalog.Known() })
	types := make([]sqltype.Type, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		types[i], err = scope.scalars(s.catalog).TypeNamed(names[i].GetTypeName())
	}
	return types, err
}

// Arguments computes those of an EXECUTE, as values of the parameters' types.
func (e *Engine) Arguments(nodes []*pg.Node, types []sqltype.Type, scope Scope, env expr.Env) ([]vec.Value, error) {
	s := e.state.Load()
	b, values := scope.scalars(s.catalog), make([]vec.Value, len(nodes))
	b.NoParams, env.Now, env.LSN = true, s.mark.Time, uint64(s.mark.LSN)
	env.Catalog = s.viewer(scope, env.User)
	for i, node := range nodes {
		argument, err := b.Bind(node, noRow{})
		if err != nil {
			return nil, err
		}
		if argument, err = b.Cast(argument, types[i], sql.Assignment); err != nil {
			return nil, sqlstate.From(err).At(sql.Start(node))
		}
		v, err := expr.Compile(argument, &env).Eval(&vec.Batch{Len: 1})
		if err != nil {
			return nil, err
		}
		values[i] = v.Value(0)
	}
	return values, nil
}

// noRow is the scope of an expression outside any query.
type noRow struct{}

func (noRow) Special(*pg.Node) (*expr.Expr, error) { return nil, nil }

func (noRow) Column(*pg.ColumnRef) (*expr.Expr, error) {
	return nil, sqlstate.UndefinedColumn.Errorf("an argument of EXECUTE cannot refer to a column")
}
