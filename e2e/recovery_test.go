package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"daybreak/e2e/rig"
)

const (
	itemsTable = `create table items (id int primary key, kind int, price numeric, note text);
		insert into items select i, i % 7, i / 100.0, md5(i::text) from generate_series(1, 70000) i`
	itemKinds = "select kind, count(*), sum(price), min(note) from items group by kind"
)

// startItems starts a pipeline on a table of three chunks, with a view.
func startItems(t *testing.T, p *rig.Pipeline, stages ...rig.Stage) {
	must(t, rig.Psql(patience(t), p.Source, itemsTable))
	must(t, p.Start(patience(t), stages...))
	must(t, rig.Exec(patience(t), connectStrict(t, p), "create materialized view kinds as "+itemKinds))
}

// changeItems changes the table, and compares it and its view with the source.
func changeItems(t *testing.T, p *rig.Pipeline) {
	t.Helper()
	source, daybreak := connect(t, p.Source), connectStrict(t, p)
	must(t, rig.Exec(patience(t), source, `update items set price = price + 1 where id % 500 = 0;
		delete from items where id = (select min(id) from items)`))
	_, err := rig.Compare(patience(t), source, daybreak, "select * from items where id % 10 = 0 or id < 100", "")
	must(t, err)
	_, err = rig.Compare(patience(t), source, daybreak, itemKinds, "kinds")
	must(t, err)
}

func said(t *testing.T, p *rig.Pipeline, stage rig.Stage, pattern string) {
	t.Helper()
	_, err := p.Process(stage).Await(patience(t), regexp.MustCompile(pattern))
	must(t, err)
}

func files(t *testing.T, p *rig.Pipeline, pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(p.Data, pattern))
	must(t, err)
	return paths
}

func TestRestartsFromCheckpoints(t *testing.T) {
	t.Parallel()
	onBothLogs(t, func(t *testing.T, p *rig.Pipeline) {
		startItems(t, p, rig.Capture, rig.Aggregate)
		await(t, "a checkpoint", func() bool { return len(files(t, p, "checkpoints/manifest-*")) > 0 })
		for _, stop := range []func(...rig.Stage) error{p.Kill, p.Stop} {
			changeItems(t, p)
			must(t, stop(rig.Aggregate))
			must(t, p.Start(patience(t), rig.Aggregate))
			said(t, p, rig.Aggregate, "loaded a checkpoint")
		}
		changeItems(t, p)
		must(t, p.Stop(rig.Aggregate))

		manifests := files(t, p, "checkpoints/manifest-*")
		if len(manifests) < 2 {
			t.Fatalf("want at least the last two checkpoints, got %q", manifests)
		}
		must(t, os.Truncate(manifests[len(manifests)-1], 100))
		must(t, p.Start(patience(t), rig.Aggregate))
		said(t, p, rig.Aggregate, "(?s)a checkpoint cannot be used.*damaged.*loaded a checkpoint")
		changeItems(t, p)
		if strings.Contains(p.Output(), "copied again") {
			t.Error("a restart cost a copy")
		}
	})
}

func TestCheckpointsKeepTypesAndMigrations(t *testing.T) {
	t.Parallel()
	p := newPipeline(t)
	must(t, rig.Psql(patience(t), p.Source, `create type mood as enum ('sad', 'glad');
		create table odd (id int primary key, mood mood, tags text[], doc jsonb, span int4range, gone text);
		insert into odd values (1, 'glad', '{a,NULL}', '{"a": 1}', '[1,5)', 'x'), (2, 'sad', null, null, null, null)`))
	must(t, p.Start(patience(t), rig.Run))
	source := connect(t, p.Source)
	for _, change := range []string{
		"select",
		"alter table odd drop gone, add empty text, add filled numeric default 1.50",
		"alter type mood add value 'calm' before 'glad'",
		"insert into odd values (3, 'calm')",
	} {
		must(t, rig.Exec(patience(t), source, change))
		for _, restart := range []bool{true, false} {
			_, err := rig.Compare(patience(t), source, connectStrict(t, p), "select * from odd order by mood", "")
			if must(t, err); restart {
				must(t, p.Stop())
				must(t, p.Start(patience(t), rig.Run))
				said(t, p, rig.Run, "loaded a checkpoint")
			}
		}
	}
	if strings.Contains(p.Output(), "copied again") || strings.Contains(p.Output(), "cannot be used") {
		t.Error("a restart cost a copy or a checkpoint")
	}
}

// outrunRetention writes until the segments that the log had are gone. A sharded log seals partition 0 only once
// another has a full segment, and keeps it until a summary follows, so no fixed amount would do.
func outrunRetention(t *testing.T, p *rig.Pipeline) {
	segments, source := files(t, p, "log/partition-0/*.log"), connect(t, p.Source)
	await(t, "retention", func() bool {
		must(t, rig.Exec(patience(t), source, "insert into ballast select repeat(md5(i::text), 2500) from generate_series(1, 100) i; truncate ballast"))
		time.Sleep(200 * time.Millisecond)
		return files(t, p, "log/partition-0/*.log")[0] > segments[len(segments)-1]
	})
}

func TestOvertakenReaderGetsNewCopies(t *testing.T) {
	t.Parallel()
	p := newPipeline(t)
	p.Flags = []string{"--retention-size", "1MB"}
	must(t, rig.Psql(patience(t), p.Source, "create table ballast (note text); alter table ballast replica identity full"))
	startItems(t, p, rig.Capture, rig.Aggregate)
	must(t, p.Stop(rig.Aggregate))
	outrunRetention(t, p)

	must(t, p.Kill(rig.Capture))
	must(t, p.Start(patience(t), rig.Capture))
	said(t, p, rig.Capture, "following the source")
	if strings.Contains(p.Output(), "copied again") {
		t.Error("capture did not resume")
	}
	must(t, p.Start(patience(t), rig.Aggregate))
	said(t, p, rig.Aggregate, "asks capture for new copies")
	changeItems(t, p)
}

func TestTableThatOutgrowsMemoryFailsAlone(t *testing.T) {
	t.Parallel()
	p := newPipeline(t)
	p.Flags = []string{"--memory-limit", "120MB"}
	must(t, rig.Psql(patience(t), p.Source, "create table hog (id int primary key, note text)"))
	startItems(t, p, rig.Run)
	source, daybreak := connect(t, p.Source), connectStrict(t, p)
	must(t, rig.Exec(patience(t), daybreak, "create materialized view hogs as select count(*) from hog"))
	feed := func(first, last int) {
		must(t, rig.Exec(patience(t), source, fmt.Sprintf("insert into hog select i, repeat(md5(i::text), 3000) from generate_series(%d, %d) i", first, last)))
	}

	// This transaction is too large to hold until its mark, and its rows arrive as a copy.
	feed(1, 300)
	said(t, p, rig.Run, "in one transaction would not fit")
	await(t, "the new copy", func() bool {
		rows, err := rig.Rows(patience(t), daybreak, "select * from hogs")
		return err == nil && rows[0][0] == "300"
	})

	for first := 301; first < 1000; first += 100 {
		feed(first, first+99)
	}
	for _, query := range []string{"select count(*) from hog", "select * from hogs"} {
		if _, err := rig.Rows(patience(t), daybreak, query); err == nil || !strings.Contains(err.Error(), "outgrew the memory limit") {
			t.Errorf("%s: got %v", query, err)
		}
	}
	changeItems(t, p)
}
