package main

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"daybreak/capture"
	"daybreak/changelog"
	"daybreak/internal/monitor"
)

// slotFlags say which pipeline's slot is meant.
type slotFlags struct {
	Source string `placeholder:"URL" help:"The database to follow: postgres://user@host/database. libpq's variables and files apply."`
	Name   string `default:"daybreak" placeholder:"NAME" help:"Tells apart pipelines that follow one database: it names the slot and the publication. Default: ${default}."`
}

func (f slotFlags) requireSource() error {
	if strings.TrimSpace(f.Source) == "" {
		return errors.New("which database? Give --source postgres://user@host/database, DAYBREAK_SOURCE, or source in a --config file")
	}
	return nil
}

// sourceFlags say what to capture.
type sourceFlags struct {
	slotFlags
	sinkOnlyFlags
	transformFlags
	shardFlags
	Tables            []string `placeholder:"PATTERN" help:"Tables to follow, as name or schema.name; * matches anything. Default: all."`
	ExcludeTables     []string `placeholder:"PATTERN" help:"Tables to leave out."`
	AllowUnboundedWAL bool     `name:"allow-unbounded-wal" help:"Make a slot even if max_slot_wal_keep_size is unlimited, so that it could fill the source's disk."`
	HoldBack          period   `default:"30s" placeholder:"TIME" help:"How long all tables keep their last state for one that is altered or copied again. Then only statements on that one wait. Default: ${default}."`
}

// Validate refuses what would otherwise follow more than the user meant.
func (f *sourceFlags) Validate() error {
	if len(f.Tables) > 0 && len(trimmed(f.Tables)) == 0 {
		return errors.New("--tables names no table")
	}
	if _, err := f.loadRules(); err != nil {
		return err
	}
	if _, err := f.shardRules(); err != nil {
		return err
	}
	return f.requireSource()
}

func (f *sourceFlags) capture(ctx context.Context, log changelog.Log, memory byteSize, console *console, watch *capture.Monitor) error {
	var showing sync.WaitGroup
	defer showing.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	showing.Go(func() { console.showProgress(ctx) })

	config := f.config(memory)
	config.Logger, config.Progress, config.Monitor = console.logger, console.report, watch
	monitor.Register(watch.Measure)
	return capture.Run(ctx, config, log)
}

func (f *sourceFlags) config(memory byteSize) capture.Config {
	shards, _ := f.shardRules() // Validate has seen to it.
	return capture.Config{
		Source:            f.Source,
		Name:              f.Name,
		Tables:            trimmed(f.Tables),
		ExcludeTables:     trimmed(f.ExcludeTables),
		AllowUnboundedWAL: f.AllowUnboundedWAL,
		Transform:         &f.Transform.value,
		Shard:             shards,
		Partitions:        f.Partitions,
		HoldBack:          time.Duration(f.HoldBack),
		SinkOnly:          trimmed(f.SinkOnly),
		MemoryLimit:       int64(memory),
	}
}

type captureCommand struct {
	sourceFlags
	logFlags
	memoryFlags
	retentionFlags
	metricsFlags
}

func (c *captureCommand) Run(ctx context.Context, console *console) error {
	watch := new(capture.Monitor)
	return c.monitored(console.logger, watch.Ready, "not following the source", func() error {
		return c.withStageLog(ctx, func(log changelog.Log) error {
			return c.retaining(ctx, log, func() error { return c.capture(ctx, log, c.MemoryLimit, console, watch) })
		})
	})
}
