package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
	"golang.org/x/term"

	"daybreak/aggregator"
	"daybreak/internal/demo"
	"daybreak/internal/localpg"
)

const demoDatabase = "firm"

const demoInstructions = `
A trading firm is booking, amending and cancelling trades in PostgreSQL, and prices are moving.
daybreak keeps its profit, risk and limits current. Open the dashboard:

    http://%[1]s/

Or connect to daybreak, then watch a view or make your own:

    psql %[2]s
    select * from risk order by desk, book \watch 0.5
    create materialized view busy as select book_id, count(*) from trades group by book_id;

Connect to PostgreSQL, change something, and see it below:

    psql '%[3]s'
    update prices set price = price * 0.8;

Ctrl-C stops both and removes their files.
`

type demoCommand struct{ listenFlags }

func (c *demoCommand) Run(ctx context.Context, console *console) (err error) {
	// A closed terminal or pipe must not leave files behind either.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()

	console.defaultLevel(slog.LevelWarn) // The screen is for the instructions and the view.
	server, err := serverFlags{listenFlags: c.listenFlags, viewFlags: viewFlags{DemoPage: true}}.listen(sinkOnlyFlags{}, "", console.logger)
	if err != nil {
		return err
	}
	defer server.Close()
	fmt.Println("Starting PostgreSQL and filling it with a trading firm's books...")
	postgres, err := localpg.Start(ctx, "max_slot_wal_keep_size=1GB")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, postgres.Stop()) }()
	data, err := os.MkdirTemp("", "daybreak-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(data)) }()

	sourceURL, err := postgres.CreateDatabase(ctx, demoDatabase)
	if err != nil {
		return err
	}
	source, err := pgx.Connect(ctx, sourceURL)
	if err != nil {
		return err
	}
	defer source.Close(ctx)
	if err := demo.Create(ctx, source); err != nil {
		return err
	}

	pipeline := runCommand{sourceFlags: sourceFlags{slotFlags: slotFlags{sourceURL, "demo"}}, logFlags: logFlags{Data: data}}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return pipeline.runStages(ctx, server, console) })
	group.Go(func() error { return demo.Trade(ctx, source) })
	group.Go(func() error { return present(ctx, server, postgres.PrintableURL(demoDatabase)) })
	return group.Wait()
}

// present defines the views, says what to try, and shows one of them until ctx ends.
func present(ctx context.Context, server *aggregator.Aggregator, sourceURL string) error {
	url := "postgres://demo@" + server.Addr() + "/" + demoDatabase
	daybreak, err := pgx.Connect(ctx, url+"?sslmode=disable")
	if err != nil {
		return err
	}
	defer daybreak.Close(ctx)
	if err := demo.DefineViews(ctx, daybreak); err != nil {
		return err
	}
	fmt.Printf(demoInstructions, server.HTTPAddr(), url, sourceURL)
	return demo.Watch(ctx, daybreak, os.Stdout, term.IsTerminal(int(os.Stdout.Fd())))
}
