package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"daybreak/e2e/rig"
)

// lookups measures pgbench's select-only script, which reads one account by its key.
func lookups(ctx context.Context, b *bench) error {
	db, err := b.newDatabase(ctx)
	if err != nil {
		return err
	}
	if err := pgbenchBacklog(b).prepare(ctx, db); err != nil {
		return err
	}
	// pgbench ignores the answers, so a sample is checked first, with balances that tell the accounts apart.
	var sample []string
	for account := 1; account < 100_000; account += 997 {
		sample = append(sample, fmt.Sprint("select abalance from pgbench_accounts where aid = ", account))
	}
	if err := rig.Exec(ctx, db.conn, "update pgbench_accounts set abalance = aid where aid % 997 = 1"); err != nil {
		return err
	}
	expected, err := expect(ctx, db, sample...)
	if err != nil {
		return err
	}
	p := b.newPipeline(db, b.Log[0])
	session, err := b.start(ctx, p, rig.Latest, rig.Run)
	if err != nil {
		return err
	}
	if err := errors.Join(check(ctx, session, expected...), b.awaitRest(p.Process(rig.Run))); err != nil {
		return err
	}

	addr, _ := p.Addrs()
	for _, protocol := range []string{"simple", "prepared"} {
		for range b.Repeats {
			ours, err := timeLookups(ctx, rig.URL(addr, rig.Latest), protocol, b.scaled(300_000))
			if err != nil {
				return err
			}
			theirs, err := timeLookups(ctx, db.url, protocol, b.scaled(300_000))
			if err != nil {
				return err
			}
			b.report.add(figure{"Key look-up, " + protocol, "µs", "PostgreSQL", 1}, ours, theirs)
		}
	}
	return nil
}

// timeLookups returns the microseconds that go by for each look-up, with two clients to a core.
func timeLookups(ctx context.Context, url, protocol string, count int) (float64, error) {
	cores := runtime.GOMAXPROCS(0)
	output, err := runTool(ctx, "pgbench", "--select-only", "--no-vacuum", "--protocol", protocol, "--random-seed", "1",
		"--jobs", fmt.Sprint(cores), "--client", fmt.Sprint(2*cores), "--transactions", fmt.Sprint(1+count/(2*cores)), url)
	if err != nil {
		return 0, err
	}
	rate, err := numberAfter("\ntps =", output)
	return 1e6 / rate, err
}
