package main

import (
	"slices"
	"strings"
	"testing"

	"daybreak/e2e/rig"
	"daybreak/e2e/tpch"
)

func TestEveryRowRuns(t *testing.T) {
	var names []string
	for _, row := range rows {
		names = append(names, row.name)
	}
	var out strings.Builder
	if err := run(t.Context(), []string{"--scale", "0.01", "--repeats", "1", "--java", "0", "--soak", "1s", "--rows", strings.Join(names, ",")}, &out); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	t.Log("\n" + out.String())
	want := []string{"sum of everything", "sum of a tenth", "Scan: Q1", "Scan: Q6", "Peak size of --data",
		"View: geometric mean of 22", "Streaming: Q6", "After updates: Q6", "One transaction with 22 views", "REFRESH", "for a live transaction", "large catalog, savepoints",
		"Ad hoc: geometric mean of 22", "Key look-up, simple", "Key look-up, prepared", "Untuned: hot-row, changes", "Untuned: large-result",
		"Sink: draining", "Sink: commit until visible", "All orders: Flight SQL", "One row: HTTP, JSON", "1000 subscribers has it, COPY",
		"Loading from S3, at the start", "Loading from S3, on first use",
		"2 shards, sum of a tenth: CPU time of each", "Merging the replies of 10 shards", "Rolled up: line items", "after one trade", "NPV of 100 trades, wasm", "NPV of 10000 trades, remote"}
	for _, log := range []string{"local", "kafka"} {
		for _, work := range []string{"2000 pgbench transactions", "20000 lineitem rows", "p50", "p99", "Initial copy", "after the copy", "from a checkpoint", "Replay of 2000 pgbench transactions", "TPC-H views"} {
			want = append(want, work+", "+log)
		}
	}
	for _, text := range want {
		if !strings.Contains(out.String(), text) {
			t.Errorf("the report lacks %q", text)
		}
	}
}

func TestReportGivesMediansSpreadAndVerdict(t *testing.T) {
	var r report
	for _, daybreak := range []float64{4, 1, 2} {
		r.add(figure{"quick", "s", "other", 3}, daybreak, 6)
		r.add(figure{"slow", "s", "other", 3}, daybreak*1000, 5000)
	}
	var out strings.Builder
	if err := r.print(&out); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{
		"| quick | s | 2.00 (1.00-4.00) | other | 6.00 | 3.00 (1.50-6.00) | 3: met |",
		"| slow | s | 2000 (1000-4000) | other | 5000 | 2.50 (1.25-5.00) | 3: missed |",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("want the line\n%s\nin\n%s", want, &out)
		}
	}
}

func TestMeanIsGeometricForEachRepeat(t *testing.T) {
	var r report
	parts, mean := []figure{{work: "a"}, {work: "b"}}, figure{work: "mean"}
	r.add(parts[0], 1, 4)
	r.add(parts[0], 4, 4)
	r.add(parts[1], 16, 64)
	r.add(parts[1], 16, 16)
	r.addMean(mean, parts)
	if got := r.samples[mean]; !slices.Equal(got.daybreak, []float64{4, 8}) || !slices.Equal(got.ratio, []float64{4, 1}) {
		t.Errorf("got %+v", got)
	}
}

func TestNearlyEqualAnswers(t *testing.T) {
	e := expectation{want: rig.Answer{Rows: [][]string{{"a  ", "10000000", "0.5000"}, {"b", "2", rig.Null}}}}
	for first, equal := range map[[3]string]bool{
		{"a", "10000000", "0.5"}:       true,
		{"a", "10000000", "0.5000004"}: true,
		{"a", "10000000", "0.50001"}:   false,
		{"a", "10000001", "0.5"}:       false,
		{"c", "10000000", "0.5"}:       false,
		{"a", "10000000", rig.Null}:    false,
	} {
		if err := e.nearlyMetBy([][]string{{"b", "2", rig.Null}, first[:]}, 1e-6); (err == nil) != equal {
			t.Errorf("%q: %v", first, err)
		}
	}
	if e.nearlyMetBy(e.want.Rows[:1], 1e-6) == nil {
		t.Error("a missing row went unnoticed")
	}
}

func TestPlainDates(t *testing.T) {
	got := plainDates("date '1998-12-01' - interval '90' day, date '1993-10-01' + interval '3' month, date '1994-01-01' + interval '1' year")
	if want := "date '1998-09-02', date '1994-01-01', date '1995-01-01'"; got != want {
		t.Errorf("got %s", got)
	}
	for n := 1; n <= tpch.Queries; n++ {
		if query := plainDates(tpch.Query(n)); strings.Contains(query, "interval") || strings.Contains(query, "'000") {
			t.Errorf("got %s", query)
		}
	}
}
