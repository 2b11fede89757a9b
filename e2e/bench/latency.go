package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"daybreak/e2e/rig"
)

const (
	commitInterval = time.Millisecond
	sampleEvery    = 5 // commits; watching for all of them would take much of a core
	timedTrades    = 10_000
	// The JVMs get long enough to compile their hot code.
	warmUpTrades, javaWarmUpTrades = 1000, 45_000
)

// An observer returns the times at which it first saw each of a number of sampled trades. Trades are numbered
// from 1. committed gives the number of each sampled one when the writer has its answer, and is closed after the last trade.
type observer func(ctx context.Context, samples int, committed <-chan int) (seen []time.Time, err error)

// trading is what was measured while a side followed the trades.
type trading struct {
	p50, p99  []float64 // milliseconds from the source's commit timestamp until the observer saw it
	sourceCPU []float64 // microseconds for each transaction
	rates     []float64 // transactions per second
}

// latency measures the time from a commit until it is visible in a view, at a steady rate of small transactions.
// Each side runs alone, so that its use of the cores does not slow the others.
func latency(ctx context.Context, b *bench) error {
	var bare, java trading
	ours := map[string]*trading{"local": {}, "kafka": {}}
	for repeat := range b.Repeats {
		if err := bare.measure(ctx, b, warmUpTrades, observeStream); err != nil {
			return err
		}
		for _, log := range b.Log {
			warmUp := warmUpTrades
			if log == "kafka" && repeat == 0 {
				warmUp = javaWarmUpTrades // The broker is one.
			}
			err := ours[log].measure(ctx, b, warmUp, func(ctx context.Context, b *bench, db database) (observer, error) {
				return observeView(ctx, b, db, log)
			})
			if err != nil {
				return err
			}
		}
	}
	var err error
	for i := 0; i < b.Java && err == nil; i++ {
		err = java.measure(ctx, b, javaWarmUpTrades, observeFlink)
	}

	rates := slices.Concat(bare.rates, java.rates)
	for _, log := range b.Log {
		t, p50, p99 := ours[log], "Commit until visible, p50, "+log, "Commit until visible, p99, "+log
		b.report.addAll(figure{p50, "ms", "bare client", map[string]float64{"local": 1.0 / 10}[log]}, t.p50, bare.p50)
		b.report.addAll(figure{p99, "ms", "bare client", 0}, t.p99, bare.p99)
		b.report.addAll(figure{p50, "ms", "Debezium, Flink", 0}, t.p50, java.p50)
		b.report.addAll(figure{p99, "ms", "Debezium, Flink", map[string]float64{"kafka": 5}[log]}, t.p99, java.p99)
		b.report.addAll(figure{"Source's CPU for a live transaction, " + log, "µs", "bare client", 0}, t.sourceCPU, bare.sourceCPU)
		b.report.addAll(figure{"Source's CPU for a live transaction, " + log, "µs", "Debezium", 1 / 1.5}, t.sourceCPU, java.sourceCPU)
		rates = append(rates, t.rates...)
	}
	if slices.ContainsFunc(java.p50, func(delay float64) bool { return delay > milliseconds(time.Second) }) {
		b.report.note("Debezium and Flink did not keep up with the trades, so their latency is that of a queue. Is the machine busy?")
	}
	b.report.note("Latency was measured at %s transactions/s.", spread(rates))
	return err
}

// measure adds a repeat, in a database of its own.
func (t *trading) measure(ctx context.Context, b *bench, warmUp int, observe func(context.Context, *bench, database) (observer, error)) error {
	return b.scope(func() error {
		db, err := b.newDatabase(ctx)
		if err != nil {
			return err
		}
		if err := rig.Exec(ctx, db.conn, "create table trades (id integer primary key, amount numeric(12, 2))"); err != nil {
			return err
		}
		watch, err := observe(ctx, b, db)
		if err != nil {
			return err
		}
		warmUp := b.scaled(warmUp)
		seen, err := t.trade(ctx, db, warmUp, b.scaled(timedTrades), watch)
		if err != nil {
			return err
		}
		return t.addDelays(ctx, db, seen, warmUp/sampleEvery)
	})
}

// trade commits trades on a fixed schedule, and returns when the observer saw each sampled one.
func (t *trading) trade(ctx context.Context, db database, warmUp, measured int, watch observer) (seen []time.Time, err error) {
	if _, err := db.conn.Prepare(ctx, "trade", "insert into trades values ($1::integer, $1::integer % 1000 / 4.0)", nil); err != nil {
		return nil, err
	}
	trades := warmUp + measured
	committed := make(chan int, trades)
	limited, cancel := context.WithTimeout(ctx, time.Duration(trades)*commitInterval+patience)
	defer cancel()
	group, running := errgroup.WithContext(limited)
	group.Go(func() (err error) {
		seen, err = watch(running, trades/sampleEvery, committed)
		return err
	})
	commit := func(after, count int) error {
		start := time.Now()
		for id := after + 1; id <= after+count; id++ {
			pause(time.Until(start.Add(time.Duration(id-after) * commitInterval)))
			if _, err := db.conn.ExecPrepared(running, "trade", [][]byte{[]byte(strconv.Itoa(id))}, nil, nil).Close(); err != nil {
				return err
			}
			if id%sampleEvery == 0 {
				committed <- id
			}
		}
		return nil
	}
	group.Go(func() error {
		defer close(committed)
		if err := commit(0, warmUp); err != nil {
			return err
		}
		start := time.Now()
		cpu, err := db.othersCPU(running, func() error { return commit(warmUp, measured) })
		t.rates = append(t.rates, float64(measured)/time.Since(start).Seconds())
		t.sourceCPU = append(t.sourceCPU, cpu.Seconds()*1e6/float64(measured))
		return err
	})
	err = group.Wait()
	return seen, err
}

func (t *trading) addDelays(ctx context.Context, db database, seen []time.Time, skipped int) error {
	commits, err := rig.Rows(ctx, db.conn, fmt.Sprintf(
		"select (extract(epoch from pg_xact_commit_timestamp(xmin)) * 1e6)::bigint from trades where id > 0 and id %% %d = 0 order by id", sampleEvery))
	if err != nil {
		return err
	}
	var delays []float64
	for i := skipped; i < len(commits); i++ {
		micros, err := strconv.ParseInt(commits[i][0], 10, 64)
		if err != nil {
			return err
		}
		delays = append(delays, milliseconds(seen[i].Sub(time.UnixMicro(micros))))
	}
	t.p50, t.p99 = append(t.p50, median(delays)), append(t.p99, quantile(delays, 0.99))
	return nil
}

// pause sleeps in the kernel, because an idle Go runtime rounds a short time.Sleep up to a millisecond.
func pause(d time.Duration) {
	runtime.Gosched() // This wakes another thread to poll the network meanwhile, or a peer's messages would wait.
	for end := time.Now().Add(d); d > 0; d = time.Until(end) {
		timeout := unix.NsecToTimeval(d.Nanoseconds())
		_, _ = unix.Select(0, nil, nil, nil, &timeout) // It fails only when a signal ends it early.
	}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
