package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"daybreak/e2e/rig"
)

// refused checks that a statement fails with a SQLSTATE, and a message or hint that has some text.
func refused(t *testing.T, conn *pgconn.PgConn, statement, code, text string) {
	t.Helper()
	answer, err := rig.Ask(patience(t), conn, statement)
	must(t, err)
	if e := answer.Err; e == nil || e.Code != code || !strings.Contains(e.Message+e.Hint, text) {
		t.Errorf("%s: %v; want %s with %q", statement, answer, code, text)
	}
}

func TestAsOfReadsEveryCommit(t *testing.T) {
	t.Parallel()
	t.Run("whole", func(t *testing.T) {
		t.Parallel()
		p := newPipeline(t)
		readEveryCommit(t, p, func() *rig.Pipeline {
			must(t, p.Start(patience(t), rig.Run))
			return p
		})
	})
	t.Run("shards", func(t *testing.T) {
		t.Parallel()
		p := newShardedPipeline(t, "account=id,note=account", 3)
		readEveryCommit(t, p, func() *rig.Pipeline {
			must(t, p.Start(patience(t), rig.Capture))
			node := startNode(t, p, "a")
			awaitShards(t, node, 3, 1)
			return node
		})
	})
}

// readEveryCommit calls start once there are tables. That returns what to read them from.
func readEveryCommit(t *testing.T, p *rig.Pipeline, start func() *rig.Pipeline) {
	r := rand.New(rand.NewPCG(*seed, 0))
	source := connect(t, p.Source)
	must(t, rig.Exec(patience(t), source, `
		create table account (id int primary key, kind int, balance numeric);
		create table note (account int, text text); alter table note replica identity full;
		insert into account select i, i % 3, 0 from generate_series(1, 50) i`))
	tooEarly := value(t, source, "select pg_current_wal_insert_lsn()")
	daybreak := connectStrict(t, start())
	const kinds = "select kind, sum(balance), count(text) from account left join note on account = id group by kind"
	must(t, rig.Exec(patience(t), daybreak, "create materialized view kinds as "+kinds+"; create materialized view best as select max(sum) from kinds"))
	reads := map[string]string{"table account": "table account", "table note": "table note", "table kinds": kinds, kinds: kinds,
		"table best": "select max(sum) from (" + kinds + ") k", "select * from account where id = 7": "select * from account where id = 7"}

	past := map[string]map[string]rig.Answer{}
	for round := range 60 {
		change := []string{
			"update account set balance = balance + %[1]d where id %% 7 = %[1]d %% 7", "insert into note values (%[1]d, 'note %[1]d'), (7, 'twin')",
			"delete from note where account < %d", "update account set kind = kind + 1 where id = %d",
		}[r.IntN(4)]
		if round == 40 {
			change = "truncate note; update account set balance = %d"
		}
		if round == 20 {
			value(t, daybreak, "select 1")
			must(t, rig.Exec(patience(t), source, "alter table account add owner text default 'me'"))
			value(t, daybreak, "select 1")
		}
		results, err := source.Exec(patience(t), fmt.Sprintf("begin;"+change+"; commit; select pg_current_wal_insert_lsn(), clock_timestamp()", 1+r.IntN(50))).ReadAll()
		must(t, err)
		at := string(results[len(results)-1].Rows[0][round%2])
		past[at] = map[string]rig.Answer{}
		for read, judge := range reads {
			past[at][read], err = rig.Ask(patience(t), source, judge)
			must(t, err)
		}
	}
	for at, answers := range past {
		must(t, rig.Exec(patience(t), daybreak, "set daybreak.as_of = '"+at+"'"))
		for read, want := range answers {
			got, err := rig.Ask(patience(t), daybreak, read)
			must(t, err)
			if err := got.Equal(want, false); err != nil {
				t.Fatalf("%s as of %s:\n%v", read, at, err)
			}
		}
		if strings.Contains(at, "/") && value(t, daybreak, "select daybreak_lsn()") != at || !strings.Contains(at, "/") && value(t, daybreak, "select now()") != at {
			t.Fatalf("the state as of %s tells of another position", at)
		}
	}
	must(t, rig.Exec(patience(t), daybreak, "reset daybreak.as_of"))
	refused(t, daybreak, "set daybreak.as_of = '"+tooEarly+"'; table account", "72000", "the earliest is")
	refused(t, daybreak, "set daybreak.as_of = '2999-01-01'; table account", "22023", "still to come")
	refused(t, daybreak, "set daybreak.as_of = 'soon'", "22023", "Give an LSN")
	refused(t, daybreak, "begin isolation level repeatable read; select 1; set daybreak.as_of = '0/1'", "25001", "cannot change")
}

func TestHistoryEndsAfterItsSpan(t *testing.T) {
	t.Parallel()
	p := newPipeline(t)
	source := connect(t, p.Source)
	must(t, rig.Exec(patience(t), source, "create table t (id int primary key)"))
	p.Flags = []string{"--history", "1s"}
	must(t, p.Start(patience(t), rig.Run))
	daybreak := connectStrict(t, p)
	then := value(t, daybreak, "select now() from (select count(*) from t) c")
	await(t, "the state to be forgotten", func() bool {
		answer, err := rig.Ask(patience(t), daybreak, "set local daybreak.as_of = '"+then+"'; table t")
		must(t, err)
		return answer.Err != nil && answer.Err.Code == "72000"
	})
}
