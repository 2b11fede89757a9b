package cluster

import (
	"crypto/tls"
	"errors"
	"strings"
	"testing"
)

// exchange has a server send something to a client.
func exchange(t *testing.T, client, server *tls.Config) error {
	listener, err := tls.Listen("tcp", "127.0.0.1:0", server)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			_, _ = conn.Write([]byte("rows")) // The client's reading tells.
		}
	}()
	conn, err := (&tls.Dialer{Config: client}).DialContext(t.Context(), "tcp", listener.Addr().String())
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.Read(make([]byte, 1))
	return err
}

func TestEachEndNeedsTheSecret(t *testing.T) {
	derive := func(letter string) *tls.Config {
		config, err := Credentials([]byte(strings.Repeat(letter, minSecret)))
		if err != nil {
			t.Fatal(err)
		}
		return config
	}
	// These two would accept a node, so only its own check can stop them.
	wrong, anonymous := derive("b"), derive("a")
	wrong.RootCAs, wrong.ClientCAs, anonymous.Certificates = anonymous.RootCAs, anonymous.ClientCAs, nil
	for name, c := range map[string]struct {
		client, server *tls.Config
		succeeds       bool
	}{
		"the same secret":              {derive("a"), derive("a"), true},
		"a client with another secret": {wrong, derive("a"), false},
		"a server with another secret": {derive("a"), wrong, false},
		"a client with none":           {anonymous, derive("a"), false},
	} {
		if err := exchange(t, c.client, c.server); (err == nil) != c.succeeds {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := Credentials([]byte(strings.Repeat("a", minSecret-1))); !errors.Is(err, ErrNoSecret) {
		t.Errorf("a short secret: %v", err)
	}
}
