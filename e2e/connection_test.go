package e2e

import (
	"net/url"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"daybreak/e2e/rig"
	"daybreak/internal/testenv"
)

func awaitOutput(t *testing.T, p *rig.Pipeline, phrase string) {
	t.Helper()
	await(t, "daybreak to say "+phrase, func() bool { return strings.Contains(p.Output(), phrase) })
}

// hasty shortens the time for which the source may be silent.
func hasty(t *testing.T, p *rig.Pipeline) {
	u, err := url.Parse(p.Source)
	must(t, err)
	query := u.Query()
	query.Set("connect_timeout", "3")
	u.RawQuery = query.Encode()
	p.Source = u.String()
}

func TestStagesWaitForServersAndCommandsDoNot(t *testing.T) {
	t.Parallel()
	refusing := testenv.UnusedAddr(t)
	p := pipelineOn(t, "postgres://plain:"+password+"@"+refusing+"/shop")
	must(t, p.Start(patience(t), rig.Run))
	awaitOutput(t, p, "that the server is running")
	command(t, p, "doctor", 3, "refused", "that the server is running")
	command(t, p, "teardown", 1, "refused")
	must(t, p.Stop())

	p.Log = "kafka://u:" + password + "@" + refusing + "/shop"
	must(t, p.Start(patience(t), rig.Capture))
	awaitOutput(t, p, "that the broker is running")
	command(t, p, "doctor", 3, "that the broker is running")
	if must(t, p.Stop()); strings.Contains(p.Output(), password) {
		t.Error("a password was printed")
	}
}

func TestSourceStartsLateAndGoesSilent(t *testing.T) {
	t.Parallel()
	p := newPipeline(t)
	source := connect(t, p.Source)
	must(t, rig.Exec(patience(t), source, "create table t as select n as id, md5(n::text) from generate_series(1, 100000) n; alter table t add primary key (id)"))
	x := proxySource(t, p)
	hasty(t, p)
	server := x.server
	x.lead(testenv.UnusedAddr(t))
	must(t, p.Start(patience(t), rig.Run))
	awaitOutput(t, p, "will try again")

	x.hold(toClient)
	x.lead(server)
	x.pass(t, 1<<20)
	x.mute() // In the middle of the copy, whose process keeps its lock.
	x.open()
	reader := connectStrict(t, p)
	if n := value(t, reader, "select count(*) from t"); n != "100000" {
		t.Errorf("got %s rows", n)
	}
	x.mute()
	must(t, rig.Exec(patience(t), source, "truncate t"))
	if n := value(t, reader, "select count(*) from t"); n != "0" || !strings.Contains(p.Output(), "gone silent") {
		t.Errorf("got %s rows", n)
	}
}

func TestLongWaitIsNoSilence(t *testing.T) {
	t.Parallel()
	p := newPipeline(t)
	writer := connect(t, p.Source)
	must(t, rig.Exec(patience(t), writer, "begin; create table t (id int primary key)"))
	hasty(t, p)
	must(t, p.Start(patience(t), rig.Run))
	// The third warning comes after twice the time that a silent connection is given.
	await(t, "three warnings", func() bool { return strings.Count(p.Output(), "making the slot waits") >= 3 })
	if strings.Contains(p.Output(), "gone silent") {
		t.Error("a connection that was waiting was given up")
	}
}

func TestKafkaStartsLateAndGoesSilent(t *testing.T) {
	t.Parallel()
	p, x := newPipeline(t), newProxy(t)
	broker := testenv.KafkaBehind(t, x.addr)
	source := connect(t, p.Source)
	must(t, rig.Exec(patience(t), source, "create table t (id int primary key)"))
	x.lead(testenv.UnusedAddr(t))
	p.Log = "kafka://" + x.addr + "/late"
	must(t, p.Start(patience(t), rig.Capture))
	awaitOutput(t, p, "waiting for Kafka")
	x.lead(broker.Addr)
	must(t, p.Start(patience(t), rig.Aggregate))
	reader := connectStrict(t, p)
	value(t, reader, "select count(*) from t")
	x.mute()
	must(t, rig.Exec(patience(t), source, "insert into t values (1)"))
	if n := value(t, reader, "select count(*) from t"); n != "1" {
		t.Errorf("got %s rows", n)
	}
}

func TestVerifyGivesWayToAMigration(t *testing.T) {
	t.Parallel()
	p := newPipeline(t)
	source := connect(t, p.Source)
	must(t, rig.Exec(patience(t), source, "create table t as select n as id, md5(n::text) from generate_series(1, 30000) n; alter table t add primary key (id)"))
	must(t, p.Start(patience(t), rig.Run))
	value(t, connectStrict(t, p), "select count(*) from t")
	x := newProxy(t)
	addr, _ := p.Addrs()
	x.lead(addr)
	x.hold(toClient)
	var verifying errgroup.Group
	var output string
	verifying.Go(func() (err error) {
		output, _, err = p.Command(patience(t), "verify", "--listen", x.addr)
		return err
	})
	x.pass(t, 100<<10) // It is now stuck in reading the table.
	must(t, rig.Exec(patience(t), source, "alter table t add note text"))
	x.open()
	if must(t, verifying.Wait()); !strings.Contains(output, "gave way") || !strings.Contains(output, "tables equal: 1,") {
		t.Error(output)
	}
}

func TestOneTablesCopyHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	p := newPipeline(t)
	source := connect(t, p.Source)
	must(t, rig.Exec(patience(t), source, "create table a (id int primary key); create table b (id int primary key, n int); insert into b values (1, 1)"))
	p.Flags = []string{"--hold-back", "10ms"}
	must(t, p.Start(patience(t), rig.Run))
	reader := connectStrict(t, p)
	must(t, rig.Exec(patience(t), reader, "create materialized view of_a as select count(*) from a; create materialized view of_b as select sum(id) from b"))
	must(t, p.Stop())
	must(t, rig.Exec(patience(t), source, "alter table b alter n type bigint; insert into a values (1); insert into b values (2, 2)"))
	must(t, rig.Exec(patience(t), source, "begin; lock b"))
	must(t, p.Start(patience(t), rig.Run))
	reader = connectStrict(t, p)
	if got := value(t, reader, "table of_a") + value(t, reader, "select state from daybreak.tables where name = 'b'"); got != "1copying" {
		t.Errorf("got %s", got)
	}
	must(t, rig.Exec(patience(t), source, "commit"))
	if got := value(t, reader, "table of_b"); got != "3" {
		t.Errorf("got %s", got)
	}
}
