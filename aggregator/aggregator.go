// Package aggregator follows the change log, keeps tables and views current in memory, and serves them to clients.
package aggregator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"daybreak/aggregator/internal/cluster"
	"daybreak/aggregator/internal/engine"
	"daybreak/aggregator/internal/flightsql"
	"daybreak/aggregator/internal/httpapi"
	"daybreak/aggregator/internal/pgwire"
	"daybreak/aggregator/internal/session"
	"daybreak/aggregator/internal/webui"
	"daybreak/changelog"
	"daybreak/internal/access"
	"daybreak/internal/monitor"
	"daybreak/internal/sql"
)

// Config says what to serve, and where.
type Config struct {
	// Listen, HTTP and Flight are the addresses for PostgreSQL's protocol, HTTP and Flight SQL. Port 0 takes any free
	// one, and Flight may be "".
	Listen, HTTP, Flight string
	Logger               *slog.Logger
	Access               access.Config
	// Views is the path of a file of views, or "". It is read again at each signal from Reload.
	Views  string
	Reload <-chan os.Signal
	// TakeOver has patterns for the source's materialized views that are to be kept current.
	TakeOver  []string
	Functions Functions
	// History is how long earlier states can be read.
	History time.Duration
	// SinkOnly has patterns for the tables that it holds no rows of. A query on one says that it is kept in Sink.
	SinkOnly []string
	Sink     string
	// DemoPage makes the dashboard open on the page of the demo's firm.
	DemoPage bool
}

// Aggregator holds its addresses from Listen until Run returns or Close is called.
type Aggregator struct {
	config         Config
	postgres, http *net.TCPListener
	// flight may be nil, and so is peers unless it is a node.
	flight, peers *net.TCPListener
	node          cluster.Config
	policy        *access.Policy
	logger        *slog.Logger
	views         engine.ViewConfig
	functions     engine.FunctionConfig
}

// Listen reads the views file and binds the addresses, so that a fault in them shows before anything else is set up.
func Listen(config Config) (*Aggregator, error) {
	views := engine.ViewConfig{Reload: config.Reload, TakeOver: config.TakeOver}
	if config.Views != "" {
		var err error
		if views.File, err = engine.ReadViewFile(config.Views); err != nil {
			return nil, fmt.Errorf("--views: %w", err)
		}
	}
	functions, err := config.Functions.resolve()
	if err != nil {
		return nil, err
	}
	logger := cmp.Or(config.Logger, slog.Default())
	policy, err := access.Load(config.Access, logger)
	if err != nil {
		return nil, err
	}
	a := &Aggregator{config: config, views: views, functions: functions, policy: policy, logger: logger}
	if a.postgres, err = policy.Listen("--listen", config.Listen); err == nil {
		a.http, err = policy.Listen("--http", config.HTTP)
	}
	if err == nil && config.Flight != "" {
		a.flight, err = policy.Listen("--flight", config.Flight)
	}
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	sql.Warm()
	return a, nil
}

// Addr is the address that serves PostgreSQL's protocol.
func (a *Aggregator) Addr() string { return a.postgres.Addr().String() }

// HTTPAddr is the address that serves HTTP.
func (a *Aggregator) HTTPAddr() string { return a.http.Addr().String() }

// FlightAddr is the address that serves Flight SQL, if the configuration gave one.
func (a *Aggregator) FlightAddr() string { return a.flight.Addr().String() }

// Run follows the log and serves clients, and keeps checkpoints. It returns nil when
// ctx ends, after the last client has been let go.
func (a *Aggregator) Run(ctx context.Context, log changelog.Log, checkpoints Checkpoints) error {
	if a.peers != nil {
		return a.runNode(ctx, log, checkpoints)
	}
	e := engine.New(log, a.logger)
	e.KeepCheckpoints(checkpoints)
	return a.serve(ctx, e)
}

// role is what an aggregator does for others than its clients.
type role interface {
	Ready() bool
	Measure(monitor.Report)
	// Run returns after ctx ends.
	Run(ctx context.Context) error
}

func (a *Aggregator) serve(ctx context.Context, e *engine.Engine, roles ...role) error {
	e.ConfigureViews(a.views)
	e.ConfigureFunctions(a.functions)
	e.KeepHistory(a.config.History)
	e.LeaveToSink(a.config.SinkOnly, a.config.Sink)
	sessions := session.NewService(e, a.policy.Users(), a.logger)
	routes := http.NewServeMux()
	routes.Handle("/", webui.Handler(a.config.DemoPage))
	monitor.Probes(routes, func() bool {
		return e.Ready() && !slices.ContainsFunc(roles, func(r role) bool { return !r.Ready() })
	}, "still reading the log or copying tables")
	routes.Handle("GET /metrics", monitor.Metrics(func(report monitor.Report) {
		e.Measure(report)
		for _, r := range roles {
			r.Measure(report)
		}
	}))
	httpapi.Mount(routes, sessions)
	group, running := errgroup.WithContext(ctx)
	// The engine outlives the sessions, so that their clients hear of a shutdown and not of a fault.
	needed, release := context.WithCancel(context.WithoutCancel(ctx))
	defer release()
	group.Go(func() error { return e.Run(needed) })
	group.Go(func() error {
		defer release()
		servers, running := errgroup.WithContext(running)
		servers.Go(func() error { return pgwire.Serve(running, a.postgres, sessions, a.policy, a.logger) })
		servers.Go(func() error { return httpapi.Serve(running, a.http, routes, a.policy, a.logger) })
		for _, r := range roles {
			servers.Go(func() error { return r.Run(running) })
		}
		if a.flight != nil {
			servers.Go(func() error { return flightsql.Serve(running, a.flight, sessions, a.policy, a.logger) })
		}
		return servers.Wait()
	})
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

// Close releases the addresses. It may follow Run.
func (a *Aggregator) Close() error {
	var errs []error
	for _, listener := range []*net.TCPListener{a.postgres, a.http, a.flight, a.peers} {
		if listener == nil {
			continue
		}
		if err := listener.Close(); !errors.Is(err, net.ErrClosed) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
