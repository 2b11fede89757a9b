// Package session runs a client's statements: its settings, its transactions, and how fresh its reads are.
// Every server goes through it.
package session

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"

	"daybreak/aggregator/internal/engine"
	"daybreak/aggregator/internal/feed"
	"daybreak/internal/access"
	"daybreak/internal/sqlstate"
)

// Service is what all sessions share.
type Service struct {
	engine *engine.Engine
	users  access.Users
	logger *slog.Logger
	cache  cache[[]*Statement]
	// shapes says, of texts that differ only in their literals, which of those could be parameters.
	shapes cache[[]bool]
	feeds  *feed.Hub
}

// NewService returns a service whose sessions read from e.
func NewService(e *engine.Engine, users access.Users, logger *slog.Logger) *Service {
	return &Service{engine: e, users: users, logger: logger, feeds: feed.NewHub(e)}
}

// Severity is the level of a notice.
type Severity string

// The severities are named as PostgreSQL sends them.
const (
	Notice  Severity = "NOTICE"
	Warning Severity = "WARNING"
)

// Client describes who opens a session.
type Client struct {
	// User has been proved by the server, if there are users.
	User, Database string
	// Settings are the session's defaults, to which RESET returns.
	Settings map[string]string
	// Notify is given each notice, on the goroutine that called the session.
	Notify func(Severity, *sqlstate.Error)
}

// Session serves one goroutine at a time, and must be closed.
//
// Statements run in an implicit transaction, which the server ends with Finish or Fail.
type Session struct {
	// Process is what pg_backend_pid returns. A server may set it.
	Process uint32

	service *Service
	client  Client
	user    *access.User
	initial *settings
	transaction
	named   map[string]*Prepared
	portals map[string]*Portal
}

// Open starts a session, unless one of the client's settings is refused.
func (s *Service) Open(client Client) (*Session, error) {
	user, err := s.user(client.User)
	if err != nil {
		return nil, err
	}
	initial := defaultSettings(client.User)
	initial.scope.Grant = user.Tables
	for name, value := range client.Settings {
		if initial, err = initial.with(name, value); err != nil {
			return nil, err
		}
	}
	session := &Session{service: s, client: client, user: user, initial: initial, named: map[string]*Prepared{}, portals: map[string]*Portal{}}
	session.restart(initial)
	return session, nil
}

// Close stops the queries of open cursors.
func (s *Session) Close() { s.closePortals(outlived) }

// ErrShutdown is the cause with which a server ends its statements when it stops.
var ErrShutdown = sqlstate.AdminShutdown.Errorf("terminating connection because daybreak is shutting down")

var errTimeout = sqlstate.QueryCanceled.Errorf("canceling statement due to statement timeout")

// Limit returns the context for one statement, which ends at the statement_timeout.
func (s *Session) Limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.current.timeout == 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, s.current.timeout, errTimeout)
}

func (s *Session) notify(severity Severity, notice *sqlstate.Error) {
	if least := s.current.get("client_min_messages"); least != "error" && (least != "warning" || severity == Warning) {
		s.client.Notify(severity, notice)
	}
}

// guard, when deferred, turns a panic into the statement's error, and a cancellation into its cause.
func (s *Service) guard(ctx context.Context, err *error) {
	if fault := recover(); fault != nil {
		s.logger.Error("a statement panicked", "panic", fault, "stack", string(debug.Stack()))
		*err = sqlstate.InternalError.Errorf("internal error: %v", fault).WithHint("This is a bug in daybreak; its log has the details.")
	} else if *err != nil && ctx.Err() != nil && (errors.Is(*err, ctx.Err()) || sqlstate.From(*err).Code == sqlstate.QueryCanceled) {
		*err = context.Cause(ctx)
	}
}

// IsUnavailable reports whether an error is no fault of the statement, which may succeed later or on another
// aggregator: the state cannot be read for now, a shard or a store is away, or the server is stopping.
func IsUnavailable(code sqlstate.Code) bool {
	return code == sqlstate.ObjectNotInPrerequisiteState || code == sqlstate.ConnectionFailure || code == sqlstate.SystemError || code == sqlstate.AdminShutdown
}
