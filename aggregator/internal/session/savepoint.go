package session

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/sqlstate"
)

const maxSavepoints = 10_000

type savepoint struct {
	name string
	undoable
}

// useSavepoint carries out SAVEPOINT, RELEASE and ROLLBACK TO.
func (s *Session) useSavepoint(statement *pg.TransactionStmt) (tag string, err error) {
	tag = strings.TrimSuffix(strings.TrimPrefix(statement.Kind.String(), "TRANS_STMT_"), "_TO")
	name, at := statement.SavepointName, len(s.savepoints)-1
	switch {
	case s.status == Idle:
		return "", sqlstate.NoActiveSQLTransaction.Errorf("savepoints can only be used in transaction blocks")
	case s.status == Failed && tag != "ROLLBACK":
		return "", errFailed
	case tag == "SAVEPOINT" && len(s.savepoints) == maxSavepoints:
		return "", sqlstate.ProgramLimitExceeded.Errorf("a transaction may have %d savepoints", maxSavepoints).WithHint("Release those that are done with.")
	case tag == "SAVEPOINT":
		s.savepoints = append(s.savepoints, savepoint{name, s.undoable})
		return tag, nil
	}
	for at >= 0 && s.savepoints[at].name != name {
		at--
	}
	switch {
	case at < 0:
		return "", sqlstate.InvalidSavepointSpecification.Errorf("savepoint %q does not exist", name)
	case tag == "ROLLBACK":
		s.rollBackTo(at)
		s.status = InBlock
	default:
		s.savepoints = slices.Delete(s.savepoints, at, len(s.savepoints))
		for _, p := range s.portals {
			p.savepoints = min(p.savepoints, at)
		}
	}
	return tag, nil
}

// rollBackTo undoes what followed a savepoint, and keeps that one.
func (s *Session) rollBackTo(at int) {
	s.undoable, s.savepoints = s.savepoints[at].undoable, slices.Delete(s.savepoints, at+1, len(s.savepoints))
	s.closePortals(at + 1)
}
