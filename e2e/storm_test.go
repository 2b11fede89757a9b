package e2e

import (
	"context"
	"errors"
	"flag"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"daybreak/e2e/rig"
	"daybreak/internal/localpg"
	"daybreak/internal/testenv"
)

var faultCount = flag.Int("faults", 0, "how many faults TestFaults strikes with on each log; 0 is one of each kind")

// storm is a pipeline under a workload, with servers of its own that it reaches through proxies.
type storm struct {
	*testing.T
	random   *rand.Rand
	pipeline *rig.Pipeline
	postgres *localpg.Server
	source   *proxy
	// broker and kafka are nil on the local log.
	broker     *testenv.Broker
	kafka      *proxy
	warehouse  *testenv.Warehouse
	clickhouse *proxy
	// fleet is empty unless isSharded.
	isSharded bool
	fleet     fleet

	bank     *bank
	auditors []*auditor
	sink     *sinkAuditor
	// group has the workload and the auditors. running ends when a read is wrong.
	group   *errgroup.Group
	running context.Context
	struck  map[string]int
}

// TestFaults breaks everything around a pipeline, during copies and streaming, while every read checks an invariant.
// The seed fixes the faults and their order, though not their timing.
func TestFaults(t *testing.T) {
	t.Parallel()
	t.Run("local", func(t *testing.T) {
		t.Parallel()
		s := newStorm(t)
		// On Kafka all tables wait for one that is altered or copied again. Here the others move on.
		s.pipeline.Flags, s.sink.heldBack = []string{"--hold-back", "1ms"}, true
		s.rage()
	})
	t.Run("kafka", func(t *testing.T) {
		t.Parallel()
		newStormOnKafka(t).rage()
	})
	t.Run("shards", func(t *testing.T) {
		t.Parallel()
		s := newStormOnKafka(t)
		s.pipeline.Flags = []string{"--shard", "accounts=id,history*=teller", "--partitions", strconv.Itoa(shardCount)}
		s.isSharded, s.fleet.running = true, map[string][]*rig.Pipeline{}
		s.rage()
	})
}

func newStormOnKafka(t *testing.T) *storm {
	s := newStorm(t)
	s.kafka = newProxy(t)
	s.broker = testenv.KafkaBehind(t, s.kafka.addr)
	s.kafka.lead(s.broker.Addr)
	s.pipeline.Log = "kafka://" + s.kafka.addr + "/bank"
	return s
}

func newStorm(t *testing.T) *storm {
	s := &storm{T: t, random: rand.New(rand.NewPCG(*seed, 0)), postgres: testenv.Postgres(t), struck: map[string]int{}}
	s.bank = &bank{url: s.postgres.URL("postgres")}
	must(t, rig.Psql(patience(t), s.bank.url, bankSchema))
	s.pipeline = pipelineOn(t, s.bank.url)
	s.source = proxySource(t, s.pipeline)
	s.warehouse, s.clickhouse = testenv.OwnClickHouse(t), newProxy(t)
	s.clickhouse.lead(s.warehouse.Addr)
	s.sink = &sinkAuditor{url: "clickhouse://" + s.warehouse.Addr + "/bank"}
	// With a sort key every payment needs an old row, so one that is lost or applied twice shows.
	s.pipeline.ClickHouse = "clickhouse://" + s.clickhouse.addr + "/bank"
	s.pipeline.SinkFlags = []string{"--clickhouse-sort-key=accounts=balance;tellers=balance", "--clickhouse-history=branch"}
	return s
}

func (s *storm) rage() {
	ctx, stop := context.WithCancel(s.Context())
	s.group, s.running = errgroup.WithContext(ctx)
	defer func() {
		if stop(); s.group.Wait() != nil {
			s.Error(s.group.Wait())
		}
	}()
	for client := range uint64(2) {
		s.group.Go(func() error {
			s.bank.pay(s.running, rand.New(rand.NewPCG(*seed, 1+client)))
			return nil
		})
	}
	s.audit(totalsOfTables, rig.Latest)
	s.group.Go(func() error { return s.sink.audit(s.running) })

	s.source.hold(toClient)
	s.start(rig.Aggregate, rig.Capture, rig.Sink)
	for _, crash := range s.crashes() {
		s.passPartOfCopy()
		s.strike(crash, "the first copy")
	}
	s.source.open()
	s.advance()
	daybreak := connectStrict(s.T, s.server())
	for _, total := range totals {
		must(s.T, rig.Exec(patience(s.T), daybreak, "create materialized view "+total.view+" as "+total.query))
	}
	s.audit(totalsOfViews, rig.Latest)
	s.audit(totalsOfViews, rig.Strict)

	for round, left := 0, *faultCount; round == 0 || left > 0; round++ {
		faults := s.deal(round)
		if *faultCount > 0 {
			faults, left = faults[:min(left, len(faults))], left-len(faults)
		}
		s.weather(faults)
		if s.isSharded {
			s.settle()
		}
		command(s.T, s.server(), "verify", 0, "tables equal: 5, different: 0, not compared: 0 ClickHouse: ", "ClickHouse: tables equal: 5,")
		if line := repair.FindString(s.output()); line != "" {
			s.Fatalf("something was lost or applied twice, and a new copy hid it: %s", line)
		}
	}
	s.struck["(checkpoints loaded)"] = strings.Count(s.output(), "loaded a checkpoint")
	s.struck["(relations left behind)"] = strings.Count(s.pipeline.Output(), "some relations are behind")
	if s.isSharded {
		s.struck["(partitions loaded)"] = strings.Count(s.output(), "serving a partition")
	}
	for _, a := range s.auditors {
		s.struck["(reads refused for a missing shard)"] += int(a.refusals.Load())
	}
	for _, name := range slices.Sorted(maps.Keys(s.struck)) {
		s.Logf("%5d %s", s.struck[name], name)
	}
	s.Logf("%d payments; reads checked: %d of tables, %d of views, %d strict, %d of ClickHouse",
		s.bank.paid.Load(), s.auditors[0].reads.Load(), s.auditors[1].reads.Load(), s.auditors[2].reads.Load(), s.sink.reads.Load())
}

// repair matches the signs of damage that daybreak mends by itself. None of the faults should cause any.
var repair = regexp.MustCompile(`(level=ERROR|changes may have been missed|asks capture for new copies|a checkpoint cannot be used|delivered afresh|a reader lacks a table).*`)

// weather strikes with each fault. It sees progress after each, or else after the next, which then meets the recovery.
func (s *storm) weather(faults []fault) {
	s.advance()
	for recovering, i := false, 0; i < len(faults); i++ {
		switch {
		case recovering:
			time.Sleep(s.moment(200))
			s.strike(faults[i], "recovery")
		case s.random.IntN(3) == 0:
			s.source.hold(toClient)
			must(s.T, s.bank.migrate(patience(s.T), rewriteAccounts))
			s.passPartOfCopy()
			opening := time.AfterFunc(100*time.Millisecond, s.source.open) // A migration waits for the copy.
			s.strike(faults[i], "a copy")
			opening.Stop()
			s.source.open()
		default:
			time.Sleep(s.moment(300))
			s.strike(faults[i], "streaming")
		}
		if recovering = !recovering && i+1 < len(faults) && s.random.IntN(4) == 0; !recovering {
			s.advance()
		}
	}
}

func (s *storm) passPartOfCopy() { s.source.pass(s.T, 1<<20+s.random.IntN(2<<20)) }

func (s *storm) strike(f fault, during string) {
	s.Logf("%s  %s, during %s", time.Now().Format("15:04:05.000"), f.name, during)
	s.struck[f.name]++
	s.struck["(during "+during+")"]++
	f.strike()
}

func (s *storm) audit(query string, consistency rig.Consistency) {
	a := &auditor{query: query, consistency: consistency}
	s.auditors = append(s.auditors, a)
	s.group.Go(func() error { return a.audit(s.running, s.server, s.bank) })
}

// advance waits until every auditor has read a payment that is made from now on.
func (s *storm) advance() {
	conn, err := rig.Connect(patience(s.T), s.bank.url)
	must(s.T, err)
	made, err := strconv.ParseInt(value(s.T, conn, "select payments from branch"), 10, 64)
	must(s.T, errors.Join(err, conn.Close(s.Context())))
	await(s.T, "every reader to see a new payment", func() bool {
		if s.running.Err() != nil {
			s.FailNow() // rage says why.
		}
		s.checkAlive()
		return s.sink.payments.Load() > made && !slices.ContainsFunc(s.auditors, func(a *auditor) bool { return a.payments.Load() <= made })
	})
}

func (s *storm) start(stages ...rig.Stage) {
	for _, stage := range stages {
		if stage == rig.Aggregate && s.isSharded {
			s.fillGroups()
		} else {
			must(s.T, s.pipeline.Start(patience(s.T), stage))
		}
	}
}

func (s *storm) output() string {
	all := s.pipeline.Output()
	for _, node := range s.fleet.started {
		all += node.Output()
	}
	return all
}

// checkAlive fails if a stage has exited by itself, which no fault excuses.
func (s *storm) checkAlive() {
	for _, p := range append(s.fleet.of(fleetGroups...), s.pipeline) {
		for _, stage := range []rig.Stage{rig.Aggregate, rig.Capture, rig.Sink} {
			if process := p.Process(stage); process != nil {
				select {
				case <-process.Exited():
					s.Fatalf("%v has exited: %v", stage, p.Kill(stage))
				default:
				}
			}
		}
	}
}
