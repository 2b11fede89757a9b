package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"daybreak/changelog/filelog"
	"daybreak/e2e/rig"
	"daybreak/e2e/tpch"
)

// Flink's loading takes most of this row's time, so its database is smaller than the others.
const (
	viewsScaleDivisor = 20
	viewsTransactions = 20_000
)

// A recording is a local log's records: those of an initial copy, and those of the changes after it.
type recording struct {
	copy, changes [][]byte
	end           string // the LSN of the last
	rows          int64  // that were inserted, updated or deleted
}

// views measures each TPC-H query as the only view of an engine that has its changes at hand.
func views(ctx context.Context, b *bench) error {
	scale := b.smallerScale(viewsScaleDivisor)
	db, err := b.newTPCH(ctx, scale)
	if err != nil {
		return err
	}
	if err := keepHistories(ctx, db); err != nil {
		return err
	}
	var r recording
	if err := b.scope(func() error { return r.record(ctx, b, db) }); err != nil {
		return err
	}
	b.report.note("Views: %d changes in %d transactions, at scale %v.", r.rows, b.scaled(viewsTransactions), scale)
	names, texts := b.chosenQueries(asView)
	expected, err := expectTPCH(ctx, db, texts...)
	if err != nil {
		return err
	}
	perChange := func(took time.Duration) float64 { return took.Seconds() * 1e6 / float64(r.rows) }

	ours := make([][]float64, len(expected))
	for range b.Repeats {
		for i, e := range expected {
			err := b.scope(func() error {
				took, err := r.play(ctx, b, e)
				ours[i] = append(ours[i], perChange(took))
				return err
			})
			if err != nil {
				return fmt.Errorf("%s: %w", names[i], err)
			}
		}
	}
	theirs, err := viewsInFlink(ctx, b, db, names, expected, perChange)
	b.reportViews(names, ours, theirs)
	return err
}

// reportViews takes the mean over the queries that Flink ran, or over all if it ran none.
func (b *bench) reportViews(names []string, ours, theirs [][]float64) {
	var paired, alone []figure
	for i, name := range names {
		if f := (figure{"View: " + name, "µs/change", "Flink", 0}); len(theirs[i]) > 0 {
			paired = append(paired, f)
			b.report.addAll(f, ours[i], theirs[i])
		} else {
			f.peer = ""
			alone = append(alone, f)
			b.report.addAll(f, ours[i], ours[i])
		}
	}
	if len(paired) > 0 {
		b.report.addMean(figure{fmt.Sprint("View: geometric mean of ", len(paired)), "µs/change", "Flink", 5}, paired)
	} else {
		b.report.addMean(figure{fmt.Sprint("View: geometric mean of ", len(alone)), "µs/change", "", 0}, alone)
	}
}

// record has capture find the workload as a backlog.
func (r *recording) record(ctx context.Context, b *bench, db database) error {
	p := b.newPipeline(db, "local")
	p.Flags = append(p.Flags, "--exclude-tables", "*"+historySuffix)
	session, err := b.start(ctx, p, rig.Strict, rig.Run)
	if err != nil {
		return err
	}
	if err := awaitTables(ctx, session, tpch.Tables); err != nil {
		return err
	}
	if r.copy, err = readLog(ctx, p); err != nil {
		return err
	}
	workload, err := smallWorkload(ctx, db)
	if err != nil {
		return err
	}
	err = whileSuspended(p.Process(rig.Run), func() error {
		for range b.scaled(viewsTransactions) {
			rows, err := workload.Commit(ctx)
			if err != nil {
				return err
			}
			r.rows += rows
		}
		return nil
	})
	if err != nil {
		return err
	}
	if r.end, err = value(ctx, session, "select daybreak_lsn() from region"); err != nil {
		return err
	}
	all, err := readLog(ctx, p)
	if err == nil {
		r.changes = all[len(r.copy):]
	}
	return err
}

// play builds a view in a new aggregator, which has no source, and then times it on the changes.
func (r *recording) play(ctx context.Context, b *bench, e expectation) (time.Duration, error) {
	p := b.newPipeline(database{}, "local")
	p.AggregateFlags = []string{"--sink-only", strings.Join(unreadTables(e.query), ",")}
	log, err := p.openLog()
	if err != nil {
		return 0, err
	}
	b.atEnd(log.Close)
	write := func(records [][]byte) error {
		return errors.Join(log.Partitions()[0].Append(ctx, records...), log.Partitions()[0].Sync(ctx))
	}
	if err := write(r.copy); err != nil {
		return 0, err
	}
	session, err := b.start(ctx, p, rig.Latest, rig.Aggregate)
	if err != nil {
		return 0, err
	}
	if err := createViews(ctx, session, e.query); err != nil {
		return 0, err
	}
	arrived := func() error {
		_, err := value(ctx, session, "select 1 from region where daybreak_lsn() >= '"+r.end+"'")
		return err
	}
	if arrived() == nil { // This also spares the clock the query's first parse.
		return 0, errors.New("the aggregator is at the log's end before it has had the changes")
	}
	if err := b.awaitRest(p.Process(rig.Aggregate)); err != nil {
		return 0, err
	}
	if err := whileSuspended(p.Process(rig.Aggregate), func() error { return write(r.changes) }); err != nil {
		return 0, err
	}
	took, err := timed(func() error { return await(ctx, time.Millisecond, arrived, p.Process(rig.Aggregate)) })
	if err != nil {
		return 0, err
	}
	return took, check(ctx, session, ofViews([]expectation{e})...)
}

// unreadTables lists those whose changes Flink is not given. The clock needs region, which has none.
func unreadTables(query string) []string {
	return slices.DeleteFunc(slices.Clone(tpch.Tables), func(table string) bool {
		return table == "region" || regexp.MustCompile(`\b`+table+`\b`).MatchString(query)
	})
}

func (p pipeline) openLog() (*filelog.Log, error) { return filelog.Open(filepath.Join(p.Data, "log")) }

// readLog returns the records that a pipeline's local log has now.
func readLog(ctx context.Context, p pipeline) (records [][]byte, err error) {
	log, err := p.openLog()
	if err != nil {
		return nil, err
	}
	defer log.Close()
	_, end, err := log.Partitions()[0].Bounds(ctx)
	if err != nil {
		return nil, err
	}
	err = log.Partitions()[0].Read(ctx, 0, func(offset int64, record []byte) error {
		if records = append(records, record); offset+1 == end {
			return io.EOF
		}
		return nil
	})
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return records, nil
}
