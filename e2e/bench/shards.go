package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sys/unix"

	"daybreak/e2e/rig"
)

// shardedSchema has the columns of lineitem that the sums read, with their distributions, and a key.
const shardedSchema = `create table lineitem (l_orderkey int, l_suppkey int, l_quantity numeric(15,2), l_extendedprice numeric(15,2), l_discount numeric(15,2));
	insert into lineitem select n, abs(hashint4(n)::int8) %% 1000, 1 + floor(random() * 50), 900 + random() * 104000, floor(random() * 11) / 100 from generate_series(1, %d) n;
	alter table lineitem add primary key (l_orderkey)`

// mostGrowth is how much more CPU time a shard may take for being one of many.
const mostGrowth = 1.05

// shardRuns is how many queries one repeat of that takes the median of.
const shardRuns = 100

// shards measures weak scaling, and what it costs a node to merge the replies of many shards.
func shards(ctx context.Context, b *bench) error {
	if b.kafka == nil {
		b.report.note("The row shards needs --log kafka.")
		return nil
	}
	most, rows := min(8, b.scaled(200)), b.scaled(2_000_000)
	err := b.scope(func() error {
		one, err := b.newCluster(ctx, 1, 2, rows)
		for n := 2; n <= most && err == nil; n *= 2 {
			err = b.scope(func() error {
				many, err := b.newCluster(ctx, n, n+1, n*rows)
				if err != nil {
					return err
				}
				return b.compareShards(ctx, one, many)
			})
		}
		return err
	})
	if err != nil {
		return err
	}
	return b.mergeReplies(ctx, min(100, b.scaled(1000)), most+1)
}

// cluster is a group of nodes. The asker is one with the fewest shards, and holders are the processes of the others.
type cluster struct {
	db         database
	partitions int
	session    *pgconn.PgConn
	asker      int
	holders    []int
}

// newCluster gives each node one core's worth of threads, so that none is kept spinning for another's work.
func (b *bench) newCluster(ctx context.Context, partitions, nodes, rows int) (c cluster, err error) {
	if c.db, err = b.newDatabase(ctx); err != nil {
		return c, err
	}
	if err := rig.Exec(ctx, c.db.conn, fmt.Sprintf(shardedSchema, rows)); err != nil {
		return c, err
	}
	p := b.newPipeline(c.db, "kafka")
	c.partitions, p.Flags = partitions, append(p.Flags, "--shard", "lineitem=l_orderkey", "--partitions", fmt.Sprint(partitions))
	processes, sessions := make([]*rig.Process, nodes), make([]*pgconn.PgConn, nodes)
	for i := range nodes {
		node := p.Node(p.name)
		node.Env = append(node.Env, "GOMAXPROCS=1")
		b.atEnd(func() error { return node.Kill() })
		if sessions[i], err = b.start(ctx, pipeline{Pipeline: node}, rig.Latest, rig.Aggregate); err != nil {
			return c, err
		}
		processes[i] = node.Process(rig.Aggregate)
	}
	if err := p.Start(ctx, rig.Capture); err != nil {
		return c, err
	}
	held := make([]int, nodes)
	err = await(ctx, 200*time.Millisecond, func() error { return countShards(ctx, sessions, partitions, rows, held) }, processes...)
	asker := slices.Index(held, slices.Min(held))
	for i, process := range processes {
		if err = errors.Join(err, confine(process.Pid())); i != asker {
			c.holders = append(c.holders, process.Pid())
		}
	}
	c.session, c.asker = sessions[asker], processes[asker].Pid()
	return c, err
}

// confine keeps a process to the first core that it may use. Nodes that ran at once would share a core's units and
// caches, as machines do not, and a lone shard would be spared that.
func confine(pid int) error {
	var allowed, first unix.CPUSet
	err := unix.SchedGetaffinity(0, &allowed)
	for core := 0; err == nil && first.Count() == 0; core++ {
		if allowed.IsSet(core) {
			first.Set(core)
		}
	}
	threads, failure := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name()) // Each is named by its number.
		err = errors.Join(err, unix.SchedSetaffinity(id, &first))
	}
	return errors.Join(err, failure)
}

// countShards finds how many each node holds. It fails until they have all the rows, are spread evenly, and none is moving.
func countShards(ctx context.Context, nodes []*pgconn.PgConn, partitions, rows int, held []int) error {
	loaded := 0
	for i, node := range nodes {
		text, err := value(ctx, node, "select concat_ws(' ', count(*), count(*) filter (where state = 'serving'), count(rows), coalesce(sum(rows), 0)) from daybreak.shards")
		var listed, serving, own int
		if err == nil {
			_, err = fmt.Sscan(text, &listed, &serving, &held[i], &own)
		}
		if err != nil {
			return err
		} else if listed != partitions || serving != partitions {
			return fmt.Errorf("%d shards are listed and %d serve, of %d", listed, serving, partitions)
		}
		loaded += own
	}
	if loaded != rows || slices.Max(held) > slices.Min(held)+1 {
		return fmt.Errorf("the nodes have %v shards, with %d rows of %d", held, loaded, rows)
	}
	return nil
}

// usage is the CPU time, in milliseconds, that a cluster has used before each of a series of queries. A query's own is
// what passes until the next, since a shard's work goes on a little after its reply.
type usage struct{ asker, shard []float64 }

func (c cluster) ask(ctx context.Context, e expectation, used *usage) error {
	asker, err := cpuTime(c.asker)
	var holders time.Duration
	for _, pid := range c.holders {
		own, failure := cpuTime(pid)
		holders, err = holders+own, errors.Join(err, failure)
	}
	used.asker, used.shard = append(used.asker, milliseconds(asker)), append(used.shard, milliseconds(holders)/float64(c.partitions))
	return errors.Join(err, check(ctx, c.session, e))
}

func medianStep(totals []float64) float64 {
	steps := make([]float64, len(totals)-1)
	for i := range steps {
		steps[i] = totals[i+1] - totals[i]
	}
	return median(steps)
}

// compareShards lets two clusters take turns, so that neither finds its rows in the processor's cache for being small.
func (b *bench) compareShards(ctx context.Context, one, many cluster) error {
	for _, scan := range scanQueries[:2] {
		ofOne, err := expect(ctx, one.db, scan.query)
		if err != nil {
			return err
		}
		ofMany, err := expect(ctx, many.db, scan.query)
		if err != nil {
			return err
		}
		for range b.Repeats {
			var alone, amongMany usage
			for range shardRuns {
				if err := errors.Join(one.ask(ctx, ofOne[0], &alone), many.ask(ctx, ofMany[0], &amongMany)); err != nil {
					return err
				}
			}
			work := fmt.Sprintf("%d shards, %s: CPU time of ", many.partitions, scan.name)
			b.report.add(figure{work + "each", "ms", "1 shard", 1 / mostGrowth}, medianStep(amongMany.shard), medianStep(alone.shard))
			b.report.add(figure{work + "the node asked", "ms", "1 shard", 0}, medianStep(amongMany.asker), medianStep(alone.asker))
		}
	}
	return nil
}

// mergeReplies has shards with few rows, so that the asker's own, which count against it, take next to nothing to scan.
func (b *bench) mergeReplies(ctx context.Context, partitions, nodes int) error {
	c, err := b.newCluster(ctx, partitions, nodes, 5000*partitions)
	if err != nil {
		return err
	}
	expected, err := expect(ctx, c.db, everything, "select l_suppkey, sum(l_extendedprice), sum(l_quantity), count(*) from lineitem group by l_suppkey")
	if err != nil {
		return err
	}
	for i, groups := range []string{"one group", "1,000 groups"} {
		for range b.Repeats {
			var used usage
			for range mostRuns {
				if err := c.ask(ctx, expected[i], &used); err != nil {
					return err
				}
			}
			b.report.add(figure{fmt.Sprintf("Merging the replies of %d shards, %s: CPU time of the node asked", partitions, groups), "ms", "", 0}, medianStep(used.asker), 0)
		}
	}
	return nil
}
