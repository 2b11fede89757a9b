// Bench measures daybreak beside its peers on the same work, and checks the answers against PostgreSQL's.
// README.md gives the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

// A row is one kind of work, in a file of its own. It adds its figures to the bench's report.
type row struct {
	name    string
	measure func(context.Context, *bench) error
}

var rows = []row{
	{"backlog", backlogs},
	{"latency", latency},
	{"checks", catalogChecks},
	{"copy", initialCopy},
	{"load", loads},
	{"scan", scans},
	{"queries", queries},
	{"lookup", lookups},
	{"wire", wire},
	{"catalog", systemCatalog},
	{"npv", netPresentValue},
	{"untuned", untuned},
	{"rollup", rolledUp},
	{"risk", valueAtRisk},
	{"results", results},
	{"subscribers", subscribers},
	{"replay", replays},
	{"sink", sinkSpeed},
	{"shards", shards},
	{"views", views},
	{"churn", churn}, // This and the next change the shared TPC-H database.
	{"transaction", smallTransactions},
	{"follow", follow},
	{"soak", soak},
}

type options struct {
	Rows    []string      `default:"${usual}" enum:"${rows}" help:"What to measure. The default is all but follow and soak."`
	Scale   float64       `default:"1" help:"The TPC-H scale factor, from 0.01. All other work grows with it."`
	Log     []string      `default:"local,kafka" enum:"local,kafka" help:"The change logs to measure."`
	Repeats int           `default:"3" help:"How many times to measure each figure."`
	Java    int           `default:"1" help:"How many times to run Debezium and Flink for each figure, at most --repeats. 0 leaves them out."`
	Match   regexp.Regexp `default:"." help:"Measure only the TPC-H queries (Q1 to Q22) and untuned workloads whose names match this regular expression."`
	Soak    time.Duration `default:"1h" help:"How long the soak lasts."`
}

// Validate is called by kong.
func (o *options) Validate() error {
	if o.Scale < 0.01 || o.Repeats < 1 || len(o.Log) == 0 || o.Soak <= 0 {
		return errors.New("give a scale of at least 0.01, at least one repeat, a log, and a time for the soak")
	}
	if o.Java < 0 || o.Java > o.Repeats {
		return errors.New("give --java from 0 up to --repeats")
	}
	return nil
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) (err error) {
	var names []string
	for _, row := range rows {
		names = append(names, row.name)
	}
	b, all := &bench{}, strings.Join(names, ",")
	if _, err := kong.Must(&b.options, kong.Vars{"rows": all, "usual": strings.TrimSuffix(all, ",follow,soak")}).Parse(args); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.release(0)) }()
	if err := b.setUp(ctx); err != nil {
		return err
	}
	var durations []string
	for _, row := range rows {
		if !slices.Contains(b.Rows, row.name) || ctx.Err() != nil {
			continue
		}
		slog.Info("measuring", "row", row.name)
		start := time.Now()
		// A row that fails does not cost the others their figures.
		if failure := b.scope(func() error { return row.measure(ctx, b) }); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", row.name, failure))
		}
		durations = append(durations, fmt.Sprint(row.name, " ", time.Since(start).Round(time.Second)))
	}
	b.report.note("The rows took: %s.", strings.Join(durations, ", "))
	return errors.Join(err, ctx.Err(), b.report.print(out))
}
