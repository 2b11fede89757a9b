package rig

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

// Stage is one of daybreak's long-running commands. A pipeline is Run alone, or Capture, Aggregate and perhaps Sink.
type Stage string

const (
	Run       Stage = "run"
	Capture   Stage = "capture"
	Aggregate Stage = "aggregate"
	Sink      Stage = "sink"
)

func (s Stage) serves() bool { return s == Run || s == Aggregate }

// Consistency is a value of the setting daybreak.consistency.
type Consistency string

const (
	Latest Consistency = "latest"
	Strict Consistency = "strict"
)

var listening = regexp.MustCompile(`listening sql=(\S+) http=(\S+)\n`)

// Pipeline is the daybreak processes that follow one database. Its methods are safe for concurrent use.
type Pipeline struct {
	Binary string
	Source string   // the database's URL
	Data   string   // --data
	Log    string   // --log, or "" for the local log under Data
	Flags  []string // more flags for the stage that captures
	// ClickHouse is --clickhouse, or "". SinkFlags are more flags for the stage that delivers there.
	ClickHouse string
	SinkFlags  []string
	// AggregateFlags are more flags for Aggregate, and Env is more variables for every stage.
	AggregateFlags, Env []string

	mu             sync.Mutex
	running        map[Stage]*Process
	started        []*Process
	addr, httpAddr string
}

// Start starts the stages, and returns when the one that serves queries, if it is among them, is listening.
// It listens on new ports each time.
func (p *Pipeline) Start(ctx context.Context, stages ...Stage) error {
	for _, stage := range stages {
		process, err := Spawn(p.Env, p.Binary, p.args(stage)...)
		if err != nil {
			return err
		}
		p.mu.Lock()
		if p.running == nil {
			p.running = map[Stage]*Process{}
		}
		p.running[stage], p.started = process, append(p.started, process)
		p.mu.Unlock()
		if !stage.serves() {
			continue
		}
		addrs, err := process.Await(ctx, listening)
		if err != nil {
			return fmt.Errorf("daybreak %s: %w", stage, err)
		}
		p.mu.Lock()
		p.addr, p.httpAddr = addrs[0], addrs[1]
		p.mu.Unlock()
	}
	return nil
}

func (p *Pipeline) args(stage Stage) []string {
	args := []string{string(stage), "--data", p.Data}
	if p.Log != "" {
		args = append(args, "--log", p.Log)
	}
	if stage.serves() {
		args = append(args, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0")
	}
	if p.ClickHouse != "" && (stage == Run || stage == Sink) {
		args = append(append(args, "--clickhouse", p.ClickHouse), p.SinkFlags...)
	}
	if stage == Aggregate {
		args = append(args, p.AggregateFlags...)
	}
	if stage == Run || stage == Capture {
		args = append(append(args, "--source", p.Source), p.Flags...)
	}
	return args
}

// Command runs one of the commands that end by themselves, on the pipeline's source and aggregator or log.
// It returns the output and the exit status.
func (p *Pipeline) Command(ctx context.Context, name string, more ...string) (output string, status int, err error) {
	args := []string{name, "--source", p.Source}
	switch addr, _ := p.Addrs(); name {
	case "doctor":
		args = append(args, "--data", p.Data, "--log", p.Log)
	case "status", "verify":
		args = append(args, "--listen", addr)
	}
	if p.ClickHouse != "" && (name == "doctor" || name == "status" || name == "verify") {
		args = append(args, "--clickhouse", p.ClickHouse)
	}
	process, err := Spawn(nil, p.Binary, append(args, more...)...)
	if err != nil {
		return "", 0, err
	}
	select {
	case <-process.Exited():
	case <-ctx.Done():
		return process.Output(), 0, errors.Join(ctx.Err(), process.Kill())
	}
	if exit, failed := errors.AsType[*exec.ExitError](process.Wait()); failed {
		status = exit.ExitCode()
	}
	return process.Output(), status, nil
}

// Kill sends SIGKILL to the stages, or to all that are running if none is named, and waits.
// It returns an error if one had ended by itself.
func (p *Pipeline) Kill(stages ...Stage) error {
	return p.end(stages, (*Process).Kill)
}

// Stop is Kill with SIGTERM. It returns an error unless each stage exits with success.
func (p *Pipeline) Stop(stages ...Stage) error {
	return p.end(stages, func(process *Process) error { return process.End(syscall.SIGTERM) })
}

func (p *Pipeline) end(stages []Stage, how func(*Process) error) (err error) {
	if len(stages) == 0 {
		stages = []Stage{Run, Capture, Aggregate, Sink}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, stage := range stages {
		process := p.running[stage]
		if process == nil {
			continue
		}
		delete(p.running, stage)
		if stage.serves() {
			p.addr, p.httpAddr = "", ""
		}
		if failure := how(process); failure != nil {
			err = errors.Join(err, fmt.Errorf("daybreak %s: %w", stage, failure))
		}
	}
	return err
}

// Process returns a running stage's process, or nil.
func (p *Pipeline) Process(stage Stage) *Process {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.running[stage]
}

// Addrs returns where the pipeline serves the PostgreSQL protocol and HTTP, or "" while it does not.
func (p *Pipeline) Addrs() (sql, http string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.addr, p.httpAddr
}

var listeningToFlight = regexp.MustCompile(`listening flight=(\S+)\n`)

// FlightAddr returns where a pipeline that was started as Run, with --flight among its flags, serves Flight SQL.
func (p *Pipeline) FlightAddr(ctx context.Context) (string, error) {
	match, err := p.Process(Run).Await(ctx, listeningToFlight)
	if err != nil {
		return "", err
	}
	return match[0], nil
}

// Connect opens a session with the pipeline.
func (p *Pipeline) Connect(ctx context.Context, consistency Consistency) (*pgconn.PgConn, error) {
	addr, _ := p.Addrs()
	if addr == "" {
		return nil, errors.New("daybreak is not running")
	}
	return Connect(ctx, URL(addr, consistency))
}

// URL returns the connection URL of the daybreak that listens on addr.
func URL(addr string, consistency Consistency) string {
	options := url.PathEscape("-c daybreak.consistency") + "%3D" + string(consistency)
	return "postgres://daybreak@" + addr + "/daybreak?sslmode=disable&options=" + options
}

// Output returns what every process of the pipeline has printed, including those that have ended.
func (p *Pipeline) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var all strings.Builder
	for _, process := range p.started {
		fmt.Fprintf(&all, "--- process %d\n%s", process.Pid(), process.Output())
	}
	return all.String()
}
