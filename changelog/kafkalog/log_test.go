package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"golang.org/x/sync/errgroup"

	"daybreak/changelog"
	"daybreak/changelog/logtest"
	"daybreak/internal/frame"
	"daybreak/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var topics atomic.Int64

func newTopic() string { return fmt.Sprint("log-", topics.Add(1)) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func admin(t testing.TB) *kafka.Client {
	transport := new(kafka.Transport)
	t.Cleanup(transport.CloseIdleConnections)
	return &kafka.Client{Addr: kafka.TCP(testenv.Kafka(t).Addr), Transport: transport}
}

// create makes a topic as an administrator would, and returns its URL. Each setting is "name=value".
func create(t testing.TB, partitions int, settings ...string) string {
	config := kafka.TopicConfig{Topic: newTopic(), NumPartitions: partitions, ReplicationFactor: 1}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		config.ConfigEntries = append(config.ConfigEntries, kafka.ConfigEntry{ConfigName: name, ConfigValue: value})
	}
	response, err := admin(t).CreateTopics(t.Context(), &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{config}})
	must(t, err)
	must(t, response.Errors[config.Topic])
	return "kafka://" + testenv.Kafka(t).Addr + "/" + config.Topic
}

func open(t testing.TB, url string) *Log {
	t.Helper()
	log, err := Open(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { must(t, log.Close()) })
	return log
}

func TestContract(t *testing.T) {
	testenv.Kafka(t)
	logtest.Run(t, func(t *testing.T, partitions int) func() (changelog.Log, error) {
		url := create(t, partitions, "retention.ms=-1")
		return func() (changelog.Log, error) { return Open(t.Context(), url) }
	})
}

func TestOneSyncSendsEveryShard(t *testing.T) {
	shards := open(t, create(t, 9)).Partitions()[1:]
	for _, s := range shards {
		must(t, s.Append(t.Context(), []byte("record")))
	}
	must(t, shards[0].Sync(t.Context()))
	for i, s := range shards {
		if _, end, err := s.Bounds(t.Context()); err != nil || end != 1 {
			t.Errorf("partition %d was not in the same request: it ends at %d, %v", i+1, end, err)
		}
	}
}

func TestSecureListeners(t *testing.T) {
	b := testenv.Kafka(t)
	login, topic := url.UserPassword(b.User, b.Password).String()+"@", newTopic()
	for i, address := range []string{
		b.TLSAddr + "/" + topic + "?ca=" + b.CertFile + "&cert=" + b.CertFile + "&key=" + b.KeyFile,
		login + b.SASLAddr + "/" + topic + "?ca=" + b.CertFile,
		login + b.SASLAddr + "/" + topic + "?sasl=scram-sha-256&tls=true&ca=" + b.CertFile,
		login + b.SASLAddr + "/" + topic + "?sasl=plain&ca=" + b.CertFile,
		testenv.UnusedAddr(t) + "," + b.Addr + "/" + topic,
	} {
		w, err := changelog.OpenWriter(t.Context(), open(t, "kafka://"+address))
		must(t, err)
		if mark := w.Resume().Mark; i > 0 && (mark == nil || mark.LSN != frame.LSN(i)) {
			t.Fatalf("listener %d resumes at %+v", i, mark)
		}
		must(t, w.Write(t.Context(), &frame.Mark{LSN: frame.LSN(i + 1)}))
		must(t, w.Sync(t.Context()))
	}
}

func TestOpenNamesTheRemedy(t *testing.T) {
	b := testenv.Kafka(t)
	plain, ca := b.Addr+"/t", "/t?ca="+b.CertFile
	for _, test := range []struct{ url, want string }{
		{"kafak://u:hunter2@" + plain, "does not begin with kafka://"},
		{"kafka://u:hunter2@127.0.0.1/t", "a host and a port"},
		{"kafka://u:hunter2/t", "a host and a port"},
		{"kafka://u:hunter2@" + b.Addr, "needs a topic"},
		{"kafka://u:hunter2@" + b.Addr + "/a/b", "needs a topic"},
		{"kafka://u:hunter2%zz@" + plain, "percent-encoded"},
		{"kafka://u:hunter2%07@" + plain, "SCRAM does not allow"},
		{"kafka://" + plain + "?password=hunter2", `"password" is not one of`},
		{"kafka://" + plain + "?sasl=plain", "user:password@, both"},
		{"kafka://u:hunter2@" + plain + "?sasl=plain", "add tls=true"},
		{"kafka://u:hunter2@" + plain + "?sasl=gssapi", "sasl is one of"},
		{"kafka://" + plain + "?tls=maybe", "true or false"},
		{"kafka://" + plain + "?tls=false&ca=x", "cannot go with"},
		{"kafka://" + plain + "?ca=" + b.KeyFile, "holds no certificate"},
		{"kafka://" + plain + "?cert=" + b.CertFile, "cert and key must"},
		{"kafka://u:hunter2@" + testenv.UnusedAddr(t) + "/t", "check that the broker is running"},
		{"kafka://u:hunter2@" + b.SASLAddr + ca, "check the user and password"},
		{"kafka://" + b.User + ":hunter2/?#@" + b.SASLAddr + ca + "&sasl=plain", "check the user and password"},
		{"kafka://u:hunter2@" + plain, "takes no login"},
		{"kafka://" + b.SASLAddr + ca, "what its listener needs"},
		{"kafka://" + b.TLSAddr + "/t", "what its listener needs"},
		{"kafka://" + plain + "?tls=true", "what its listener needs"},
		{"kafka://" + b.TLSAddr + "/t?tls=true", "add ca=FILE"},
		{"kafka://" + b.TLSAddr + ca, "cert"},
		{create(t, 1, "cleanup.policy=compact", "retention.ms=-1"), "--add-config cleanup.policy=delete"},
		{"kafka://" + b.Addr + "/" + expiringDefinitions(t), "--add-config retention.ms=-1"},
		{create(t, 1, "retention.ms=-1", "max.message.bytes=1000"), "--add-config max.message.bytes=1048576"},
	} {
		_, err := Open(t.Context(), test.url)
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q and no password", test.url, err, test.want)
		}
	}
}

func TestProcessesCreateTopicsAtOnce(t *testing.T) {
	name := newTopic()
	url := "kafka://" + testenv.Kafka(t).Addr + "/" + name
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			log, err := Open(t.Context(), url)
			if err != nil {
				return err
			}
			return log.Close()
		})
	}
	must(t, group.Wait())
	for suffix, want := range map[string]string{"": "615600000", ".definitions": "-1", ".requests": "600000"} {
		response, err := admin(t).DescribeConfigs(t.Context(), &kafka.DescribeConfigsRequest{Resources: []kafka.DescribeConfigRequestResource{
			{ResourceType: kafka.ResourceTypeTopic, ResourceName: name + suffix, ConfigNames: []string{"retention.ms"}},
		}})
		must(t, err)
		if got := response.Resources[0].ConfigEntries[0].ConfigValue; got != want {
			t.Errorf("%s has retention.ms=%s, want %s", name+suffix, got, want)
		}
	}
}

func TestReplicasFollowTheCluster(t *testing.T) {
	for brokers, want := range map[int][2]int{1: {1, 1}, 2: {2, 2}, 3: {3, 2}, 9: {3, 2}} {
		config := (&topic{}).config(brokers)
		inSync := kafka.ConfigEntry{ConfigName: "min.insync.replicas", ConfigValue: fmt.Sprint(want[1])}
		if config.ReplicationFactor != want[0] || !slices.Contains(config.ConfigEntries, inSync) {
			t.Errorf("%d brokers: got %+v, want %v", brokers, config, want)
		}
	}
}

func TestBrokerCrashLosesAndRepeatsNothing(t *testing.T) {
	b := testenv.Kafka(t)
	url := "kafka://" + b.Addr + "/" + newTopic()
	w, err := changelog.OpenWriter(t.Context(), open(t, url))
	must(t, err)

	group, ctx := errgroup.WithContext(t.Context())
	events, reader := make(chan changelog.Event), open(t, url)
	flowing, restarted := make(chan struct{}), make(chan struct{})
	done := errors.New("done")
	group.Go(func() error { return changelog.Follow(ctx, reader, events) })
	group.Go(func() error {
		for lsn := frame.LSN(1); ; lsn++ {
			select {
			case <-restarted:
				return w.Write(ctx, &frame.Mark{LSN: lsn, Generation: 1})
			case <-time.After(200 * time.Microsecond):
			}
			if err := w.Write(ctx, &frame.Mark{LSN: lsn}); err != nil {
				return err
			}
		}
	})
	group.Go(func() error {
		for want := frame.LSN(1); ; {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case event := <-events:
				commit, ok := event.(*changelog.Commit)
				switch {
				case !ok:
					continue
				case commit.Mark.LSN != want:
					return fmt.Errorf("got the mark %v, want %v", commit.Mark.LSN, want)
				case commit.Mark.Generation == 1:
					return done
				case want == 100:
					close(flowing)
				}
				want++
			}
		}
	})
	select {
	case <-flowing:
		must(t, b.Restart(context.WithoutCancel(ctx)))
		close(restarted)
	case <-ctx.Done():
	}
	if err := group.Wait(); !errors.Is(err, done) {
		t.Fatal(err)
	}
	must(t, w.Sync(t.Context()))
}

func TestWriterAndReaderGetPastAnExpiredTopic(t *testing.T) {
	name := newTopic()
	log := open(t, "kafka://"+testenv.Kafka(t).Addr+"/"+name)
	stream := log.Partitions()[0]
	old, err := changelog.OpenWriter(t.Context(), log)
	must(t, err)
	retain(t, name, "1")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for first := int64(0); first == 0; time.Sleep(50 * time.Millisecond) {
		first, _, err = stream.Bounds(ctx)
		must(t, err)
	}
	retain(t, name, "-1")
	w, err := changelog.OpenWriter(ctx, log)
	must(t, err)
	if w.Resume().Mark != nil || w.NewTableID()>>32 <= old.NewTableID()>>32 {
		t.Errorf("the new writer resumes from %+v, or has no later epoch", w.Resume())
	}
	must(t, errors.Join(w.Write(ctx, &frame.Catalog{}, &frame.Mark{LSN: 7}), w.Sync(ctx)))
	events, ended := make(chan changelog.Event), make(chan error)
	go func() { ended <- changelog.Follow(ctx, log, events) }()
	select {
	case event := <-events:
		if lost, ok := event.(*changelog.Lost); !ok || lost.Mark.LSN != 7 {
			t.Errorf("got %+v", event)
		}
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	case err := <-ended:
		t.Fatal(err)
	}
}

func retain(t *testing.T, topic, milliseconds string) {
	_, err := admin(t).IncrementalAlterConfigs(t.Context(), &kafka.IncrementalAlterConfigsRequest{Resources: []kafka.IncrementalAlterConfigsRequestResource{
		{ResourceType: kafka.ResourceTypeTopic, ResourceName: topic, Configs: []kafka.IncrementalAlterConfigsRequestConfig{{Name: "retention.ms", Value: milliseconds}}},
	}})
	must(t, err)
}

// expiringDefinitions returns the topic of a log whose definitions would not be kept.
func expiringDefinitions(t *testing.T) string {
	name := newTopic()
	created, err := admin(t).CreateTopics(t.Context(), &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{(&topic{name: name + ".definitions", kept: time.Hour, segmentSpan: time.Hour}).config(1)}})
	must(t, errors.Join(err, created.Errors[name+".definitions"]))
	return name
}
