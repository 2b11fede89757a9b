package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"daybreak/e2e/rig"
	"daybreak/internal/testenv"
)

const usersPassword = "pässword-hunter2"

// guardedRig is a pipeline with TLS and users, who all have one password.
type guardedRig struct {
	*viewRig
	cert string
}

func newGuardedRig(t *testing.T, schema string, flags ...string) guardedRig {
	t.Helper()
	r := guardedRig{viewRig: &viewRig{T: t, Pipeline: newPipeline(t)}}
	r.source = connect(t, r.Source)
	r.write(schema)
	cert, key, err := testenv.Certificate(t.TempDir())
	must(t, err)
	hash := exec.Command(r.Binary, "password")
	hash.Stdin = strings.NewReader(usersPassword + "\r\n")
	verifier, err := hash.Output()
	must(t, err)
	config := filepath.Join(t.TempDir(), "daybreak.yaml")
	must(t, os.WriteFile(config, fmt.Appendf(nil, `
tls-cert: %s
tls-key: %s
users:
  admin:
    define: true
    password: %s
  reader: {password: %s}
  desk: {password: %[4]s, define: true, tables: [trade, open_limits, exposure, "desk_*", public.note, own.*]}
`, cert, key, verifier, usersPassword), 0o600))
	r.cert, r.Flags = cert, append(flags, "--config", config)
	must(t, r.Start(patience(t), rig.Run))
	return r
}

func (r guardedRig) url(user, password string) string {
	addr, _ := r.Addrs()
	return fmt.Sprintf("postgres://%s:%s@%s/d?sslmode=verify-full&sslrootcert=%s&options=-cdaybreak.consistency%%3Dstrict", user, password, addr, r.cert)
}

func (r guardedRig) as(user string) *viewRig {
	return &viewRig{T: r.T, Pipeline: r.Pipeline, source: r.source, daybreak: connect(r.T, r.url(user, usersPassword))}
}

// fetch returns the status and body of a request over HTTPS.
func (r guardedRig) fetch(user, password, path, body string) string {
	r.Helper()
	pem, err := os.ReadFile(r.cert)
	must(r.T, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(pem)
	_, addr := r.Addrs()
	request, err := http.NewRequestWithContext(patience(r.T), http.MethodGet, "https://"+addr+path, strings.NewReader(body))
	must(r.T, err)
	if request.Host = "daybreak.example"; body != "" {
		request.Method = http.MethodPost
	}
	if user != "" {
		request.SetBasicAuth(user, password)
	}
	response, err := (&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}).RoundTrip(request)
	must(r.T, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(r.T, err)
	return fmt.Sprint(response.StatusCode, " ", string(text))
}

const desks = `create table trade (id int primary key, client int, amount int); insert into trade values (1, 1, 10);
	create table secret (client int primary key, credit int); insert into secret values (1, 100), (2, 777);
	create view open_limits as select client, credit from secret join trade using (client);
	create view all_limits as select * from secret;`

func TestUsersLogInOverTLS(t *testing.T) {
	t.Parallel()
	r := newGuardedRig(t, desks)
	has := func(got any, want string) {
		t.Helper()
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("got %.300v, want %s", got, want)
		}
	}
	for _, user := range []string{"admin", "reader"} {
		must(t, rig.Psql(patience(t), r.url(user, usersPassword)+"&channel_binding=require", "select * from trade"))
	}
	for url, want := range map[string]string{
		r.url("admin", "wrong-hunter2"):                                             "28P01",
		r.url("hunter2", usersPassword):                                             "28P01",
		strings.Replace(r.url("admin", usersPassword), "verify-full", "disable", 1): "requires TLS",
	} {
		_, err := rig.Connect(patience(t), url)
		has(err, want)
	}

	const query = `{"sql": "select current_user, credit from secret order by 2"}`
	has(r.fetch("reader", usersPassword, "/api/query", query), `[["reader",100],`)
	has(r.fetch("desk", usersPassword, "/api/query", query), `403 {"error":{"code":"42501"`)
	has(r.fetch("reader", "wrong-hunter2", "/api/query", query), `401 {"error":{"code":"28P01"`)
	for _, path := range []string{"/", "/metrics", "/api/changes/v", "/api/openapi.json", "/healthz/../metrics"} {
		has(r.fetch("", "", path, ""), "401 ")
	}
	for _, user := range []string{"reader", "desk"} {
		has(r.fetch(user, usersPassword, "/api/modules", "module"), "403 ")
	}
	has(r.fetch("", "", "/healthz", ""), "200 ok")

	printed := r.fetch("desk", usersPassword, "/metrics", "")
	has(printed, "daybreak_")
	for _, command := range []string{"status", "verify"} {
		for login, want := range map[string]int{usersPassword: 0, "wrong-hunter2": 1} {
			output, status, err := r.Command(patience(t), command, "--connect", r.url("reader", login))
			if printed += output; err != nil || status != want {
				t.Errorf("%s ends with %d, %v:\n%s", command, status, err, output)
			}
		}
	}
	for _, users := range []string{"{ann: {password: hunter2}", "{ann: {password: *hunter2}}", "{ann: hunter2}"} {
		process, err := rig.Spawn([]string{"DAYBREAK_USERS=" + users}, r.Binary, "aggregate", "--data", t.TempDir())
		must(t, err)
		has(process.Wait(), "exit status 2")
		printed += process.Output()
	}
	has(r.Output(), `"a login failed" user=admin`)
	if printed += r.Output(); strings.Contains(printed, "hunter2") || strings.Contains(printed, "SCRAM-SHA-256$") {
		t.Errorf("a secret was printed:\n%s", printed)
	}
}

func TestUsersAreKeptToTheirTables(t *testing.T) {
	t.Parallel()
	r := newGuardedRig(t, desks)
	admin, desk := r.as("admin"), r.as("desk")
	admin.define(`create materialized view exposure as select client, credit - amount as room from trade join secret using (client);
		create materialized view credits as select sum(credit) from secret;
		create materialized view turnover as select sum(amount) from trade;
		create function credit_of(int) returns int language sql as 'select credit from secret where client = $1'`)
	const denied = "42501 permission denied.*"

	for _, query := range []string{
		"select * from secret", "select sum(credit) from secret", "table credits", "table all_limits", "select credit_of(2)",
		"select (select max(credit) from public.secret) from open_limits", "with s as (table secret) select 1 from trade",
		"explain table secret", "explain create materialized view desk_v as table secret", "copy secret to stdout",
		"begin; declare c cursor for table secret", "prepare p as table secret", "refresh materialized view credits",
		"begin; delete from secret", "begin; update trade set amount = credit from secret",
		"begin; insert into trade values (2, 2, 0); table exposure", "begin; insert into trade values (2, 2, 0); table open_limits",
	} {
		if got := admin.ask(query); strings.HasPrefix(got, "4") { // This also leaves its plan in the cache that sessions share.
			t.Errorf("%s: %s", query, got)
		}
		desk.expect(query, denied)
		admin.define("rollback")
		desk.define("rollback")
	}
	for _, statement := range []string{
		"copy (select * from changes('credits')) to stdout",
		"create materialized view desk_v as table secret", "create materialized view desk_v as select credit_of(2)",
		"create materialized view other as table trade", "drop materialized view credits",
		"alter materialized view credits rename to desk_v", "alter materialized view exposure rename to other",
		"create materialized view admin.trade as select 1", // It would come first on that user's search path.
		"create function f() returns int language sql as 'select 1'", "drop function credit_of",
	} {
		desk.expect(statement, denied)
	}
	desk.expect("select * from open_limits join exposure using (client)", "1|100|90")
	// The row that open_limits leaves out would divide by zero, and show in an estimate.
	const probe = "1000 / (777 - credit) = 1"
	for _, query := range []string{
		"select client from open_limits where " + probe,
		"select id from trade where exists (select from open_limits where client = id and " + probe + ")",
		"select id from trade left join open_limits on 1000 / (777 - credit) = id",
	} {
		desk.expect(query, "1")
		desk.define("create materialized view desk_probe as " + query)
		desk.expect("table desk_probe", "1")
		desk.define("drop materialized view desk_probe")
	}
	desk.expect("explain select * from open_limits where credit = 777", denied)
	desk.expect("select sum(amount) from trade", "10")
	for user, isTold := range map[*viewRig]bool{admin: true, desk: false} {
		if got := user.ask("explain select sum(amount) from trade"); !strings.Contains(got, "As a query") || strings.Contains(got, "turnover") != isTold {
			t.Errorf("the plan is %s", got)
		}
	}
	admin.expect("create materialized view information_schema.v as table secret", "0A000.*")
	desk.expect("begin; update trade set amount = 5 returning amount", "5")
	desk.define("rollback")
	desk.expect("select name from daybreak.tables union all select name from daybreak.views order by 1", "exposure open_limits trade")
	desk.expect("select count(*) from daybreak.progress, pg_tables where tablename = 'trade'", "1")
	admin.expect("select to_regclass('secret'), count(*) from pg_attribute where attname = 'credit' and attrelid = 'secret'::regclass", "secret|1")
	desk.expect("select relname from pg_class where relnamespace = 'public'::regnamespace and relkind <> 'i' order by 1", "exposure open_limits trade")
	desk.expect("select to_regclass('secret') is null, has_table_privilege('trade', 'select')", "t|t")

	desk.define("create materialized view desk_v as table exposure; create materialized view own.v as table desk_v; drop materialized view own.v")
	admin.define("create materialized view over_desk as table desk_v")
	desk.expect("drop materialized view desk_v cascade", denied)

	// A name in a user's view must not come to mean a table that the user may not read.
	r.write("create table note (id int primary key)")
	desk.define("set search_path = private, public; create materialized view public.desk_w as table note")
	must(t, r.Kill())
	must(t, r.Start(patience(t), rig.Run))
	desk = r.as("desk")
	desk.expect("table desk_w", "")
	r.write("create schema private; create table private.note (id int primary key)")
	desk.expect("table desk_w", denied)

	reader := r.as("reader")
	reader.expect("table credits", "877")
	reader.expect("begin; insert into trade values (2, 2, 0); select max(room) from exposure", "777")
	reader.define("rollback")
	for _, statement := range []string{"create materialized view v as select 1", "drop materialized view credits", "drop function credit_of"} {
		reader.expect(statement, denied)
	}
}

func TestUsersAreNotToldOfHiddenValuesByErrors(t *testing.T) {
	t.Parallel()
	r := newGuardedRig(t, `create table trade (id int primary key, memo text); insert into trade values (1, '=1');
		create table secret (id int primary key, pin text); insert into secret values (1, '1');
		create view open_limits as select id, pin::int > 0 as has_pin from secret`)
	admin, desk := r.as("admin"), r.as("desk")
	admin.define(`create materialized view exposure as select count(*) from secret where pin::int > 0;
		create materialized view desk_over as table exposure;
		create materialized view desk_memos as select memo::int from trade`)
	if got := r.fetch("desk", usersPassword, "/api/query", `{"sql": "select memo from trade, desk_over", "format": "csv"}`); !strings.Contains(got, "csv-sheet") {
		t.Errorf("an error about the result is lost: %s", got)
	}

	config, err := pgconn.ParseConfig(r.url("desk", usersPassword))
	must(t, err)
	warnings := make(chan string, 100)
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) {
		warnings <- fmt.Sprint(n.Code, " ", n.Message, n.Detail, n.Hint)
	}
	subscriber, err := pgconn.ConnectConfig(patience(t), config)
	must(t, err)
	rows, out := io.Pipe()
	go func(ctx context.Context) {
		_, err := subscriber.CopyTo(ctx, out, "copy (select * from changes('desk_over')) to stdout")
		warnings <- fmt.Sprint(err)
		out.CloseWithError(errors.Join(err, subscriber.Close(ctx)))
	}(patience(t))
	_, err = rows.Read(make([]byte, 1))
	must(t, err)
	go func() { _, _ = io.Copy(io.Discard, rows) }()

	r.write("update secret set pin = 'hunter2'")
	isWithheld := func(query, got string) {
		t.Helper()
		if !strings.Contains(got, "22P02; the message is withheld") || strings.Contains(got, "hunter2") {
			t.Errorf("%s: %s", query, got)
		}
	}
	isWithheld("the warning", <-warnings)
	for _, query := range []string{
		"table exposure", "table desk_over", "table open_limits", "refresh materialized view desk_over", "copy (select * from changes('exposure')) to stdout",
		"select problem, remedy from daybreak.views where name = 'desk_over'", "begin; update trade set id = count from desk_over",
	} {
		admin.expect(query, ".*hunter2.*")
		isWithheld(query, desk.ask(query))
		admin.define("rollback")
		desk.define("rollback")
	}
	desk.expect("table desk_memos", `22P02 .*"=1".*`)
}
