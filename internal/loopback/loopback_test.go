package loopback_test

import (
	"errors"
	"net"
	"runtime"
	"syscall"
	"testing"

	"daybreak/internal/loopback"
)

func reserve(t *testing.T) *net.TCPAddr {
	t.Helper()
	addr, err := loopback.Reserve()
	if err != nil {
		t.Fatal(err)
	}
	return addr
}

func listen(t *testing.T, addr string) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

// Linux chooses among some 7,000 ports, so without the reservation about 70 of these listeners would get one.
func TestNobodyElseIsGivenThePort(t *testing.T) {
	reserved := map[string]bool{}
	for range 100 {
		reserved[reserve(t).String()] = true
	}
	runtime.GC()
	for range 5000 {
		listener := listen(t, "127.0.0.1:0")
		listener.Close()
		if reserved[listener.Addr().String()] {
			t.Fatalf("%s was given away", listener.Addr())
		}
	}
}

func TestItsServerCanStartAndRestart(t *testing.T) {
	addr := reserve(t).String()
	for range 2 {
		if _, err := net.Dial("tcp", addr); !errors.Is(err, syscall.ECONNREFUSED) {
			t.Fatalf("with no server, a client got %v", err)
		}
		listener := listen(t, addr)
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			t.Fatal(err)
		}
		conn.Close()
		listener.Close()
	}
}
