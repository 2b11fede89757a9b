package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"daybreak/e2e/rig"
)

// These changes leave the scans' answers as they are, so that every answer can be checked.
const (
	rewriteOrder = "with gone as (delete from lineitem where l_orderkey = $1 returning *) insert into lineitem select * from gone"
	updateATenth = "update lineitem set l_commitdate = l_commitdate + 1 where l_partkey % 10 = 0"
)

// churn measures the scans while changes stream in, and after many have, beside the same scans at rest.
func churn(ctx context.Context, b *bench) error {
	db, err := b.sharedTPCH(ctx)
	if err != nil {
		return err
	}
	var texts []string
	for _, scan := range scanQueries {
		texts = append(texts, scan.query)
	}
	expected, err := expect(ctx, db, texts...)
	if err != nil {
		return err
	}
	p := b.newPipeline(db, "local")
	session, err := b.start(ctx, p, rig.Latest, rig.Capture, rig.Aggregate)
	if err != nil {
		return err
	}
	const catchUp = "set local daybreak.consistency = strict; select count(*) from lineitem"
	scanAll := func() (times [][]float64, err error) {
		if err := rig.Exec(ctx, session, catchUp); err != nil {
			return nil, err
		}
		times = make([][]float64, len(expected))
		for range b.Repeats {
			for i, e := range expected {
				took, err := throughSession(ctx, session).medianTime(e)
				if err != nil {
					return nil, fmt.Errorf("%s: %w", scanQueries[i].name, err)
				}
				times[i] = append(times[i], took)
			}
		}
		return times, nil
	}

	if err := errors.Join(rig.Exec(ctx, session, catchUp), b.awaitRest(p.Process(rig.Aggregate))); err != nil {
		return err
	}
	resting, err := scanAll()
	if err != nil {
		return err
	}
	var streaming [][]float64
	var share float64
	writers := []int{os.Getpid(), p.Process(rig.Capture).Pid(), p.Process(rig.Aggregate).Pid()}
	rate, err := b.whileRewriting(ctx, db, func() (err error) {
		if share, err = b.coreShare(ctx, db.url, writers); err == nil {
			streaming, err = scanAll()
		}
		return err
	})
	if err != nil {
		return err
	}
	b.report.note("Streaming: %.0f transactions/s, which took %.0f%% of the cores.", rate, 100*share)
	if err := rig.Exec(ctx, db.conn, updateATenth); err != nil {
		return err
	}
	updated, err := scanAll()
	if err != nil {
		return err
	}
	for i, scan := range scanQueries {
		for repeat, rest := range resting[i] {
			b.report.add(figure{"Streaming: " + scan.name, "ms", "at rest, on the cores left", 1 / 1.3}, streaming[i][repeat], rest/(1-share))
			b.report.add(figure{"After updates: " + scan.name, "ms", "at rest", 1 / 1.3}, updated[i][repeat], rest)
		}
	}
	return nil
}

// whileRewriting rewrites the lines of one order after another during some work, and returns how many a second.
func (b *bench) whileRewriting(ctx context.Context, db database, work func() error) (rate float64, err error) {
	if _, err := db.conn.Prepare(ctx, "rewrite", rewriteOrder, nil); err != nil {
		return 0, err
	}
	working, done := context.WithCancel(ctx)
	var writer errgroup.Group
	writer.Go(func() error {
		random, start, count := rand.New(rand.NewPCG(1, 0)), time.Now(), 0
		for ; working.Err() == nil; count++ {
			pause(time.Until(start.Add(time.Duration(count) * commitInterval)))
			order := 1 + 32*random.IntN(b.scaled(1_500_000/8)) + random.IntN(7) // TPC-H uses 8 keys in every 32.
			if _, err := db.conn.ExecPrepared(ctx, "rewrite", [][]byte{[]byte(strconv.Itoa(order))}, nil, nil).Close(); err != nil {
				return err
			}
		}
		rate = float64(count) / time.Since(start).Seconds()
		return nil
	})
	err = work()
	done()
	err = errors.Join(err, writer.Wait())
	return rate, err
}

// coreShare watches for a while what part of the cores some processes and the source's sessions take.
func (b *bench) coreShare(ctx context.Context, url string, pids []int) (float64, error) {
	db, err := b.open(ctx, url)
	if err != nil {
		return 0, err
	}
	used := func() (time.Duration, error) {
		sum, err := db.othersCPUSoFar(ctx)
		for _, pid := range pids {
			cpu, failure := cpuTime(pid)
			sum, err = sum+cpu, errors.Join(err, failure)
		}
		return sum, err
	}
	start := time.Now()
	before, err := used()
	pause(time.Second)
	after, failure := used()
	return (after - before).Seconds() / time.Since(start).Seconds() / float64(runtime.NumCPU()), errors.Join(err, failure)
}
