package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"daybreak/e2e/rig"
	"daybreak/internal/testenv"
)

// gateway stands before SeaweedFS, and counts requests or fails them.
type gateway struct {
	url            string
	writes         atomic.Int64
	isDown, stalls atomic.Bool
	stalled        atomic.Int64
}

// newGateway returns one for the place that a URL of SeaweedFS names.
func newGateway(t *testing.T, place string) *gateway {
	g, s3 := new(gateway), &url.URL{Scheme: "http", Host: testenv.S3(t).Addr}
	real := httputil.NewSingleHostReverseProxy(s3)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			g.writes.Add(1)
		}
		switch {
		case g.isDown.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case g.stalls.Load():
			g.stalled.Add(1)
			<-t.Context().Done()
		default:
			real.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	g.url = strings.Replace(place, s3.String(), server.URL, 1)
	return g
}

// newMachine starts a command with an empty --data, until the test's end.
func newMachine(t *testing.T, command string, flags ...string) (*rig.Process, *pgconn.PgConn) {
	t.Helper()
	process, addr, err := rig.Serve(patience(t), binary(t), command, t.TempDir(), flags...)
	must(t, err)
	t.Cleanup(func() {
		if err := process.End(syscall.SIGTERM); err != nil || t.Failed() || strings.Contains(process.Output(), testenv.S3Secret) {
			t.Errorf("%s %q: %v\n%s", command, flags, err, process.Output())
		}
	})
	return process, connect(t, rig.URL(addr, rig.Latest))
}

func equals(t *testing.T, source, daybreak *pgconn.PgConn, query, view string) {
	t.Helper()
	_, err := rig.Compare(patience(t), source, daybreak, query, view)
	must(t, err)
}

func TestNewMachineStartsFromS3WithoutTheSource(t *testing.T) {
	t.Parallel()
	onBothLogs(t, func(t *testing.T, p *rig.Pipeline) {
		place := testenv.S3(t).URL()
		// Without --log it would be an analysis node, should it start before capture has made the local log.
		p.AggregateFlags = []string{"--log", p.LogFlag(), "--checkpoints", place}
		startItems(t, p, rig.Capture, rig.Aggregate)
		changeItems(t, p)
		must(t, p.Stop(rig.Aggregate))
		must(t, p.Start(patience(t), rig.Aggregate))
		changeItems(t, p) // Only the log has this.
		must(t, p.Kill())
		if left := files(t, p, "checkpoints"); len(left) > 0 {
			t.Errorf("there is %s", left)
		}

		source := connect(t, p.Source)
		process, daybreak := newMachine(t, "aggregate", "--log", p.LogFlag(), "--checkpoints", place)
		equals(t, source, daybreak, "select * from items", "")
		equals(t, source, daybreak, itemKinds, "kinds")
		if !strings.Contains(process.Output(), "loaded a checkpoint") {
			t.Error("it read the whole log")
		}

		replayEnds(t, p, true, "loaded a checkpoint", "--checkpoints", place, "--keep", "close")
		replayEnds(t, p, false, "already named close", "--checkpoints", place, "--keep", "close")
		replayEnds(t, p, false, "which has close", "--checkpoints", place, "--until", "open")
		_, named := newMachine(t, "replay", "--checkpoints", place, "--until", "close")
		equals(t, source, named, itemKinds, "")
	})
}

func TestStoreThatIsAwayStopsNothing(t *testing.T) {
	t.Parallel()
	p, place := newPipeline(t), testenv.S3(t).URL()
	g := newGateway(t, place)
	p.Flags, p.Env = []string{"--checkpoints", g.url}, []string{"AWS_MAX_ATTEMPTS=1"}
	g.isDown.Store(true)
	startItems(t, p, rig.Run)
	said(t, p, rig.Run, "(?s)cannot be reached.*starting without a checkpoint.*could not be written.*503")
	changeItems(t, p)
	_, addr := p.Addrs()
	await(t, "the failure to be counted", func() bool { return scrape(t, addr)["aggregator_checkpoint_failures_total"] > 0 })
	g.isDown.Store(false)
	must(t, p.Stop())

	must(t, p.Start(patience(t), rig.Run))
	said(t, p, rig.Run, "loaded a checkpoint")
	g.stalls.Store(true)
	must(t, rig.Exec(patience(t), connectStrict(t, p), "create materialized view due as select 1"))
	await(t, "a request that hangs", func() bool { return g.stalled.Load() > 0 })
	changeItems(t, p)
	if strings.Contains(p.Output(), testenv.S3Secret) {
		t.Error("the output has the secret")
	}
}

func TestStoreThatRefusesStopsTheStart(t *testing.T) {
	t.Parallel()
	p, place := newPipeline(t), testenv.S3(t).URL()
	const wrong = "not-the-secret"
	for want, change := range map[string][2]string{
		"SignatureDoesNotMatch":   {"AWS_SECRET_ACCESS_KEY=" + wrong, place},
		"NoSuchBucket":            {"", strings.Replace(place, testenv.S3Bucket, "absent", 1)},
		"cannot hold credentials": {"", strings.Replace(place, "//", "//me:"+wrong+"@", 1)},
	} {
		process, err := rig.Spawn(strings.Fields(change[0]), p.Binary, "run", "--source", p.Source, "--data", p.Data,
			"--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--checkpoints", change[1])
		if output, succeeded := ended(t, process, err); succeeded || !strings.Contains(output, "--checkpoints: ") || !strings.Contains(output, want) || strings.Contains(output, wrong) {
			t.Errorf("want %q:\n%s", want, output)
		}
	}
	if slots := value(t, connect(t, p.Source), "select count(*) from pg_replication_slots where database = current_database()"); slots != "0" {
		t.Error("a slot was made")
	}
}
