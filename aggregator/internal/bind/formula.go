package bind

import (
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/expr"
	"daybreak/internal/sql"
)

// A formula is an expression of our own, written in SQL, so that it gets PostgreSQL's types and scales for free.

var parsedFormulas sync.Map

// formulaScope gives meaning to a formula's names, and to the aggregates that it calls.
type formulaScope struct {
	names map[string]*expr.Expr
	*aggregation
}

func (b *binder) formula(text string, s formulaScope) (*expr.Expr, error) {
	tree, ok := parsedFormulas.Load(text)
	if !ok {
		statements, err := sql.Parse("select " + text)
		if err != nil {
			return nil, err
		}
		tree, _ = parsedFormulas.LoadOrStore(text, statements[0].Stmt.GetSelectStmt().TargetList[0].GetResTarget().Val)
	}
	return b.scalars.Bind(tree.(*pg.Node), s)
}

// Column implements sql.Scope.
func (s formulaScope) Column(ref *pg.ColumnRef) (*expr.Expr, error) {
	_, name := splitReference(ref)
	return s.names[name], nil
}

// Special implements sql.Scope.
func (s formulaScope) Special(node *pg.Node) (*expr.Expr, error) {
	call := node.GetFuncCall()
	if call == nil {
		return nil, nil
	}
	name := call.Funcname[len(call.Funcname)-1].GetString_().Sval
	part := aggregates[name]
	if part == nil {
		part = formulaParts[name]
	}
	if part == nil {
		return nil, nil
	}
	args := make([]*expr.Expr, len(call.Args))
	for i, arg := range call.Args {
		var err error
		if args[i], err = s.binder.scalars.Bind(arg, s); err != nil {
			return nil, err
		}
	}
	return part(s.aggregation, args)
}
