package session

import (
	"context"
	"slices"
	"time"

	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Arguments are the values for a text's parameters, in whatever form its server got them.
type Arguments struct {
	Len int
	// Value reads one, counted from 0, as the type that a statement needs.
	Value func(i int, t sqltype.Type) (vec.Value, error)
}

// Consumer runs a result, whose times are to be printed in a zone.
type Consumer func(context.Context, *Result, *time.Location) error

// RunScript runs the statements of a text up to the first error, for a server that has one result for each request.
// That is the last result with rows, if there is any, and deliver is given it to run. Each statement takes the
// arguments that it names.
func (s *Session) RunScript(ctx context.Context, text string, args Arguments, deliver Consumer) error {
	statements, err := s.Parse(text)
	if err != nil {
		return err
	}
	last := len(statements) - 1
	for last >= 0 && !statements[last].hasRows() {
		last--
	}
	for i, statement := range statements {
		consume := Consumer(DiscardRows)
		if i == last {
			consume = deliver
		}
		if err := s.runWith(ctx, statement, args, consume); err != nil {
			return err
		}
	}
	return nil
}

// DiscardRows runs a result for its errors.
func DiscardRows(ctx context.Context, result *Result, _ *time.Location) error {
	return result.Run(ctx, func(*vec.Batch) error { return nil })
}

func (statement *Statement) hasRows() bool {
	node := statement.node
	return isQuery(node) && node.GetDeclareCursorStmt() == nil || node.GetVariableShowStmt() != nil || node.GetExecuteStmt() != nil ||
		node.GetFetchStmt() != nil && !node.GetFetchStmt().Ismove ||
		len(node.GetInsertStmt().GetReturningList())+len(node.GetUpdateStmt().GetReturningList())+len(node.GetDeleteStmt().GetReturningList()) > 0
}

func (s *Session) runWith(ctx context.Context, statement *Statement, args Arguments, consume Consumer) (err error) {
	ctx, done := s.Limit(ctx)
	defer done()
	defer s.service.guard(ctx, &err)
	var result *Result
	if args.Len == 0 || statement.template != nil {
		result, err = s.Start(ctx, statement)
	} else {
		result, err = s.startWith(ctx, statement, args)
	}
	if err != nil || !result.HasRows {
		return err
	}
	return consume(ctx, result, s.Zone())
}

func (s *Session) startWith(ctx context.Context, statement *Statement, args Arguments) (*Result, error) {
	if err := s.admit(ctx, statement); err != nil {
		return nil, err
	}
	// A parameter that is for another statement has no use to give it a type.
	declared := slices.Repeat([]sqltype.Type{sqltype.Unknown.Type()}, args.Len)
	if !statement.alone {
		named := sql.NamedParams(statement.text)
		for i := range declared {
			if !named[i+1] {
				declared[i] = sqltype.Text.Type()
			}
		}
	}
	p, err := s.plan(ctx, statement, declared)
	if err != nil {
		return nil, err
	}
	if len(p.Params) > args.Len {
		return nil, sqlstate.UndefinedParameter.Errorf("there is no parameter $%d", len(p.Params))
	}
	values := slices.Repeat([]vec.Value{vec.Null}, len(p.Params))
	for i, t := range p.Params {
		if p.query != nil && declared[i].Kind == sqltype.Unknown {
			if values[i], err = args.Value(i, t); err != nil {
				return nil, err
			}
		}
	}
	return s.start(ctx, p, values)
}
