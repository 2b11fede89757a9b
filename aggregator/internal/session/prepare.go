package session

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/sqlstate"
)

// prepareNamed carries out SQL's PREPARE. Its names are those of the protocol's prepared statements.
func (s *Session) prepareNamed(ctx context.Context, statement *Statement) error {
	node := statement.node.GetPrepareStmt()
	if err := s.makeRoom(node.Name); err != nil {
		return err
	}
	declared, err := s.service.engine.Types(ctx, node.Argtypes, s.current.scope)
	if err != nil {
		return err
	}
	p, err := s.plan(ctx, &Statement{node: node.Query, text: statement.text, offset: statement.offset, alone: true}, declared)
	if err == nil {
		s.named[node.Name] = p
	}
	return err
}

// executeNamed carries out SQL's EXECUTE.
func (s *Session) executeNamed(ctx context.Context, p *Prepared, node *pg.ExecuteStmt) (*Result, error) {
	named, err := s.Lookup(node.Name)
	switch {
	case err != nil:
		return nil, err
	case named.statement != nil && named.statement.node.GetExecuteStmt() != nil:
		return nil, sqlstate.Unsupported("EXECUTE of a prepared EXECUTE")
	case !slices.Equal(named.Columns, p.Columns):
		return nil, errResultChanged
	case len(node.Params) != len(named.Params):
		return nil, sqlstate.SyntaxError.Errorf("wrong number of parameters for prepared statement %q: expected %d but got %d",
			node.Name, len(named.Params), len(node.Params))
	}
	params, err := s.service.engine.Arguments(node.Params, named.Params, s.current.scope, s.env(nil))
	if err != nil {
		return nil, err
	}
	return s.StartPrepared(ctx, named, params)
}
