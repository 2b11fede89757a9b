package stream

import (
	"bufio"
	"cmp"
	"errors"
	"net"
	"os"
	"time"
)

// The server sends a packet for each message, which costs it more than decoding does. So while behind, the reader takes
// all that has piled up in one go, and then leaves the socket alone. The kernel delays its acknowledgements, and the
// server's messages fill their packets. SO_RCVLOWAT would not do: Linux acknowledges at once while it is not met.
const (
	// drainPeriod is under Linux's shortest delay of an acknowledgement, 40 ms.
	drainPeriod = 30 * time.Millisecond
	// drainBytes is more than a server sends in that time.
	drainBytes = 8 << 20
	// A drain ends with a read that brings only a trickle, or nothing within a lull.
	trickle = 8 << 10
	lull    = time.Millisecond
)

// socket is the replication connection below TLS, which would read it a record at a time.
type socket struct {
	net.Conn
	intake   *intake
	buffered *bufio.Reader
}

func newSocket(conn net.Conn) *socket {
	in := &intake{conn: conn, beforeRead: func() error { return nil }}
	return &socket{conn, in, bufio.NewReaderSize(in, 256<<10)}
}

// NetConn returns the layer beneath.
func (s *socket) NetConn() net.Conn { return s.Conn }

func (s *socket) Read(p []byte) (int, error) {
	if s.intake.behind && s.buffered.Size() < drainBytes && s.buffered.Buffered() == 0 {
		s.buffered = bufio.NewReaderSize(s.intake, drainBytes)
	}
	return s.buffered.Read(p)
}

// intake paces the reads from the kernel. Only the goroutine that reads may use its fields.
type intake struct {
	conn net.Conn
	// beforeRead is called when all that was read before has been used up.
	beforeRead func() error
	// behind is set by the reader.
	behind bool
	// drained is when the socket was last left empty.
	drained time.Time
}

func (in *intake) Read(p []byte) (int, error) {
	if err := in.beforeRead(); err != nil {
		return 0, err
	}
	// A Unix socket has no packets to fill, and holds too little for a pause.
	if !in.behind || in.conn.LocalAddr().Network() != "tcp" {
		return in.conn.Read(p)
	}
	time.Sleep(time.Until(in.drained.Add(drainPeriod)))
	n, err := drain(in.conn, p)
	if n < len(p) {
		in.drained = time.Now()
	}
	return n, err
}

// drain waits for some bytes, and goes on for as long as they come in bulk. So it also takes what a small window has
// held back at the server.
func drain(conn net.Conn, p []byte) (int, error) {
	n, err := conn.Read(p)
	for last := n; err == nil && last >= trickle && n < len(p); n += last {
		_ = conn.SetReadDeadline(time.Now().Add(lull)) // It fails only if the read will.
		last, err = conn.Read(p[n:])
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = nil
	}
	return n, cmp.Or(err, conn.SetReadDeadline(time.Time{}))
}
