package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"daybreak/capture"
	"daybreak/changelog"
	"daybreak/changelog/filelog"
	"daybreak/changelog/kafkalog"
	"daybreak/sink"
)

type doctorCommand struct {
	sourceFlags
	logFlags
	memoryFlags
	sinkFlags
}

// baseMemory is what an aggregator takes whatever its tables.
const baseMemory = 128 << 20

func (c *doctorCommand) Run(ctx context.Context) error {
	faults := 0
	log, err := c.openExisting(ctx)
	switch {
	case err != nil:
		faults++
		fmt.Println("log: FAULT:", withoutPasswords(err.Error()))
	case log == nil:
		fmt.Println("log: ok, and will be created at the first start")
	default:
		defer log.Close()
		if _, err := changelog.Peek(ctx, log); err != nil {
			faults, log = faults+1, nil
			fmt.Println("log: FAULT:", err)
		} else {
			fmt.Println("log: ok")
		}
	}

	if c.Clickhouse != "" {
		faults += c.examineSink(ctx)
	}

	limit := cmp.Or(c.MemoryLimit, machineMemory())
	found, err := capture.Examine(ctx, c.config(limit), log)
	if err != nil {
		return err
	}
	if faults += len(found.Lacks); len(found.Lacks) == 0 {
		fmt.Println("source: ok; tables to follow:", found.Tables)
	}
	for _, table := range found.Sharded {
		fmt.Println("sharded:", table)
	}
	list := func(label string, lacks []capture.Lack) {
		for _, lack := range lacks {
			fmt.Printf("%s: %s\n  remedy: %s\n", label, withoutPasswords(lack.Problem), lack.Remedy)
		}
	}
	list("source: FAULT", found.Lacks)
	list("left out", found.LeftOut)
	if found.Slot != nil {
		printSlot(found.Slot)
		printMemory(found.DataBytes, int64(limit))
	}
	if faults > 0 {
		return findings(fmt.Sprint("faults that would stop daybreak: ", faults))
	}
	return nil
}

// examineSink returns the number of faults.
func (c *doctorCommand) examineSink(ctx context.Context) int {
	version, faults := sink.Examine(ctx, c.sinkConfig(nil))
	for _, fault := range faults {
		fmt.Printf("sink: FAULT: %s\n  remedy: %s\n", withoutPasswords(fault.Problem), fault.Remedy)
	}
	if len(faults) == 0 {
		fmt.Println("sink: ok; ClickHouse", version)
	}
	return len(faults)
}

// printMemory allows as much again as the data for garbage, and for changes and queries under way.
func printMemory(data, limit int64) {
	working := data + baseMemory
	fmt.Printf("memory: about %s for data and %s of working space, before views; the limit is %s\n", size(data), size(working), size(limit))
	if data+working > limit {
		fmt.Printf("  That leaves little room. Raise --memory-limit to %s, or follow fewer tables.\n", size(data+working))
	}
}

// openExisting creates nothing. It returns nil, and no error, for a log that the first start could create.
func (f logFlags) openExisting(ctx context.Context) (changelog.Log, error) {
	if f.isKafka() {
		if exists, err := kafkalog.Check(ctx, f.Log); !exists {
			return nil, err
		}
		return f.open(ctx)
	}
	if filelog.Exists(f.dir()) {
		return f.open(ctx)
	}
	for dir := f.dir(); ; dir = filepath.Dir(dir) {
		_, err := os.ReadDir(dir)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err = cmp.Or(err, unix.Access(dir, unix.W_OK)); err != nil {
			return nil, fmt.Errorf("cannot write in %s: %w\n  remedy: give --data or --log a directory that this user can write in", dir, err)
		}
		return nil, nil
	}
}
