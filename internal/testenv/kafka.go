package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/segmentio/kafka-go"
)

// KafkaVersion is that of every broker.
const KafkaVersion = "4.1.1"

// Broker is one Apache Kafka node on loopback.
type Broker struct {
	// Addr is the plain listener. TLSAddr demands a client certificate. SASLAddr has TLS, and takes User and
	// Password by PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.
	Addr, TLSAddr, SASLAddr string
	User, Password          string
	// CertFile is the broker's certificate, its own authority, and a client's certificate too. KeyFile is its key.
	CertFile, KeyFile string

	server
	// proxy, if set, is advertised in place of Addr.
	proxy string
	java  []string
}

// shortLived are the options of a JVM that would not repay the optimising compiler.
var shortLived = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"}

var sharedKafka = shared(func(ctx context.Context) (*Broker, error) { return StartKafka(ctx, shortLived...) })

// Kafka returns the process's shared broker.
func Kafka(t testing.TB) *Broker {
	t.Helper()
	return sharedKafka(t)
}

// KafkaBehind starts a broker for this test alone, whose plain listener advertises the address of a proxy.
func KafkaBehind(t testing.TB, proxy string) *Broker {
	t.Helper()
	return ownBroker(t, &Broker{proxy: proxy}, (*Broker).format)
}

func ownBroker(t testing.TB, b *Broker, format func(*Broker, context.Context) error) *Broker {
	t.Helper()
	return own(t, b, b.create(t.Context(), format, shortLived))
}

// StartKafka starts an empty broker, which lives until Stop or the end of this process. It needs Java 17 or later,
// and Maven the first time. The options are the JVM's.
func StartKafka(ctx context.Context, options ...string) (*Broker, error) {
	b := new(Broker)
	if err := b.create(ctx, (*Broker).format, options); err != nil {
		return nil, err
	}
	return b, nil
}

// create gives the broker a directory, which format prepares, and starts it.
func (b *Broker) create(ctx context.Context, format func(*Broker, context.Context) error, options []string) error {
	jars, err := Jars(ctx, "org.apache.kafka:kafka_2.13:"+KafkaVersion, "org.slf4j:slf4j-simple:1.7.36")
	if err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "daybreak-kafka-"); err != nil {
		return err
	}
	b.java = slices.Concat([]string{
		"-Xmx512m", "-XX:-UsePerfData", "-Djava.io.tmpdir=" + b.dir, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", filepath.Join(jars, "*"),
	}, options)
	if err = format(b, ctx); err == nil {
		err = b.start(ctx)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("start Kafka: %w", err), b.Stop())
	}
	return nil
}

func (b *Broker) start(ctx context.Context) error {
	cmd := exec.Command("java", slices.Concat(b.java, []string{"kafka.Kafka", b.configFile()})...)
	return b.launch(ctx, cmd, b.answers)
}

func (b *Broker) answers(ctx context.Context) bool {
	transport := new(kafka.Transport)
	defer transport.CloseIdleConnections()
	cluster, err := (&kafka.Client{Addr: kafka.TCP(b.Addr), Transport: transport}).Metadata(ctx, &kafka.MetadataRequest{})
	return err == nil && len(cluster.Brokers) > 0
}

// Restart kills the broker, and starts it again with the same data and addresses.
func (b *Broker) Restart(ctx context.Context) error {
	b.kill()
	return b.start(ctx)
}
