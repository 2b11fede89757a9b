package testenv

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"daybreak/internal/localpg"
)

var (
	databases      atomic.Int64
	sharedPostgres = shared(func(ctx context.Context) (*localpg.Server, error) {
		// So little decoding memory sends even modest transactions down the server's path for large ones.
		// Every test leaves its slot behind.
		return localpg.Start(ctx, "logical_decoding_work_mem=64kB", "max_replication_slots=1000")
	})
)

// Database returns the superuser's URL for a new, empty database (C.UTF-8, UTC) on the process's
// shared PostgreSQL, which has wal_level=logical. Any role that a test makes needs a password.
func Database(t testing.TB) string {
	t.Helper()
	url, err := sharedPostgres(t).CreateDatabase(t.Context(), fmt.Sprintf("test_%d", databases.Add(1)))
	if err != nil {
		t.Fatal(err)
	}
	return url
}

// Postgres starts a server for this test alone. Each setting is "name=value".
func Postgres(t testing.TB, settings ...string) *localpg.Server {
	t.Helper()
	server, err := localpg.Start(t.Context(), settings...)
	return own(t, server, err)
}

// Tool returns the path of one of PostgreSQL's client programs, such as psql or pgbench.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := localpg.Tool(name)
	if err != nil {
		t.Fatal(err)
	}
	return path
}
