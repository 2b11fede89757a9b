package session

import (
	"context"
	"math"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/sqlstate"
	"daybreak/internal/vec"
)

// These are bits of a DeclareCursorStmt's Options.
const (
	cursorBinary = 0x01
	cursorScroll = 0x02
	cursorHold   = 0x20
)

// declare opens a cursor on a query that has started. A state never changes, so WITH HOLD has no rows to save.
func (s *Session) declare(p *Prepared, result *Result) (*Result, error) {
	statement := p.statement.node.GetDeclareCursorStmt()
	withHold := statement.Options&cursorHold != 0
	switch {
	case statement.Options&cursorScroll != 0:
		return nil, sqlstate.Unsupported("a SCROLL cursor").WithHint("Declare it NO SCROLL, and again to go back.")
	case !withHold && s.status == Idle && p.statement.alone:
		return nil, sqlstate.NoActiveSQLTransaction.Errorf("DECLARE CURSOR can only be used in transaction blocks")
	}
	portal, err := s.Bind(statement.Portalname, &Prepared{Columns: result.Columns, HasRows: true}, nil)
	if err != nil {
		return nil, err
	}
	portal.result, portal.source = result, newReader(result.rows)
	portal.withHold, portal.binary = withHold, statement.Options&cursorBinary != 0
	return &Result{tag: "DECLARE CURSOR"}, nil
}

// fetch carries out FETCH and MOVE.
func (s *Session) fetch(ctx context.Context, statement *pg.FetchStmt) (*Result, error) {
	p, err := s.Portal(statement.Portalname)
	if err != nil {
		return nil, err
	}
	if p.result == nil && p.Prepared.query == nil { // It might be a FETCH from itself.
		return nil, sqlstate.InvalidCursorName.Errorf("portal %q is not for a query", statement.Portalname)
	}
	skip, count := 0, int(statement.HowMany)
	switch statement.Direction {
	case pg.FetchDirection_FETCH_BACKWARD:
		count = -count
	case pg.FetchDirection_FETCH_ABSOLUTE:
		skip, count = count-p.position-1, 1
	case pg.FetchDirection_FETCH_RELATIVE:
		skip, count = count-1, 1
	}
	if skip < 0 || count <= 0 {
		return nil, sqlstate.ObjectNotInPrerequisiteState.Errorf("cursor can only scan forward")
	}
	result, err := s.Execute(ctx, p, math.MaxInt)
	if err == nil {
		err = p.skip(ctx, skip)
	}
	if err != nil {
		return nil, err
	}
	if !statement.Ismove {
		w := &window{p, count}
		return &Result{Columns: result.Columns, HasRows: true, Binary: p.binary, tag: "FETCH", counted: true, rows: w.produce, window: w}, nil
	}
	from := p.position
	err = p.skip(ctx, count)
	return &Result{tag: "MOVE " + strconv.Itoa(p.position-from)}, err
}

func (p *Portal) skip(ctx context.Context, rows int) error {
	return (&window{p, rows}).produce(ctx, func(*vec.Batch) error { return nil })
}

func (s *Session) closeCursor(name string) (tag string, err error) {
	if name == "" {
		s.closePortals(outlived)
		return "CLOSE CURSOR ALL", nil
	}
	_, err = s.Portal(name)
	s.ClosePortal(name)
	return "CLOSE CURSOR", err
}
