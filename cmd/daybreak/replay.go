package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"daybreak/aggregator"
	"daybreak/changelog"
	"daybreak/internal/point"
)

type replayCommand struct {
	logFlags
	checkpointFlags
	From   string `placeholder:"POSITION" help:"Start from the last checkpoint at or before an LSN, a time or an offset; from start; or from a named checkpoint."`
	Until  string `placeholder:"POSITION" help:"The state to rebuild: an LSN, a time, an offset, start, end or a named checkpoint. Default: end."`
	Keep   string `placeholder:"NAME" help:"Do not serve the state: keep it for good, as a checkpoint with this name."`
	ToLog  string `placeholder:"DIR|URL" help:"Do not serve the state: write the range into this new log, under the rules of --transform."`
	Afresh bool   `help:"With --clickhouse, replace the tables that the database has, instead of carrying on from them."`
	transformFlags
	sinkFlags
	sinkOnlyFlags
	serverFlags
	memoryFlags
}

var checkpointName = regexp.MustCompile(`^\pL[\pL\pN._-]{0,62}$`)

func parseBound(flag, text string) (aggregator.Bound, error) {
	p, err := point.Parse(text, time.Local)
	switch {
	case err == nil || text == "":
		return aggregator.Bound{Point: p}, nil
	case checkpointName.MatchString(text):
		return aggregator.Bound{Name: text}, nil
	default:
		return aggregator.Bound{}, fmt.Errorf("%s: %w", flag, err)
	}
}

// Validate is called by kong.
func (c *replayCommand) Validate(line *kong.Context) error {
	// A file or a variable that the live pipeline shares has its database and its rules, which a replay must not take up.
	isGiven := func(name string) bool {
		return slices.ContainsFunc(line.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == name && !p.Resolved })
	}
	if !isGiven("clickhouse") {
		c.Clickhouse = ""
	}
	name, _ := parseBound("--keep", c.Keep)
	switch {
	case len(trimmed([]string{c.Keep, c.ToLog, c.Clickhouse})) > 1:
		return errors.New("give only one of --keep, --to-log and --clickhouse")
	case c.Keep != "" && name.Name == "":
		return fmt.Errorf("--keep %s: a name is a letter and then letters, digits and ._-, such as close-2026, and is not a position", c.Keep)
	case c.Afresh && c.Clickhouse == "":
		return errors.New("--afresh applies only to --clickhouse")
	case isGiven("transform") && c.ToLog == "":
		return errors.New("--transform applies only to --to-log: write a new log, and then serve or deliver that")
	}
	return c.checkSink()
}

func (c *replayCommand) Run(ctx context.Context, console *console) error {
	from, fromErr := parseBound("--from", c.From)
	until, untilErr := parseBound("--until", c.Until)
	if err := errors.Join(fromErr, untilErr); err != nil {
		return err
	}
	if _, err := os.Stat(kong.ExpandPath(c.Checkpoints)); err != nil && c.isDirectory() && c.Keep == "" {
		return fmt.Errorf("--checkpoints: %w", err)
	}
	checkpoints, err := c.openCheckpoints(ctx, c.liveCheckpointDir(), console.logger)
	if err != nil {
		return err
	}
	past := aggregator.Past{Checkpoints: checkpoints, From: from, Until: until, SinkOnly: trimmed(c.SinkOnly), Logger: console.logger}
	c.limitMemory()
	var job func(changelog.Log) error
	switch {
	case c.Keep != "":
		job = func(log changelog.Log) error { return past.Keep(ctx, log, c.Keep) }
	case c.ToLog != "":
		job = func(log changelog.Log) error { return c.toLog(ctx, past, log) }
	case c.Clickhouse != "":
		job = func(log changelog.Log) error { return c.toClickHouse(ctx, past, log) }
	}
	if job != nil {
		if err := c.withOwnLog(ctx, past, "", job); err == nil || ctx.Err() == nil {
			return err
		}
		return errors.New("the replay was stopped before the end of its range")
	}
	server, err := c.listen(c.sinkOnlyFlags, c.Clickhouse, console.logger)
	if err != nil {
		return err
	}
	defer server.Close()
	return c.withOwnLog(ctx, past, "replay", func(log changelog.Log) error { return server.Replay(ctx, log, past) })
}

// liveCheckpointDir is where the live pipeline has them by default.
func (c *replayCommand) liveCheckpointDir() string {
	if beside := filepath.Join(filepath.Dir(c.dir()), "checkpoints"); !c.isKafka() {
		if _, err := os.Stat(beside); err == nil {
			return beside
		}
	}
	return c.checkpointDir()
}

// ownLog reads the live log's partitions. Its requests and definitions go to a log that is the replay's alone.
type ownLog struct {
	changelog.Log
	live changelog.Log
}

func (l ownLog) Partitions() []changelog.Stream { return l.live.Partitions() }

func (l ownLog) Widen(ctx context.Context, partitions int) error {
	return l.live.Widen(ctx, partitions)
}

// withOwnLog calls use with an ownLog, of which name is as in withPrivateLog.
func (c *replayCommand) withOwnLog(ctx context.Context, past aggregator.Past, name string, use func(changelog.Log) error) error {
	return c.withPrivateLog(name, func(own changelog.Log) error {
		err := c.withExistingLog(ctx, func(live changelog.Log) error {
			if name != "" && c.Views == "" {
				if err := changelog.InheritDefinitions(ctx, own, live); err != nil {
					return err
				}
			}
			return use(ownLog{own, live})
		})
		if errors.Is(err, errNoLog) && past.Until.Name != "" && past.From == (aggregator.Bound{}) {
			return use(own) // A named checkpoint outlives its log.
		}
		return err
	})
}
