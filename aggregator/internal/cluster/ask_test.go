package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"testing"

	"google.golang.org/grpc/credentials/insecure"

	"daybreak/aggregator/internal/engine"
	"daybreak/internal/sqlstate"
)

// faulty stands in for a shard, to fail as one might.
type faulty func(ctx context.Context, send func([]byte) error) error

func (f faulty) Answer(ctx context.Context, _ []byte, send func([]byte) error) error {
	return f(ctx, send)
}

func sending(body string, then error) faulty {
	return func(_ context.Context, send func([]byte) error) error { return errors.Join(send([]byte(body)), then) }
}

func credentialsOf(t *testing.T, letter string) *tls.Config {
	config, err := Credentials([]byte(strings.Repeat(letter, minSecret)))
	if err != nil {
		t.Fatal(err)
	}
	return config
}

// hold serves a shard as partition 1, and returns the address.
func hold(t *testing.T, shard answerer) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() {
		ended <- serve(t.Context(), listener, credentialsOf(t, "a"), func(partition int) answerer { return map[int]answerer{1: shard}[partition] })
	}()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return listener.Addr().String()
}

func clientOf(t *testing.T, secure *tls.Config, holders ...string) *client {
	c := newClient(secure, func(int) answerer { return nil }, func(int) []string { return holders })
	c.patience = 0
	t.Cleanup(c.close)
	return c
}

func ask(ctx context.Context, c *client, partition int) (got string, code sqlstate.Code) {
	if err := c.Ask(ctx, partition, nil, func(body []byte) error {
		got += string(body)
		return nil
	}); err != nil {
		code = sqlstate.From(err).Code
	}
	return got, code
}

func TestAReplyIsWholeOrAnError(t *testing.T) {
	long, unable := strings.Repeat("x", heldBytes), engine.UnableError{Cause: errors.New("stopped")}
	sound, tooNew := hold(t, sending("rows", nil)), hold(t, sending("", engine.UnableError{Cause: sqlstate.SnapshotTooOld.Errorf("too old")}))
	for name, c := range map[string]struct {
		holders   []string
		partition int
		want      string
		code      sqlstate.Code
	}{
		"the first holder fails midway":  {[]string{hold(t, sending("some", unable)), sound}, 1, "rows", ""},
		"it fails too late for another":  {[]string{hold(t, sending(long, unable)), sound}, 1, long, sqlstate.ConnectionFailure},
		"the statement itself fails":     {[]string{hold(t, sending("some", sqlstate.DivisionByZero.Errorf("zero"))), sound}, 1, "", sqlstate.DivisionByZero},
		"there is no holder":             {nil, 1, "", sqlstate.ConnectionFailure},
		"the node lacks the partition":   {[]string{sound}, 2, "", sqlstate.ConnectionFailure},
		"one holder lacks the old state": {[]string{tooNew, sound}, 1, "rows", ""},
		"all holders decline the plan":   {[]string{hold(t, sending("", engine.UnableError{Cause: sqlstate.Unsupported("that")}))}, 1, "", sqlstate.FeatureNotSupported},
		"all holders lack it":            {[]string{tooNew}, 1, "", sqlstate.SnapshotTooOld},
	} {
		if got, code := ask(t.Context(), clientOf(t, credentialsOf(t, "a"), c.holders...), c.partition); got != c.want || code != c.code {
			t.Errorf("%s: got %.20q and %q, want %.20q and %q", name, got, code, c.want, c.code)
		}
	}
}

func TestOnlyNodesWithTheSecretAreAnswered(t *testing.T) {
	address := hold(t, sending("rows", nil))
	if got, code := ask(t.Context(), clientOf(t, credentialsOf(t, "a"), address), 1); got != "rows" {
		t.Fatalf("with the secret: got %q and %q", got, code)
	}
	// The last three trust the server, so that it is the one to refuse.
	wrong, absent, cleartext := credentialsOf(t, "a"), credentialsOf(t, "a"), clientOf(t, nil, address)
	wrong.Certificates, absent.Certificates, cleartext.secure = credentialsOf(t, "b").Certificates, nil, insecure.NewCredentials()
	for name, c := range map[string]*client{
		"another cluster's node": clientOf(t, credentialsOf(t, "b"), address),
		"a wrong secret":         clientOf(t, wrong, address), "no secret": clientOf(t, absent, address), "no TLS": cleartext,
	} {
		if got, code := ask(t.Context(), c, 1); got != "" || code != sqlstate.ConnectionFailure {
			t.Errorf("%s: got %q and %q", name, got, code)
		}
	}
}

func TestCancellingReachesTheShard(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	address := hold(t, faulty(func(ctx context.Context, _ func([]byte) error) error {
		cancel()
		<-ctx.Done()
		close(stopped)
		return ctx.Err()
	}))
	if _, code := ask(ctx, clientOf(t, credentialsOf(t, "a"), address), 1); code != sqlstate.QueryCanceled {
		t.Errorf("got %q", code)
	}
	<-stopped
}
