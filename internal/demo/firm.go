// Package demo is a small trading firm: its database, its day's trading, and the views that its managers watch.
package demo

import (
	"context"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
)

//go:embed firm.sql
var firm string

// signature is the comment by which the firm's trades are told from anyone else's.
const signature = "The demo of daybreak"

// Create fills an empty PostgreSQL database, unless it has done so before. It refuses any other.
func Create(ctx context.Context, source *pgx.Conn) error {
	var isFirm, isEmpty bool
	err := source.QueryRow(ctx, `select obj_description(to_regclass('trades'), 'pg_class') is not distinct from $1,
		not exists (select from pg_tables where schemaname !~ '^(pg_|information_schema$)')`, signature).Scan(&isFirm, &isEmpty)
	if err != nil || isFirm {
		return err
	} else if !isEmpty {
		return fmt.Errorf("the database %s has tables that are not the demo's, so nothing was written: give --source an empty one", source.Config().Database)
	}
	if _, err := source.Exec(ctx, firm+"comment on table trades is '"+signature+"'"); err != nil {
		return fmt.Errorf("create the firm's database: %w", err)
	}
	return nil
}

const (
	book   = `select trade()`
	amend  = `update trades set quantity = quantity + 100 * sign(quantity) where id = (select max(id) - pick(1000) from trades)`
	cancel = `delete from trades where id = (select max(id) - pick(1000) from trades)`
	tick   = `update prices set price = greatest(1, price * (0.998 + random() / 250)), quoted_at = now()
		where instrument_id = (select pick(count(*)) from instruments)`
)

// mix holds each kind of transaction in proportion to how often it happens.
var mix = []string{book, book, book, book, book, amend, amend, cancel, tick, tick}

// Trade commits about a hundred transactions a second until ctx ends or the connection is lost.
func Trade(ctx context.Context, source *pgx.Conn) error {
	for range time.Tick(10 * time.Millisecond) {
		// A visitor's own statements may make one of these fail, which is no reason to close the firm.
		if _, err := source.Exec(ctx, mix[rand.N(len(mix))]); ctx.Err() != nil {
			break
		} else if source.IsClosed() {
			return fmt.Errorf("trade: %w", err)
		}
	}
	return nil
}
