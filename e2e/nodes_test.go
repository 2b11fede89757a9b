package e2e

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"daybreak/e2e/rig"
	"daybreak/internal/testenv"
)

// newShardedPipeline is newPipeline on Kafka, with a --shard and its --partitions.
func newShardedPipeline(t *testing.T, rules string, partitions int) *rig.Pipeline {
	t.Helper()
	p := newPipeline(t)
	p.Log, p.Flags = kafkaLog(t), []string{"--shard", rules, "--partitions", fmt.Sprint(partitions)}
	return p
}

// startNode adds one to a group, on a pipeline's log.
func startNode(t *testing.T, p *rig.Pipeline, group string) *rig.Pipeline {
	t.Helper()
	node := adopt(t, p.Node(group))
	must(t, node.Start(patience(t), rig.Aggregate))
	return node
}

// awaitShards waits until a node knows of so many shards on so many nodes, all serving, and of no others.
func awaitShards(t *testing.T, node *rig.Pipeline, shards, nodes int) {
	t.Helper()
	addr, _ := node.Addrs()
	conn, want := connect(t, rig.URL(addr, rig.Latest)), fmt.Sprint(shards, nodes, true)
	await(t, fmt.Sprintf("%d shards on %d nodes", shards, nodes), func() bool {
		return value(t, conn, "select count(*) || ' ' || count(distinct node) || ' ' || coalesce(bool_and(state = 'serving'), false) from daybreak.shards") == want
	})
}

// isMissingShard reports whether an error says that no node answers for a partition, or none at the statement's state.
func isMissingShard(err *pgconn.PgError) bool {
	return err != nil && missingShard.MatchString(err.Code+" "+err.Message)
}

var missingShard = regexp.MustCompile(`^(08006 shard \d+ is missing|72000 shard \d+ cannot answer)`)

func TestPartitionsMove(t *testing.T) {
	t.Parallel()
	p := newShardedPipeline(t, "orders=id", 4)
	source := connect(t, p.Source)
	must(t, rig.Exec(patience(t), source, "create table orders (id int primary key); insert into orders select generate_series(1, 1000)"))

	// The first node is there before the topic has its partitions.
	first := startNode(t, p, "a")
	_, page := first.Addrs()
	awaitStatus(t, page, "/readyz", http.StatusServiceUnavailable)
	must(t, p.Start(patience(t), rig.Capture))
	awaitStatus(t, page, "/readyz", http.StatusOK)
	daybreak := connectStrict(t, first)
	must(t, rig.Exec(patience(t), daybreak, "create materialized view total as select sum(id) from orders"))
	awaitShards(t, first, 4, 1)
	if got := value(t, daybreak, "select sum(rows) || ' ' || (select count(rows) from daybreak.tables) from daybreak.shards"); got != "1000 0" {
		t.Errorf("the rows of all shards, and the tables whose rows are counted: %s", got)
	}

	// No read fails, with no replica, while nodes come and go in good order.
	ctx, stop := context.WithCancel(patience(t))
	var reading errgroup.Group
	reading.Go(func() error {
		for ctx.Err() == nil {
			rows, err := rig.Rows(t.Context(), daybreak, "select count(*), (table total) from orders")
			if err != nil || rows[0][0] != "1000" || rows[0][1] != "500500" {
				return fmt.Errorf("during a move: %v, %w", rows, err)
			}
		}
		return nil
	})
	second := startNode(t, p, "a")
	awaitShards(t, first, 4, 2)
	command(t, first, "status", 0, "public.orders live - -", "PARTITION CLUSTER NODE STATE ROWS SIZE", "serving - -")
	metrics := scrape(t, page)
	if metrics[`cluster_shards{state="serving"}`] != 2 || metrics[`cluster_partitions{state="served"}`] != 4 {
		t.Errorf("the metrics are %v", metrics)
	}
	must(t, second.Stop())
	awaitShards(t, first, 4, 1)
	stop()
	must(t, reading.Wait())
	if n := strings.Count(second.Output(), "serving a partition"); n != 2 || strings.Contains(second.Output(), "--hand-over") {
		t.Errorf("the second node took %d partitions, or did not hand them back:\n%s", n, second.Output())
	}

	// A node with another secret would take partitions that nobody could ask it about.
	stranger := p.Node("a")
	stranger.Env = []string{"DAYBREAK_CLUSTER_SECRET=" + strings.Repeat("x", 32)}
	err := stranger.Start(patience(t), rig.Aggregate)
	if output, succeeded := ended(t, stranger.Process(rig.Aggregate), err); succeeded || !strings.Contains(output, "give the same secret") {
		t.Errorf("a node with another secret:\n%s", output)
	}

	// A statement waits for the partitions of a node that has died.
	third := startNode(t, p, "a")
	awaitShards(t, first, 4, 2)
	must(t, third.Kill())
	must(t, rig.Exec(patience(t), source, "delete from orders where id > 100"))
	await(t, "the partitions to come back", func() bool {
		answer, err := rig.Ask(patience(t), daybreak, "select count(*), (table total) from orders")
		if must(t, err); !isMissingShard(answer.Err) && fmt.Sprint(answer.Rows) != "[[100 5050]]" {
			t.Fatalf("after a node's death: %v", answer)
		}
		return answer.Err == nil
	})
	if n := strings.Count(first.Output(), `loaded a checkpoint" partition=`); n < 4 || strings.Contains(p.Output(), "copied again") {
		t.Errorf("%d of 4 partitions came back by checkpoint, and capture says:\n%s", n, p.Output())
	}

	// Nodes follow capture to another number of partitions.
	must(t, p.Stop())
	p.Flags = []string{"--shard", "orders=id", "--partitions", "2"}
	must(t, p.Start(patience(t), rig.Capture))
	awaitShards(t, first, 2, 1)
	_, err = rig.Compare(patience(t), source, daybreak, "select sum(id) from orders", "total")
	must(t, err)
}

func TestNodeFaultsNameTheirRemedy(t *testing.T) {
	t.Parallel()
	const secret = "DAYBREAK_CLUSTER_SECRET=0123456789abcdef0123456789abcdef"
	log, checkpoints := "DAYBREAK_LOG=kafka://"+testenv.UnusedAddr(t)+"/shop", "DAYBREAK_CHECKPOINTS="+t.TempDir()
	for want, env := range map[string][]string{
		"needs --log kafka://":   {checkpoints, secret},
		"needs --checkpoints":    {log, secret},
		"openssl rand -hex 32":   {log, checkpoints},
		"at least 32 characters": {log, checkpoints, "DAYBREAK_CLUSTER_SECRET=0123456789abcdef"},
		"leave one":              {log, checkpoints, secret, "DAYBREAK_CLUSTER_SECRET_FILE=secret"},
		"is not a name":          {log, checkpoints, secret, "DAYBREAK_CLUSTER=a/b"},
		"other nodes can reach":  {log, checkpoints, secret, "DAYBREAK_CLUSTER_ADVERTISE=0.0.0.0"},
	} {
		env = append([]string{"DAYBREAK_CLUSTER=a", "DAYBREAK_CLUSTER_LISTEN=127.0.0.1:0", "DAYBREAK_LISTEN=127.0.0.1:0", "DAYBREAK_HTTP=127.0.0.1:0"}, env...)
		process, err := rig.Spawn(env, binary(t), "aggregate", "--data", t.TempDir())
		if output, succeeded := ended(t, process, err); succeeded || !strings.Contains(output, want) || strings.Contains(output, "0123456789abcdef") {
			t.Errorf("want %q, and no secret, in:\n%s", want, output)
		}
	}
}
