package main

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"daybreak/aggregator"
	"daybreak/sink"
)

// serverFlags are those of every command that answers queries.
type serverFlags struct {
	listenFlags
	accessFlags
	viewFlags
}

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

// listen binds the addresses of an aggregator, which leaves some tables to the ClickHouse at a URL.
func (f serverFlags) listen(left sinkOnlyFlags, clickhouse string, logger *slog.Logger) (*aggregator.Aggregator, error) {
	reload := make(chan os.Signal, 1)
	if f.Views != "" {
		signal.Notify(reload, syscall.SIGHUP)
	}
	server, err := aggregator.Listen(aggregator.Config{
		Listen: f.Listen, HTTP: f.HTTP, Flight: f.Flight, Logger: logger, Access: f.accessConfig(), History: time.Duration(f.History),
		Views: f.Views, Reload: reload, TakeOver: f.TakeOver, Functions: f.functionConfig(), DemoPage: f.DemoPage,
		SinkOnly: trimmed(left.SinkOnly), Sink: sink.Where(clickhouse),
	})
	if err != nil {
		return nil, err
	}
	if f.Flight != "" {
		logger.Info("listening", "flight", server.FlightAddr())
	}
	logger.Info("listening", "sql", server.Addr(), "http", server.HTTPAddr())
	return server, nil
}
