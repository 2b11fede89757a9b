package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"daybreak/e2e/rig"
	"daybreak/internal/testenv"
)

var (
	sinkOnKafka = flag.Bool("sink-on-kafka", false, "have TestCases fill ClickHouse from Kafka too, not only from the local log")
	allSharded  = flag.Bool("sharded", false, "have every pipeline shard every table that can be")
	onCluster   = flag.Bool("cluster", false, "have TestCases shard every table that can be, and ask a node, which may refuse a shuffle")
)

// shardEverything is the environment of a pipeline that does so.
var shardEverything = []string{"DAYBREAK_SHARD=*=*", "DAYBREAK_PARTITIONS=3"}

// TestCases runs the files under cases, whose format is in cases/README.md.
func TestCases(t *testing.T) {
	paths, err := filepath.Glob("cases/*/*.sql")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		if filepath.Dir(path) == "cases/data" {
			continue
		}
		t.Run(strings.TrimSuffix(strings.TrimPrefix(path, "cases/"), ".sql"), func(t *testing.T) {
			if t.Parallel(); *onCluster {
				p := newPipeline(t)
				p.Log, p.Env = kafkaLog(t), shardEverything
				t.Logf("%+v", runCase(t, p, path))
				return
			}
			onBothLogs(t, func(t *testing.T, p *rig.Pipeline) {
				if dir := filepath.Base(filepath.Dir(path)); (dir == "core" || dir == "source") && (p.Log == "" || *sinkOnKafka) {
					p.ClickHouse, p.SinkFlags = testenv.ClickHouse(t).Database(), []string{"--clickhouse-history=*"}
				}
				if runCase(t, p, path); p.ClickHouse != "" {
					compareSink(t, p)
				}
			})
		})
	}
}

// step is a directive, or a block of SQL if directive is "".
type step struct {
	line                int
	directive, argument string
}

func parseCase(text string) (steps []step) {
	inBlock := false
	for i, line := range strings.Split(text, "\n") {
		trimmed := strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(trimmed, "-->"):
			directive, argument, _ := strings.Cut(strings.TrimSpace(trimmed[len("-->"):]), " ")
			steps, inBlock = append(steps, step{i + 1, directive, argument}), false
		case trimmed == "":
			inBlock = false
		case inBlock:
			steps[len(steps)-1].argument += "\n" + line
		case !strings.HasPrefix(trimmed, "--"):
			steps, inBlock = append(steps, step{i + 1, "", line}), true
		}
	}
	return steps
}

// tally counts the comparisons of a case by PostgreSQL's answer, and those that a cluster refuses.
type tally struct{ withRows, empty, failed, refused int }

type watch struct{ query, view string }

type caseRun struct {
	t        *testing.T
	pipeline *rig.Pipeline
	node     *rig.Pipeline // nil unless one is running
	dir      string
	source   *pgconn.PgConn
	daybreak *pgconn.PgConn // nil while it is not running
	watched  []watch
	tally    tally
}

func runCase(t *testing.T, p *rig.Pipeline, path string) tally {
	text, err := os.ReadFile(path)
	must(t, err)
	r := &caseRun{t: t, pipeline: p, dir: filepath.Dir(path), source: connect(t, p.Source)}
	for _, s := range parseCase(string(text)) {
		err := r.take(s)
		if err == nil {
			err = r.compare(s)
		}
		if err != nil {
			t.Fatalf("%s:%d: %v", path, s.line, err)
		}
	}
	if r.tally == (tally{}) {
		t.Fatalf("%s compares nothing", path)
	}
	return r.tally
}

func (r *caseRun) take(s step) error {
	ctx := patience(r.t)
	switch s.directive {
	case "":
		return rig.Psql(ctx, r.pipeline.Source, s.argument)
	case "include":
		script, err := os.ReadFile(filepath.Join(r.dir, s.argument))
		if err != nil {
			return err
		}
		return rig.Psql(ctx, r.pipeline.Source, string(script))
	case "both":
		if err := rig.Psql(ctx, r.pipeline.Source, s.argument); err != nil {
			return err
		}
		return r.tell(s.argument)
	case "start":
		if r.pipeline.Flags = strings.Fields(s.argument); *onCluster {
			return r.startCluster()
		}
		if err := r.pipeline.Start(ctx, rig.Run); err != nil {
			return err
		}
		r.daybreak = connectStrict(r.t, r.pipeline)
		return nil
	case "kill":
		if r.daybreak = nil; r.node != nil {
			must(r.t, r.node.Kill())
		}
		return r.pipeline.Kill()
	case "query":
		r.watched = append(r.watched, watch{query: s.argument})
		return nil
	case "view":
		view := fmt.Sprintf("watched_%d", s.line)
		err := r.tell("create materialized view " + view + " as " + s.argument)
		if isShuffle(err) {
			view, err = "", nil
		}
		r.watched = append(r.watched, watch{s.argument, view})
		return err
	case "forget":
		return r.forget()
	}
	return fmt.Errorf("unknown directive %q", s.directive)
}

func (r *caseRun) startCluster() error {
	r.node = adopt(r.t, r.pipeline.Node("a"))
	if slices.Contains(r.pipeline.Flags, "--take-over") {
		r.node.AggregateFlags, r.pipeline.Flags = append(r.node.AggregateFlags, r.pipeline.Flags...), nil
	}
	if err := cmp.Or(r.pipeline.Start(patience(r.t), rig.Capture), r.node.Start(patience(r.t), rig.Aggregate)); err != nil {
		return err
	}
	r.daybreak = connectStrict(r.t, r.node)
	return nil
}

func isShuffle(err error) bool {
	return *onCluster && err != nil && strings.Contains(err.Error(), "would need a shuffle")
}

func (r *caseRun) tell(statement string) error {
	if r.daybreak == nil {
		return fmt.Errorf("daybreak must be running for: %s", statement)
	}
	return rig.Exec(patience(r.t), r.daybreak, statement)
}

func (r *caseRun) forget() error {
	for _, w := range r.watched {
		if w.view != "" && r.daybreak != nil {
			if err := r.tell("drop materialized view " + w.view); err != nil {
				return err
			}
		}
	}
	r.watched = nil
	return nil
}

// compare checks the queries whose answers the step may have changed.
func (r *caseRun) compare(after step) error {
	if r.daybreak == nil {
		return nil
	}
	due := r.watched
	if after.directive == "query" || after.directive == "view" {
		due = due[len(due)-1:]
	}
	ctx := patience(r.t)
	for _, w := range due {
		answer, err := rig.Compare(ctx, r.source, r.daybreak, w.query, w.view)
		switch {
		case isShuffle(err):
			r.tally.refused++
		case err != nil:
			return err
		case answer.Err != nil:
			r.tally.failed++
		case len(answer.Rows) == 0:
			r.tally.empty++
		default:
			r.tally.withRows++
		}
	}
	return nil
}
