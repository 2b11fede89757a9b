// Package testenv gives tests the real servers that daybreak works with.
//
// A server is started when a test first asks for it and shared by the tests of that process.
// One that cannot be started fails the test; nothing is skipped.
package testenv

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
)

var cleanups struct {
	sync.Mutex
	list []func() error
}

// Main runs a package's tests, stops the servers that they started, and exits. Call it from TestMain.
func Main(m *testing.M) {
	code := m.Run()
	cleanups.Lock()
	for _, cleanup := range slices.Backward(cleanups.list) {
		if err := cleanup(); err != nil {
			fmt.Fprintln(os.Stderr, "testenv:", err)
			code = 1
		}
	}
	os.Exit(code)
}

// AtExit has Main call cleanup after the last test. Clean-ups run in reverse order.
func AtExit(cleanup func() error) {
	cleanups.Lock()
	defer cleanups.Unlock()
	cleanups.list = append(cleanups.list, cleanup)
}

// shared returns a function that starts a server at its first call, and gives every caller that one.
func shared[S interface{ Stop() error }](start func(context.Context) (S, error)) func(testing.TB) S {
	once := sync.OnceValues(func() (S, error) {
		server, err := start(context.Background())
		if err == nil {
			AtExit(server.Stop)
		}
		return server, err
	})
	return func(t testing.TB) S {
		t.Helper()
		server, err := once()
		if err != nil {
			t.Fatal(err)
		}
		return server
	}
}

// own takes the result of starting a server, and stops that when the test ends.
func own[S interface{ Stop() error }](t testing.TB, server S, err error) S {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	return server
}
