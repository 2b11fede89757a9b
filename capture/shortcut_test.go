package capture_test

import (
	"testing"

	"daybreak/capture/internal/pgoutput"
)

func TestOnlyCommitsThatChangeNoCatalogArePlain(t *testing.T) {
	r := newRig(t, `create table t (id serial primary key); create table other (n int); create table bare (); create table heir () inherits (bare);
		create type state as enum ('open'); create publication plain for table t`)
	r.exec("select pg_create_logical_replication_slot('plain', 'pgoutput', true)")
	isPlain := func(sql string) bool {
		r.exec("insert into t default values; " + sql)
		var last []byte
		r.must(r.conn.QueryRow(t.Context(), `select data from pg_logical_slot_get_binary_changes('plain', null, null, 'proto_version', '1',
			'publication_names', 'plain') with ordinality order by ordinality desc limit 1`).Scan(&last))
		var m pgoutput.Message
		r.must(m.Decode(last))
		return m.Kind == pgoutput.Commit && m.IsPlain
	}
	// A record that crosses a page of the WAL looks longer.
	if !isPlain("insert into other values (1)") && !isPlain("delete from other") {
		t.Error("a commit of rows alone is not plain")
	}
	for _, sql := range []string{
		"alter table other add m int default 1", "alter table other drop m", "alter table other rename n to m", "truncate other",
		"alter type state rename value 'open' to 'shut'", "comment on table other is 'x'", "alter table heir no inherit bare",
		"alter table heir inherit bare", "alter publication plain add table other", "grant select on other to public",
		"create view v as select 1", "create or replace view v as select 2", "create schema s", "drop table other",
	} {
		if isPlain(sql) {
			t.Errorf("%s: its commit is plain", sql)
		}
	}
}
