package e2e

import (
	"bufio"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"daybreak/changelog/filelog"
	"daybreak/e2e/rig"
	"daybreak/internal/testenv"
)

const (
	shopTables = `create table brands (id int primary key, name text); insert into brands select i, 'brand ' || i from generate_series(0, 6) i;
		create table visits (id int primary key, n int) partition by range (id);
		create table early partition of visits for values from (0) to (50); create table late partition of visits default;
		insert into visits select i, i from generate_series(1, 100) i;
		create table stock (id int primary key, n int); insert into stock values (1, 10), (2, 20);
		create table staff (id int primary key); insert into staff values (1);
		create table unused (id int primary key);
		create function twice(x numeric) returns numeric immutable return 2 * x`
	brandSales = "select name, twice(sum) from (" + itemKinds + ") k join brands on id = kind"
)

// checkpointShop leaves a checkpoint in a place, and nothing running. It returns a session with the source.
func checkpointShop(t *testing.T, place string) *pgconn.PgConn {
	p := newPipeline(t)
	modules := t.TempDir()
	must(t, testenv.BuildWasm(t.Context(), "daybreak/internal/udf/testdata/guest", filepath.Join(modules, "guest.wasm")))
	p.Flags = []string{"--checkpoints", place, "--modules", modules}
	must(t, rig.Psql(patience(t), p.Source, shopTables))
	startItems(t, p, rig.Run)
	daybreak := connectStrict(t, p)
	for _, statement := range []string{
		"create function twice(x numeric) returns numeric immutable return 2 * x",
		"create function moody(x int8) returns int8 language wasm immutable as 'guest.wasm'",
		"create materialized view sales as select name, twice(sum) from kinds join brands on id = kind",
		"create materialized view stocked as select sum(n) from stock",
	} {
		must(t, rig.Exec(patience(t), daybreak, statement))
	}
	changeItems(t, p)
	must(t, p.Stop())
	return connect(t, p.Source)
}

func TestAnalysisNode(t *testing.T) {
	t.Parallel()
	place := testenv.S3(t).URL()
	source, g := checkpointShop(t, place), newGateway(t, place)
	const waiting = `select string_agg(name, ' ' order by name) from
		(select name, state from daybreak.tables union all select name, state from daybreak.views) r where state = 'not loaded'`
	lacks := func(t *testing.T, node *pgconn.PgConn, want string) {
		t.Helper()
		await(t, "all but "+want+" to be loaded", func() bool { return value(t, node, waiting) == want })
	}
	run := func(t *testing.T, conn *pgconn.PgConn, statements ...string) {
		t.Helper()
		for _, statement := range statements {
			must(t, rig.Exec(patience(t), conn, statement))
		}
	}

	t.Run("whole", func(t *testing.T) {
		_, node := newMachine(t, "aggregate", "--checkpoints", g.url)
		equals(t, source, node, brandSales, "sales")
		equals(t, source, node, "select * from items", "")
		lacks(t, node, rig.Null)
		if got := value(t, node, "select moody(2)"); got != "2" {
			t.Errorf("the module's function gave %s", got)
		}
		if value(t, node, "select lag_seconds > 0 and source_time = now() from daybreak.progress") != "t" {
			t.Error("it does not say how old its data is")
		}
		run(t, node, "set daybreak.max_staleness = '1ms'")
		refused(t, node, "select count(*) from items", "55000", "behind the source: this is an analysis node")
		run(t, node, "reset daybreak.max_staleness", "set daybreak.consistency = strict")
		refused(t, node, "select count(*) from items", "55000", "analysis node")
	})

	t.Run("on first use", func(t *testing.T) {
		_, node := newMachine(t, "aggregate", "--checkpoints", g.url, "--preload", "brand*")
		lacks(t, node, "early items kinds late sales staff stock stocked unused visits")
		for _, conn := range []*pgconn.PgConn{source, node} {
			run(t, conn, "begin", "select count(*) from brands", "insert into stock values (3, 5)")
		}
		equals(t, source, node, "select sum(n) from stock", "stocked")
		equals(t, source, node, brandSales, "sales")
		equals(t, source, node, "select * from early", "")
		refused(t, node, "insert into staff values (1)", "23505", "")
		run(t, source, "rollback")
		run(t, node, "rollback")
		equals(t, source, node, "select sum(n) from stock", "stocked")
		lacks(t, node, "late unused visits")
		run(t, node, "create materialized view own as select sum(n) from visits")
		equals(t, source, node, "select sum(n) from visits", "own")
		lacks(t, node, "unused")
	})

	t.Run("subscription", func(t *testing.T) {
		p := newPipeline(t)
		p.AggregateFlags = []string{"--checkpoints", g.url, "--preload", "none"}
		must(t, p.Start(patience(t), rig.Aggregate))
		_, addr := p.Addrs()
		response, err := http.Get("http://" + addr + "/api/changes/stocked")
		must(t, err)
		defer response.Body.Close()
		defer context.AfterFunc(patience(t), func() { response.Body.Close() })()
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			if strings.HasPrefix(lines.Text(), "data:") && strings.Contains(lines.Text(), `["30"]`) {
				return
			}
		}
		t.Error("the view's row did not come")
	})

	t.Run("store away", func(t *testing.T) {
		_, node := newMachine(t, "aggregate", "--checkpoints", g.url, "--preload", "stocked")
		lacks(t, node, "brands early items kinds late sales staff unused visits")
		g.isDown.Store(true)
		refused(t, node, "select * from sales", "58000", "cannot be loaded")
		equals(t, source, node, "select sum(n) from stock", "stocked")
		g.isDown.Store(false)
		equals(t, source, node, brandSales, "sales")
	})

	if g.writes.Load() > 0 {
		t.Error("a node wrote to the store")
	}
}

func TestAnalysisNodeSaysWhatItCannotDo(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "checkpoints")
	source := checkpointShop(t, dir)
	used := t.TempDir()
	leftover, err := filelog.Open(filepath.Join(used, "log"))
	must(t, err)
	must(t, leftover.Close())
	for want, flags := range map[string][]string{
		"a log under --data":        {"--checkpoints", dir, "--preload", "items", "--data", used},
		"there is no checkpoint in": {"--checkpoints", t.TempDir()},
		"--preload itmes matches":   {"--checkpoints", dir, "--preload", "items,itmes"},
		"needs every table":         {"--checkpoints", dir, "--preload", "items", "--log", t.TempDir()},
	} {
		process, err := rig.Spawn(nil, binary(t), append([]string{"aggregate", "--data", t.TempDir(), "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"}, flags...)...)
		if output, succeeded := ended(t, process, err); succeeded || !strings.Contains(output, want) {
			t.Errorf("want %q:\n%s", want, output)
		}
	}

	// Another database's pipeline, which is given the place by mistake, does not change what a node serves.
	other := newPipeline(t)
	other.Flags = []string{"--checkpoints", dir}
	startItems(t, other, rig.Run)
	said(t, other, rig.Run, "could not be written.*has the checkpoints of another database")
	must(t, other.Stop())

	_, node := newMachine(t, "aggregate", "--checkpoints", dir, "--preload", "none")
	equals(t, source, node, "select * from brands", "")
	must(t, os.RemoveAll(dir))
	refused(t, node, "select * from items", "72000", "has been removed")
	refused(t, node, "create materialized view own as select count(*) from items", "72000", "has been removed")
	equals(t, source, node, "select * from brands", "")
}
