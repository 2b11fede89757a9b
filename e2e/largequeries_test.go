package e2e

import (
	_ "embed"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"daybreak/e2e/rig"
)

// largeQueries has four parts: the tables, their rows, changes to them, and one query on each line.
//
//go:embed testdata/large.sql
var largeQueries string

// TestLargeQueries compares the ways of grouping, sorting and joining that only many rows take: at first, within a
// what-if, after the same changes on the source, and as of before them.
func TestLargeQueries(t *testing.T) {
	t.Parallel()
	parts := strings.Split(largeQueries, "\n\n")
	tables, rows, changes := parts[0], parts[1], parts[2]
	var queries []string
	for line := range strings.Lines(parts[3]) {
		if !strings.HasPrefix(line, "--") {
			queries = append(queries, line)
		}
	}
	p := newPipeline(t)
	// One core merges no groups, and more would need more rows to scan in slices.
	p.Env = append([]string{"GOMAXPROCS=2"}, p.Env...)
	source := connect(t, p.Source)
	must(t, rig.Exec(patience(t), source, tables))
	must(t, p.Start(patience(t), rig.Run))
	daybreak := connectStrict(t, p)
	// The rows come by the stream, since a copy would mix those of its parts, and leave no order to slice by.
	value(t, daybreak, "select count(*) from line")
	must(t, rig.Exec(patience(t), source, rows))

	ask := func(conn *pgconn.PgConn, first string) (answers []rig.Answer) {
		must(t, rig.Exec(patience(t), conn, first))
		for _, query := range queries {
			if conn.TxStatus() != 'I' {
				query = "savepoint asking;" + query
			}
			answer, err := rig.Ask(patience(t), conn, query)
			if must(t, err); conn.TxStatus() == 'E' {
				must(t, rig.Exec(patience(t), conn, "rollback to asking"))
			}
			answers = append(answers, answer)
		}
		return answers
	}
	compare := func(when string, got, want []rig.Answer) {
		for i, query := range queries {
			if fails := strings.Contains(query, "-- fails"); fails != (want[i].Err != nil) {
				t.Errorf("%s: %s  postgres: %v", when, query, want[i])
			} else if err := got[i].Equal(want[i], rig.IsOrdered(query)); err != nil {
				t.Errorf("%s: %s%v", when, query, err)
			}
		}
	}
	before := ask(source, "set jit = off; set work_mem = '100MB'; set max_parallel_workers_per_gather = 0")
	compare("at first", ask(daybreak, "select"), before)
	whatIf, then := ask(daybreak, "begin;"+changes), value(t, source, "select pg_current_wal_insert_lsn()")
	after := ask(source, changes)
	compare("in a what-if", whatIf, after)
	compare("after the changes", ask(daybreak, "rollback"), after)
	compare("as of before them", ask(daybreak, "set daybreak.as_of = '"+then+"'"), before)
}
