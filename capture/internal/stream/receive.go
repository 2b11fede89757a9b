package stream

import (
	"context"
	"encoding/binary"
	"errors"
	"iter"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"daybreak/capture/internal/pgoutput"
	"daybreak/internal/frame"
)

const (
	// runSize bounds a run, but for its last message.
	runSize = 1 << 20
	// behindAfter is how old a commit is, when the server sends it, for the stream to count as behind.
	behindAfter = 50 * time.Millisecond
	// dataHeader is the size of what precedes a pgoutput message: a tag, two positions and the time of sending.
	dataHeader = 1 + 8 + 8 + 8
)

// Run is the messages that had arrived at some moment. It ends between transactions, unless one is too large for it.
type Run struct {
	// Reached is a position before which the server had sent every commit, by the end of the run, or 0.
	Reached frame.LSN
	// data holds each message after its length.
	data []byte
}

// Size returns the bytes in the run.
func (r Run) Size() int { return len(r.data) }

// Messages yields the run's pgoutput messages.
func (r Run) Messages() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := r.data; len(rest) > 0; {
			end := 4 + int(binary.NativeEndian.Uint32(rest))
			if !yield(rest[4:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// receiver gathers messages into runs.
type receiver struct {
	intake *intake
	ledger *Ledger
	send   func(Run) error
	// held has not been sent on. Its first whole bytes end between transactions.
	held    []byte
	whole   int
	reached frame.LSN
	open    bool
	message pgoutput.Message
}

// Receive follows Start, and sends runs until it fails or ctx ends. Only while it is behind does it wait for more
// when it has something.
func (c *Conn) Receive(ctx context.Context, runs chan<- Run) error {
	defer context.AfterFunc(ctx, func() { c.socket.Close() })()
	r := &receiver{intake: c.socket.intake, ledger: c.Ledger, send: func(run Run) error {
		select {
		case runs <- run:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}}
	r.intake.beforeRead = func() error { return r.handOver(r.whole) }
	for {
		message, err := c.pg.Frontend().Receive()
		switch message := message.(type) {
		case *pgproto3.CopyData:
			err = r.take(message.Data)
		case *pgproto3.ErrorResponse:
			err = pgconn.ErrorResponseToPgError(message)
		case *pgproto3.CopyDone, *pgproto3.CommandComplete:
			err = errors.New("the source ended the stream")
		}
		if err != nil {
			return err
		}
	}
}

func (r *receiver) take(data []byte) error {
	if len(data) > 0 && data[0] == pglogrepl.PrimaryKeepaliveMessageByteID {
		keepalive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data[1:])
		if !r.open {
			r.reached = frame.LSN(keepalive.ServerWALEnd)
		}
		return err
	}
	if len(data) <= dataHeader || data[0] != pglogrepl.XLogDataByteID {
		return pgoutput.ErrMalformed
	}
	sent, message := int64(binary.BigEndian.Uint64(data[dataHeader-8:])), data[dataHeader:]
	if size := len(r.held) + 4 + len(message); size > cap(r.held) {
		// Runs are slices of the buffer, so it is never written twice.
		r.held = append(make([]byte, 0, size+runSize), r.held...)
	}
	r.held = append(binary.NativeEndian.AppendUint32(r.held, uint32(len(message))), message...)
	if kind := pgoutput.Kind(message[0]); kind == pgoutput.Begin || kind == pgoutput.Commit {
		if err := r.message.Decode(message); err != nil {
			return err
		}
		r.ledger.Note(&r.message)
		if r.open = kind == pgoutput.Begin; r.open {
			r.intake.behind = sent-r.message.Time > behindAfter.Microseconds()
		}
	}
	if !r.open {
		r.whole = len(r.held)
	}
	switch {
	case len(r.held) < runSize:
		return nil
	case r.whole > 0:
		return r.handOver(r.whole)
	default:
		r.intake.behind = true
		return r.handOver(len(r.held))
	}
}

// handOver sends on the first n bytes that are held.
func (r *receiver) handOver(n int) error {
	if n == 0 && r.reached == 0 {
		return nil
	}
	run := Run{Reached: r.reached, data: r.held[:n]}
	r.held, r.whole, r.reached = r.held[n:], 0, 0
	err := r.send(run)
	// A run with a large value takes as many places in the queue as its size is worth.
	for ; n >= 2*runSize && err == nil; n -= runSize {
		err = r.send(Run{})
	}
	return err
}
