package e2e

import (
	"fmt"
	"strings"
	"testing"

	"daybreak/e2e/rig"
)

func nested(depth int, innermost string, wrap func(level int, inner string) string) string {
	for level := range depth {
		innermost = wrap(level, innermost)
	}
	return innermost
}

func TestRunawayStatementsFailAlone(t *testing.T) {
	t.Parallel()
	p := newPipeline(t)
	p.Flags = []string{"--memory-limit", "700MB"}
	source := connect(t, p.Source)
	must(t, rig.Exec(patience(t), source, `create table t (id int primary key, next int);
		insert into t select n, n + 1 from generate_series(1, 3000) n`))
	must(t, p.Start(patience(t), rig.Run))
	daybreak := connectStrict(t, p)
	const chain = `with recursive walk as (select id, next from t where id = 2990
		union all select t.id, t.next from t join walk on t.id = walk.next) select count(*) from walk`
	must(t, rig.Exec(patience(t), daybreak, "create materialized view chain as "+chain))
	fails := func(code, statement string) {
		t.Helper()
		answer, err := rig.Ask(patience(t), daybreak, statement)
		must(t, err)
		if answer.Err == nil || answer.Err.Code != code {
			t.Errorf("%.80s: want %s, got %.300v", statement, code, answer)
		}
		if n := value(t, daybreak, "select count(*) from t"); n != "3000" {
			t.Fatalf("the next statement counted %s rows", n)
		}
	}

	fails("54001", "select "+strings.Repeat("1 + ", 20_000)+"1")
	fails("54001", nested(3000, "select 1", func(_ int, inner string) string { return "select (" + inner + ")" }))
	fails("54001", nested(20, "select id from t", func(level int, inner string) string {
		return fmt.Sprintf("select (id in (%s where t%d.id > 0))::int from t t%[2]d", strings.Replace(inner, "from", "+ t19.id from", 1), level)
	}))
	fails("54001", "select 1 from t"+nested(200, "", func(level int, inner string) string { return fmt.Sprint(inner, ", t t", level) }))
	fails("54001", "select 1 from t group by cube ("+strings.Repeat("id, ", 12)+"id)")
	fails("54000", "select '"+strings.Repeat("x", 2<<20)+"'")

	const pairs = " from t a, t b, t c"
	fails("53200", "select a.id"+pairs+" order by b.id, c.id")
	fails("53200", "select count(*)"+pairs+" group by a.id, b.id, c.id")
	fails("53200", "select percentile_disc(0.5) within group (order by a.id)"+pairs)
	fails("53200", "select length(string_agg(repeat('x', 10000000), ''))"+pairs)
	fails("53200", "select max(length(repeat('x', 10000000 + id))) from t")

	must(t, rig.Exec(patience(t), daybreak, "set statement_timeout = '200ms'"))
	fails("57014", "select count(*)"+pairs)
	fails("57014", "select count(*) from generate_series(1, 1e15)")
	fails("57014", "with recursive r (n) as (select 1 union all select n from r) select count(*) from r")
	fails("57014", "select count(*) from t a, t b left join t c on c.id < b.id and c.next < b.next")
	must(t, rig.Exec(patience(t), daybreak, "reset statement_timeout"))

	// A cycle in the data would keep PostgreSQL busy for ever. It must not keep the other views waiting.
	must(t, rig.Exec(patience(t), source, "update t set next = 2995 where id = 3000"))
	fails("54001", "select * from chain")
	must(t, rig.Exec(patience(t), source, "update t set next = null where id = 3000"))
	_, err := rig.Compare(patience(t), source, daybreak, chain, "chain")
	must(t, err)
}

func TestExplainSaysWhatIsIncremental(t *testing.T) {
	t.Parallel()
	p := newPipeline(t)
	must(t, rig.Exec(patience(t), connect(t, p.Source), "create table t (id int primary key, team int, at timestamptz)"))
	must(t, p.Start(patience(t), rig.Run))
	daybreak := connectStrict(t, p)
	for query, want := range map[string]string{
		"select team, count(*) from t group by team":                                                "Aggregate count() by team  (incremental)",
		"select id from t where at > now() - interval '1h'":                                         "Threshold (at > #3)  (incremental)",
		"select count(*) filter (where at > now() - interval '1h') from t":                          "Threshold (at > #5)  (incremental)",
		"select now() - at from t":                                                                  "recomputed when an input of one row changes",
		"select string_agg(id::text, '') from t":                                                    "string_agg is recomputed for each group",
		"select sum(id) over (partition by team) from t":                                            "recomputed for each partition",
		"select * from (select rank() over (partition by team order by id) r from t) s where r < 3": "for each team order by id  (incremental)",
		"with recursive r (n) as (select id from t union select n from r) select n from r":          "Recursive Union  (recomputed when its inputs change)",
		"select daybreak_lsn()":                                                                     "daybreak_lsn in a materialized view is not supported",
	} {
		rows, err := rig.Rows(patience(t), daybreak, "explain "+query)
		must(t, err)
		if _, view, _ := strings.Cut(fmt.Sprint(rows), "As a view:"); !strings.Contains(view, want) {
			t.Errorf("%s: %q is not in %v", query, want, rows)
		}
	}
}

const customersAndOrders = `create table customer (id int primary key);
	insert into customer select generate_series(1, 100);
	create table orders (id int primary key, customer int);
	insert into orders select n, 1 + n / 50 from generate_series(0, 4999) n;`

func TestJoinAfterLeftJoinHashesTheSmallerSide(t *testing.T) {
	t.Parallel()
	r := newViewRig(t, customersAndOrders+"create table refund (id int primary key); insert into refund select generate_series(1, 1000)")
	// The refunds outnumber the customers, but not their orders. A hash join lists the side that it hashes last.
	r.expect("explain select * from customer c left join orders o on o.customer = c.id join refund r on r.id = coalesce(o.id, 0)",
		`As a query: +Hash Join .* Left Join on id = customer  \(rows=5000\) .* Scan public.refund  \(rows=1000\) As a view:.*`)
}

func TestSubqueriesGroupTheWholeTableUnlessFewRowsAsk(t *testing.T) {
	t.Parallel()
	r := newViewRig(t, customersAndOrders)
	const latest = "(select max(id) from orders where customer = c.id)"
	for query, wantWhole := range map[string]bool{
		"select (select count(*) from orders where customer = c.id), " + latest + " from customer c":              true,
		"select (select count(*) from orders where customer = c.id), " + latest + " from customer c where id < 3": false,
		"select " + latest + " from customer c left join (select * from orders where id > 7) o on o.id = c.id":    true,
	} {
		// The other way first collects the identities of the rows that ask.
		plan, _, isExplained := strings.Cut(r.ask("explain "+query), "As a view:")
		if isWhole := !strings.Contains(plan, "identity("); !isExplained || isWhole != wantWhole {
			t.Errorf("%s: groups the whole table: %v, want %v:\n%s", query, isWhole, wantWhole, plan)
		}
	}
}

func TestManyGroupsNeedNoMoreMemoryThanTheyKeep(t *testing.T) {
	t.Parallel()
	r := newViewRig(t, `create table docs (id int primary key, body text);
		insert into docs select n, repeat('x', case n when 0 then 20000 else 1 end) || n from generate_series(0, 50000) n;
		create table refs (name text primary key, doc int);
		insert into refs select md5(n::text), case when n % 3 = 0 then n / 3 else 0 end from generate_series(1, 150000) n`,
		"--memory-limit", "300MB")
	for query, want := range map[string]string{
		"select sum(n) from (select count(body) n from refs join docs on docs.id = doc group by name) g": "150000",
		`with recursive r (n, k) as (select 0, g::text from generate_series(1, 100000) g
			union all select distinct n + 1, k from r where n < 99) select count(*) from r`: "10000000",
	} {
		if got := value(t, r.daybreak, query); got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
}

func TestSystemColumnsAreRefusedByName(t *testing.T) {
	t.Parallel()
	r := newViewRig(t, numberTable)
	r.expect("select tableoid from number", "0A000 the system column tableoid.*")
	r.expect("select n.xmin from number n join number m using (id)", "0A000 the system column xmin.*")
	// On PostgreSQL the first is the table's own, and the second the outer query's.
	r.expect("select (select xmax from number limit 1) from (select 7 xmax) s", "0A000 the system column xmax.*")
	r.expect("select (select xmax from number join number m using (id) limit 1) from (select 7 xmax) s", "7")
	r.expect("select ctid from (table number) s", "42703 .*")
}

func TestARowIsCastOnlyToItsOwnRelation(t *testing.T) {
	t.Parallel()
	r := newViewRig(t, "create table price (amount numeric(4,2) primary key); insert into price values (1)")
	r.expect("select (p.*::price).amount from price p", "1.00")
	// PostgreSQL would round it.
	r.expect("select (p.*::price).amount from (select 5.555 amount) p", "42704 .*")
}
