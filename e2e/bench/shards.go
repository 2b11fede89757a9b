package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"daybreak/e2e/rig"
)

// shardedSchema has the columns of lineitem that the sums read, with their distributions, and a key.
const shardedSchema = `create table lineitem (l_orderkey int, l_suppkey int, l_quantity numeric(15,2), l_extendedprice numeric(15,2), l_discount numeric(15,2));
	insert into lineitem select n, abs(hashint4(n)::int8) %% 1000, 1 + floor(random() * 50), 900 + random() * 104000, floor(random() * 11) / 100 from generate_series(1, %d) n;
	alter table lineitem add primary key (l_orderkey)`

// mostGrowth is how much more CPU time a shard may take for being one of many.
const mostGrowth = 1.05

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
		if i != asker {
			c.holders = append(c.holders, process.Pid())
		}
	}
	c.session, c.asker = sessions[asker], processes[asker].Pid()
	return c, err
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

// cost is the CPU time of some queries.
type cost struct{ asker, holders time.Duration }

func (c cluster) used() (used cost, err error) {
	used.asker, err = cpuTime(c.asker)
	for i := 0; i < len(c.holders) && err == nil; i++ {
		var own time.Duration
		own, err = cpuTime(c.holders[i])
		used.holders += own
	}
	return used, err
}

// ask notes what one checked answer costs, in milliseconds: the asker, and on average each shard.
func (c cluster) ask(ctx context.Context, e expectation, asker, shard *[]float64) error {
	before, err := c.used()
	if err == nil {
		err = check(ctx, c.session, e)
	}
	if err != nil {
		return err
	}
	after, err := c.used()
	*asker = append(*asker, milliseconds(after.asker-before.asker))
	*shard = append(*shard, milliseconds(after.holders-before.holders)/float64(c.partitions))
	return err
}

// compareShards lets two clusters take turns, so that neither finds its rows in the processor's cache for being small.
func (b *bench) compareShards(ctx context.Context, one, many cluster) error {
	for _, scan := range scanQueries[:2] {
		ofOne, err := expect(ctx, one.db, scan.query)
		if err != nil {
			return err
		}
		ofMany, err := expect(ctx, many.db, scan.query)
		for repeat := 0; repeat < b.Repeats && err == nil; repeat++ {
			var askerOfOne, alone, askerOfMany, amongMany []float64
			for run := 0; run < 4*mostRuns && err == nil; run++ {
				if err = one.ask(ctx, ofOne[0], &askerOfOne, &alone); err == nil {
					err = many.ask(ctx, ofMany[0], &askerOfMany, &amongMany)
				}
			}
			if err == nil {
				work := fmt.Sprintf("%d shards, %s: ", many.partitions, scan.name)
				b.report.add(figure{work + "CPU time of each", "ms", "1 shard", 1 / mostGrowth}, median(amongMany), median(alone))
				b.report.add(figure{work + "CPU time of the node asked", "ms", "1 shard", 0}, median(askerOfMany), median(askerOfOne))
			}
		}
		if err != nil {
			return err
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
	for i, groups := range []string{"one group", "1,000 groups"} {
		for repeat := 0; repeat < b.Repeats && err == nil; repeat++ {
			var asker, shard []float64
			for run := 0; run < mostRuns && err == nil; run++ {
				err = c.ask(ctx, expected[i], &asker, &shard)
			}
			if err == nil {
				b.report.add(figure{fmt.Sprintf("Merging the replies of %d shards, %s: CPU time of the node asked", partitions, groups), "ms", "", 0}, median(asker), 0)
			}
		}
	}
	return err
}
