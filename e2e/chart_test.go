package e2e

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"daybreak/e2e/rig"
	"daybreak/internal/testenv"
)

const chartValues = `
image: {repository: registry.example/daybreak, tag: "1"}
config: {exclude-tables: [scratch]}
views: |
  create materialized view total as
  select count(*), sum(n) from t;
`

func TestChart(t *testing.T) {
	t.Parallel()
	server := startKubernetes(t)
	server.putSecret("cert", map[string]string{"tls.crt": server.read(server.cert), "tls.key": server.read(server.key)})
	must(t, server.helm(chartValues+"secretName: s\ntls: {secretName: cert}", "lint", "--strict"))
	in := func(t *testing.T) *kubernetes {
		k := *server
		k.T = t
		return &k
	}

	t.Run("refusals", func(t *testing.T) {
		for settings, want := range map[string]string{
			"secretName=s":                                       "set tls.secretName",
			"tls.allowCleartext=true":                            "secretName must name a Secret",
			"secretName=s,tls.name=c":                            "'name' not allowed",
			"secretName=s,tls.secretName=c,image.tag=":           "image.tag must",
			"secretName=s,tls.secretName=c,config.Source=db":     "no place for passwords",
			"secretName=s,tls.secretName=c,shards.tables={t=id}": "shards need checkpoints",
			"secretName=s,tls.secretName=c,shards.tables={t=id},checkpoints=c,shards.nodes=7": "more than shards.partitions",
		} {
			if err := in(t).helm(chartValues, "template", "--set", settings); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", settings, err, want)
			}
		}
	})

	t.Run("replicas", func(t *testing.T) {
		warehouse := testenv.ClickHouse(t).Database()
		r := installChart(in(t), "replicas", warehouse, `
tls: {secretName: cert}
sink: {enabled: true}
aggregator: {flight: true, volume: {storageClassName: fast}}
pods: {labels: {team: risk}, tolerations: [{operator: Exists}], volumes: [{name: more, emptyDir: {}}], volumeMounts: [{name: more, mountPath: /more}]}
`)
		captures, aggregators := r.run(r.name, "capture"), r.run(r.name, "aggregator")
		r.awaitReady(slices.Concat(captures, aggregators, r.run(r.name, "sink"))...)
		r.agree(aggregators, "sslmode=verify-full&sslrootcert="+r.cert)

		following := captures[0].ReadinessProbe
		following.HTTPGet.Path = "/readyz"
		var active int
		await(t, "a capture to follow", func() bool {
			active = slices.IndexFunc(captures, func(p *pod) bool { return r.answers(p, following) })
			return active >= 0
		})
		must(t, captures[active].End(syscall.SIGTERM))
		must(t, rig.Exec(patience(t), r.source, "delete from t where id > 10"))
		r.agree(aggregators, "sslmode=require")
		awaitSink(t, warehouse, "select count() from t", "10")
	})

	t.Run("shards", func(t *testing.T) {
		r := installChart(in(t), "shards", testenv.ClickHouse(t).Database(), `
tls: {allowCleartext: true}
sink: {enabled: true}
capture: {replicas: 1}
shards: {tables: [t=id, "u*=id"], partitions: 3, nodes: 2}
checkpoints: `+t.TempDir()+"\n")
		nodes := r.run(r.name, "aggregator")
		pods := slices.Concat(nodes, r.run(r.name, "capture"), r.run(r.name, "sink"))
		if r.awaitReady(pods...); len(nodes) != 4 {
			t.Fatalf("%d nodes", len(nodes))
		}
		r.agree(nodes, "sslmode=disable")
		var targets []string
		for _, p := range pods {
			targets = append(targets, p.addrs["http"])
		}
		checkMonitoring(t, "ann", "only-for-tests", targets)
	})
}

// release is an installed chart with a source and a topic of its own.
type release struct {
	*kubernetes
	name   string
	source *pgconn.PgConn
}

func installChart(k *kubernetes, name, warehouse, values string) release {
	database := testenv.Database(k)
	r := release{k, name, connect(k.T, database)}
	must(k.T, rig.Exec(patience(k.T), r.source, "create table u (id int primary key); create table t (id int primary key, n int); insert into t select n, n from generate_series(1, 100) n"))
	k.putSecret(name, map[string]string{
		"source": database + "\n", "log": fmt.Sprintf("kafka://%s/chart-%s\n", testenv.Kafka(k).Addr, rand.Text()), "clickhouse": warehouse,
		"users": "ann:\n  password: only-for-tests\n", "cluster-secret": rand.Text() + rand.Text(),
	})
	values = chartValues + values + "secretName: " + name
	// The upgrade would fail if a change of values touched a field that cannot change.
	must(k.T, k.helm(values, "install", name, "--set", "image.tag=older,views=,aggregator.replicas=1"))
	must(k.T, k.helm(values, "upgrade", name))
	return r
}

// agree checks that each aggregator has the source's answer.
func (r release) agree(aggregators []*pod, options string) {
	r.Helper()
	if len(aggregators) < 2 {
		r.Fatalf("%d aggregators", len(aggregators))
	}
	for _, p := range aggregators {
		daybreak := connect(r.T, "postgres://ann:only-for-tests@"+p.addrs["postgresql"]+"/d?options=-cdaybreak.consistency%3Dstrict&"+options)
		_, err := rig.Compare(patience(r.T), r.source, daybreak, "select count(*), sum(n) from t", "total")
		must(r.T, err)
	}
}
