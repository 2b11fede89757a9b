package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"daybreak/e2e/rig"
	"daybreak/e2e/tpch"
)

// startShards starts capture, for three partitions, and two nodes. It returns those once each serves some.
func startShards(t *testing.T, p *rig.Pipeline) []*rig.Pipeline {
	t.Helper()
	must(t, p.Start(patience(t), rig.Capture))
	nodes := []*rig.Pipeline{startNode(t, p, "a"), startNode(t, p, "a")}
	for _, node := range nodes {
		awaitShards(t, node, 3, 2)
	}
	return nodes
}

const needsShuffle = "0A000 this would need a shuffle between shards.*%s.*ClickHouse.*"

func TestShardedTPCH(t *testing.T) {
	t.Parallel()
	p := newShardedPipeline(t, "orders=o_orderkey,lineitem=l_orderkey", 3)
	source := connect(t, p.Source)
	must(t, tpch.Load(patience(t), source, 0.01))
	nodes := startShards(t, p)
	views := tpch.AllViews()
	delete(views, 17)
	followed, err := tpch.Follow(patience(t), source, connectStrict(t, nodes[0]), views, *seed, 2)
	must(t, err)
	t.Logf("%+v", followed)

	r := &viewRig{T: t, Pipeline: nodes[1], source: source, daybreak: connectStrict(t, nodes[1])}
	r.expect("create materialized view q17 as "+tpch.Query(17), fmt.Sprintf(needsShuffle, "merged from all shards"))
	r.equal(tpch.Query(17), "")
	r.equal(tpch.Query(3), "q3")
	r.expect("explain select o_orderpriority, sum(o_totalprice), count(*) from orders group by 1", `As a query: +Part 1, on the shards of partitions 1, 2, 3:`+
		` +Aggregate sum\(o_totalprice\), count\(\) by o_orderpriority +Scan public.orders +Result, on this node:`+
		` +Aggregate sum\(sum\(o_totalprice\)\), sum\(count\(\)\) by o_orderpriority +Scan part 1 As a view:.*`)
}

func (r *viewRig) equal(query, view string) rig.Answer {
	r.Helper()
	answer, err := rig.Compare(patience(r.T), r.source, r.daybreak, query, view)
	if err != nil {
		r.Error(err)
	}
	return answer
}

const shardedFirm = `
	create table desk (id int primary key, name text);
	insert into desk select n, 'desk ' || n from generate_series(0, 7) n;
	create table trade (account int, id int, desk int, amount numeric, rate float8, held interval, note text, pnl float8[], primary key (account, id));
	insert into trade select n % 40, n, n % 5, round(n * 7 % 1000 / 8.0, n % 3), n % 64 / 8.0, n % 9 * interval '1 hour', nullif(chr(97 + n % 7), 'c'), array[n % 8 / 4.0, -n]
		from generate_series(1, 6000) n;
	create table fee (account bigint primary key, desk int, due numeric(8,2));
	insert into fee select n, n % 7, n * 1.25 from generate_series(20, 50) n;
	create table client (id int primary key, account smallint);
	insert into client select n, nullif(n * 7 % 56, 14) from generate_series(1, 20) n;
	create view large_trade as select account, id, amount from trade where amount > 100;
	create view charged as select account, amount from trade where account in (select account from fee);
	create function vector_add(a float8[], b float8[]) returns float8[] strict return array[a[1] + b[1], a[2] + b[2]];
	create aggregate vector_sum(float8[]) (sfunc = vector_add, stype = float8[]);`

const shardedAggregates = `
	create function tally(s int8[], x int) returns int8[] return array[s[1] + coalesce(x, 0), s[2] + 1];
	create function both_tallies(a int8[], b int8[]) returns int8[] strict return array[a[1] + b[1], a[2] + b[2]];
	create function mean_of(s int8[]) returns numeric return s[1]::numeric / nullif(s[2], 0);
	create aggregate mean(int) (sfunc = tally, stype = int8[], initcond = '{0,0}', combinefunc = both_tallies, finalfunc = mean_of);
	create aggregate highest(int) (sfunc = int4larger, stype = int, combinefunc = int4larger);
	create aggregate joined(text) (sfunc = textcat, stype = text, initcond = '')`

// shardedViews are each equal to PostgreSQL's answer, ad hoc and as views.
var shardedViews = []string{
	"select count(*), count(note) notes, sum(amount), avg(amount), min(note), max(amount), sum(held) held, sum(rate) rate, stddev(amount), bool_or(id = 7) from trade",
	"select desk, sum(amount), avg(rate), round(corr(rate, id)::numeric, 9), round(var_pop(rate)::numeric, 9) variance, bit_xor(id) from trade group by desk",
	"select count(*), sum(amount), sum(rate) rate, mean(id), highest(id) from trade where id < 0",
	"select desk, mean(id) filter (where account = 3), highest(id) filter (where account = 3), mean(distinct account) a, mean(distinct id % 9) b from trade group by desk",
	"select desk, count(distinct account), sum(rate) from trade group by desk",
	"select count(distinct note) a, count(distinct account) b, sum(distinct id % 10), string_agg(distinct note, ',' order by note), avg(rate) from trade",
	"select desk, percentile_cont(0.25) within group (order by rate), mode() within group (order by note), md5(joined(note order by id)) from trade group by desk",
	"select desk, note, grouping(desk, note), count(*), sum(amount), vector_sum(pnl) from trade group by cube (desk, note)",
	"select account, desk, count(distinct note), sum(rate) from trade group by rollup (account, desk)",
	"select account, sum(amount), array_agg(id order by id) filter (where id < 200) from trade group by account having count(*) > 1",
	"select id, amount from trade order by amount desc, id limit 5 offset 3",
	"select distinct on (desk) desk, id from trade order by desk, rate desc, id",
	"select * from (select desk, id, rank() over (partition by desk order by id desc) from trade) t where rank <= 2",
	"select id, sum(amount) over (partition by account order by id) from trade where id % 50 = 1",
	"select d.name, count(*), sum(f.due) from trade t join fee f using (account) join desk d on d.id = t.desk group by 1",
	"select account, count(t.id) trades, count(f.due) fees from trade t full join fee f using (account) group by 1",
	"select f.account, count(*) from trade t left join fee f on f.account = t.account group by 1",
	"select d.name, count(t.id), max(f.due) from desk d left join trade t on t.desk = d.id and t.amount > d.id left join fee f on f.account = t.account group by 1",
	"select d.id, f.account from desk d full join fee f on f.desk = d.id - 3",
	"select id from desk d where exists (select from trade t where t.desk = d.id and t.id > 5998 + d.id - 3) or id not in (select desk from fee)",
	"select id, (select count(*) from fee where account = d.id * 5) from desk d",
	"select account, (select mean(id) from desk where id = f.desk) from fee f",
	// A join from an unsharded table by the shard column deals its rows out, those with no key too.
	"select c.id, t.n, f.due from client c left join (select account, count(*) n from trade group by 1) t using (account) left join fee f on f.account = c.account",
	"select c.id % 3, count(t.id), max(f.due) from client c left join trade t on t.account = c.account left join fee f on f.account = c.account group by 1",
	"select id, exists (select from trade where account = c.account and id > 5990) late, (select sum(due) from fee where account = c.account) from client c",
	"select a.id, count(t.id) from (select id + 37 id from desk) a full join trade t on t.account = a.id group by 1",
	"select n, count(account) from (select 21.0 + id / 2.0 n from desk union all select 30 union all select 99) d left join fee on account = n group by 1",
	"select n, count(id) from (select 5 n union all select 99) d left join trade on account = n group by 1",
	// The node must have these rows.
	"select id, rank() over (order by exists (select from trade where account = d.id and id > 5960), id) from desk d",
	"select id from trade t where amount = (select max(amount) from trade where account = t.account) and not exists (select from fee where account = t.account)",
	"select f.account, t.id from fee f, lateral (select id from trade where account = f.account and 100 / id >= 0 order by id desc limit 2) t",
	"select count(*), sum(id) from (select id from trade union all select id from desk) u",
	"select id from desk except select desk from trade",
	"select count(*) from desk, trade",
	"select account, count(*) from large_trade where account in (3, 4) group by 1",
	"select 1 one from trade where id < 4",
	// Whichever desks the ties give, the node and the shards must take the same: each has trades.
	"select count(*), count(t.id) trades from (select id from (select * from desk order by id desc) s where id < 4 order by id / 9 limit 2) d left join trade t on t.desk = d.id",
	"select count(distinct d.id), count(*) - count(t.id) idle from (select distinct on (id / 9) 3 - id id from desk where id < 4) d left join trade t on t.desk = d.id",
	"select count(distinct d.n), count(*) - count(t.id) idle from (select 3 - id id, row_number() over () n from desk where id < 4) d left join trade t on t.desk = d.id and d.n > 0",
	// So must they of 1.0 and 1.00.
	"select count(*) from (select distinct round(id % 3, 7 - id) n from desk) d where exists (select from trade where desk = d.n)",
	"select count(*) from (select distinct on (1) round(id % 3, 7 - id) n from desk) d where exists (select from trade where desk = d.n)",
	"select (select count(*) from trade where desk > d.n) from (select max(round(id % 2, 7 - id)) n from desk group by id % 2) d",
}

// shardedQueries need merged rows sent back to the shards, which only a query can.
var shardedQueries = []string{
	"select count(*) from trade where amount > (select avg(amount) from trade)",
	"select count(*) from trade t join (select desk, max(rate) rate from trade group by 1) m using (desk, rate)",
	"select count(*) from fee f join trade t on t.desk = f.desk where t.account = 5",
}

var shuffles = map[string]string{
	"select count(*) from trade t join fee f using (desk)":                                                     `public.trade \(sharded by account\) is joined to public.fee`,
	"select count(*) from trade t left join fee f on f.account = t.id":                                         "not by the shard columns",
	"select sum(amount) over (partition by desk) from trade":                                                   "a window over public.trade",
	"with recursive r (n) as (select 1 union select id from trade, r where id = n + 1) select count(*) from r": "recursion",
}

func TestShardedQueries(t *testing.T) {
	t.Parallel()
	p := newShardedPipeline(t, "trade=account,fee=account", 3)
	source := connect(t, p.Source)
	must(t, rig.Exec(patience(t), source, shardedFirm+shardedAggregates))
	nodes := startShards(t, p)
	on := func(t *testing.T, node int) *viewRig {
		return &viewRig{T: t, Pipeline: nodes[node], source: source, daybreak: connectStrict(t, nodes[node])}
	}
	on(t, 0).define(shardedAggregates)

	t.Run("equal to PostgreSQL", func(t *testing.T) {
		r := on(t, 0)
		for i, query := range shardedViews {
			r.define(fmt.Sprintf("create materialized view v%d as %s", i, query))
		}
		for round, change := range []string{
			"select",
			"update trade set account = account + 1, amount = amount + 0.001 where id % 11 = 0; delete from trade where desk = 4; delete from fee where account % 3 = 0",
			"insert into trade select 45, -n, 6, 'NaN', 1, '1 day', 'z', '{1,1}' from generate_series(1, 3) n; update desk set name = 'one' where id < 2",
			"update client set account = account + 13 where id % 2 = 0; update client set account = 45 where account is null and id < 9; delete from client where id = 3",
		} {
			r.write(change)
			r := on(t, round%2)
			for i, query := range shardedViews {
				if answer := r.equal(query, fmt.Sprint("v", i)); len(answer.Rows) == 0 {
					t.Errorf("%s shows nothing: %v", query, answer)
				}
			}
			for _, query := range shardedQueries {
				r.equal(query, "")
			}
		}
		r.write("delete from trade where id < 0")
	})

	t.Run("refusals", func(t *testing.T) {
		r := on(t, 1)
		for query, reason := range shuffles {
			r.expect(query, fmt.Sprintf(needsShuffle, reason))
			r.expect("create materialized view refused as "+query, fmt.Sprintf(needsShuffle, reason))
		}
		for _, query := range shardedQueries {
			r.expect("create materialized view refused as "+query, fmt.Sprintf(needsShuffle, "merged from all shards"))
		}
		for _, whatIf := range []string{
			"insert into fee values (1, 1, 1)", "update trade set desk = 1", "delete from desk where id in (select desk from fee)",
			"delete from desk; select count(*) from trade join desk on desk.id = desk", "delete from desk; table v14",
		} {
			r.expect("begin; "+whatIf, "0A000 a what-if that changes or reads a sharded table.*")
			r.define("rollback")
		}
		r.expect("begin; delete from desk where id > 0; select count(*) from desk; rollback", "1")
	})

	t.Run("a statement's settings and errors", func(t *testing.T) {
		r := on(t, 1)
		for _, query := range []string{
			"set timezone = 'Asia/Tokyo'; select max((timestamptz '2020-01-01 00:00+00' + held)::text) from trade",
			"set application_name = '7'; select count(*) from trade where account = current_setting('application_name')::int and now() > '2020-01-01'",
			"select sum(1 / (id - 10)) from trade", "select note::int from trade", "select (select id from trade where account = 1)",
			"select count(distinct n) from trade, (select random() n) r", "select count(distinct d.id) from trade, (select id from desk order by random() limit 1) d",
			"select count(*) from trade, pg_namespace where nspname = 'public'", "select from trade where account = 1 and account = 2",
			"select * from trade order by id", "select count(*), sum(rate), mean(id) from trade where account = 1 and account = 2",
			"set time zone interval '5:30' hour to minute; select max((timestamptz '2020-01-01 00:00+00' + held)::text) from trade",
		} {
			r.equal(query, "")
		}
		r.expect("select count(*) from trade where account = current_setting('app.account')::int", "42704 .*app.account.*")
		r.expect("select count(current_setting(note, true)) from trade", "0A000 .*setting.*")
		r.expect("prepare p(int, bytea) as select count(*) from trade where id = $1 and $2 = '\\xff00'; execute p(1, '\\xff00')", "1")
		r.expect("begin; declare c cursor for select id from trade order by id; move 2 c; fetch 1 c; commit", "3")
		var copied strings.Builder
		_, err := r.daybreak.CopyTo(patience(t), &copied, "copy fee to stdout")
		if must(t, err); fmt.Sprint(strings.Count(copied.String(), "\n")) != value(t, source, "select count(*) from fee") {
			t.Errorf("COPY gave\n%s", &copied)
		}
		r.expect("set statement_timeout = 300; select count(*) from trade, generate_series(1, 1000000000) n where n <> id", "57014 .*timeout.*")
		r.expect("select name, rows, pg_relation_size(name::regclass) > 0 from daybreak.tables order by 1", "client|19|t desk|8|t fee|| trade||")
	})

	t.Run("floats are added exactly", func(t *testing.T) {
		on(t, 0).expect("select sum(case account when 21 then 1e30 when 22 then -1e30 else 1 end::float8) = count(*) - 2 from (select distinct account from trade) t", "t")
	})

	t.Run("explain", func(t *testing.T) {
		r := on(t, 0)
		r.expect("explain select * from trade where account = 7", `As a query: +Part 1, on the shard of partition \d: +Scan public.trade where .*`)
		r.expect("explain select d.id, count(t.id) from desk d left join trade t on t.account = d.id group by 1", `.*As a view:.*on_this_shard.* Result, on this node: +Scan part 1 .*`)
		r.expect("explain select n, id from (select 5 n) d left join trade on account = n", `As a query:.*on_this_shard.*As a view:.*on_this_shard.*`)
		r.expect("explain select count(*) from trade", ".*Answered from the materialized view public.v0.*")
	})

	t.Run("views of views, and failing ones", func(t *testing.T) {
		r := on(t, 0)
		for _, statement := range []string{
			"create materialized view by_account as select account, sum(amount) total from trade group by 1",
			"create materialized view with_fees as select desk, sum(total) total from by_account join fee using (account) group by 1",
			"create materialized view named as select name, total from with_fees join desk on id = desk",
			"create materialized view inverse as select account % 2 odd, sum(1 / due) from fee group by 1",
		} {
			want, err := rig.Ask(patience(t), source, statement)
			must(t, err)
			got, err := rig.Ask(patience(t), r.daybreak, statement)
			if must(t, err); got.Tag != want.Tag || got.Err != nil {
				t.Errorf("%s: got %q, %v, want %q", statement, got.Tag, got.Err, want.Tag)
			}
		}
		r.write("update fee set due = 0 where account = 20; update trade set amount = 1 where id < 99; refresh materialized view by_account; refresh materialized view with_fees; refresh materialized view named")
		r.equal("table named", "")
		// These two have one text and the same parts on the shards, of which the node makes different rows.
		for _, n := range []string{"1", "2"} {
			r.define("create materialized view factor as select " + n + " n")
			r.define("create materialized view times" + n + " as select n * (select max(desk) from fee) from factor")
			r.define("alter materialized view factor rename to factor" + n)
		}
		for range 10 {
			r.expect("select (table times1), (table times2)", "6|12")
		}
		r.expect("table inverse", "22012 .*")
		r.equal("select account % 2, sum(1 / due) from fee where account % 2 = 1 group by 1", "")
		r.write("update fee set due = 1 where account = 20")
		r.equal("select account % 2 odd, sum(1 / due) from fee group by 1", "inverse")
	})

	t.Run("a view of dealt rows is merged where it must be", func(t *testing.T) {
		r := on(t, 0)
		for _, view := range []string{
			"activity as select c.id, account, count(t.id) n from client c left join trade t using (account) group by 1, 2",
			"active as select * from activity where n > 0",
		} {
			r.write("create temporary view " + view)
			r.define("create materialized view " + view)
		}
		queries := []string{
			"select id, rank() over (order by n, id) from activity",
			"select a.id, b.id other from activity a join active b using (n)",
			"select id from active where n >= (select avg(n) from active)",
			"with recursive r (n) as (select 0 union select id from activity, r where id = r.n + 1) table r",
			"select id, due from active join fee using (account)",
			"select id from activity where account in (7, 21)",
		}
		for i, query := range queries {
			r.define(fmt.Sprintf("create materialized view over%d as %s", i, query))
		}
		r.write("update client set account = account + 1 where id > 15")
		for i, query := range queries {
			r.equal(query, fmt.Sprint("over", i))
		}
		r.equal("select count(*) from activity a join trade t on t.desk = a.id", "")
		r.expect("explain select * from active where account = 7", `As a query: +Part 1, on the shard of partition \d:.*`)
	})

	t.Run("earlier states", func(t *testing.T) {
		r, pinned := on(t, 0), on(t, 1)
		const totals = "select (select sum(amount) from trade), (select sum from v0), (select sum(total) from by_account), (select sum(n + id) from activity)"
		lsn, before := r.ask("select daybreak_lsn()"), r.ask(totals)
		pinned.expect("begin isolation level repeatable read; "+totals, before)
		r.write("delete from trade where id % 2 = 0")
		if r.ask(totals) == before {
			t.Error("the totals have not changed")
		}
		pinned.expect(totals, before)
		r.expect("set daybreak.as_of = '"+lsn+"'; "+totals, before)
	})

	t.Run("subscriptions", func(t *testing.T) {
		r := on(t, 1)
		for view, query := range map[string]string{"v4": shardedViews[4], "by_account": "select account, sum(amount) from trade group by 1", "active": "table active"} {
			next, err := nodes[1].SubscribeByCopy(patience(t), view, "")
			must(t, err)
			held := map[string]int{}
			for range 2 {
				r.write("update trade set amount = amount + 1, rate = rate + 1 where id % 7 = 0")
				rows, err := rig.Rows(patience(t), source, query)
				must(t, err)
				want := map[string]int{}
				for _, row := range rows {
					want[strings.Join(row, "|")]++
				}
				for !maps.Equal(held, want) {
					update, err := next()
					must(t, err)
					for row, weight := range update.Weights {
						if held[row] += weight; held[row] == 0 {
							delete(held, row)
						}
					}
				}
			}
		}
	})

	t.Run("verify", func(t *testing.T) {
		if output, status, err := nodes[0].Command(patience(t), "verify"); err != nil || status != 0 {
			t.Errorf("verify ended with %d, %v:\n%s", status, err, output)
		}
	})

	t.Run("grants", func(t *testing.T) {
		config, node := filepath.Join(t.TempDir(), "daybreak.yaml"), p.Node("a")
		must(t, os.WriteFile(config, []byte("users: {clerk: {password: clerk-password, tables: [fee, large_trade, charged]}}"), 0o600))
		node.AggregateFlags = append(node.AggregateFlags, "--config", config)
		must(t, node.Start(patience(t), rig.Aggregate))
		defer func() { must(t, node.Kill()) }()
		addr, _ := node.Addrs()
		r := &viewRig{T: t, Pipeline: node, source: source, daybreak: connect(t, strings.Replace(rig.URL(addr, rig.Strict), "daybreak@", "clerk:clerk-password@", 1))}
		r.equal("select count(*), sum(due) from large_trade join fee using (account)", "")
		r.expect("select count(*) from trade", "42501 .*")
		r.expect("table v0", "42501 .*")
		// A cast must not confirm a guess at the columns of a hidden table.
		r.expect("select s.*::desk from (select 1 id, text 'a' as name) s", "42704 .*")
		// The rows that the view leaves out would make this fail.
		r.expect("select count(*) > 0 from charged where 100 / (account - 1) > 0", "t")
	})
}
