package e2e

import (
	byteorder "encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"time"

	"daybreak/e2e/rig"
)

type fault struct {
	name   string
	strike func()
}

// deal returns each fault that applies, in a random order.
func (s *storm) deal(round int) []fault {
	faults := append(s.crashes(), []fault{
		{"restart PostgreSQL", func() { must(s.T, s.postgres.Restart(patience(s.T))) }},
		{"cut off the source", s.source.cut},
		{"stall the source", func() { s.source.stall(s.moment(800)) }},
		{"lose acks to the source", func() { s.source.lose(toServer, s.moment(800)) }},
		{"lose the source's answers", func() { s.source.lose(toClient, s.moment(300)) }},
		{"kill the sink", s.crash(s.pause, rig.Sink)},
		{"cut off ClickHouse", s.clickhouse.cut},
		{"stall ClickHouse", func() { s.clickhouse.stall(s.moment(800)) }},
		{"lose ClickHouse's acks", s.loseSinkAcks},
	}...)
	if round%2 == 0 {
		faults = append(faults, fault{"restart ClickHouse", func() { must(s.T, s.warehouse.Restart(patience(s.T))) }})
	}
	for _, i := range s.random.Perm(len(migrations))[:3] {
		faults = append(faults, fault{"migration: " + migrations[i].name, func() { must(s.T, s.bank.migrate(patience(s.T), migrations[i].sql)) }})
	}
	if s.broker != nil {
		faults = append(faults, []fault{
			{"cut off Kafka", s.kafka.cut},
			{"stall Kafka", func() { s.kafka.stall(s.moment(800)) }},
			{"lose Kafka's acks", func() { s.kafka.lose(toClient, 200*time.Millisecond+s.moment(200)) }},
		}...)
		if round%4 == 0 { // It takes as long as all the others together.
			faults = append(faults, fault{"restart Kafka", func() { must(s.T, s.broker.Restart(patience(s.T))) }})
		}
	}
	if s.isSharded {
		faults = s.amongNodeFaults(faults)
	}
	s.random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	return faults
}

func (s *storm) crashes() []fault {
	return []fault{
		{"kill capture", s.crash(s.pause, rig.Capture)},
		{"kill the aggregator", s.crash(s.pause, rig.Aggregate)},
		{"cut the power", s.crash(s.tear, rig.Aggregate, rig.Capture, rig.Sink)},
	}
}

func (s *storm) crash(meanwhile func(), stages ...rig.Stage) func() {
	return func() {
		s.checkAlive()
		must(s.T, s.pipeline.Kill(stages...))
		if slices.Contains(stages, rig.Aggregate) {
			s.killNodes(largestGroup, fleetGroups...)
		}
		meanwhile()
		s.start(stages...)
	}
}

func (s *storm) pause() { time.Sleep(s.moment(100)) }

// loseSinkAcks lets some of ClickHouse's answers through and loses the next. The sink waits for each before it goes
// on, so losing them from a random moment would always hit the first of a flush.
func (s *storm) loseSinkAcks() {
	s.clickhouse.hold(toClient)
	for left, end := s.random.IntN(40), time.After(time.Second); left > 0; left-- {
		select {
		case <-s.clickhouse.chunks:
		case <-end:
			left = 0
		}
	}
	time.Sleep(50 * time.Millisecond)
	s.clickhouse.cut()
	s.clickhouse.open()
}

// moment returns a random time of up to some milliseconds.
func (s *storm) moment(most int) time.Duration {
	return time.Duration(s.random.IntN(most)) * time.Millisecond
}

// tear does to the local log what a power cut can: of the bytes that were not synced, some are gone or are zeros.
func (s *storm) tear() {
	share, zeroes := s.random.Float64(), s.random.IntN(2) == 0
	if s.broker != nil {
		return
	}
	segments, err := filepath.Glob(filepath.Join(s.pipeline.Data, "log", "partition-0", "*.log"))
	must(s.T, err)
	last := slices.Max(segments)
	content, err := os.ReadFile(last)
	must(s.T, err)
	durable := int(byteorder.LittleEndian.Uint64(content[16:])) // See docs/formats.md.
	at := durable + int(share*float64(len(content)-durable))
	if at < len(content) {
		s.struck["(tails torn)"]++
	}
	if zeroes {
		clear(content[at:min(at+512, len(content))])
	} else {
		content = content[:at]
	}
	must(s.T, os.WriteFile(last, content, 0o600))
}
