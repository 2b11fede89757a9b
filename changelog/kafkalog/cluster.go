package kafkalog

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"

	"daybreak/changelog"
)

// cluster is the connections of one log. It uses kafka.Client, because kafka.Writer waits to fill its batches and
// kafka.Reader skips over deleted offsets.
type cluster struct {
	target
	client    *kafka.Client
	transport *kafka.Transport
	// open ends when the log is closed.
	open   context.Context
	cancel context.CancelCauseFunc
}

// requestTimeout is how long a connection may be silent before it is given up for another.
const requestTimeout = 30 * time.Second

const metadataTTL = 3 * time.Second

func newCluster(t target, topics []string) *cluster {
	c := &cluster{target: t}
	c.open, c.cancel = context.WithCancelCause(context.Background())
	c.transport = &kafka.Transport{
		ClientID: "daybreak", TLS: t.tls, SASL: t.sasl, Context: c.open, Dial: dial,
		// Only this refresh tells the client of a new leader.
		MetadataTTL: metadataTTL, MetadataTopics: topics,
	}
	c.client = &kafka.Client{Addr: kafka.TCP(t.brokers...), Transport: c.transport, Timeout: requestTimeout}
	return c
}

func (c *cluster) close() {
	c.cancel(changelog.ErrClosed)
	c.transport.CloseIdleConnections()
}

// whileOpen returns a context that also ends when the log is closed.
func (c *cluster) whileOpen(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(c.open, func() { cancel(changelog.ErrClosed) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// retry calls try until it succeeds, fails in a way that needs a person, or ctx ends.
func (c *cluster) retry(ctx context.Context, try func() error) error {
	var warned time.Time
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := try()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return c.ended(ctx)
		case !isTransient(err):
			return c.explain(err)
		case pause == time.Second && time.Since(warned) > time.Minute:
			slog.Warn("waiting for Kafka", "error", c.explain(err))
			warned = time.Now()
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return c.ended(ctx)
		}
	}
}

// ended says why a context from whileOpen has ended.
func (c *cluster) ended(ctx context.Context) error {
	if errors.Is(context.Cause(ctx), changelog.ErrClosed) {
		return changelog.ErrClosed
	}
	return ctx.Err()
}

// isTransient is true of everything but a broker's considered refusal. That includes a failed login, which is what
// kafka-go makes of a broker that stops in the middle of one.
func isTransient(err error) bool {
	code, answered := errors.AsType[kafka.Error](err)
	return !answered || code.Temporary() || code == kafka.BrokerNotAvailable || code == kafka.ReplicaNotAvailable ||
		code == kafka.SASLAuthenticationFailed
}

// isSettling is true of the errors that a topic gives while it is new.
func isSettling(err error) bool {
	code, answered := errors.AsType[kafka.Error](err)
	return answered && code.Temporary() || errors.Is(err, protocol.ErrNoTopic) || errors.Is(err, protocol.ErrNoLeader)
}

// explain adds the brokers and, where there is a likely one, the remedy.
func (c *cluster) explain(err error) error {
	var remedy string
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, kafka.SASLAuthenticationFailed):
		remedy = "check the user and password in the URL, and that sasl= names a mechanism that the user has"
	case errors.Is(err, kafka.UnsupportedSASLMechanism):
		remedy = "set sasl= in the URL to the broker's mechanism: plain, scram-sha-256 or scram-sha-512"
	case errors.Is(err, kafka.IllegalSASLState):
		remedy = "this listener takes no login: remove the user and password from the URL"
	case errors.Is(err, kafka.TopicAuthorizationFailed), errors.Is(err, kafka.ClusterAuthorizationFailed):
		remedy = fmt.Sprintf("allow the user Create, DescribeConfigs, Read and Write on the topics that begin with %s, and for --partitions Alter", c.topic)
	case untrusted:
		remedy = "add ca=FILE to the URL with the authority of the broker's certificate, and use a host name that it has"
	case network != nil && network.Op == "dial":
		remedy = "check that the broker is running, and that this machine can reach it and its advertised.listeners"
	case network != nil && network.Op == "remote error":
		remedy = "add cert=FILE&key=FILE to the URL with a certificate that the broker trusts"
	case isHangUp(err), isTimeout(err):
		remedy = "check that this is a running broker, and that the URL has what its listener needs: tls=true, user:password@, cert and key"
	default:
		return fmt.Errorf("kafka at %s: %w", strings.Join(c.brokers, ","), err)
	}
	return fmt.Errorf("kafka at %s: %w: %s", strings.Join(c.brokers, ","), err, remedy)
}
