// Package flightsql serves queries over Arrow Flight SQL. Each call runs in a session of its own.
package flightsql

import (
	"context"
	"log/slog"
	"net"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow/flight"
	"github.com/apache/arrow/go/v15/arrow/flight/flightsql"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"daybreak/aggregator/internal/session"
	"daybreak/internal/access"
	"daybreak/internal/sqlstate"
)

const (
	maxConnections = 1000
	maxCalls       = 1000
	maxMessageSize = 16 << 20
	// maxNotices keeps a call's trailers within what clients accept.
	maxNotices = 10
	// writeSize is how much is gathered for one write to a socket.
	writeSize = 256 << 10
	// farewellTimeout is how long a client that does not read can hold up a shutdown.
	farewellTimeout = time.Second
)

// server answers Flight SQL's commands.
type server struct {
	flightsql.BaseServer
	sessions *session.Service
	policy   *access.Policy
	logger   *slog.Logger
	// serving ends at the shutdown, and running has an element for each call.
	serving context.Context
	running chan struct{}
}

// Serve answers calls until ctx ends, and then tells those in progress of the shutdown.
func Serve(ctx context.Context, listener *net.TCPListener, sessions *session.Service, policy *access.Policy, logger *slog.Logger) error {
	s := &server{sessions: sessions, policy: policy, logger: logger, serving: ctx, running: make(chan struct{}, maxCalls)}
	if err := s.describeItself(); err != nil {
		return err
	}
	options := []grpc.ServerOption{
		grpc.MaxRecvMsgSize(maxMessageSize), grpc.WriteBufferSize(writeSize), grpc.StatsHandler(connections{}),
		grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (reply any, err error) {
			err = s.guard(ctx, func(ctx context.Context) (err error) {
				reply, err = handle(ctx, request)
				return err
			})
			return reply, err
		}),
		grpc.StreamInterceptor(func(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
			return s.guard(stream.Context(), func(ctx context.Context) error { return handle(service, guardedStream{stream, ctx}) })
		}),
	}
	if config := policy.TLS(); config != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(config)))
	}
	rpc := grpc.NewServer(options...)
	flight.RegisterFlightServiceServer(rpc, service{flightsql.NewFlightServerWithAllocator(s, boundedAllocator{}), s})
	defer rpc.Stop()
	defer context.AfterFunc(ctx, func() {
		defer time.AfterFunc(farewellTimeout, rpc.Stop).Stop()
		rpc.GracefulStop()
	})()
	if err := rpc.Serve(access.Limit(listener, maxConnections)); ctx.Err() == nil {
		return err
	}
	return nil
}

type guardedStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s guardedStream) Context() context.Context { return s.ctx }

// guard runs a call for the user whom its headers prove, and words its error.
func (s *server) guard(ctx context.Context, call func(context.Context) error) (err error) {
	defer func() {
		if _, isWorded := status.FromError(err); !isWorded {
			err = statusOf(sqlstate.From(err))
		}
	}()
	defer s.survive(&err)
	client, _ := peer.FromContext(ctx)
	if err := access.Admit(client.LocalAddr); err != nil {
		return err
	}
	user, err := s.policy.Login(strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ","), client.Addr.String())
	if err != nil {
		return err
	}
	select {
	case s.running <- struct{}{}:
		defer func() { <-s.running }()
	default:
		return sqlstate.TooManyConnections.Errorf("too many calls are running").WithHint("The limit is %d.", maxCalls)
	}
	ctx, end := context.WithCancelCause(access.WithUser(ctx, user))
	defer end(nil)
	defer context.AfterFunc(s.serving, func() { end(session.ErrShutdown) })()
	return call(ctx)
}

// survive, when deferred, turns a panic into the call's error.
func (s *server) survive(err *error) {
	if fault := recover(); fault != nil {
		s.logger.Error("a Flight call panicked", "panic", fault, "stack", string(debug.Stack()))
		*err = sqlstate.InternalError.Errorf("internal error: %v", fault)
	}
}

func statusOf(err *sqlstate.Error) error {
	code := codes.InvalidArgument
	switch class := err.Code[:2]; {
	case class == "28":
		code = codes.Unauthenticated
	case class == "53", class == "54":
		code = codes.ResourceExhausted
	case err.Code == sqlstate.InsufficientPrivilege:
		code = codes.PermissionDenied
	case err.Code == sqlstate.QueryCanceled:
		code = codes.Canceled
	case session.IsUnavailable(err.Code):
		code = codes.Unavailable
	case err.Code == sqlstate.InternalError, err.Code == sqlstate.StatementCompletionUnknown:
		code = codes.Internal
	}
	return status.Errorf(code, "%s (SQLSTATE %s)%s", err.Message, err.Code, strings.TrimRight(" "+strings.TrimSpace(err.Detail+" "+err.Hint), " "))
}

// open starts a call's session. Its settings are among the headers, and its notices go to the trailers.
func (s *server) open(ctx context.Context) (*session.Session, error) {
	headers, _ := metadata.FromIncomingContext(ctx)
	settings := map[string]string{}
	for name, values := range headers {
		if strings.HasPrefix(name, "daybreak.") || name == "timezone" || name == "search_path" || name == "statement_timeout" {
			settings[name] = values[0]
		}
	}
	notices := 0
	return s.sessions.Open(session.Client{User: access.UserOf(ctx), Database: "daybreak", Settings: settings,
		Notify: func(_ session.Severity, notice *sqlstate.Error) {
			if notices++; notices > maxNotices {
				return
			}
			_ = grpc.SetTrailer(ctx, metadata.Pairs("daybreak-notice", strconv.QuoteToASCII(notice.Message))) // The client may have left.
		}})
}

// service is the library's, which passes commands on to the server, but for logins and the results of queries.
type service struct {
	flight.FlightServer
	server *server
}

// Handshake gives a token for the password, which the guard has checked.
func (service) Handshake(stream flight.FlightService_HandshakeServer) error {
	return stream.SendHeader(metadata.Pairs("authorization", "Bearer "+access.Token(access.UserOf(stream.Context()))))
}
