package session

import (
	"cmp"
	"context"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/engine"
	"daybreak/internal/sqlstate"
)

// Status says where a session stands. Its values are those of PostgreSQL's protocol.
type Status byte

// A session is in a block from BEGIN on, and failed from the block's first error.
const (
	Idle    Status = 'I'
	InBlock Status = 'T'
	Failed  Status = 'E'
)

// transaction is the one in progress, explicit or not.
type transaction struct {
	status Status
	undoable
	// before is what a rollback leaves.
	before     *settings
	savepoints []savepoint
	hasRead    bool
	// pinned is the state that every statement reads, above read committed and in a what-if.
	pinned *engine.State
}

// undoable is what a savepoint remembers.
type undoable struct {
	// current is in force. A commit leaves lasting, which lacks what was SET LOCAL.
	current, lasting *settings
	// branch is the pinned state with the changes of a what-if, or nil.
	branch *engine.State
}

var errFailed = sqlstate.InFailedSQLTransaction.Errorf("current transaction is aborted, commands ignored until end of transaction block")

func (t *transaction) restart(from *settings) {
	*t = transaction{status: Idle, undoable: undoable{current: from, lasting: from}, before: from}
}

// Status says whether a transaction block is open.
func (t *transaction) Status() Status { return t.status }

// Finish commits the implicit transaction, if no block is open.
func (s *Session) Finish() {
	if s.status == Idle {
		s.commit()
	}
}

// Fail rolls back after an error, as far as the last savepoint. A block stays failed until the client ends it, or
// returns to a savepoint.
func (s *Session) Fail() {
	inBlock := s.status != Idle
	if len(s.savepoints) > 0 {
		s.rollBackTo(len(s.savepoints) - 1)
	} else {
		s.rollBack()
	}
	if inBlock {
		s.status = Failed
	}
}

func (s *Session) commit() {
	for _, p := range s.portals {
		if p.withHold {
			p.savepoints = outlived
		}
	}
	s.closePortals(0)
	s.restart(s.lasting)
}

func (s *Session) rollBack() {
	s.closePortals(0)
	s.restart(s.before)
}

func (t *transaction) stateFor(ctx context.Context, query *engine.Query) (*engine.State, error) {
	if t.pinned != nil {
		return cmp.Or(t.branch, t.pinned), nil
	}
	state, err := query.Await(ctx)
	if t.hasRead = true; t.current.repeatable {
		t.pinned = state
	}
	return state, err
}

func (s *Session) control(statement *pg.TransactionStmt) (tag string, err error) {
	switch statement.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN:
		return "BEGIN", s.begin(statement.Options)
	case pg.TransactionStmtKind_TRANS_STMT_START:
		return "START TRANSACTION", s.begin(statement.Options)
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT, pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
	case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT, pg.TransactionStmtKind_TRANS_STMT_RELEASE, pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return s.useSavepoint(statement)
	default:
		return "", sqlstate.Unsupported("two-phase commit")
	}
	if statement.Chain {
		return "", sqlstate.Unsupported("AND CHAIN")
	}
	if s.status == Idle {
		s.notify(Warning, sqlstate.NoActiveSQLTransaction.Errorf("there is no transaction in progress"))
	}
	if statement.Kind == pg.TransactionStmtKind_TRANS_STMT_ROLLBACK || s.status == Failed {
		s.rollBack()
		return "ROLLBACK", nil
	}
	if s.branch != nil {
		s.rollBack()
		return "", errCannotCommit
	}
	s.commit()
	return "COMMIT", nil
}

func (s *Session) begin(modes []*pg.Node) error {
	switch s.status {
	case Failed:
		return errFailed
	case InBlock:
		s.notify(Warning, sqlstate.ActiveSQLTransaction.Errorf("there is already a transaction in progress"))
	}
	s.status = InBlock
	return s.setModes("", modes, true)
}

// setModes applies ISOLATION LEVEL and its like, to the transaction or, with a prefix, to the defaults.
func (s *Session) setModes(prefix string, modes []*pg.Node, local bool) error {
	for _, node := range modes {
		mode := node.GetDefElem()
		if err := s.set(prefix+mode.Defname, constantText(mode.Arg.GetAConst()), local); err != nil {
			return err
		}
	}
	return nil
}

// set changes a setting until the transaction's end if local, or else for good once it commits.
func (t *transaction) set(name, value string, local bool) error {
	current, err := t.current.with(name, value)
	if err != nil {
		return err
	}
	name = strings.ToLower(name)
	if mode, ok := strings.CutPrefix(name, "default_"); ok && isMode(mode) {
		// A new default is for the transactions that follow.
		if current, err = current.with(mode, t.current.get(mode)); err != nil {
			return err
		}
	}
	if t.hasRead && current.get("transaction_isolation") != t.current.get("transaction_isolation") {
		return sqlstate.ActiveSQLTransaction.Errorf("SET TRANSACTION ISOLATION LEVEL must be called before any query")
	}
	if t.pinned != nil && current.scope.AsOf != t.current.scope.AsOf {
		return sqlstate.ActiveSQLTransaction.Errorf("daybreak.as_of cannot change once a transaction holds on to a state")
	}
	if t.current = current; !local && !isMode(name) {
		t.lasting, err = t.lasting.with(name, value)
	}
	return err
}
