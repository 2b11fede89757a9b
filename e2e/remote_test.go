package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"daybreak/e2e/rig"
	"daybreak/internal/testenv"
)

const exampleWorker, moodyWorker = "../examples/remote/worker.py", "testdata/moody.py"

func startWorker(t *testing.T, script, url string, env ...string) *rig.Worker {
	t.Helper()
	w, err := rig.StartWorker(t.Context(), script, url, append(env, "PYTHONPATH="+filepath.Dir(exampleWorker))...)
	must(t, err)
	t.Cleanup(func() { _ = w.Kill() }) // The test may have ended it.
	return w
}

func TestRemoteExample(t *testing.T) {
	t.Parallel()
	one, other := startWorker(t, exampleWorker, rig.AnyPort), startWorker(t, exampleWorker, rig.AnyPort)
	r := newViewRig(t, tradeTable, "--workers", "pricing="+one.URL+",pricing="+other.URL, "--function-timeout", "1m")
	const create = "create function npv(flows float8[], rate float8) returns float8 language remote immutable strict as "
	r.expect(create+"'"+one.URL+"'", "42704 there is no pool.*--workers.*")
	r.define(create + "'pricing'")
	r.define("create materialized view by_book as " + npvByBook)
	r.agree(npvByBook, "by_book")
	r.restart()
	r.write("update trade set rate = 0.08 where id % 3 = 0; delete from trade where id % 5 = 0")
	r.agree(npvByBook, "by_book")
	r.expect("select npv('{}', 0), npv(null, 0)", "0|")
	r.expect("select npv('{1}', -1)", "38000 function npv failed: ValueError: the rate must be above -100%.*")
	r.define("create function absent() returns int language remote as 'pricing'")
	r.expect("select absent()", "39000 .*there is no function absent.*")
}

func TestWorkersComeAndGo(t *testing.T) {
	t.Parallel()
	cure := filepath.Join(t.TempDir(), "cure")
	hanging, lateURL := startWorker(t, moodyWorker, rig.AnyPort, "HANG=1"), "grpc://"+testenv.UnusedAddr(t)
	r := newViewRig(t, numberTable, "--workers", "p="+hanging.URL+",p="+lateURL, "--function-timeout", "1h")
	r.define("create function moody(x int8) returns int8 language remote immutable as 'p'")

	// One worker joins during a calculation, and the other leaves with its batch.
	answer := make(chan string)
	go func() { answer <- r.ask("select sum(moody(n)) from generate_series(1, 10000) n") }()
	_, err := hanging.Await(patience(t), regexp.MustCompile("called with"))
	must(t, err)
	late := startWorker(t, moodyWorker, lateURL, "CURE="+cure)
	must(t, hanging.Kill())
	if got := <-answer; got != "50005000" {
		t.Fatalf("got %s", got)
	}

	for _, value := range []string{"'é'::text", "date '2024-02-29'", "1.50", "array[1, null]", "true", "null::uuid", `'{"a": 1}'::jsonb`} {
		r.define("create function same(x " + r.ask("select pg_typeof("+value+")") + ") returns " + r.ask("select pg_typeof("+value+")") + " language remote immutable as 'p'")
		r.expect("select same("+value+")::text is not distinct from ("+value+")::text", "t")
	}
	r.expect("select moody(-4)", "39000 function moody returned 0 rows for 1.*")

	r.define("create materialized view moods as select sum(moody(x)) from number")
	r.define("create materialized view plain as select sum(x) from number")
	before := len(late.Output())
	r.expect("select moody(x) from number, plain where id = 2 and moody(id) > 0", "20")
	if calls := late.Output()[before:]; regexp.MustCompile(`with [^1] rows`).MatchString(calls) {
		t.Errorf("a look-up by key was %s", calls)
	}

	before = len(late.Output())
	r.define("create or replace function moody(x int8) returns int8 language remote immutable as 'p'")
	await(t, "the view to ask again", func() bool { return len(late.Output()) > before })
	r.expect("select * from daybreak.functions where name = 'moody'", "public|moody|bigint|bigint|remote|statement|create or replace .*")

	// A failure that passes.
	r.write("insert into number values (4, -5)")
	r.eventually("table moods", "38000 function moody failed: OSError: not yet")
	must(t, os.WriteFile(cure, nil, 0o600))
	r.eventually("table moods", "25")

	// A row that crashes the only worker.
	r.write("update number set x = -2 where id = 4")
	r.expect("table plain", "28")
	r.expect("table moods", "58000 no worker of pool .p. can be reached.*")
	r.write("update number set x = 1 where id = 4")
	r.expect("table plain", "31")
	startWorker(t, moodyWorker, hanging.URL)
	r.eventually("table moods", "31")
}
