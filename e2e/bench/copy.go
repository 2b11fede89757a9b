package main

import (
	"context"
	"io"
	"time"

	"daybreak/e2e/rig"
	"daybreak/e2e/tpch"
)

// initialCopy measures the time from a first start until the first right answers, the memory then in use, and the
// same time for a restart.
func initialCopy(ctx context.Context, b *bench) error {
	db, err := b.sharedTPCH(ctx)
	if err != nil {
		return err
	}
	queries := []string{tpch.Query(6)}
	for _, table := range tpch.Tables {
		queries = append(queries, "select count(*) from "+table)
	}
	expected, err := expect(ctx, db, queries...)
	if err != nil {
		return err
	}
	megabytes, err := db.megabytes(ctx)
	if err != nil {
		return err
	}

	measure := func(log string, peer time.Duration) error {
		p := b.newPipeline(db, log)
		start := func() (time.Duration, error) {
			began := time.Now()
			session, err := b.start(ctx, p, rig.Latest, rig.Run)
			if err == nil {
				err = check(ctx, session, expected...)
			}
			return time.Since(began), err
		}
		took, err := start()
		if err != nil {
			return err
		}
		resident, err := b.megabytesAtRest(p.Process(rig.Run))
		if err != nil {
			return err
		}
		b.report.add(figure{"Initial copy, " + log, "s", "binary COPY", 1 / 1.5}, took.Seconds(), peer.Seconds())
		b.report.add(figure{"Memory after the copy, " + log, "MB", "database size", 2}, resident, megabytes)
		if err := p.Stop(); err != nil {
			return err
		}
		again, err := start()
		if err != nil {
			return err
		}
		b.report.add(figure{"Restart from a checkpoint, " + log, "s", "initial copy", 5}, again.Seconds(), took.Seconds())
		return nil
	}
	for range b.Repeats {
		peer, err := discardTables(ctx, db, tpch.Tables)
		if err != nil {
			return err
		}
		for _, log := range b.Log {
			if err := b.scope(func() error { return measure(log, peer) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func discardTables(ctx context.Context, db database, tables []string) (time.Duration, error) {
	start := time.Now()
	for _, table := range tables {
		if _, err := db.conn.CopyTo(ctx, io.Discard, "copy "+table+" to stdout (format binary)"); err != nil {
			return 0, err
		}
	}
	return time.Since(start), nil
}
