package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"daybreak/e2e/rig"
)

// checkedWork is pgbench scripts, whose transactions differ in whether they could have changed a catalog.
var checkedWork = [][2]string{
	{"plain commits", "insert into t0 values (nextval('ids'));"},
	{"1% rollbacks", "begin;\ninsert into t0 values (nextval('ids'));\n\\if random(1, 100) = 1\nrollback;\n\\else\ncommit;\n\\endif"},
	{"savepoints", "begin;\nsavepoint s;\ninsert into t0 values (nextval('ids'));\ncommit;"},
}

// catalogChecks measures what it costs the source that capture watches a large catalog, beside a small one.
func catalogChecks(ctx context.Context, b *bench) error {
	var spent [2][][]float64
	for side, tables := range []int{b.scaled(1000), 1} {
		err := b.scope(func() (err error) {
			spent[side], err = followWriters(ctx, b, tables)
			return err
		})
		if err != nil {
			return err
		}
	}
	for i, work := range checkedWork {
		b.report.addAll(figure{"Source's CPU with a large catalog, " + work[0], "µs", "a small catalog", 0}, spent[0][i], spent[1][i])
	}
	return nil
}

// followWriters returns the microseconds for each transaction, by kind of work and by repeat.
func followWriters(ctx context.Context, b *bench, tables int) ([][]float64, error) {
	const clients = 4
	db, err := b.newDatabase(ctx)
	if err != nil {
		return nil, err
	}
	if err := rig.Psql(ctx, db.url, "create sequence ids;"+fmt.Sprintf(manyTables, tables)); err != nil {
		return nil, err
	}
	session, err := b.start(ctx, b.newPipeline(db, b.Log[0]), rig.Strict, rig.Run)
	if err != nil {
		return nil, err
	}
	if err := awaitTables(ctx, session, []string{"t0", fmt.Sprint("t", tables)}); err != nil {
		return nil, err
	}
	each, script, spent := b.scaled(4000/clients), filepath.Join(b.dir, b.newName()), make([][]float64, len(checkedWork))
	for range b.Repeats {
		for i, work := range checkedWork {
			if err := os.WriteFile(script, []byte(work[1]), 0o600); err != nil {
				return nil, err
			}
			cpu, err := db.captureCPU(ctx, func() error {
				_, err := runTool(ctx, "pgbench", "--no-vacuum", "--protocol", "prepared", "--random-seed", "1", "--rate", "1000",
					"--client", fmt.Sprint(clients), "--transactions", fmt.Sprint(each), "--file", script, db.url)
				return err
			})
			if err != nil {
				return nil, err
			}
			spent[i] = append(spent[i], cpu.Seconds()*1e6/float64(clients*each))
		}
	}
	expected, err := expect(ctx, db, "select count(*), sum(id) from t0")
	if err != nil {
		return nil, err
	}
	return spent, check(ctx, session, expected...)
}

// captureCPU returns the CPU time that the source spends, during some work, on capture's sessions.
func (db database) captureCPU(ctx context.Context, work func() error) (spent time.Duration, err error) {
	before, err := db.captureCPUSoFar(ctx)
	if err != nil {
		return 0, err
	}
	if err := work(); err != nil {
		return 0, err
	}
	after, err := db.captureCPUSoFar(ctx)
	for pid, used := range after {
		spent += used - before[pid]
	}
	return spent, err
}

func (db database) captureCPUSoFar(ctx context.Context) (map[int]time.Duration, error) {
	sessions, err := rig.Rows(ctx, db.conn, "select pid from pg_stat_activity where application_name = 'daybreak' and datname = current_database()")
	byPID := map[int]time.Duration{}
	for _, session := range sessions {
		pid, _ := strconv.Atoi(session[0])
		if used, err := cpuTime(pid); err == nil { // A copy's session may just have ended.
			byPID[pid] = used
		}
	}
	return byPID, err
}
