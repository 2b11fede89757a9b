package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"daybreak/e2e/rig"
)

// untuned measures workloads that are unlike TPC-H and pgbench, to find where the speed is not general.
func untuned(ctx context.Context, b *bench) error {
	scripts, err := b.scripts()
	for _, s := range scripts {
		if failure := b.scope(func() error { return s.measure(ctx, b) }); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", s.name, failure))
		}
	}
	return err
}

// A trial is a script's database, and a daybreak that follows it.
type trial struct {
	*bench
	script
	db      database
	process *rig.Process
	session *pgconn.PgConn
}

func (s script) measure(ctx context.Context, b *bench) (err error) {
	t := trial{bench: b, script: s}
	if t.db, err = b.newDatabase(ctx); err != nil {
		return err
	}
	if err := rig.Psql(ctx, t.db.url, s.setup+"\nvacuum analyze"); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{t.copy, t.raceQueries, t.raceResults, t.followChanges} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) figure(work, unit, peer string) figure {
	return figure{"Untuned: " + t.name + ", " + work, unit, peer, 0}
}

// copy starts daybreak, and records its time and memory once.
func (t *trial) copy(ctx context.Context) error {
	rows, err := rig.Rows(ctx, t.db.conn, "select tablename from pg_tables where schemaname = 'public'")
	if err != nil {
		return err
	}
	tables := slices.Concat(rows...)
	peer, err := discardTables(ctx, t.db, tables)
	if err != nil {
		return err
	}
	p, start := t.newPipeline(t.db, t.Log[0]), time.Now()
	if t.session, err = t.start(ctx, p, rig.Latest, rig.Run); err != nil {
		return err
	}
	if err := awaitTables(ctx, t.session, tables); err != nil {
		return err
	}
	t.report.add(t.figure("start and copy", "s", "binary COPY"), time.Since(start).Seconds(), peer.Seconds())
	t.process = p.Process(rig.Run)
	return t.recordMemory(ctx, "memory")
}

func (t *trial) recordMemory(ctx context.Context, work string) error {
	resident, err := t.megabytesAtRest(t.process)
	if err != nil {
		return err
	}
	size, err := t.db.megabytes(ctx)
	if err == nil {
		t.report.add(t.figure(work, "MB", "database size"), resident, size)
	}
	return err
}

// raceQueries runs before there are views that could answer.
func (t *trial) raceQueries(ctx context.Context) error {
	if len(t.queries) == 0 {
		return nil
	}
	duckDB, err := t.copyToDuckDB(ctx)
	if err != nil {
		return err
	}
	for _, query := range t.queries {
		expected, err := expect(ctx, t.db, query.text)
		if err != nil {
			return err
		}
		if err := t.race(t.figure(query.name, "ms", "DuckDB"), expected[0], throughSession(ctx, t.session), duckDB); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) copyToDuckDB(ctx context.Context) (engine, error) {
	tables, err := rig.Rows(ctx, t.db.conn, `select relname, string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' order by attnum)
		from pg_class c join pg_attribute on attrelid = c.oid
		where relnamespace = 'public'::regnamespace and relkind = 'r' and attnum > 0 group by relname`)
	if err != nil {
		return nil, err
	}
	schema, files := "", map[string]string{}
	for _, table := range tables {
		name, columns := table[0], table[1]
		schema += fmt.Sprintf("create table %s (%s);", name, columns)
		if files[name], err = t.export(ctx, t.db, name, "format csv, header"); err != nil {
			return nil, err
		}
	}
	return t.startDuckDB(ctx, schema, files)
}

// raceResults checks a large answer once, and then discards its rows, since keeping them would take most of the time.
func (t *trial) raceResults(ctx context.Context) error {
	discarding := func(conn *pgconn.PgConn) engine {
		return func(e expectation) (time.Duration, error) {
			return timed(func() error { return rig.Exec(ctx, conn, e.query) })
		}
	}
	for _, query := range t.results {
		expected, err := expect(ctx, t.db, query.text)
		if err != nil {
			return err
		}
		if err := check(ctx, t.session, expected...); err != nil {
			return err
		}
		if err := t.race(t.figure(query.name, "ms", "PostgreSQL"), expected[0], discarding(t.session), discarding(t.db.conn)); err != nil {
			return err
		}
	}
	return nil
}

// followChanges sets the time that daybreak takes to bring changes into its views beside the time that the source
// took to make them. Below a ratio of 1, a writer at full speed would leave it ever further behind.
func (t *trial) followChanges(ctx context.Context) error {
	if t.changes == "" {
		return nil
	}
	built, err := timed(func() error { return createViews(ctx, t.session, t.views...) })
	if err != nil {
		return err
	}
	if err := rig.Exec(ctx, t.session, "set daybreak.consistency = strict"); err != nil {
		return err
	}
	for range t.Repeats {
		var written time.Duration
		err := whileSuspended(t.process, func() (err error) {
			written, err = timed(func() error { return rig.Exec(ctx, t.db.conn, t.changes) })
			return err
		})
		if err != nil {
			return err
		}
		took, err := timed(func() error { return rig.Exec(ctx, t.session, "select count(*) from v0") })
		if err != nil {
			return err
		}
		t.report.add(t.figure("changes", "s", "writing them"), took.Seconds(), written.Seconds())
	}
	start := time.Now()
	expected, err := expect(ctx, t.db, t.views...)
	if err != nil {
		return err
	}
	t.report.add(t.figure("creating views", "s", "their queries"), built.Seconds(), time.Since(start).Seconds())
	if err := t.recordMemory(ctx, "memory with views"); err != nil {
		return err
	}
	return check(ctx, t.session, ofViews(expected)...)
}
