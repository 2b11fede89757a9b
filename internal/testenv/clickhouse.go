package testenv

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ClickHouse/ch-go"

	"daybreak/internal/loopback"
)

// chDB is ClickHouse's engine as a library, from its makers.
const chdbVersion = "26.7.3-stable.1"

// chdbHost runs the library's command line, which aborts at a failed login unless its input is a terminal.
const chdbHost = `
import ctypes, os, sys
os.dup2(os.openpty()[1], 0)
args = [arg.encode() for arg in sys.argv[1:]]
ctypes.CDLL(sys.argv[1]).chdb_query_cmdline(len(args), (ctypes.c_char_p * len(args))(*args))
`

// WriterGrant is all that the user writer may do in any database. The user default may do anything.
const (
	WriterGrant    = "GRANT SELECT, INSERT, CREATE TABLE, CREATE VIEW, DROP TABLE, DROP VIEW, ALTER ADD COLUMN, ALTER DROP COLUMN, CREATE DATABASE ON `granted`.*"
	WriterPassword = "only-for-tests"
)

const chdbConfig = `<clickhouse><users_config>config.xml</users_config><profiles><default/></profiles><users>
	<default><password/></default>
	<writer><password>` + WriterPassword + `</password><grants>
		<query>` + WriterGrant + `</query>
		<query>GRANT TABLE ENGINE ON ReplacingMergeTree</query>
		<query>GRANT CREATE ARBITRARY TEMPORARY TABLE ON *.*</query>
	</grants></writer>
</users></clickhouse>`

// Warehouse is one ClickHouse server on loopback.
type Warehouse struct {
	// Addr speaks the native protocol.
	Addr string

	server
	library, config string
	databases       atomic.Int64
}

var sharedClickHouse = shared(StartClickHouse)

// ClickHouse returns the process's shared server.
func ClickHouse(t testing.TB) *Warehouse {
	t.Helper()
	return sharedClickHouse(t)
}

// OwnClickHouse starts a server for this test alone.
func OwnClickHouse(t testing.TB) *Warehouse {
	t.Helper()
	return ownWarehouse(t, chdbConfig)
}

// ClickHouseFor is OwnClickHouse with one more user, who may do anything.
func ClickHouseFor(t testing.TB, user, password string) *Warehouse {
	t.Helper()
	return ownWarehouse(t, strings.Replace(chdbConfig, "</users>", fmt.Sprintf("<%s><password>%s</password></%[1]s></users>", user, password), 1))
}

func ownWarehouse(t testing.TB, config string) *Warehouse {
	t.Helper()
	w, err := newWarehouse(t.Context(), config)
	return own(t, w, err)
}

// StartClickHouse starts an empty server, which lives until Stop or the end of this process. It needs Python, and
// npm the first time.
func StartClickHouse(ctx context.Context) (*Warehouse, error) { return newWarehouse(ctx, chdbConfig) }

func newWarehouse(ctx context.Context, config string) (*Warehouse, error) {
	installed, err := Cached("chdb-"+chdbVersion, func(dir string) error {
		return Run(ctx, "npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", "@chdb/lib-linux-x64-gnu@"+chdbVersion)
	})
	if err != nil {
		return nil, fmt.Errorf("fetch ClickHouse, which needs npm and Linux on x86-64: %w", err)
	}
	addr, err := loopback.Reserve()
	if err != nil {
		return nil, err
	}
	w := &Warehouse{Addr: addr.String(), config: config, library: filepath.Join(installed, "node_modules/@chdb/lib-linux-x64-gnu/libchdb.so")}
	if w.dir, err = os.MkdirTemp("", "daybreak-clickhouse-"); err != nil {
		return nil, err
	}
	if err := w.start(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("start ClickHouse: %w", err), w.Stop())
	}
	return w, nil
}

// Database returns the URL of a database that does not exist yet.
func (w *Warehouse) Database() string {
	return fmt.Sprintf("clickhouse://%s/test_%d", w.Addr, w.databases.Add(1))
}

func (w *Warehouse) start(ctx context.Context) error {
	if err := os.WriteFile(filepath.Join(w.dir, "config.xml"), []byte(w.config), 0o600); err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(w.Addr)
	cmd := exec.Command("python3", "-c", chdbHost, w.library, "--path="+filepath.Join(w.dir, "data"), "--history_file="+filepath.Join(w.dir, "history"),
		"--config-file=config.xml", "--listen_host="+host, "--tcp_port="+port, "--interactive", "--query=SYSTEM START LISTEN TCP")
	return w.launch(ctx, cmd, func(ctx context.Context) bool {
		client, err := ch.Dial(ctx, ch.Options{Address: w.Addr, HandshakeTimeout: 10 * time.Second})
		return err == nil && client.Close() == nil
	})
}

// Restart kills the server, and starts it again with the same data and address.
func (w *Warehouse) Restart(ctx context.Context) error {
	w.kill()
	return w.start(ctx)
}
