package session

import (
	"context"
	"slices"
	"sync/atomic"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/copyout"
	"daybreak/aggregator/internal/engine"
	"daybreak/internal/codec"
	"daybreak/internal/frame"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

const maxPrepared = 10_000

// Statement is one parsed statement of a text. Sessions share it. Errors count their positions from the text's start.
type Statement struct {
	node *pg.Node
	// text is the statement's own part of the whole, which begins at offset.
	text   string
	offset int
	// alone says that the whole text has no other statement.
	alone bool
	// planned is the query as it was last prepared, by any session.
	planned atomic.Pointer[Prepared]
	// template, unless nil, has parameters in place of the literals. The statement's own text has not been parsed.
	template *Statement
	literals []sql.Literal
}

// Prepared is a statement whose parameters and result are known. It never changes.
type Prepared struct {
	// Text is what Prepare was given.
	Text   string
	Params []sqltype.Type
	// Columns describes the result, if HasRows.
	Columns []frame.Column
	HasRows bool

	// statement is nil for an empty text, and query for one that runs none.
	statement *Statement
	query     *engine.Query
	copy      *copyout.Options
	declared  []sqltype.Type
	scope     engine.Scope
}

// parse splits a text into its statements.
func (s *Session) parse(text string) (_ []*Statement, err error) {
	if statements, ok := s.service.cache.get(text); ok {
		return statements, nil
	}
	defer s.service.guard(context.Background(), &err)
	trees, err := sql.Parse(text)
	if err != nil {
		return nil, err
	}
	statements := make([]*Statement, len(trees))
	for i, tree := range trees {
		own := text[tree.StmtLocation:]
		if tree.StmtLen > 0 {
			own = own[:tree.StmtLen]
		}
		statements[i] = &Statement{node: tree.Stmt, text: own, offset: int(tree.StmtLocation), alone: len(trees) == 1}
	}
	s.service.cache.put(text, statements)
	return statements, nil
}

// Prepare parses and plans a text of at most one statement, and keeps it under a name. The unnamed one is replaced
// by the next. Parameters that are not declared, or declared Unknown, get their types from their use.
func (s *Session) Prepare(ctx context.Context, name, text string, declared []sqltype.Type) (_ *Prepared, err error) {
	defer s.service.guard(ctx, &err)
	if err := s.makeRoom(name); err != nil {
		return nil, err
	}
	statements, err := s.parse(text)
	if err != nil {
		return nil, err
	}
	var prepared Prepared
	switch len(statements) {
	case 0:
	case 1:
		if err := s.admit(ctx, statements[0]); err != nil {
			return nil, err
		}
		shared, err := s.plan(ctx, statements[0], declared)
		if err != nil {
			return nil, err
		}
		prepared = *shared
	default:
		return nil, sqlstate.SyntaxError.Errorf("cannot insert multiple commands into a prepared statement")
	}
	prepared.Text = text
	s.named[name] = &prepared
	return &prepared, nil
}

// makeRoom checks that a statement can be prepared under a name.
func (s *Session) makeRoom(name string) error {
	switch {
	case name == "":
		s.Deallocate(name)
	case s.named[name] != nil:
		return sqlstate.DuplicatePreparedStatement.Errorf("prepared statement %q already exists", name)
	case len(s.named) >= maxPrepared:
		return sqlstate.ProgramLimitExceeded.Errorf("a session may have %d prepared statements", maxPrepared).
			WithHint("Deallocate those that are done with, or make the driver's cache smaller.")
	}
	return nil
}

// Lookup returns what was prepared under a name.
func (s *Session) Lookup(name string) (*Prepared, error) {
	if prepared := s.named[name]; prepared != nil {
		return prepared, nil
	}
	return nil, sqlstate.InvalidSQLStatementName.Errorf("prepared statement %q does not exist", name)
}

// Deallocate forgets what was prepared under a name, if anything.
func (s *Session) Deallocate(name string) { delete(s.named, name) }

func (s *Session) plan(ctx context.Context, statement *Statement, declared []sqltype.Type) (*Prepared, error) {
	scope := s.current.scope
	if last := statement.planned.Load(); last != nil && slices.Equal(last.declared, declared) && last.scope.Equal(scope) && !last.query.Outdated() {
		return last, nil
	}
	p := &Prepared{Params: declared, statement: statement, declared: declared, scope: scope}
	switch node := statement.node; {
	case callsChanges(node) != nil:
	case isQuery(node) || engine.IsChange(node):
		if err := s.planQuery(ctx, p); err != nil {
			return nil, err
		}
		statement.planned.Store(p)
	case node.GetVariableShowStmt() != nil:
		p.Columns, p.HasRows = showColumns(node.GetVariableShowStmt().Name), true
	case node.GetFetchStmt() != nil && !node.GetFetchStmt().Ismove:
		if portal := s.portals[node.GetFetchStmt().Portalname]; portal != nil {
			p.Columns, p.HasRows = portal.Prepared.Columns, true
		}
	case node.GetExecuteStmt() != nil:
		if named := s.named[node.GetExecuteStmt().Name]; named != nil {
			p.Columns, p.HasRows = named.Columns, named.HasRows
		}
	}
	return p, nil
}

func (s *Session) planQuery(ctx context.Context, p *Prepared) (err error) {
	switch e, node, declared := s.service.engine, p.statement.node, slices.Clone(p.declared); {
	case node.GetCopyStmt() != nil:
		var options copyout.Options
		if options, err = copyout.Parse(node.GetCopyStmt().Options); err == nil {
			p.copy = &options
			p.query, err = e.PrepareCopy(ctx, node.GetCopyStmt(), p.scope)
		}
	case engine.IsChange(node):
		if p.query, err = e.PrepareChange(ctx, node, declared, p.scope); err == nil {
			p.HasRows = len(p.query.Columns()) > 0
		}
	case node.GetDeclareCursorStmt() != nil:
		p.query, err = e.Prepare(ctx, node.GetDeclareCursorStmt().Query.GetSelectStmt(), declared, p.scope)
	case node.GetExplainStmt() != nil:
		p.HasRows = true
		p.query, err = e.PrepareExplain(ctx, node.GetExplainStmt(), declared, p.scope)
	default:
		p.HasRows = true
		p.query, err = e.Prepare(ctx, node.GetSelectStmt(), declared, p.scope)
	}
	if err != nil {
		return err
	}
	if p.Params = p.query.Params(); p.HasRows {
		p.Columns = p.query.Columns()
	}
	return nil
}

// isQuery reports whether a statement runs or explains a SELECT.
func isQuery(node *pg.Node) bool {
	if c := node.GetCopyStmt(); c != nil {
		return !c.IsFrom && c.Filename == "" && (c.Relation != nil || c.Query.GetSelectStmt() != nil)
	}
	return node.GetSelectStmt() != nil || node.GetExplainStmt() != nil || node.GetDeclareCursorStmt() != nil
}

// Decode reads a client's value for a parameter, in text or binary form. A nil src is NULL.
func (s *Session) Decode(t sqltype.Type, src []byte, binary bool) (vec.Value, error) {
	if src == nil {
		return vec.Null, nil
	}
	decode := codec.BinaryDecoder(t)
	if !binary || t.Kind.IsText() {
		if err := codec.CheckUTF8(src); err != nil {
			return vec.Null, err
		}
		decode = codec.TextDecoder(t, s.Zone())
	}
	v := vec.New(t)
	if err := decode(v, src); err != nil {
		return vec.Null, err
	}
	return v.Value(0), nil
}
