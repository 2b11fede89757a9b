package e2e

import (
	"net"
	"net/url"
	"strings"
	"testing"

	"daybreak/e2e/rig"
	"daybreak/internal/localpg"
	"daybreak/internal/testenv"
)

// password must never be printed.
const password = "correct-horse"

func TestSetupFaultsAreExplainedAndLeaveNothing(t *testing.T) {
	t.Parallel()
	fit := testenv.Postgres(t)
	unfit := testenv.Postgres(t, "wal_level=replica", "max_slot_wal_keep_size=-1")
	unbounded := testenv.Postgres(t, "max_slot_wal_keep_size=-1")
	for _, server := range []*localpg.Server{fit, unfit, unbounded} {
		must(t, rig.Psql(patience(t), server.URL("postgres"), `
			create role plain login password '`+password+`';
			create role replicator login replication password '`+password+`';
			create table orders as select n as id, md5(n::text) as note from generate_series(1, 200000) n;
			alter table orders add primary key (id);
			analyze;`))
	}
	as := func(server *localpg.Server, user string) string {
		u, err := url.Parse(server.URL("postgres"))
		must(t, err)
		u.User = url.UserPassword(user, password)
		return u.String()
	}
	good, refusing := fit.URL("postgres"), testenv.UnusedAddr(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()

	for _, c := range []struct {
		name   string
		server *localpg.Server
		args   []string
		want   []string // the cause and the remedy
	}{
		{"no source", fit, nil, []string{"--source"}},
		{"URL without its flag", fit, []string{as(fit, "plain")}, []string{"unexpected argument"}},
		{"malformed URL", fit, []string{"--source", "postgres://plain:" + password + "@127.0.0.1:port/shop"}, []string{"--source", "postgres://"}},
		{"wrong password", fit, []string{"--source", as(fit, "postgres")}, []string{"password authentication failed", "--source"}},
		{"wrong database", fit, []string{"--source", fit.URL("shpo")}, []string{`"shpo" does not exist`, "--source"}},
		{"no logical WAL", unfit, []string{"--source", unfit.URL("postgres")}, []string{"wal_level", "logical", "restart"}},
		{"unbounded WAL", unbounded, []string{"--source", unbounded.URL("postgres")}, []string{"max_slot_wal_keep_size", "--allow-unbounded-wal"}},
		{"no REPLICATION", fit, []string{"--source", as(fit, "plain")}, []string{"ALTER ROLE", "REPLICATION"}},
		{"no SELECT", fit, []string{"--source", as(fit, "replicator")}, []string{"GRANT SELECT", "orders"}},
		{"all at once", unfit, []string{"--source", as(unfit, "plain")}, []string{"wal_level", "max_slot_wal_keep_size", "REPLICATION", "GRANT SELECT"}},
		{"no such table", fit, []string{"--source", good, "--tables", "oders"}, []string{"oders", "--tables"}},
		{"too little memory", fit, []string{"--source", good, "--memory-limit", "1MB"}, []string{"orders", "--memory-limit", "--exclude-tables"}},
		{"mistyped log URL", fit, []string{"--source", good, "--log", "kafak://u:" + password + "@" + refusing + "/shop"}, []string{"kafka://"}},
		{"data is a file", fit, []string{"--source", good, "--data", binary(t)}, []string{"--data", "not a directory"}},
		{"port in use", fit, []string{"--source", good, "--http", taken.Addr().String()}, []string{"already in use", "--http"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			env := []string{"DAYBREAK_DATA=" + t.TempDir(), "DAYBREAK_LISTEN=127.0.0.1:0", "DAYBREAK_HTTP=127.0.0.1:0"}
			process, err := rig.Spawn(env, binary(t), append([]string{"run"}, c.args...)...)
			must(t, err)
			select {
			case <-process.Exited():
			case <-patience(t).Done():
				t.Fatalf("it is still running (%v):\n%s", process.Kill(), process.Output())
			}
			output := process.Output()
			t.Log(output)
			if process.Wait() == nil {
				t.Error("it exited with success")
			}
			_, message, _ := strings.Cut("\n"+output, "\ndaybreak: ")
			for _, want := range c.want {
				if !strings.Contains(message, want) {
					t.Errorf("the message lacks %q", want)
				}
			}
			superuser, _ := url.Parse(c.server.URL("postgres"))
			if secret, _ := superuser.User.Password(); strings.Contains(output, password) || strings.Contains(output, secret) {
				t.Error("a password was printed")
			}
			const made = "select (select count(*) from pg_replication_slots) + (select count(*) from pg_publication)"
			if n := value(t, connect(t, superuser.String()), made); n != "0" {
				t.Errorf("%s slots and publications are left", n)
			}
		})
	}

	t.Run("unbounded WAL, allowed", func(t *testing.T) {
		p := newPipeline(t)
		p.Source, p.Flags = unbounded.URL("postgres"), []string{"--allow-unbounded-wal"}
		must(t, p.Start(patience(t), rig.Run))
		if n := value(t, connectStrict(t, p), "select count(*) from orders"); n != "200000" {
			t.Errorf("got %s orders", n)
		}
	})
}
