package e2e

import (
	"fmt"
	"strings"
	"testing"

	"daybreak/e2e/rig"
)

// sinkTypes has a value that fits each type, as ClickHouse prints it.
var sinkTypes = []struct{ declared, value, kept, shown string }{
	{"bool", "true", "Bool", "true"},
	{"int2", "-32768", "Int16", "-32768"},
	{"int8", "9223372036854775807", "Int64", "9223372036854775807"},
	{"oid", "4294967295", "UInt32", "4294967295"},
	{"real", "NaN", "Float32", "nan"},
	{"float8", "0.30000000000000004", "Float64", "0.30000000000000004"},
	{"numeric(9,2)", "-9999999.99", "Decimal(9, 2)", "-9999999.99"},
	{"numeric(20,4)", "-1.5", "Decimal(20, 4)", "-1.5"},
	{"numeric(3,-2)", "12300", "Decimal(5, 0)", "12300"},
	{"numeric(76,0)", "-" + strings.Repeat("9", 76), "Decimal(76, 0)", "-" + strings.Repeat("9", 76)},
	{"numeric(100,1)", "1.0", "String", "1.0"},
	{"numeric", "-0.33333333333333333333", "Decimal(76, 28)", "-0.33333333333333333333"},
	{"text", "it''s", "String", `it\'s`},
	{"bytea", `\x4100`, "String", `A\0`},
	{"date", "1900-01-01", "Date32", "1900-01-01"},
	{"timestamp", "2299-12-31 23:59:59.999999", "DateTime64(6, 'UTC')", "2299-12-31 23:59:59.999999"},
	{"timestamptz", "1969-12-31 23:00:00.5+02", "DateTime64(6, 'UTC')", "1969-12-31 21:00:00.500000"},
	{"uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "UUID", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
	{"interval", "1 mon -2 days", "String", "1 mon -2 days"},
	{"int[]", "{1,null}", "Array(Nullable(Int32))", "[1,NULL]"},
	{"text[]", `{"","a b","NULL","\\\"",x}`, "Array(Nullable(String))", `['','a b','NULL','\\"','x']`},
	{"numeric[]", "{1.50,-2}", "Array(Nullable(Decimal(76, 28)))", "[1.5,-2]"},
	{"timestamptz[]", "{2000-01-01 00:00:10+00}", "Array(Nullable(DateTime64(6, 'UTC')))", "['2000-01-01 00:00:10.000000']"},
	{"bool[]", "{t,null}", "Array(Nullable(Bool))", "[true,NULL]"},
	{"pg_lsn", "FFFFFFFF/1", "String", "FFFFFFFF/1"},
}

// TestSinkTypes has each value arrive as a new column's default, and then in the stream. The table has no key, so
// deleting a row finds it by every type.
func TestSinkTypes(t *testing.T) {
	p := newSinkPipeline(t, "create table t (n int); alter table t replica identity full; insert into t values (1), (2)")
	must(t, p.Start(patience(t), rig.Run))
	awaitSink(t, p.ClickHouse, "select count() from t", "2")
	var additions, columns, nulls, types, shown []string
	for i, c := range sinkTypes {
		additions = append(additions, fmt.Sprintf("add c%d %s default '%s'", i, c.declared, c.value))
		if !strings.HasPrefix(c.kept, "Array") {
			c.kept = "Nullable(" + c.kept + ")"
		}
		columns, nulls = append(columns, fmt.Sprint("c", i)), append(nulls, "null")
		types, shown = append(types, strings.ReplaceAll(c.kept, "'", `\'`)), append(shown, c.shown)
	}
	must(t, rig.Psql(patience(t), p.Source, "alter table t "+strings.Join(additions, ", ")))
	awaitSink(t, p.ClickHouse, "select type from system.columns where database = currentDatabase() and table = 't' and match(name, '^c[0-9]+$') order by position", types...)
	must(t, rig.Psql(patience(t), p.Source, "insert into t values (3), (4); insert into t select i, "+strings.Join(nulls, ", ")+" from generate_series(5, 6) i"))
	awaitSink(t, p.ClickHouse, "select count() from t", "6")
	must(t, rig.Psql(patience(t), p.Source, "delete from t where n % 2 = 0"))
	awaitSink(t, p.ClickHouse, "select "+strings.Join(columns, ", ")+" from t where n < 5", strings.Join(shown, "\t"), strings.Join(shown, "\t"))
	awaitSink(t, p.ClickHouse, "select n, c0 is null, c19, c19$null from t where n > 2 order by n", "3\t0\t[1,NULL]\tfalse", "5\t1\t[]\ttrue")
	compareSink(t, p)
	if copies := strings.Count(p.Output(), "the copy has ended"); copies != 1 {
		t.Errorf("there were %d copies", copies)
	}
}

func TestSinkValuesThatDoNotFit(t *testing.T) {
	p := newSinkPipeline(t, `create table t (day date primary key, n numeric, list int[]); insert into t values ('2020-02-02', 1.5, '{1}')`)
	must(t, p.Start(patience(t), rig.Run))
	const types = "select distinct toTypeName(day), toTypeName(n), toTypeName(list) from t"
	const usual = "Date32\tNullable(Decimal(76, 28))\tArray(Nullable(Int32))"
	awaitSink(t, p.ClickHouse, types, usual)

	must(t, rig.Psql(patience(t), p.Source, `insert into t values ('infinity', 'NaN', '{{1},{2}}'), ('0044-03-15 BC', 1e-29, '[0:0]={7}'), ('1899-12-31', null, null)`))
	awaitSink(t, p.ClickHouse, "select * from t order by day", "0044-03-15 BC\t0.00000000000000000000000000001\t[0:0]={7}", "1899-12-31\t\\N\t\\N", "2020-02-02\t1.5\t{1}", "infinity\tNaN\t{{1},{2}}")
	compareSink(t, p)
	command(t, p, "status", 0, "sink: complete up to", "the column day of public.t has values that Date32 cannot hold, and is shown as text")

	must(t, p.Stop())
	p.SinkFlags = []string{"--clickhouse-keep-types"}
	must(t, p.Start(patience(t), rig.Run))
	awaitSink(t, p.ClickHouse, "select day, day$text, n, n$text from t where n$text = 'NaN' or n = 1.5 order by day", "2020-02-02\t\\N\t1.5\t\\N", "\\N\tinfinity\t\\N\tNaN")

	must(t, rig.Psql(patience(t), p.Source, "delete from t where day <> '2020-02-02'"))
	awaitSink(t, p.ClickHouse, "select count() from t", "1")
	must(t, p.Stop())
	p.SinkFlags = nil
	must(t, p.Start(patience(t), rig.Run))
	awaitSink(t, p.ClickHouse, types, usual)
}

func TestSinkNamesStayText(t *testing.T) {
	const table = "t`); drop \\ '{x:Int8}"
	p := newSinkPipeline(t, `create table "`+table+`" (_1 int primary key, _0 int, _op text, _daybreak int, _lsn int, "a.b`+"`"+`\" int[]);
		insert into "`+table+`" values (1, 2, 'x', 3, 4, '{5}')`, "--clickhouse-history=*")
	must(t, p.Start(patience(t), rig.Run))
	quoted := "`" + strings.NewReplacer("`", "\\`", `\`, `\\`).Replace(table)
	awaitSink(t, p.ClickHouse, "select * from "+quoted+"` where _1 = 1", "1\t2\tx\t3\t4\t[5]\tfalse")
	awaitSink(t, p.ClickHouse, "select _operation, _lsn_, _lsn from "+quoted+"$history`", "copy\t\\N\t4")
}

// TestSinkFollowsWidenedNumerics changes types in the ways that rewrite no row at the source.
func TestSinkFollowsWidenedNumerics(t *testing.T) {
	p := newSinkPipeline(t, `create table t (id numeric(3) primary key, n numeric(4, 2), note text); insert into t values (1, 1.25, 'a');
		create table fine (n numeric(31, 30), id serial primary key); insert into fine values (1e-30)`, "--clickhouse-history=t")
	must(t, p.Start(patience(t), rig.Run))
	awaitSink(t, p.ClickHouse, "select * from t", "1\t1.25\ta")
	source := connect(t, p.Source)
	must(t, rig.Exec(patience(t), source, "alter table t alter n type numeric, alter id type numeric(20); insert into t values (1e19, 1.23456, 'b')"))
	awaitSink(t, p.ClickHouse, "select * from t order by id", "1\t1.25\ta", "10000000000000000000\t1.23456\tb")
	must(t, rig.Exec(patience(t), source, "alter table t drop note; alter table t add note text"))
	awaitSink(t, p.ClickHouse, "select count(note) from t", "0")
	must(t, rig.Exec(patience(t), source, "update t set note = 'c' where id = 1"))
	awaitSink(t, p.ClickHouse, "select _copy, _operation, n, note, note$old from t$history order by _lsn nulls first",
		"1\tcopy\t1.25\ta\t\\N", "1\tinsert\t1.23456\t\\N\tb", "1\tupdate\t1.25\tc\t\\N")
	// No Decimal that a plain numeric has could hold this one, so it takes a new copy.
	must(t, rig.Exec(patience(t), source, "alter table fine alter n type numeric; insert into fine values (20)"))
	awaitSink(t, p.ClickHouse, "select n from fine order by n", "0.000000000000000000000000000001", "20")
	command(t, p, "verify --skip-aggregator", 0, "ClickHouse: tables equal: 2,")
}
