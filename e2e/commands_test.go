package e2e

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"daybreak/e2e/rig"
	"daybreak/internal/testenv"
)

// command runs one of daybreak's commands, checks its exit status and that it prints the phrases, and returns the output.
func command(t *testing.T, p *rig.Pipeline, line string, status int, phrases ...string) string {
	t.Helper()
	words := strings.Fields(line)
	output, got, err := p.Command(patience(t), words[0], words[1:]...)
	if err != nil || got != status || strings.Contains(output, password) {
		t.Fatalf("daybreak %s: exit status %d, want %d; %v\n%s", words[0], got, status, err, output)
	}
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), phrase) {
			t.Fatalf("daybreak %s does not say %q:\n%s", words[0], phrase, output)
		}
	}
	return output
}

const countMade = `select (select count(*) from pg_publication) || ' ' || (select count(*) from pg_replication_slots where database = current_database())`

func TestFromDoctorToTeardown(t *testing.T) {
	t.Parallel()
	onBothLogs(t, func(t *testing.T, p *rig.Pipeline) {
		source := connect(t, p.Source)
		made := func(want string) {
			t.Helper()
			if got := value(t, source, countMade); got != want {
				t.Fatalf("publications and slots: %s, want %s", got, want)
			}
		}
		must(t, rig.Exec(patience(t), source, `
			create table orders (id int primary key); insert into orders select generate_series(1, 1234); create table "No key" (n int)`))
		const remedy = `ALTER TABLE "public"."No key" REPLICA IDENTITY FULL`
		for range 2 {
			command(t, p, "doctor", 0, "will be created", "tables to follow: 1", remedy, "does not exist", "for data", "working space")
		}
		if _, err := os.Stat(p.Data); err == nil {
			t.Error("doctor made the data directory")
		}
		made("0 0")

		must(t, p.Start(patience(t), rig.Aggregate, rig.Capture))
		daybreak := connectStrict(t, p)
		value(t, daybreak, "select count(*) from orders")
		command(t, p, "status", 0, "is in use; WAL retained:", "(limit 4.0 GiB)", "behind the source", "public.orders live 1,234", "public.No key left out", remedy)
		command(t, p, "verify", 0, "public.orders: equal", "public.No key: left out")
		command(t, p, "verify --tables No*", 1, "tables equal: 0")
		command(t, p, "teardown", 1, "in use", "stop daybreak")
		command(t, p, "doctor", 0, "log: ok source: ok", "is in use")
		must(t, rig.Exec(patience(t), source, remedy))
		await(t, "the table to join", func() bool {
			return value(t, daybreak, "select count(*) from daybreak.tables where state = 'live'") == "2"
		})
		if answer, _ := rig.Ask(patience(t), daybreak, "create materialized view v as table daybreak.tables"); answer.Err == nil || answer.Err.Code != "0A000" {
			t.Errorf("a view of daybreak.tables: %v", answer)
		}

		other := newPipeline(t)
		other.Data, other.Log = p.Data, p.Log
		command(t, other, "doctor", 3, "the log belongs to another database")

		must(t, p.Stop(rig.Capture))
		await(t, "the slot to be free", func() bool {
			return value(t, source, "select count(*) from pg_replication_slots where active and database = current_database()") == "0"
		})
		command(t, p, "status", 0, "NOT IN USE")
		command(t, p, "verify", 1, "no capture is reading")
		command(t, p, "teardown --name other", 0, "There is no slot", "There is no publication")
		made("1 1")
		name := value(t, source, "select pubname from pg_publication")
		command(t, p, "teardown", 0, "Removed the slot", "Removed the publication")
		command(t, p, "teardown", 0, "There is no slot", "There is no publication")
		made("0 0")
		must(t, rig.Exec(patience(t), source, "create publication "+name+" for table orders"))
		command(t, p, "teardown", 0, "Kept the publication")
		made("1 0")
	})
}

func TestDoctorListsEveryFault(t *testing.T) {
	t.Parallel()
	p := newPipeline(t)
	must(t, rig.Psql(patience(t), p.Source, `create role patient login password '`+password+`';
		create table orders as select generate_series(1, 100000) id; alter table orders add primary key (id)`))
	command(t, p, "doctor --memory-limit 1MB", 3, "raise --memory-limit")
	command(t, p, "doctor --memory-limit 50MB", 0, "little room")
	command(t, p, "status --listen "+testenv.UnusedAddr(t), 1, "does not exist", "no aggregator answers")

	u, err := url.Parse(p.Source)
	must(t, err)
	u.User = url.UserPassword("patient", password)
	p.Source = u.String()
	must(t, os.WriteFile(p.Data, nil, 0o600))
	command(t, p, "doctor", 3, "cannot write in "+filepath.Join(p.Data, "log"), `ALTER ROLE "patient" REPLICATION`, `GRANT SELECT ON "public"."orders"`)
	p.Log = "kafka://" + testenv.UnusedAddr(t) + "/shop"
	u.Host = testenv.UnusedAddr(t)
	p.Source = u.String()
	command(t, p, "doctor", 3, "check that the broker is running", "check the host")
}

func TestHelpIsACommandToo(t *testing.T) {
	t.Parallel()
	for want, words := range map[string][]string{"Commands:": {"help"}, "--hand-over": {"help", "aggregate"}} {
		process, err := rig.Spawn(nil, binary(t), words...)
		if output, succeeded := ended(t, process, err); !succeeded || !strings.Contains(output, want) {
			t.Errorf("%q: want %q in:\n%s", words, want, output)
		}
	}
}
