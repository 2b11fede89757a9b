package sql

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// RowExpression binds the text of an expression over one row, whose columns it names without a qualifier.
func (b *Binder) RowExpression(text string, columns []sqltype.Field) (*expr.Expr, error) {
	statements, err := Parse("select (" + text + "\n)")
	if err != nil {
		return nil, err
	}
	query := statements[0].GetStmt().GetSelectStmt()
	if len(statements) > 1 || len(query.GetTargetList()) != 1 || len(query.FromClause) > 0 || query.WhereClause != nil {
		return nil, sqlstate.SyntaxError.Errorf("expected one expression")
	}
	return b.Bind(query.TargetList[0].GetResTarget().GetVal(), rowScope(columns))
}

type rowScope []sqltype.Field

func (s rowScope) Column(ref *pg.ColumnRef) (*expr.Expr, error) {
	if len(ref.Fields) > 1 {
		return nil, sqlstate.Unsupported("a qualified name in an expression over one row")
	}
	name := ref.Fields[0].GetString_().GetSval()
	i := slices.IndexFunc(s, func(f sqltype.Field) bool { return f.Name == name })
	if i < 0 {
		return nil, sqlstate.UndefinedColumn.Errorf("column %q does not exist", name)
	}
	return expr.Column(i, s[i].Type), nil
}

func (rowScope) Special(*pg.Node) (*expr.Expr, error) { return nil, nil }
