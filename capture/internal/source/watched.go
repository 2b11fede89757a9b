package source

import (
	"context"
	"errors"
	"io"
	"net"
	"sync/atomic"
)

// watchedConn is a connection below TLS.
type watchedConn struct {
	net.Conn
	// reads counts the starts and the ends of reads, so it is odd during one.
	reads atomic.Uint64
	// awaited says that someone waits for the read. After a slow write, pgconn leaves one pending on an idle connection.
	awaited atomic.Bool
	open    context.Context
	end     context.CancelCauseFunc
}

func (c *watchedConn) Read(p []byte) (int, error) {
	c.reads.Add(1)
	n, err := c.Conn.Read(p)
	if c.reads.Add(1); err != nil && errors.Is(context.Cause(c.open), ErrSilent) {
		err = ErrSilent
	}
	return n, err
}

func (c *watchedConn) Close() error {
	c.end(nil)
	return c.Conn.Close()
}

// awaited returns the reader for a frontend, whose writer is the connection.
func awaited(r io.Reader, w io.Writer) io.Reader {
	return awaitedReader{r, Beneath[*watchedConn](w.(net.Conn))}
}

type awaitedReader struct {
	io.Reader
	conn *watchedConn
}

func (r awaitedReader) Read(p []byte) (int, error) {
	r.conn.awaited.Store(true)
	defer r.conn.awaited.Store(false)
	return r.Reader.Read(p)
}

// Beneath returns the layer of a connection that has a type.
func Beneath[T net.Conn](conn net.Conn) T {
	for {
		if layer, ok := conn.(T); ok {
			return layer
		}
		conn = conn.(interface{ NetConn() net.Conn }).NetConn()
	}
}
