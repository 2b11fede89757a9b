package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"daybreak/aggregator"
	"daybreak/changelog"
	"daybreak/sink"
)

// listenFlags say where to serve.
type listenFlags struct {
	Listen  string `default:"127.0.0.1:7432" placeholder:"ADDR" help:"Address for the PostgreSQL protocol. Default: ${default}."`
	HTTP    string `default:"127.0.0.1:7480" placeholder:"ADDR" help:"Address for HTTP. Default: ${default}."`
	Flight  string `placeholder:"ADDR" help:"Address for Arrow Flight SQL. Default: none."`
	History period `default:"5m" placeholder:"TIME" help:"How long earlier states are kept in memory for daybreak.as_of. Default: ${default}."`
}

// viewFlags name the views that exist without a client's statement.
type viewFlags struct {
	Views    string   `placeholder:"FILE" help:"File of CREATE MATERIALIZED VIEW statements, applied at start and on SIGHUP."`
	TakeOver []string `placeholder:"PATTERN" help:"Materialized views of the source to keep current here, as name or schema.name; * matches any characters."`
	DemoPage bool     `help:"Open the dashboard on the page of the demo's firm, for use with daybreak workload."`
	functionFlags
}

func (f listenFlags) listen(views viewFlags, who accessFlags, logger *slog.Logger) (*aggregator.Aggregator, error) {
	reload := make(chan os.Signal, 1)
	if views.Views != "" {
		signal.Notify(reload, syscall.SIGHUP)
	}
	server, err := aggregator.Listen(aggregator.Config{
		Listen: f.Listen, HTTP: f.HTTP, Flight: f.Flight, Logger: logger, Views: views.Views, Reload: reload, TakeOver: views.TakeOver,
		History: time.Duration(f.History), Functions: views.config(), Access: who.accessConfig(), DemoPage: views.DemoPage,
	})
	if err == nil && f.Flight != "" {
		logger.Info("listening", "flight", server.FlightAddr())
	}
	if err == nil {
		logger.Info("listening", "sql", server.Addr(), "http", server.HTTPAddr())
	}
	return server, err
}

type aggregateCommand struct {
	logFlags
	checkpointFlags
	analysisFlags
	listenFlags
	accessFlags
	viewFlags
	memoryFlags
	clickhouseFlags
	sinkOnlyFlags
	clusterFlags
}

func (c *aggregateCommand) Run(ctx context.Context, console *console) error {
	server, err := c.listen(c.viewFlags, c.accessFlags, console.logger)
	if err != nil {
		return err
	}
	defer server.Close()
	if err := c.joinCluster(server, console.logger); err != nil {
		return err
	}
	server.LeaveToSink(trimmed(c.SinkOnly), sink.Where(c.Clickhouse))
	c.limitMemory()
	checkpoints, err := c.openCheckpoints(ctx, c.checkpointDir(), console.logger)
	if err != nil {
		return err
	}
	if c.isAnalysis() {
		return c.analyse(ctx, server, checkpoints)
	} else if len(trimmed(c.Preload)) > 0 {
		return errPreloadWithLog
	}
	return c.withStageLog(ctx, func(log changelog.Log) error { return server.Run(ctx, log, checkpoints) })
}
