// Package capture follows a PostgreSQL database and writes its tables and their changes to the change log.
//
// Run opens one session after another. A session claims the slot, starts an epoch of the log, and carries on from
// the log's last mark, so a lost connection and a killed process are repaired in the same way.
package capture

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"daybreak/capture/internal/source"
	"daybreak/changelog"
	"daybreak/internal/rewrite"
)

// Config says what to follow.
type Config struct {
	// Source is a URL or a list of keywords, as for libpq.
	Source string
	// Name, with the database's, names the slot and the publication.
	Name string
	// Tables and ExcludeTables are patterns: "name" or "schema.name", where * stands for any characters.
	Tables, ExcludeTables []string
	// Transform, unless nil, changes tables before they reach the log.
	Transform rewrite.Rules
	// Shard says which tables are spread over Partitions, a number from 1. The first rule that applies counts.
	Shard      []ShardRule
	Partitions int
	// AllowUnboundedWAL permits a slot on a source that would keep WAL for it without limit.
	AllowUnboundedWAL bool
	// MemoryLimit, unless 0, refuses a first copy of tables that would take more bytes than this.
	MemoryLimit int64
	// SinkOnly has patterns for the tables that take none.
	SinkOnly []string
	// HoldBack is how long all tables wait for one that is altered or copied again. 0 stands for the default.
	HoldBack time.Duration
	Logger   *slog.Logger
	// Progress, unless nil, is told of copies. Its calls do not overlap, and must not block.
	Progress func(Progress)
	// Monitor, unless nil, is kept up to date by Run.
	Monitor *Monitor
}

// pipeline is what outlives a session.
type pipeline struct {
	Config
	address   source.Address
	selection source.Selection
	log       changelog.Log
	barriers  *barriers
	// reached says that the source has been reached before, so its address is right.
	reached bool
	// printed spares a reading of the catalog the lock that printing an expression takes.
	printed source.Printed
	// forceText says that the source could not send some row in binary.
	forceText bool
	// unusable is why the slot can never carry on from the log, as found in the stream.
	unusable error
}

func newPipeline(config Config, log changelog.Log) (*pipeline, error) {
	address, err := source.ParseAddress(config.Source)
	if err != nil {
		return nil, unparsable(err)
	}
	config.Name, config.Logger = cmp.Or(config.Name, "daybreak"), cmp.Or(config.Logger, slog.Default())
	config.Monitor = cmp.Or(config.Monitor, new(Monitor))
	config.HoldBack = cmp.Or(config.HoldBack, defaultHoldBack)
	return &pipeline{Config: config, address: address, selection: source.Select(config.Tables, config.ExcludeTables),
		log: log, barriers: newBarriers()}, nil
}

// errRestart ends a session that cannot go on as it was started, when nothing has failed.
var errRestart = errors.New("starting the stream again")

const firstRetry, slowestRetry = 50 * time.Millisecond, 5 * time.Second

// Run follows the source until ctx ends, and then returns nil. It retries what may pass, and returns what needs a person.
func Run(ctx context.Context, config Config, log changelog.Log) error {
	p, err := newPipeline(config, log)
	if err != nil {
		return err
	}
	p.Monitor.watch(p)
	for delay := firstRetry; ; delay = min(2*delay, slowestRetry) {
		began := time.Now()
		err := p.runSession(ctx)
		if time.Since(began) > 2*slowestRetry {
			delay = firstRetry
		}
		switch {
		case ctx.Err() != nil:
			return nil
		case needsPerson(err):
			return err
		case errors.Is(err, errRestart):
			p.Logger.Info(err.Error())
		default:
			p.Monitor.interruptions.Add(1)
			p.Logger.Warn("capture was interrupted, and will try again", "cause", err, "after", delay)
		}
		if sleep(ctx, delay) != nil {
			return nil
		}
	}
}

func needsPerson(err error) bool {
	var lacks *PreflightError
	return errors.As(err, &lacks) || errors.Is(err, changelog.ErrDeposed) || errors.Is(err, changelog.ErrClosed)
}

// sqlState returns the code of an error from the source, or "".
func sqlState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}
