package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/alecthomas/kong"

	"daybreak/changelog"
	"daybreak/changelog/filelog"
	"daybreak/changelog/kafkalog"
)

// logFlags say where the change log is.
type logFlags struct {
	Data string `default:"./daybreak-data" placeholder:"DIR" help:"Directory for daybreak's files, private to the user. Default: ${default}."`
	Log  string `placeholder:"DIR|URL" help:"The change log: a directory, or kafka://host:port/topic. Default: log, under --data."`
}

// withLog opens the log, calls use, and closes the log.
func (f logFlags) withLog(ctx context.Context, use func(changelog.Log) error) error {
	log, err := f.open(ctx)
	if err != nil {
		return err
	}
	return errors.Join(use(log), log.Close())
}

// withStageLog is withLog for a stage, which waits for brokers that have yet to start.
func (f logFlags) withStageLog(ctx context.Context, use func(changelog.Log) error) error {
	if !f.isKafka() {
		return f.withLog(ctx, use)
	}
	log, err := kafkalog.Await(ctx, f.Log)
	if err != nil {
		return err
	}
	return errors.Join(use(log), log.Close())
}

var errNoLog = errors.New("there is no log")

// withExistingLog is withLog for those who only read, and so must not take a mistyped name for an empty log.
func (f logFlags) withExistingLog(ctx context.Context, use func(changelog.Log) error) (err error) {
	place, exists := f.dir(), filelog.Exists(f.dir())
	if f.isKafka() {
		place = f.Log
		if exists, err = kafkalog.Check(ctx, f.Log); err != nil {
			return err
		}
	}
	if !exists {
		return fmt.Errorf("%w at %s: give the --log that capture writes", errNoLog, place)
	}
	return f.withLog(ctx, use)
}

// withPrivateLog calls use with a log in a directory under --data, which is temporary if it has no name.
func (f logFlags) withPrivateLog(name string, use func(changelog.Log) error) (err error) {
	data := kong.ExpandPath(f.Data)
	if err := makePrivate(data); err != nil {
		return fmt.Errorf("--data: %w", err)
	}
	dir := filepath.Join(data, name)
	if name == "" {
		if dir, err = os.MkdirTemp(data, "temporary-"); err != nil {
			return fmt.Errorf("--data: %w", err)
		}
		defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	}
	log, err := filelog.Open(dir)
	if err != nil {
		return fmt.Errorf("--data: %w", err)
	}
	defer log.Close()
	return use(log)
}

func (f logFlags) open(ctx context.Context) (changelog.Log, error) {
	if f.isKafka() {
		return kafkalog.Open(ctx, f.Log)
	}
	if f.Log == "" {
		if err := makePrivate(kong.ExpandPath(f.Data)); err != nil {
			return nil, fmt.Errorf("--data: %w", err)
		}
	}
	dir := f.dir()
	if err := makePrivate(dir); err != nil {
		return nil, fmt.Errorf("--log: %w", err)
	}
	return filelog.Open(dir)
}

// isKafka is true of a mistyped URL too, which must not become a directory, least of all one named after its password.
func (f logFlags) isKafka() bool {
	return strings.Contains(f.Log, ":/") || strings.HasPrefix(strings.ToLower(f.Log), "kafka:")
}

// dir is where a local log is.
func (f logFlags) dir() string { return kong.ExpandPath(cmp.Or(f.Log, filepath.Join(f.Data, "log"))) }

// checkpointDir is where the aggregator keeps them by default.
func (f logFlags) checkpointDir() string {
	return filepath.Join(kong.ExpandPath(f.Data), "checkpoints")
}

// makePrivate creates a directory for this user alone, or takes over an empty one. One that has other uses
// or another owner keeps its mode: what daybreak creates in it is private all the same.
func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) > 0 {
		return err
	}
	if info, err := os.Stat(dir); err != nil || info.Mode()&fs.ModeSticky != 0 {
		return err
	}
	if err := os.Chmod(dir, 0o700); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}
