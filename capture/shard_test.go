package capture_test

import (
	"fmt"
	"strings"
	"testing"

	"daybreak/capture"
	"daybreak/internal/frame"
)

func (r *rig) shard(partitions int, rules ...string) *rig {
	r.config.Partitions, r.config.Shard = partitions, nil
	for _, text := range rules {
		rule, err := capture.ParseShardRule(text)
		r.must(err)
		r.config.Shard = append(r.config.Shard, rule)
	}
	return r
}

// expectShards checks by which column each relation is sharded, and that its tables agree.
func (r *rig) expectShards(want string) {
	r.Helper()
	var got []string
	for _, relation := range r.catalog.Relations {
		if relation.Problem != "" {
			got = append(got, "!"+relation.Name)
			continue
		}
		got = append(got, relation.Name+"="+relation.ShardedBy)
		for _, id := range append([]frame.TableID{relation.Own}, relation.Descendants...) {
			t := r.tables[id]
			if id != 0 && (t.Shard.Partitions > 0 || relation.ShardedBy != "") &&
				(t.Shard.Partitions != r.catalog.Partitions || t.Columns[t.Shard.Column].Name != relation.ShardedBy) {
				r.Fatalf("%s is sharded by %q over %d, and one of its tables as %+v", relation.Name, relation.ShardedBy, r.catalog.Partitions, t.Shard)
			}
		}
	}
	if strings.Join(got, " ") != want {
		r.Fatalf("the relations are %q, want %q", got, want)
	}
}

const large = "(select string_agg(md5(i::text), '') from generate_series(1, 300) i)"

func TestRowsMoveBetweenShardsWhole(t *testing.T) {
	t.Parallel()
	r := newRig(t, `create table keyed (tenant int, id uuid, n int, body text, primary key (tenant, id));
		create table whole (id int primary key, tenant text, n int, body text); alter table whole replica identity full;
		create table bag (tenant numeric, n int, body text); alter table bag replica identity full;
		insert into keyed select i, gen_random_uuid(), 0, `+large+` from generate_series(1, 20) i;
		insert into whole select tenant, tenant, n, body from keyed; insert into bag select tenant % 3, n, body from keyed`)
	r.shard(4, "*=tenant").start().verify().expectShards("bag=tenant keyed=tenant whole=tenant")
	r.step("update keyed set n = 1; update whole set n = 1; update bag set n = 1", 0)
	r.step("update keyed set tenant = tenant + 100; update whole set tenant = tenant || 'x'; update bag set tenant = tenant + 1.00", 0)
	r.step("update whole set tenant = null; update whole set tenant = ''; update bag set tenant = null where tenant = 1", 0)
	r.step("update keyed set tenant = -tenant; update keyed set body = reverse(body) where tenant < -110", 0)
	r.step("delete from whole where id < 5; truncate bag; insert into bag select i from generate_series(1, 9) i", 0)

	// The row that is moved goes on under another key, and a second takes its place.
	r.step("truncate keyed; insert into keyed select i, md5('')::uuid, i, i || "+large+" from generate_series(1, 20) i", 0)
	r.step(`update keyed set tenant = tenant + 100 where tenant <= 10; update keyed set id = md5('2')::uuid where tenant > 100;
		update keyed set tenant = tenant + 90 where tenant < 100`, 0)

	// The source no longer has the rows as they were moved.
	r.stop()
	r.exec("update keyed set tenant = -tenant")
	r.exec("update keyed set body = body || 'x' where tenant % 2 = 0")
	before := r.copies
	if r.start().verify(); r.copies != before+1 {
		t.Fatalf("%d tables were copied", r.copies-before)
	}
}

func TestShardsFollowMigrationsAndFlags(t *testing.T) {
	t.Parallel()
	r := newRig(t, `create table small (id int primary key);
		create table orders (note text, tenant int, id int, primary key (id, tenant));
		create table events (tenant int, day int, primary key (day, tenant)) partition by range (day);
		create table events_1 partition of events for values from (0) to (10);
		insert into orders select '', i % 7, i from generate_series(1, 50) i; insert into events select i, i % 10 from generate_series(1, 50) i`)
	r.shard(3, "orders=tenant", "events=tenant").start().verify().expectShards("events=tenant events_1=tenant orders=tenant small=")

	r.step("alter table orders drop note, add total int default 5; update orders set tenant = tenant + 1", 0)
	r.step("alter table orders rename tenant to client; alter table orders rename to sales; alter table events rename tenant to client", 0)
	r.step("create table events_2 partition of events for values from (10) to (20); insert into events select i, 15 from generate_series(1, 9) i", 1)
	r.stop()
	r.start().step("update sales set client = 0", 0)
	r.expectShards("events=client events_1=client events_2=client sales=client small=")
	r.step("alter table sales alter client type bigint using id", 1)
	r.step("alter table sales alter client type float8", 0)
	r.expectShards("events=client events_1=client events_2=client !sales small=")
	r.step("alter table sales alter client type text", 1)

	for _, restart := range []struct {
		partitions, copies int
		rules, want        string
	}{
		{5, 3, "orders=tenant events=tenant", "events=client events_1=client events_2=client sales=client small="},
		{5, 1, "sales=id events=client", "events=client events_1=client events_2=client sales=id small="},
		{2, 4, "small=id", "events= events_1= events_2= sales= small=id"},
		{0, 1, "", "events= events_1= events_2= sales= small="},
	} {
		r.stop()
		r.shard(restart.partitions, strings.Fields(restart.rules)...).start()
		r.step("update sales set id = id + 100; insert into small select count(*) from small", restart.copies)
		r.expectShards(restart.want)
	}
}

func TestWrongShardRulesAreRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, `create table t (id int, score float8, tenant int, primary key (id, score));
		create table parent (id int primary key) partition by hash (id); create table leaf partition of parent for values with (modulus 1, remainder 0)`)
	for rule, want := range map[string]string{
		"t=tenant":  "not in the replica identity give --shard one of its columns id; or make a unique index",
		"t*=tenant": "not in the replica identity",
		"t=score":   "double precision can have different bytes",
		"t=Id":      `public.t: it cannot be sharded by "Id": it has no such column`,
		"*=missing": "applies to no table",
		"nothing=*": "applies to no table",
		"leaf=id":   "partition or heir",
	} {
		found, err := capture.Examine(t.Context(), r.shard(2, rule).config, nil)
		if r.must(err); !strings.Contains(fmt.Sprint(found.Lacks), want) {
			t.Errorf("%s: %v", rule, found.Lacks)
		}
	}
}
