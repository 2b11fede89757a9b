package main

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"daybreak/internal/demo"
)

type workloadCommand struct {
	Source  string `placeholder:"URL" help:"The database to write to, which must be empty or already the firm's: postgres://user@host/database."`
	Connect string `placeholder:"URL" help:"An aggregator that follows it, as a libpq URL, on which to define the demo's views. Default: none."`
}

func (c *workloadCommand) Validate() error { return slotFlags{Source: c.Source}.requireSource() }

func (c *workloadCommand) Run(ctx context.Context, console *console) error {
	source, err := pgx.Connect(ctx, c.Source)
	if err != nil {
		return fmt.Errorf("--source: %w", err)
	}
	defer source.Close(ctx)
	if err := demo.Create(ctx, source); err != nil {
		return err
	}
	if c.Connect != "" {
		if err := c.defineViews(ctx); err != nil {
			return fmt.Errorf("--connect: %w", err)
		}
	}
	console.logger.Info("the firm is trading")
	return demo.Trade(ctx, source)
}

func (c *workloadCommand) defineViews(ctx context.Context) error {
	daybreak, err := pgx.Connect(ctx, c.Connect)
	if err != nil {
		return err
	}
	defer daybreak.Close(ctx)
	// The tables may be too new for the aggregator to know of.
	if _, err := daybreak.Exec(ctx, "set daybreak.consistency = strict"); err != nil {
		return err
	}
	return demo.DefineViews(ctx, daybreak)
}
