package aggregator_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"go.uber.org/goleak"

	"daybreak/aggregator"
	"daybreak/changelog"
	"daybreak/changelog/filelog"
	"daybreak/internal/calendar"
	"daybreak/internal/frame"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// orphan is an aggregator whose capture has stopped, so that a strict read waits for ever.
type orphan struct {
	*aggregator.Aggregator
	*testing.T
	stop func()
}

func serveOrphan(t testing.TB, age time.Duration) (_ *aggregator.Aggregator, stop func()) {
	log, err := filelog.Open(t.TempDir())
	must(t, err)
	writer, err := changelog.OpenWriter(t.Context(), log)
	must(t, err)
	must(t, writer.Write(t.Context(), &frame.Catalog{Database: "d"}, &frame.Mark{LSN: 1, Time: calendar.FromTime(time.Now().Add(-age))}))
	a, err := aggregator.Listen(aggregator.Config{Listen: "127.0.0.1:0", HTTP: "127.0.0.1:0", Flight: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func(dir string) { ended <- a.Run(ctx, log, aggregator.OwnCheckpoints(dir)) }(t.TempDir())
	t.Cleanup(func() {
		stop()
		must(t, errors.Join(<-ended, a.Close(), log.Close()))
	})
	return a, stop
}

func startOrphan(t *testing.T, age time.Duration) orphan {
	a, stop := serveOrphan(t, age)
	o := orphan{a, t, stop}
	o.await("readiness", func() bool { return o.status("/readyz") == http.StatusOK })
	return o
}

func (o orphan) await(what string, happened func() bool) {
	o.Helper()
	for start := time.Now(); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			o.Fatalf("still waiting for %s", what)
		}
	}
}

// awaitWaiting waits until so many statements are waiting for the source.
func (o orphan) awaitWaiting(statements int) {
	o.Helper()
	stacks := make([]byte, 1<<20)
	o.await(fmt.Sprint(statements, " waiting statements"), func() bool {
		return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "(*Session).admit(") == statements
	})
}

func (o orphan) status(path string) int {
	defer http.DefaultClient.CloseIdleConnections()
	response, err := http.Get("http://" + o.HTTPAddr() + path)
	must(o.T, err)
	defer response.Body.Close()
	return response.StatusCode
}

func (o orphan) dial(options string, notice pgconn.NoticeHandler) (*pgconn.PgConn, error) {
	config, err := pgconn.ParseConfig("postgres://me@" + o.Addr() + "/any?sslmode=disable")
	must(o.T, err)
	config.RuntimeParams["options"], config.OnNotice = options, notice
	conn, err := pgconn.ConnectConfig(o.Context(), config)
	if err == nil {
		o.Cleanup(func() { conn.Close(context.Background()) })
	}
	return conn, err
}

func (o orphan) connect(options string) *pgconn.PgConn {
	conn, err := o.dial(options, nil)
	must(o.T, err)
	return conn
}

// outcome is an error's code, message and hint, or else the last value of a text's results.
func outcome(results []*pgconn.Result, err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return fmt.Sprintf("%s %s. %s", refusal.Code, refusal.Message, refusal.Hint)
	} else if err != nil || len(results[len(results)-1].Rows) == 0 {
		return fmt.Sprint(err)
	}
	return string(results[len(results)-1].Rows[0][0])
}

func (o orphan) check(got, want string) {
	o.Helper()
	if !strings.HasPrefix(got, want) {
		o.Errorf("got %q, want %q", got, want)
	}
}

func (o orphan) expect(conn *pgconn.PgConn, text, want string) {
	o.Helper()
	o.check(outcome(conn.Exec(o.Context(), text).ReadAll()), want)
}

const strict = "-c daybreak.consistency=strict"

func TestListenRefusals(t *testing.T) {
	o := startOrphan(t, 0)
	for address, want := range map[string]string{
		":0": "not a loopback address", "0.0.0.0:0": "not a loopback address", "7432": "give a host and port", o.Addr(): "already in use",
	} {
		for _, config := range []aggregator.Config{{Listen: address, HTTP: "127.0.0.1:0"}, {Listen: "127.0.0.1:0", HTTP: address}} {
			if _, err := aggregator.Listen(config); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%+v: %v", config, err)
			}
		}
	}
	if status := o.status("/healthz"); status != http.StatusOK {
		t.Errorf("/healthz: %d", status)
	}
}

func TestRefusalsNameTheStatement(t *testing.T) {
	o := startOrphan(t, 0)
	for text, want := range map[string]string{
		"insert into t values (1)":                            "0A000 INSERT is not supported. Make the change on the source",
		"with w as (select 1) delete from t":                  "0A000 DELETE is not supported. Make the change on the source",
		"/* c */ create temp table t (i int)":                 "0A000 CREATE TABLE is not supported. Make the change on the source",
		"select 1; alter materialized view v set schema s":    "0A000 ALTER MATERIALIZED VIEW other than RENAME TO is not supported. Drop the view",
		"create or replace view v as select 1":                "0A000 CREATE VIEW is not supported. Use CREATE MATERIALIZED VIEW",
		"-- c\nvacuum":                                        "0A000 VACUUM is not supported",
		"begin; commit and chain":                             "0A000 AND CHAIN is not supported",
		"begin; create materialized view v as select 1":       "25001 CREATE MATERIALIZED VIEW cannot run inside a transaction block",
		"set transaction read only; drop materialized view v": "25006 cannot execute DROP MATERIALIZED VIEW",
		"set datestyle = german":                              `0A000 setting DateStyle to "german" is not supported. daybreak supports only ISO`,
		"set client_encoding = latin1":                        "0A000 setting client_encoding",
		"set intervalstyle = iso_8601":                        "0A000 setting IntervalStyle",
		"set extra_float_digits = 0":                          "0A000 setting extra_float_digits",
		"set daybreak.consistency = eventual":                 "22023 invalid value",
		"set daybreak.consistensy = strict":                   "42704 unrecognized",
	} {
		o.expect(o.connect(""), text, want)
	}
}

func TestStartupOptions(t *testing.T) {
	o := startOrphan(t, 0)
	conn := o.connect(`-c application_name=a\ b  --statement-timeout=1min -cTimeZone=europe/oslo`)
	o.expect(conn, "set application_name = c; reset all; show application_name", "a b")
	o.expect(conn, "show statement_timeout", "1min")
	o.check(conn.ParameterStatus("TimeZone"), "Europe/Oslo")
	for options, want := range map[string]string{"-c datestyle=sql": "0A000", "-x": "42601", "-c nope=1": "42704"} {
		_, err := o.dial(options, nil)
		o.check(outcome(nil, err), want)
	}
}

func TestStaleAnswers(t *testing.T) {
	for age, want := range map[time.Duration]int{5 * time.Second: 0, time.Hour: 1} {
		o := startOrphan(t, age)
		var warnings []string
		conn, err := o.dial("", func(_ *pgconn.PgConn, n *pgconn.Notice) { warnings = append(warnings, n.Severity+" "+n.Message) })
		must(t, err)
		o.expect(conn, "select 1", "1")
		if len(warnings) != want || want > 0 && !strings.HasPrefix(warnings[0], "WARNING the data is 1h0m") {
			t.Errorf("at %v the warnings are %q", age, warnings)
		}
		o.expect(conn, "set daybreak.max_staleness = '2h'; select 1", "1")
		o.expect(conn, "set daybreak.max_staleness = '1s'; select 1", "55000 the data is ")
	}
}

func TestWaitingStatementsEnd(t *testing.T) {
	o := startOrphan(t, 0)
	conn := o.connect(strict)
	o.expect(conn, "set statement_timeout = 10; select 1", "57014 canceling statement due to statement timeout")

	must(t, conn.CancelRequest(t.Context())) // One that finds nothing to cancel has no effect.
	results := conn.Exec(t.Context(), "select 1")
	o.awaitWaiting(1)
	must(t, conn.CancelRequest(t.Context()))
	o.check(outcome(results.ReadAll()), "57014 canceling statement due to user request")
	o.expect(conn, "set daybreak.consistency = latest; select 1", "1")

	leaver := o.connect(strict).Conn()
	frontend := pgproto3.NewFrontend(leaver, leaver)
	frontend.Send(&pgproto3.Query{String: "select 1"})
	must(t, frontend.Flush())
	o.awaitWaiting(1)
	frontend.Send(&pgproto3.Terminate{})
	must(t, errors.Join(frontend.Flush(), leaver.Close()))
	o.awaitWaiting(0)

	results = o.connect(strict).Exec(t.Context(), "select 1")
	o.awaitWaiting(1)
	o.stop()
	o.check(outcome(results.ReadAll()), "57P01")
	_, err := conn.ReceiveMessage(t.Context())
	o.check(outcome(nil, err), "57P01")
}

func TestWhatIsSentDuringALongStatementIsKept(t *testing.T) {
	o := startOrphan(t, 0)
	frontend := o.connect(strict + " -c statement_timeout=800").Frontend()
	for _, text := range []string{"select 1", "show statement_timeout"} {
		frontend.Send(&pgproto3.Query{String: text})
		must(t, frontend.Flush())
		o.awaitWaiting(1)
	}
	for {
		reply, err := frontend.Receive()
		must(t, err)
		if row, ok := reply.(*pgproto3.DataRow); ok {
			o.check(string(row.Values[0]), "800ms")
			return
		}
	}
}

func TestLimits(t *testing.T) {
	o := startOrphan(t, 0)
	o.expect(o.connect(""), "select 1"+strings.Repeat(" ", 16<<20), "54000 a message of")

	stranger := o.connect("").Conn()
	_, err := io.WriteString(stranger, "?\x00\x00\x00\x04")
	must(t, err)
	reply, err := io.ReadAll(stranger)
	if err != nil || !strings.Contains(string(reply), "08P01") {
		t.Errorf("an unknown message gets %q, %v", reply, err)
	}
	must(t, stranger.Close())

	o = startOrphan(t, 0)
	var last *pgconn.PgConn
	for range 1000 {
		last = o.connect("")
	}
	_, err = o.dial("", nil)
	o.check(outcome(nil, err), "53300")
	must(t, last.Close(t.Context()))
	o.await("a free place", func() bool {
		_, err := o.dial("", nil)
		return err == nil
	})
}
