package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"daybreak/e2e/rig"
	"daybreak/internal/testenv"
)

// startReplicas starts two machines on one topic, each with a capture and an aggregator. The second capture stands by.
func startReplicas(t *testing.T, schema string) []*rig.Pipeline {
	first := newPipeline(t)
	second := pipelineOn(t, first.Source)
	first.Log = fmt.Sprintf("kafka://%s/e2e-%s", testenv.Kafka(t).Addr, rand.Text())
	second.Log = first.Log
	must(t, rig.Psql(patience(t), first.Source, schema))
	must(t, first.Start(patience(t), rig.Capture, rig.Aggregate))
	value(t, connectStrict(t, first), "select daybreak_lsn()")
	must(t, second.Start(patience(t), rig.Capture, rig.Aggregate))
	return []*rig.Pipeline{first, second}
}

func TestReplicasShareDefinitions(t *testing.T) {
	t.Parallel()
	replicas := startReplicas(t, "create table t (id int primary key, n int); insert into t select i, i % 10 from generate_series(1, 100000) i")
	one, other := connectStrict(t, replicas[0]), connectStrict(t, replicas[1])
	for _, step := range []struct{ statement, query, want string }{
		{"create function scaled(n int) returns int language sql immutable return n * 2", "select scaled(4)", "8"},
		{"create materialized view v as select id, scaled(n) as n from t", "select sum(n) from v", "900000"},
		{"create materialized view w as select count(distinct id + n) as k, max(n) as most from v", "select most from w", "18"},
		{"create or replace function scaled(n int) returns int language sql immutable return n * 3", "select most from w", "27"},
		{"alter materialized view w rename to x", "select most from x", "27"},
		{"drop materialized view v cascade", "select count(*) from daybreak.views", "0"},
	} {
		must(t, rig.Exec(patience(t), one, step.statement))
		// Drivers prepare a statement before they run it.
		result := other.ExecParams(patience(t), step.query, nil, nil, nil, nil).Read()
		if must(t, result.Err); string(result.Rows[0][0]) != step.want {
			t.Fatalf("after %s, the other replica answers %s with %s, want %s", step.statement, step.query, result.Rows[0][0], step.want)
		}
		one, other = other, one
	}

	// A script behind a load balancer, which asks for no consistency.
	var conns [2]*pgconn.PgConn
	for i, p := range replicas {
		addr, _ := p.Addrs()
		conns[i] = connect(t, rig.URL(addr, rig.Latest))
	}
	for i, statement := range slices.Repeat([]string{
		"create materialized view a as select n, count(distinct id) from t group by n",
		"create materialized view b as select count(*) from a",
		"drop materialized view b, a",
	}, 3) {
		must(t, rig.Exec(patience(t), conns[i%2], statement))
	}
}

func TestReplicasAnswerAlikeThroughKills(t *testing.T) {
	t.Parallel()
	replicas := startReplicas(t, bankSchema)
	for i, total := range totals {
		must(t, rig.Exec(patience(t), connectStrict(t, replicas[i%2]), "create materialized view "+total.view+" as "+total.query))
	}
	ctx, stop := context.WithCancel(t.Context())
	group, running := errgroup.WithContext(ctx)
	defer func() {
		if stop(); group.Wait() != nil {
			t.Error(group.Wait())
		}
	}()
	b := &bank{url: replicas[0].Source}
	group.Go(func() error {
		b.pay(running, mathrand.New(mathrand.NewPCG(*seed, 1)))
		return nil
	})
	var auditors [2][]*auditor
	for i, p := range replicas {
		auditors[i] = []*auditor{{query: totalsOfViews, consistency: rig.Strict}, {query: totalsOfTables, consistency: rig.Latest}}
		for _, a := range auditors[i] {
			group.Go(func() error { return a.audit(running, func() *rig.Pipeline { return p }, b) })
		}
	}
	advance := func(auditors ...[]*auditor) {
		t.Helper()
		paid := b.paid.Load() + 5
		await(t, "the readers to see new payments", func() bool {
			if running.Err() != nil {
				t.FailNow()
			}
			return !slices.ContainsFunc(slices.Concat(auditors...), func(a *auditor) bool { return a.payments.Load() <= paid })
		})
	}

	for active, p := range replicas {
		_, err := replicas[1-active].Process(rig.Capture).Await(patience(t), regexp.MustCompile("standing by"))
		must(t, err)
		advance(auditors[:]...)
		must(t, p.Kill(rig.Capture))
		advance(auditors[:]...)
		must(t, p.Kill(rig.Aggregate))
		advance(auditors[1-active])
		must(t, p.Start(patience(t), rig.Capture, rig.Aggregate))
		advance(auditors[:]...)
		answerAlike(t, replicas[1-active], p)
	}
	for _, p := range replicas {
		command(t, p, "verify", 0, "tables equal: 5, different: 0, not compared: 0")
		if line := repair.FindString(p.Output()); line != "" {
			t.Fatalf("something was lost or applied twice, and a new copy hid it: %s", line)
		}
	}
}

// answerAlike checks that one replica, asked for the LSN of another's answer, gives the same.
func answerAlike(t *testing.T, one, other *rig.Pipeline) {
	t.Helper()
	const query = "select daybreak_lsn(), payments, (select sum(id * balance) from accounts), (select count(*) from history) from of_branch"
	first, second := connectStrict(t, one), connectStrict(t, other)
	want, err := rig.Rows(patience(t), first, query)
	must(t, err)
	await(t, "the other replica to move past that LSN", func() bool { return value(t, second, "select payments > "+want[0][1]+" from of_branch") == "t" })
	must(t, rig.Exec(patience(t), second, "set daybreak.as_of = '"+want[0][0]+"'"))
	got, err := rig.Rows(patience(t), second, query)
	must(t, err)
	if payments, _ := strconv.Atoi(want[0][1]); payments == 0 || !slices.Equal(got[0], want[0]) {
		t.Fatalf("one replica answers %q, and the other %q", want[0], got[0])
	}
}
