// Package e2e tests the built binary against real servers, with PostgreSQL as the judge.
package e2e

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"daybreak/e2e/rig"
	"daybreak/internal/testenv"
)

var (
	seed        = flag.Uint64("seed", 1, "the seed of the random tests")
	longestStep = flag.Duration("patience", 2*time.Minute, "how long one step of a test may take")
)

func TestMain(m *testing.M) { testenv.Main(m) }

var build = sync.OnceValues(func() (string, error) {
	// go test reuses a result unless a file that the test itself looked at has changed.
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "daybreak-e2e-")
	if err != nil {
		return "", err
	}
	testenv.AtExit(func() error { return os.RemoveAll(dir) })
	return rig.Build(context.Background(), dir)
})

// binary returns the path of daybreak, which is built once for all tests.
func binary(t *testing.T) string {
	t.Helper()
	path, err := build()
	must(t, err)
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// patience bounds one step of a test, so that a hang fails by name. It is no measure of speed.
func patience(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), *longestStep)
	t.Cleanup(cancel)
	return ctx
}

// newPipeline prepares a pipeline on the local log and a new, empty database. It does not start it.
func newPipeline(t *testing.T) *rig.Pipeline {
	t.Helper()
	return pipelineOn(t, testenv.Database(t))
}

func pipelineOn(t *testing.T, source string) *rig.Pipeline {
	t.Helper()
	p := &rig.Pipeline{Binary: binary(t), Source: source, Data: filepath.Join(t.TempDir(), "data")}
	if *allSharded {
		p.Env = shardEverything
	}
	return adopt(t, p)
}

// adopt has a pipeline killed at the test's end, and its output shown if that has failed.
func adopt(t *testing.T, p *rig.Pipeline) *rig.Pipeline {
	t.Cleanup(func() {
		if err := p.Kill(); err != nil {
			t.Error(err)
		}
		if t.Failed() {
			t.Logf("daybreak's output:\n%s", p.Output())
		}
	})
	return p
}

// onBothLogs runs a test with a new pipeline on the local log, and with another on Kafka.
func onBothLogs(t *testing.T, test func(*testing.T, *rig.Pipeline)) {
	t.Run("local", func(t *testing.T) {
		t.Parallel()
		test(t, newPipeline(t))
	})
	t.Run("kafka", func(t *testing.T) {
		t.Parallel()
		p := newPipeline(t)
		p.Log = kafkaLog(t)
		test(t, p)
	})
}

// kafkaLog returns the URL of a new topic.
func kafkaLog(t *testing.T) string {
	return fmt.Sprintf("kafka://%s/e2e-%s", testenv.Kafka(t).Addr, rand.Text())
}

// connect opens a session that lasts until the test's end.
func connect(t *testing.T, url string) *pgconn.PgConn {
	t.Helper()
	conn, err := rig.Connect(patience(t), url)
	must(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

// connectStrict opens a strict session with a running pipeline.
func connectStrict(t *testing.T, p *rig.Pipeline) *pgconn.PgConn {
	t.Helper()
	addr, _ := p.Addrs()
	return connect(t, rig.URL(addr, rig.Strict))
}

// value returns the first value of a query's answer.
func value(t *testing.T, conn *pgconn.PgConn, query string) string {
	t.Helper()
	rows, err := rig.Rows(patience(t), conn, query)
	must(t, err)
	return rows[0][0]
}

// await polls until something has happened.
func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for ctx := patience(t); !happened(); time.Sleep(5 * time.Millisecond) {
		if ctx.Err() != nil {
			t.Fatalf("still waiting for %s", what)
		}
	}
}
