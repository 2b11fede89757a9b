package session

import (
	"context"
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/engine"
	"daybreak/internal/sqlstate"
)

// command carries out a statement that returns no rows.
func (s *Session) command(ctx context.Context, statement *Statement) (tag string, err error) {
	switch node := statement.node; {
	case node.GetTransactionStmt() != nil:
		return s.control(node.GetTransactionStmt())
	case node.GetVariableSetStmt() != nil:
		return s.setVariable(node.GetVariableSetStmt(), statement.alone)
	case node.GetDiscardStmt() != nil:
		return s.discard(node.GetDiscardStmt().Target)
	case node.GetClosePortalStmt() != nil:
		return s.closeCursor(node.GetClosePortalStmt().Portalname)
	case node.GetPrepareStmt() != nil:
		return "PREPARE", s.prepareNamed(ctx, statement)
	case node.GetUnlistenStmt() != nil: // Pools send it to reset a session.
		return "UNLISTEN", nil
	case node.GetDeallocateStmt() != nil:
		return s.deallocate(node.GetDeallocateStmt().Name)
	case engine.Defines(node):
		return s.define(ctx, statement)
	case node.GetRefreshMatViewStmt() != nil:
		if s.status == Idle {
			s.pinned = nil // The statements after this one in the same text must see its result.
		}
		return "REFRESH MATERIALIZED VIEW", s.service.engine.Refresh(ctx, node.GetRefreshMatViewStmt(), s.current.scope)
	default:
		return "", refusal(statement)
	}
}

// mayDefine refuses a command that changes the definitions, if this session cannot.
func (s *Session) mayDefine(command string) error {
	switch {
	case !s.user.Defines:
		return sqlstate.InsufficientPrivilege.Errorf("permission denied for %s", command).
			WithHint("The user is read-only. In --users, define: true would allow it.")
	case s.status != Idle:
		return sqlstate.ActiveSQLTransaction.Errorf("%s cannot run inside a transaction block", command).
			WithHint("It cannot be rolled back. Run it outside BEGIN, or turn on the driver's autocommit.")
	case s.current.get("transaction_read_only") == "on":
		return sqlstate.ReadOnlySQLTransaction.Errorf("cannot execute %s in a read-only transaction", command)
	}
	return nil
}

func (s *Session) define(ctx context.Context, statement *Statement) (tag string, err error) {
	if err := s.mayDefine(commandName(statement)); err != nil {
		return "", err
	}
	outcome, err := s.service.engine.Define(ctx, statement.text, s.current.scope)
	if err != nil {
		if shifted := *sqlstate.From(err); shifted.Position > 0 {
			shifted.Position += statement.offset
			return "", &shifted
		}
		return "", err
	}
	for _, notice := range outcome.Notices {
		s.notify(Notice, sqlstate.SuccessfulCompletion.Errorf("%s", notice))
	}
	s.pinned = nil // The statements after this one in the same text must see it.
	return outcome.Tag, nil
}

func (s *Session) discard(target pg.DiscardMode) (tag string, err error) {
	tag = strings.ReplaceAll(target.String(), "_", " ")
	if target != pg.DiscardMode_DISCARD_ALL {
		return tag, nil // Plans renew themselves, and there are no sequences or temporary tables.
	}
	if s.status != Idle {
		return "", sqlstate.ActiveSQLTransaction.Errorf("DISCARD ALL cannot run inside a transaction block")
	}
	s.restart(s.initial)
	s.closePortals(outlived)
	clear(s.named)
	return tag, nil
}

func (s *Session) deallocate(name string) (tag string, err error) {
	if name == "" {
		clear(s.named)
		return "DEALLOCATE ALL", nil
	}
	_, err = s.Lookup(name)
	s.Deallocate(name)
	return "DEALLOCATE", err
}

func refusal(statement *Statement) error {
	name := commandName(statement)
	err := sqlstate.Unsupported("%s", name)
	switch verb, _, _ := strings.Cut(name, " "); {
	case name == "ALTER MATERIALIZED VIEW":
		return sqlstate.Unsupported("%s other than RENAME TO", name).WithHint("Drop the view and create it again, or deploy it with --views.")
	case name == "COPY":
		return sqlstate.Unsupported("COPY other than of a table or a SELECT TO STDOUT").
			WithHint(`psql's \copy writes a file on the client. Load rows into the source database, and daybreak will follow it.`)
	case name == "CREATE VIEW":
		return err.WithHint("Use CREATE MATERIALIZED VIEW, which daybreak keeps current.")
	case verb == "MERGE", verb == "TRUNCATE", strings.HasSuffix(name, " TABLE"):
		return err.WithHint("Make the change on the source database, and daybreak will follow it.")
	default:
		return err.WithHint("daybreak runs queries, cursors, COPY TO, transactions, SET, SHOW, and the statements on materialized views and functions.")
	}
}

var leadingWords = regexp.MustCompile(`(?is)^(?:\s|--[^\n]*|/\*.*?\*/)*(?:(create|alter|drop)\s+` +
	`(?:(?:or\s+replace|unique|temp|temporary|unlogged|global|local|recursive)\s+)*((?:materialized\s+|foreign\s+)?))?(\w*)`)

// commandName returns the words that name a statement, such as DROP TABLE.
func commandName(statement *Statement) string {
	words := leadingWords.FindStringSubmatch(statement.text)[1:]
	name := strings.ToUpper(strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	if name == "WITH" { // The tree's type, such as InsertStmt, names what follows the WITH.
		tree := statement.node.ProtoReflect()
		return strings.ToUpper(strings.TrimSuffix(string(tree.WhichOneof(tree.Descriptor().Oneofs().Get(0)).Name()), "_stmt"))
	}
	return name
}
