package stream

import (
	"bufio"
	"net"
	"time"
)

// The server sends a packet for each message, which costs it more than decoding does. So while behind, the reader
// pauses whenever a read brings only a trickle. The kernel then delays its acknowledgements, and the server's messages
// pile up into full packets. SO_RCVLOWAT would not do: Linux acknowledges at once while it is not met.
const (
	trickle = 8 << 10
	pause   = 30 * time.Millisecond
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

func (s *socket) Read(p []byte) (int, error) { return s.buffered.Read(p) }

// intake paces the reads from the kernel. Only the goroutine that reads may use its fields.
type intake struct {
	conn net.Conn
	// beforeRead is called when all that was read before has been used up.
	beforeRead func() error
	// behind is set by the reader. trickles says that the last read brought little.
	behind, trickles bool
}

func (in *intake) Read(p []byte) (int, error) {
	if err := in.beforeRead(); err != nil {
		return 0, err
	}
	// A Unix socket has no packets to fill, and holds too little for a pause.
	if in.behind && in.trickles && in.conn.LocalAddr().Network() == "tcp" {
		time.Sleep(pause)
	}
	n, err := in.conn.Read(p)
	in.trickles = n < trickle
	return n, err
}
