package capture

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"daybreak/capture/internal/source"
	"daybreak/changelog"
)

// PreflightError lists all that keeps capture from starting.
type PreflightError struct{ Lacks []Lack }

// Lack is one thing that a person has to change.
type Lack struct{ Problem, Remedy string }

func (e *PreflightError) Error() string {
	var b strings.Builder
	b.WriteString("the source cannot be followed:")
	for _, lack := range e.Lacks {
		b.WriteString("\n  - " + lack.Problem + "\n    remedy: " + lack.Remedy)
	}
	return b.String()
}

// lacking returns nil if nothing is.
func lacking(lacks ...Lack) error {
	if len(lacks) == 0 {
		return nil
	}
	return &PreflightError{lacks}
}

const (
	patternRemedy = "give name or schema.name, without quotes and in its own case; * stands for any characters"
	useAnotherLog = "give this source a log of its own, with --log or --data"

	tooManyConnections = "53300"
	startingUp         = "57P03"
	lockNotAvailable   = "55P03"
	noSuchDatabase     = "3D000"
)

// foreignLog returns a lack if a log's origin, which may be nil, is not the source.
func (s *session) foreignLog(origin *changelog.Origin) []Lack {
	if origin == nil || origin.IsOfDatabase(s.origin) {
		return nil
	}
	return []Lack{{"the log belongs to another database, named " + origin.Name, useAnotherLog}}
}

// unparsable explains a bad address. It quotes nothing that could be a part of the password.
func unparsable(err error) error {
	problem := "--source is not a PostgreSQL URL"
	if failure, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		failure.ConnString = ""
		if _, detail, _ := strings.Cut(failure.Error(), ": "); !strings.HasPrefix(detail, "failed to parse") {
			problem = "--source cannot be used: " + detail
		}
	}
	return lacking(Lack{problem, "write postgres://user:password@host:port/database, with special characters percent-encoded"})
}

// transient reports whether a failure to connect says nothing against the address or the role.
func transient(err error) bool {
	code := sqlState(err)
	return code == "" || code == tooManyConnections || code == startingUp
}

// isDisconnection reports whether an error is that of a server which cannot be reached, or has hung up. A server that
// is there and refuses, or whose certificate is wrong, gives another.
func isDisconnection(err error) bool {
	const adminShutdown = "57P01"
	if code := sqlState(err); code != "" {
		return code == adminShutdown
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return false
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Op != "remote error" // That is an alert of TLS.
	}
	_, unknownHost := errors.AsType[*net.DNSError](err)
	return unknownHost || slices.ContainsFunc([]error{io.EOF, io.ErrUnexpectedEOF, context.DeadlineExceeded, source.ErrSilent},
		func(cause error) bool { return errors.Is(err, cause) })
}

// unreachable explains a failure to connect.
func unreachable(err error) Lack {
	remedy := "check the host, the port and sslmode in --source, and that the server is running"
	switch code := sqlState(err); {
	case code == noSuchDatabase:
		remedy = "check the database's name in --source"
	case !transient(err):
		remedy = "check the user and the password in --source, and the server's pg_hba.conf"
	}
	// There is a line for each attempt, and those with and without TLS often fail alike.
	return Lack{strings.Join(slices.Compact(strings.Split(err.Error(), "\n\t")), " "), remedy}
}

// cannotConnect is unreachable for a stage, which outwaits a source that is away or has yet to start.
func (p *pipeline) cannotConnect(err error) error {
	code, lack := sqlState(err), unreachable(err)
	switch {
	case code == noSuchDatabase || strings.HasPrefix(code, "28"):
	case p.reached:
		return err
	case isDisconnection(err) || code == tooManyConnections || code == startingUp:
		return fmt.Errorf("%s; if this lasts, %s", lack.Problem, lack.Remedy)
	}
	return lacking(lack)
}
