package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"daybreak/e2e/rig"
)

// The accounts take 4 MB to copy. The history has no key, and many equal rows.
const bankSchema = `
create table accounts (id int primary key, balance bigint, filler text);
insert into accounts select i, 0, repeat('x', 200) from generate_series(0, 19999) i;
create table tellers (id int primary key, balance bigint);
insert into tellers select i, 0 from generate_series(0, 9) i;
create table branch (id int primary key, balance bigint, payments bigint);
insert into branch values (0, 0, 0);
create table history (teller int, amount bigint) partition by range (teller);
create table history_low partition of history for values from (0) to (5);
create table history_high partition of history for values from (5) to (10);
alter table history_low replica identity full;
alter table history_high replica identity full`

// payment adds an amount to each of the four totals.
const payment = `
update accounts set balance = balance + %[1]d where id = %[2]d;
update tellers set balance = balance + %[1]d where id = %[3]d;
update branch set balance = balance + %[1]d, payments = payments + 1;
insert into history values (%[3]d, %[1]d)`

var totals = []struct{ view, query string }{
	{"of_accounts", "select sum(balance) as total from accounts"},
	{"of_tellers", "select sum(balance) as total from tellers"},
	{"of_branch", "select sum(balance) as total, sum(payments) as payments from branch"},
	{"of_history", "select coalesce(sum(amount), 0) as total from history"},
}

const selectTotals = "select b.payments, a.total, t.total, b.total, h.total from "

var (
	totalsOfTables = selectTotals + fmt.Sprintf("(%s) a, (%s) t, (%s) b, (%s) h", totals[0].query, totals[1].query, totals[2].query, totals[3].query)
	totalsOfViews  = selectTotals + "of_accounts a, of_tellers t, of_branch b, of_history h"
)

// rewriteAccounts changes rows without sending them, so the table has to be copied again.
const rewriteAccounts = "alter table accounts alter balance type bigint using balance + case id when 0 then 1 when 1 then -1 else 0 end"

// migrations each keep the totals equal, in one transaction. Most move money in a way that sends no rows.
var migrations = []struct{ name, sql string }{
	{"add a column", "alter table accounts drop if exists extra; alter table accounts add extra int default 7"},
	{"drop a column", "alter table tellers add if not exists note text default 'none'; alter table tellers drop note"},
	{"rename columns", "alter table accounts rename filler to padding; update accounts set padding = padding where id = 0; alter table accounts rename padding to filler"},
	{"index", "drop index if exists by_balance; create index by_balance on accounts (balance)"},
	{"retype a column", `alter table tellers alter balance type bigint using balance + 1;
		update accounts set balance = balance + 10 where id = 0; update branch set balance = balance + 10; insert into history values (0, 10)`},
	{"replace a column", `alter table branch drop balance; alter table branch add balance bigint default 5;
		update accounts set balance = balance + 5 - (select sum(balance) from accounts) where id = 0;
		update tellers set balance = 5 * (id = 0)::int; truncate history; insert into history values (0, 5)`},
	{"swap a table", `create table fresh (id int primary key, balance bigint); insert into fresh select 9 - id, balance from tellers;
		drop table tellers; alter table fresh rename to tellers`},
	{"replace a partition", `insert into history select 0, coalesce(sum(amount), 0) from history_high; drop table history_high;
		create table history_high partition of history for values from (5) to (10); alter table history_high replica identity full`},
	{"detach and attach", `alter table history detach partition history_low; insert into history_low values (0, 3), (1, -3);
		alter table history attach partition history_low for values from (0) to (5)`},
	{"truncate", "truncate history; insert into history select id, balance from tellers"},
}

// bank is a workload whose four totals are equal after every commit.
type bank struct {
	url string
	// paid counts the payments whose commits were acknowledged.
	paid atomic.Int64
}

// pay makes payments until ctx ends, whatever happens to the server.
func (b *bank) pay(ctx context.Context, random *rand.Rand) {
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		conn, err := rig.Connect(ctx, b.url)
		if err != nil {
			continue
		}
		for rig.Exec(ctx, conn, fmt.Sprintf(payment, random.IntN(19)-9, random.IntN(20000), random.IntN(10))) == nil {
			b.paid.Add(1)
			time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
		}
		conn.Close(ctx)
	}
}

// migrate takes its locks in the order of a payment.
func (b *bank) migrate(ctx context.Context, sql string) error {
	conn, err := rig.Connect(ctx, b.url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return rig.Exec(ctx, conn, "lock accounts, tellers, branch, history; "+sql)
}

// auditor reads the totals again and again.
type auditor struct {
	query       string
	consistency rig.Consistency
	// payments is the count in its last read, and reads counts those that were checked.
	payments, reads atomic.Int64
	// refusals counts those that found a shard missing.
	refusals atomic.Int64
}

// audit returns when ctx ends or a read is wrong. Only a lost connection or a missing shard is excused.
func (a *auditor) audit(ctx context.Context, server func() *rig.Pipeline, b *bank) error {
	session := func(conn *pgconn.PgConn) error {
		defer conn.Close(ctx)
		for least := int64(0); ; time.Sleep(10 * time.Millisecond) {
			if a.consistency == rig.Strict {
				least = max(least, b.paid.Load())
			}
			answer, lost := rig.Ask(ctx, conn, a.query)
			if lost != nil || ctx.Err() != nil || answer.Err != nil && answer.Err.Code == "57P01" { // The server is being stopped.
				return nil
			}
			if isMissingShard(answer.Err) {
				a.refusals.Add(1)
				continue
			}
			if len(answer.Rows) != 1 || answer.Rows[0][1] == rig.Null || len(slices.Compact(slices.Clone(answer.Rows[0][1:]))) != 1 {
				return fmt.Errorf("a %s read did not find four equal totals: %v\n%s", a.consistency, answer, a.query)
			}
			payments, _ := strconv.ParseInt(answer.Rows[0][0], 10, 64)
			if payments < least {
				return fmt.Errorf("a %s read saw %d payments, when there had been %d\n%s", a.consistency, payments, least, a.query)
			}
			least = payments
			a.payments.Store(payments)
			a.reads.Add(1)
		}
	}
	for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		if conn, down := server().Connect(ctx, a.consistency); down == nil {
			if err := session(conn); err != nil {
				return err
			}
		}
	}
	return nil
}
