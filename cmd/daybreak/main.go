// Command daybreak keeps SQL views of a PostgreSQL database current. It joins the stages, which know nothing of each other.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"daybreak/internal/monitor"
)

const envPrefix = "DAYBREAK"

type commandLine struct {
	Config string `placeholder:"FILE" help:"YAML file whose keys are the names of flags. Flags and variables override it."`
	consoleFlags
	Version kong.VersionFlag `env:"-" help:"Print the version."`

	Demo      demoCommand      `cmd:"" help:"Try daybreak on a trading firm's database, in a PostgreSQL of its own."`
	Workload  workloadCommand  `cmd:"" help:"Keep the demo's firm trading in an empty database of yours."`
	Run       runCommand       `cmd:"" help:"Follow a database and serve its tables and views: all stages in one process."`
	Capture   captureCommand   `cmd:"" help:"Write a database's tables and changes to the log."`
	Aggregate aggregateCommand `cmd:"" help:"Serve the tables and views of a log."`
	Sink      sinkCommand      `cmd:"" help:"Deliver the tables of a log to ClickHouse."`
	Replay    replayCommand    `cmd:"" help:"Rebuild the state as of any commit from the log, without the source, and serve or deliver it."`
	Tail      tailCommand      `cmd:"" help:"Print the log's changes as lines of JSON."`
	Doctor    doctorCommand    `cmd:"" help:"Check the source, the log and ClickHouse, give the remedy for each fault, and estimate the memory. It changes nothing."`
	Status    statusCommand    `cmd:"" help:"Show each table's state, the lag, and the WAL that the source retains."`
	Verify    verifyCommand    `cmd:"" help:"Prove that the aggregator's tables, and ClickHouse's, equal the source's, or name the rows that differ."`
	Teardown  teardownCommand  `cmd:"" help:"Remove the slot and the publication from the source."`

	Password   passwordCommand   `cmd:"" help:"Read a password, and print the verifier that can stand for it in --users."`
	Completion completionCommand `cmd:"" help:"Print the script that makes a shell complete daybreak's commands and flags."`
}

// findings is the error of a check that did its job and found something wrong.
type findings string

func (f findings) Error() string { return string(f) }

func main() {
	tendMemory()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	line := new(commandLine)
	command, err := parse(line, os.Args[1:])
	console := line.newConsole()
	if err != nil {
		console.exit(2, err)
	}
	monitor.Register(measureVersion)
	command.BindTo(ctx, (*context.Context)(nil))
	err = command.Run(console)
	if _, found := errors.AsType[findings](err); found {
		console.exit(3, err)
	}
	if err != nil && (ctx.Err() == nil || !errors.Is(err, context.Canceled)) {
		console.exit(1, err)
	}
}

func parse(into *commandLine, args []string) (*kong.Context, error) {
	if len(args) == 0 {
		args = []string{"--help"}
	} else if args[0] == "help" {
		args = slices.Concat(args[1:], []string{"--help"})
	}
	if err := tidyVariables(); err != nil {
		return nil, err
	}
	parser := kong.Must(into, kong.Name("daybreak"), kong.DefaultEnvars(envPrefix), kong.Vars{"version": versionLine()},
		kong.Description("SQL views of a PostgreSQL database that are current within milliseconds of each commit."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}), kong.WithBeforeResolve(applyConfigFile),
	)
	kongplete.Complete(parser) // This answers and exits, if a shell is asking.
	return parser.Parse(args)
}
