// Package localpg runs a real, throwaway PostgreSQL server on loopback, for the demo and the tests.
package localpg

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"daybreak/internal/child"
	"daybreak/internal/loopback"
)

const (
	superuser         = "postgres"
	startTimeout      = 2 * time.Minute
	immediateShutdown = syscall.SIGQUIT
)

// defaults make the server a source for logical replication that never waits for the disk.
var defaults = []string{
	"listen_addresses=127.0.0.1",
	"unix_socket_directories=",
	"wal_level=logical",
	"max_wal_senders=64",
	"max_replication_slots=256",
	"max_slot_wal_keep_size=4GB",
	"max_connections=300",
	"fsync=off",
	"timezone=UTC",
}

// Server is a running PostgreSQL. Every login needs a password; the superuser's is random, and in URL.
type Server struct {
	Port int

	dir      string
	binDir   string
	owner    account
	password string
	settings []string
	process  *child.Process
}

// Start makes a new cluster in a temporary directory and starts it. Each setting is "name=value".
// ctx bounds the start alone: the server runs until Stop or, on Linux, until this process dies.
func Start(ctx context.Context, settings ...string) (*Server, error) {
	owner, err := unprivileged()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "daybreak-postgres-")
	if err != nil {
		return nil, err
	}
	s := &Server{dir: dir, owner: owner, password: rand.Text(), settings: settings}
	if err = s.initialize(ctx); err == nil {
		err = s.launch(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start PostgreSQL: %w", err), s.Stop())
	}
	return s, nil
}

// URL returns the superuser's connection URL for a database.
func (s *Server) URL(database string) string {
	return s.url(url.UserPassword(superuser, s.password), database, "sslmode=disable")
}

// PrintableURL is URL with the name of a private password file in place of the password,
// which other users would see on a client's command line.
func (s *Server) PrintableURL(database string) string {
	path := strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(s.passfile()))
	return s.url(url.User(superuser), database, "passfile="+path)
}

func (s *Server) url(user *url.Userinfo, database, query string) string {
	host := net.JoinHostPort("127.0.0.1", strconv.Itoa(s.Port))
	return (&url.URL{Scheme: "postgres", User: user, Host: host, Path: "/" + database, RawQuery: query}).String()
}

func (s *Server) passfile() string { return filepath.Join(s.dir, "pgpass") }

// CreateDatabase makes an empty database and returns its URL.
func (s *Server) CreateDatabase(ctx context.Context, name string) (string, error) {
	conn, err := pgx.Connect(ctx, s.URL("postgres"))
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, "create database "+pgx.Identifier{name}.Sanitize()+" template template0")
	return s.URL(name), err
}

// Restart crashes the server and starts it again on the same port. It returns after recovery.
func (s *Server) Restart(ctx context.Context) error {
	s.halt()
	return s.launch(ctx)
}

// Stop ends the server and removes its files. It may be called more than once.
func (s *Server) Stop() error {
	s.halt()
	return os.RemoveAll(s.dir)
}

func (s *Server) halt() {
	if s.process != nil {
		_ = s.process.End(immediateShutdown) // How a server that is being thrown away exits does not matter.
	}
}

func (s *Server) initialize(ctx context.Context) (err error) {
	passwordFile := filepath.Join(s.dir, "password")
	if err := os.WriteFile(passwordFile, []byte(s.password), 0o600); err != nil {
		return err
	}
	if err := os.WriteFile(s.passfile(), []byte("*:*:*:*:"+s.password+"\n"), 0o600); err != nil {
		return err
	}
	if s.binDir, err = installed(ctx, s.owner); errors.Is(err, errNotInstalled) {
		s.binDir, err = fetch(ctx, s.dir)
	}
	if err != nil {
		return err
	}
	if err := s.owner.take(passwordFile, s.dir); err != nil {
		return err
	}
	locale := "C.UTF-8"
	if runtime.GOOS != "linux" {
		locale = "C" // It sorts the same way, and every system has it.
	}
	initdb := s.owner.command(ctx, filepath.Join(s.binDir, "initdb"), "--pgdata", filepath.Join(s.dir, "data"),
		"--username", superuser, "--pwfile", passwordFile, "--auth", "scram-sha-256",
		"--encoding", "UTF8", "--locale", locale, "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s%s", err, output, s.owner.advice(s.dir))
	}
	return nil
}

func (s *Server) launch(ctx context.Context) (err error) {
	if s.Port == 0 {
		addr, err := loopback.Reserve()
		if err != nil {
			return err
		}
		s.Port = addr.Port
	}
	args := []string{"-D", filepath.Join(s.dir, "data"), "-p", strconv.Itoa(s.Port)}
	for _, setting := range slices.Concat(defaults, s.settings) {
		args = append(args, "-c", setting)
	}
	log, err := os.Create(filepath.Join(s.dir, "postgres.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := s.owner.command(context.WithoutCancel(ctx), filepath.Join(s.binDir, "postgres"), args...)
	cmd.Stdout, cmd.Stderr = log, log
	if s.process, err = child.Start(cmd, immediateShutdown); err != nil {
		return err
	}
	if err := s.await(ctx); err != nil {
		output, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}

// await returns once the server accepts a login.
func (s *Server) await(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		conn, err := pgx.Connect(ctx, s.URL("postgres"))
		if err == nil {
			return conn.Close(ctx)
		}
		select {
		case <-s.process.Exited():
			return errors.New("the server exited")
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}
