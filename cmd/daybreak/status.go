package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"

	"daybreak/capture"
	"daybreak/sink"
)

// clientFlags say which aggregator to ask.
type clientFlags struct {
	Listen  string `default:"127.0.0.1:7432" placeholder:"ADDR" help:"Where the aggregator serves the PostgreSQL protocol. Default: ${default}."`
	Connect string `placeholder:"URL" help:"The aggregator as a libpq URL, in place of --listen, to log in as a user."`
}

func (f clientFlags) url() string {
	return cmp.Or(f.Connect, "postgres://daybreak@"+f.Listen+"/daybreak?sslmode=prefer&connect_timeout=10")
}

type statusCommand struct {
	slotFlags
	clientFlags
	clickhouseFlags
}

// Run shows what it can of each side, even if the other does not answer.
func (c *statusCommand) Run(ctx context.Context) error {
	return errors.Join(c.showSlot(ctx), c.showSink(ctx), c.showAggregator(ctx))
}

func (c *statusCommand) showSlot(ctx context.Context) error {
	if c.Source == "" {
		fmt.Println("slot: give --source to see it, and the WAL that it retains")
		return nil
	}
	slot, err := capture.Status(ctx, capture.Config{Source: c.Source, Name: c.Name})
	if err == nil {
		printSlot(slot)
	}
	return err
}

func printSlot(slot *capture.Slot) {
	state, limit := "in use", "no limit"
	if !slot.Active {
		state = "NOT IN USE (start capture, or run daybreak teardown)"
	}
	if slot.Limit >= 0 {
		limit = "limit " + size(slot.Limit)
	}
	switch {
	case !slot.Exists:
		fmt.Printf("slot: %s does not exist; capture makes it\n", slot.Name)
	case slot.Lost:
		fmt.Printf("slot: %s was invalidated by the source; capture makes another, and copies every table again\n", slot.Name)
	default:
		fmt.Printf("slot: %s is %s; WAL retained: %s (%s), not yet in the log: %s\n", slot.Name, state, size(slot.Retained), limit, size(slot.Unconfirmed))
	}
}

func (c *statusCommand) showSink(ctx context.Context) error {
	if c.Clickhouse == "" {
		return nil
	}
	progress, err := sink.Status(ctx, c.Clickhouse)
	switch {
	case err != nil:
		return err
	case progress.LSN == 0:
		fmt.Println("sink: ClickHouse has no complete state yet")
	default:
		fmt.Printf("sink: complete up to %s, %.1f s behind the source\n", progress.LSN, max(time.Since(progress.Time), 0).Seconds())
	}
	for _, problem := range progress.Problems {
		fmt.Println(" ", problem)
	}
	return nil
}

func (c *statusCommand) showAggregator(ctx context.Context) error {
	conn, err := pgx.Connect(ctx, c.url())
	if err != nil {
		return fmt.Errorf("no aggregator answers; start it, check --listen, or log in with --connect: %w", err)
	}
	defer conn.Close(ctx)
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var lsn, cause string
	var lag float64
	err = conn.QueryRow(ctx, "select lsn::text, lag_seconds, coalesce(': ' || cause, '') from daybreak.progress").Scan(&lsn, &lag, &cause)
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("the aggregator has no state yet: it is still reading the log, or capture has written nothing to it")
	} else if err != nil {
		return err
	}
	fmt.Printf("aggregator: at %s, %.1f s behind the source%s\n\n", lsn, lag, cause)

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TABLE\tSTATE\tROWS\tSIZE")
	var name, state, problems string
	var problem *string
	var count, bytes *int64
	rows, _ := conn.Query(ctx, `select schema || '.' || name, state, rows, bytes, problem || coalesce(E'\n  remedy: ' || remedy, '')
		from daybreak.tables order by 1`)
	_, err = pgx.ForEachRow(rows, []any{&name, &state, &count, &bytes, &problem}, func() error {
		if problem != nil {
			problems += "\n" + *problem + "\n"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", name, state, extent(count, bytes))
		return nil
	})
	err = errors.Join(err, table.Flush())
	if fmt.Print(problems); err != nil {
		return err
	}
	return showShards(ctx, conn)
}

// showShards prints nothing unless the aggregator is a node.
func showShards(ctx context.Context, conn *pgx.Conn) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	var partition int
	var cluster, node, state string
	var count, bytes *int64
	header := "\nPARTITION\tCLUSTER\tNODE\tSTATE\tROWS\tSIZE\n"
	rows, _ := conn.Query(ctx, `select partition, coalesce(cluster, '-'), coalesce(node, '-'), state, rows, bytes from daybreak.shards order by 1, 2, 3`)
	_, err := pgx.ForEachRow(rows, []any{&partition, &cluster, &node, &state, &count, &bytes}, func() error {
		fmt.Fprintf(table, "%s%d\t%s\t%s\t%s\t%s\n", header, partition, cluster, node, state, extent(count, bytes))
		header = ""
		return nil
	})
	return errors.Join(err, table.Flush())
}

// extent gives the cells for some rows and their size, which may not be known.
func extent(count, bytes *int64) string {
	if count == nil {
		return "-\t-"
	}
	return humanize.Comma(*count) + "\t" + size(*bytes)
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
