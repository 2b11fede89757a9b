package e2e

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"daybreak/e2e/rig"
)

const whatIfSchema = `
	create domain currency as text default 'EUR';
	create table price (symbol text primary key, last numeric(8, 2) not null, sector text default 'other', currency currency);
	create table trade (id serial primary key, symbol text, quantity int default 1, paid numeric, cost numeric generated always as (quantity * paid) stored);
	create table remark (text text); alter table remark replica identity full;
	create table tick (day int, symbol text, n int, primary key (day, symbol)) partition by range (day);
	create table early partition of tick for values from (0) to (10);
	create table late (n int, symbol text not null, day int not null);
	alter table tick attach partition late for values from (10) to (99);
	create table asset (id int primary key, worth int);
	create table bond (coupon int, primary key (id)) inherits (asset);
	insert into price select 's' || i, i, 'sector' || i % 2 from generate_series(1, 6) i;
	insert into trade (symbol, quantity, paid) select 's' || 1 + i % 6, i % 7 - 3, i % 4 from generate_series(1, 4000) i;
	insert into remark values ('twin'), ('twin'), (null);
	insert into tick select i, 's1', i from generate_series(1, 20) i;
	insert into asset values (1, 10); insert into bond values (1, 20, 5), (2, 30, 6)`

// TestWhatIf makes the same changes in a transaction on the source and on daybreak, and compares after each.
func TestWhatIf(t *testing.T) {
	t.Parallel()
	p := newPipeline(t)
	source := connect(t, p.Source)
	must(t, rig.Exec(patience(t), source, whatIfSchema))
	must(t, p.Start(patience(t), rig.Run))
	daybreak, bystander := connectStrict(t, p), connectStrict(t, p)
	const profit = "select sector, sum(quantity * last - cost) as profit from trade join price using (symbol) group by sector"
	watched := [][2]string{{profit, "profit"}, {"select max(profit) from (" + profit + ") p", ""}, {"select text, count(*) from remark group by text", "remarks"},
		{"select symbol, sum(n) from tick group by 1", "ticks"}, {"select sum(1000 / (worth - 7)) from asset", "ratio"},
		{"table price", ""}, {"select * from trade where id = 4001", ""}, {"select * from trade where id < 9 or id > 3998", ""}, {"table tick", ""}, {"table bond", ""}}
	for _, w := range watched {
		if w[1] != "" {
			must(t, rig.Exec(patience(t), daybreak, "create materialized view "+w[1]+" as "+w[0]))
		}
	}
	must(t, rig.Exec(patience(t), daybreak, "create materialized view best as select max(profit) from profit"))
	watched[1][1] = "best"
	before := value(t, bystander, "table best")

	// A statement that fails is undone, so that the transaction goes on.
	compare := func(onSource, onDaybreak, after string) {
		var answers [2]rig.Answer
		for i, conn := range []*pgconn.PgConn{source, daybreak} {
			var err error
			must(t, rig.Exec(patience(t), conn, "savepoint attempt"))
			if answers[i], err = rig.Ask(patience(t), conn, []string{onSource, onDaybreak}[i]); answers[i].Err != nil {
				err = rig.Exec(patience(t), conn, "rollback to attempt")
			}
			must(t, err)
		}
		if err := answers[1].Equal(answers[0], false); err != nil || answers[1].Tag != answers[0].Tag {
			t.Fatalf("%s, after %s: %s for %s\n%v", onDaybreak, after, answers[1].Tag, answers[0].Tag, err)
		}
	}
	must(t, rig.Exec(patience(t), source, "begin"))
	must(t, rig.Exec(patience(t), daybreak, "begin"))
	for _, statement := range []string{
		"update price set last = last * 0.915 where sector = 'sector1' returning *, last + 1",
		"insert into trade (symbol, paid) values ('s1', 2.5), ('s2', default) returning id, quantity, cost",
		"insert into price values ('new', '7')",
		"savepoint before_more",
		"update trade t set (quantity, paid) = (quantity + 1, p.last) from price p, remark where p.symbol = t.symbol and t.id % 3 = 1",
		"with cheap as (select symbol from price where last < 2) delete from trade using cheap where trade.symbol = cheap.symbol",
		"rollback to before_more",
		"update trade set quantity = default, paid = (select max(last) from price where symbol <> trade.symbol) where id = 4001",
		"insert into trade (symbol, quantity, paid) select symbol, -quantity, 1 from trade where id <= 3 order by id",
		"insert into trade (id, paid) values (default, 1), (-5, 2), (default, 3) returning id, paid", "insert into trade (id) values (default), (null)",
		"update remark set text = text || '!' returning text", "insert into remark default values", "delete from remark where text is null",
		"update tick set n = -n where day % 2 = 0", "select * from late", "insert into early values (3, 's2', 100)", "select * from early",
		"update asset set worth = worth + 1", "delete from only asset", "update bond set worth = 7 where id = 2", "update asset set worth = 8 where worth = 7",
		"update price set symbol = upper(symbol) where last > 5", "delete from price where false",
		"insert into price values ('s1', 1)", "insert into price values ('x', 1), ('x', 2)", "update price set symbol = 's1' where symbol = 's2'",
		"insert into tick values (15, 's1', 0)", "insert into price (symbol) values ('x')", "update price set last = 1e9", "update trade set cost = 1",
		"update price set nothing = 1", "update price set last = 1, last = 2", "insert into price values (1, 2, 3, 4, 5)", "insert into price (symbol, last) values ('x')",
		"update price set last = current_date", "update price set last = sum(last)",
		"insert into tick values (50, 's3', 7)",
	} {
		compare(statement, statement, "the ones before")
		for _, w := range watched {
			if compare(w[0], w[0], statement); w[1] != "" {
				compare(w[0], "table "+w[1], statement)
			}
		}
	}
	if now := value(t, bystander, "table best"); now != before || value(t, daybreak, "table best") == before {
		t.Errorf("another session sees %s after %s, or the what-if changed nothing", now, before)
	}
	refused(t, daybreak, "savepoint s; table late", "0A000", "Read the partitioned table")
	refused(t, daybreak, "rollback to s; delete from profit", "42809", "not a table")
	refused(t, daybreak, "rollback to s; commit", "25006", "cannot be committed")
	refused(t, daybreak, "delete from price", "0A000", "what-if")
	refused(t, daybreak, "begin read only; delete from price", "25006", "read-only")
	must(t, rig.Exec(patience(t), source, "rollback"))
	_, err := rig.Compare(patience(t), source, bystander, profit, "profit")
	must(t, err)

	addr, _ := p.Addrs()
	driver, err := pgx.Connect(patience(t), rig.URL(addr, rig.Strict))
	must(t, err)
	defer driver.Close(t.Context())
	tx, err := driver.Begin(patience(t))
	must(t, err)
	var last float64
	if err := tx.QueryRow(patience(t), "update price set last = last * $1 where symbol = $2 returning last", 1.5, "s4").Scan(&last); err != nil || last != 6 {
		t.Errorf("with parameters: %v, %v", last, err)
	}
}

func TestWhatIfRefusesWhatChildrenWouldGetWrong(t *testing.T) {
	t.Parallel()
	r := newViewRig(t, `
		create table number (x int) partition by list ((x % 2));
		create table even partition of number for values in (0); alter table even replica identity full;
		create table odd partition of number for values in (1); alter table odd replica identity full;
		create table tick ("Day" int primary key, a int) partition by range ("Day");
		create table early partition of tick for values from (0) to (10);
		create table late partition of tick for values from (10) to (99);
		create table asset (id int primary key, worth int);
		create table bond (coupon int generated always as (worth / 10) stored, primary key (id)) inherits (asset);
		insert into number values (1), (2); insert into tick values (1, 1); insert into bond values (1, 20)`)
	for change, want := range map[string]string{
		"update number set x = x + 1; table even":    "0A000 reading the partition.*",
		"delete from number where x = 1; table even": "2",
		`update tick set "Day" = 11; table early`:    "0A000 reading the partition.*",
		"update tick set a = 2; select a from early": "2",
		"update asset set worth = 30":                "0A000 computing the generated column.*",
		"update only asset set worth = 0; insert into asset values (2, 0); update bond set worth = 30 returning coupon": "3",
	} {
		r.expect("begin; "+change, want)
		r.ask("rollback")
	}
}
