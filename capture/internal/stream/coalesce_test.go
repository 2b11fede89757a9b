package stream

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"testing"
	"time"
)

// The server says nothing more until each burst has been read, and ends right after the last.
func TestReaderThatIsBehindHoldsNothingBack(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	server, err := listener.Accept()
	must(t, err)
	defer client.Close()
	defer time.AfterFunc(time.Minute, func() { client.Close() }).Stop()

	s, random := newSocket(client), rand.NewChaCha8([32]byte{})
	s.intake.behind = true
	for _, size := range []int{1, trickle, 2*drainBytes + 1, trickle - 1, 3 * trickle} {
		sent, got, written := make([]byte, size), make([]byte, size), make(chan error)
		_, _ = random.Read(sent)
		go func() {
			time.Sleep(2 * drainPeriod) // A deadline that was left behind would pass.
			_, err := server.Write(sent)
			written <- err
		}()
		_, err := io.ReadFull(s, got)
		must(t, err)
		if must(t, <-written); !bytes.Equal(got, sent) {
			t.Fatalf("a burst of %d bytes came out changed", size)
		}
	}
	_, err = server.Write(make([]byte, trickle))
	must(t, err)
	must(t, server.Close())
	if last, err := io.ReadAll(s); len(last) != trickle || err != nil {
		t.Fatalf("got %d bytes before the end, %v", len(last), err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
