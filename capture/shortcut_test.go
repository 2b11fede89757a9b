package capture

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"daybreak/capture/internal/pgoutput"
	"daybreak/capture/internal/source"
	"daybreak/capture/internal/stream"
	"daybreak/internal/testenv"
)

// checker is a session whose stream and checks go a step at a time. Its server has no other clients, whose
// transactions would rule the shortcut out.
type checker struct {
	*testing.T
	*session
	url string
}

func newChecker(t *testing.T, setUp string) checker {
	url, err := testenv.Postgres(t, "autovacuum=off").CreateDatabase(t.Context(), "source")
	c := checker{t, &session{pipeline: &pipeline{Config: Config{Logger: slog.Default()}}, described: map[uint32]*pgoutput.Relation{}}, url}
	c.must(err)
	c.conn, c.stream = c.connect(), &stream.Conn{Ledger: stream.NewLedger(8192)}
	c.exec(c.conn, setUp, "select pg_create_logical_replication_slot('plain', 'pgoutput')")
	c.catalog, err = source.ReadCatalog(t.Context(), c.conn, "plain", c.selection, c.omits, nil)
	c.must(err)
	c.skipsFingerprint()
	return c
}

func (c checker) must(err error) {
	if c.Helper(); err != nil {
		c.Fatal(err)
	}
}

func (c checker) connect() *pgx.Conn {
	conn, err := pgx.Connect(c.Context(), c.url)
	c.must(err)
	c.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func (c checker) exec(conn *pgx.Conn, transactions ...string) {
	for _, sql := range transactions {
		_, err := conn.Exec(c.Context(), sql)
		c.must(err)
	}
}

// send runs some transactions, and returns all that the stream has.
func (c checker) send(transactions ...string) []pgoutput.Message {
	c.exec(c.conn, transactions...)
	rows, _ := c.conn.Query(c.Context(), "select data from pg_logical_slot_get_binary_changes('plain', null, null, 'proto_version', '1', 'publication_names', 'plain')")
	messages, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (m pgoutput.Message, err error) {
		err = m.Decode(bytes.Clone(row.RawValues()[0]))
		return m, err
	})
	c.must(err)
	return messages
}

// commit is send, for messages that arrive and are decoded at once.
func (c checker) commit(transactions ...string) checker {
	for _, m := range c.send(transactions...) {
		c.stream.Ledger.Note(&m)
		c.must(c.apply(c.Context(), &m))
	}
	return c
}

// skipsAsTheyArrive is skipsFingerprint, with some messages still on their way.
func (c checker) skipsAsTheyArrive(late []pgoutput.Message, patience time.Duration) bool {
	var arriving sync.WaitGroup
	defer arriving.Wait()
	arriving.Go(func() {
		time.Sleep(20 * time.Millisecond)
		for _, m := range late {
			c.stream.Ledger.Note(&m)
		}
	})
	c.shortcut.cost = patience
	return c.skipsFingerprint()
}

// skipsFingerprint makes a check of all that has committed, at which only the transactions can stand in the shortcut's way.
func (c checker) skipsFingerprint() bool {
	c.shortcut.doubts, c.shortcut.compared, c.shortcut.hasUnchecked = 0, time.Now().Add(time.Hour), true
	_, err := c.hasCatalogChanged(c.Context())
	c.must(err)
	return c.shortcut.taken
}

func TestTheFingerprintIsSkippedOnlyIfNoCatalogCanHaveChanged(t *testing.T) {
	t.Parallel()
	c := newChecker(t, `create table t (id serial primary key); create table other (n int); create table bare (); create table heir () inherits (bare);
		create table whole (n int) partition by list (n); create table part (n int); create role reader; create role team;
		create type state as enum ('open'); create type pair as (a int, b int); create publication plain for table t`)
	const row = "insert into t default values;"
	// These are enough for some of their records to cross a page of the WAL.
	if !c.commit(slices.Repeat([]string{row, row + "insert into other values (1)"}, 500)...).skipsFingerprint() {
		t.Error("it is not skipped after commits of rows alone")
	}
	expectComparison := func(after string) {
		if t.Helper(); c.skipsFingerprint() {
			t.Errorf("it is skipped after %s", after)
		}
	}
	for _, sql := range []string{
		"alter table other add m int default 1", "alter table other drop m", "alter table other rename n to m", "truncate other",
		"alter table other add primary key (m)", "alter table other replica identity full", "alter table other enable row level security",
		"alter type state rename value 'open' to 'shut'", "alter type state add value 'lost'", "alter type pair drop attribute b",
		"comment on table other is 'x'", "comment on table other is null", "alter table heir no inherit bare", "alter table heir inherit bare",
		"alter table whole attach partition part default", "alter table whole detach partition part",
		"alter publication plain add table other", "alter publication plain drop table other", "alter publication plain set (publish = 'insert')",
		"grant select on other to public", "alter role reader bypassrls", "grant team to reader", "revoke team from reader",
		"create view v as select 1", "create or replace view v as select 2", "create schema s", "alter schema s rename to z", "drop table other",
	} {
		c.commit(row + sql)
		expectComparison(sql)
	}

	c.commit(row, "alter table bare add a int", row)
	expectComparison("a migration that sends no rows")

	c.exec(c.conn, row)
	c.skipsFingerprint()
	c.commit("alter table bare add b int")
	expectComparison("a migration, and a commit that the last check had seen")

	if !c.commit(row).skipsAsTheyArrive(c.send(row, row), time.Minute) {
		t.Error("it is not skipped after commits that were still on their way")
	}
	// Commits need not become visible in the stream's order.
	overtaken := c.send(row)
	c.skipsFingerprint()
	if c.commit(row, "alter table bare add d int").skipsAsTheyArrive(overtaken, 200*time.Millisecond) {
		t.Error("it is skipped after a migration, and a late commit that the last check had seen")
	}
	future := []pgoutput.Message{{Kind: pgoutput.Begin, XID: c.xid + 1000, LSN: 100}, {Kind: pgoutput.Commit, LSN: 148}}
	if c.commit(row, "alter table bare add e int").skipsAsTheyArrive(future, 200*time.Millisecond) {
		t.Error("it is skipped after a migration, and a commit that came after the snapshot")
	}

	slow := c.connect()
	c.exec(slow, "begin; alter table bare add c int")
	c.commit(row).skipsFingerprint()
	c.exec(slow, "commit")
	c.commit(row)
	expectComparison("a migration that was under way at the last check")
}

func TestABacklogNeedsNoCheckOfItsOwn(t *testing.T) {
	t.Parallel()
	c := newChecker(t, "create table t (id serial primary key); create publication plain for table t")
	const row = "insert into t default values"
	c.exec(c.conn, row, "create table later ()")
	c.skipsFingerprint()
	c.shortcut.compared = time.Now().Add(time.Hour)
	if !c.commit().isCheckedAhead() {
		t.Error("a commit that the last check saw needs another")
	}
	c.exec(c.conn, row)
	c.skipsFingerprint()
	c.shortcut.compared = time.Now().Add(time.Hour)
	c.commit(row)
	_, err := c.glance(t.Context()) // As a copy does, which compares nothing.
	if c.must(err); c.isCheckedAhead() {
		t.Error("a commit after the last check needs none")
	}
}
