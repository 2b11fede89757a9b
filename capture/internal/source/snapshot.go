package source

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// Snapshot says which committed transactions a statement sees. Transaction IDs are the stream's: 32 bits that wrap.
type Snapshot struct {
	next    uint32
	running []uint32
}

// currentSnapshot is the OID of pg_current_snapshot.
const currentSnapshot = 5061

// TakeSnapshot calls the function by the protocol's fast path, which costs the server half as much as a statement.
func TakeSnapshot(ctx context.Context, conn *pgconn.PgConn) (s Snapshot, err error) {
	conn.Frontend().Send(&pgproto3.FunctionCall{Function: currentSnapshot})
	if err := conn.Frontend().Flush(); err != nil {
		return s, err
	}
	for {
		message, failure := conn.ReceiveMessage(ctx)
		switch message := message.(type) {
		case nil:
			return s, failure
		case *pgproto3.FunctionCallResponse:
			err = s.Scan(string(message.Result))
		case *pgproto3.ErrorResponse:
			err = pgconn.ErrorResponseToPgError(message)
		case *pgproto3.ReadyForQuery:
			return s, err
		}
	}
}

// Scan reads the text of a pg_snapshot.
func (s *Snapshot) Scan(src any) error {
	text, _ := src.(string)
	fields := strings.FieldsFunc(text, func(r rune) bool { return r == ':' || r == ',' })
	xids := make([]uint32, len(fields))
	for i, field := range fields {
		xid, err := strconv.ParseUint(field, 10, 64)
		if err != nil {
			return fmt.Errorf("reading a snapshot: %w", err)
		}
		xids[i] = uint32(xid)
	}
	if len(xids) < 2 {
		return fmt.Errorf("%q is not a snapshot", text)
	}
	s.next, s.running = xids[1], xids[2:]
	return nil
}

// EndedSince counts the transactions that have committed or aborted since an earlier snapshot, subtransactions included.
func (s *Snapshot) EndedSince(earlier *Snapshot) int {
	return int(s.next-earlier.next) + len(earlier.running) - len(s.running)
}

// Sees reports whether a top-level transaction that has committed is visible.
func (s *Snapshot) Sees(xid uint32) bool {
	return int32(xid-s.next) < 0 && !slices.Contains(s.running, xid)
}
