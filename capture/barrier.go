package capture

import (
	"context"
	"crypto/rand"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"daybreak/capture/internal/pgoutput"
	"daybreak/changelog"
	"daybreak/internal/frame"
)

// A ticket is a place in the stream that is still to come. When the stream has passed it, it has delivered every
// transaction that had committed when the ticket was taken.
type ticket uint64

// barriers issues tickets, and puts them into the stream as transactional messages, one for as many as are waiting.
type barriers struct {
	// prefix tells our messages from those of applications and of other processes.
	prefix string
	wake   chan struct{}

	mu     sync.Mutex
	issued ticket
	// isTimed says that wake is about to be signalled.
	isTimed bool
	// waiting holds the readers' requests in the order of their tickets, and newest each reader's last number there.
	waiting []request
	newest  map[uint64]uint64
}

type request struct {
	frame.Barrier
	ticket ticket
}

func newBarriers() *barriers {
	return &barriers{prefix: "daybreak " + rand.Text(), wake: make(chan struct{}, 1), newest: map[uint64]uint64{}}
}

func (b *barriers) take() ticket {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.issue()
}

// takeInTime is take for a ticket that can wait a little, to share a message with others.
func (b *barriers) takeInTime(delay time.Duration) ticket {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.isTimed {
		b.isTimed = true
		time.AfterFunc(delay, func() {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.isTimed = false
			signal(b.wake)
		})
	}
	b.issued++
	return b.issued
}

func (b *barriers) issue() ticket {
	b.issued++
	signal(b.wake)
	return b.issued
}

// request takes a ticket for a reader, unless it only repeats itself.
func (b *barriers) request(r changelog.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r.Barrier == nil {
		return
	}
	if newest, waits := b.newest[r.Barrier.Reader]; !waits || r.Barrier.Number > newest {
		b.waiting, b.newest[r.Barrier.Reader] = append(b.waiting, request{*r.Barrier, b.issue()}), r.Barrier.Number
	}
}

// answer removes and returns the requests whose tickets have been passed.
func (b *barriers) answer(passed ticket) (answers []frame.Barrier) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for ; len(b.waiting) > 0 && b.waiting[0].ticket <= passed; b.waiting = b.waiting[1:] {
		r := b.waiting[0].Barrier
		if answers = append(answers, r); b.newest[r.Reader] == r.Number {
			delete(b.newest, r.Reader)
		}
	}
	return answers
}

// emit sends tickets until it fails. The commit flushes the WAL, also that of earlier asynchronous commits.
func (b *barriers) emit(ctx context.Context, conn *pgx.Conn) error {
	for sent := ticket(0); ; {
		b.mu.Lock()
		issued := b.issued
		b.mu.Unlock()
		if issued > sent {
			sent = issued
			_, err := conn.Exec(ctx, "select pg_logical_emit_message(true, $1, $2::text)", b.prefix, strconv.FormatUint(uint64(sent), 10))
			if err != nil {
				return err
			}
		}
		select {
		case <-b.wake:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// read returns the ticket in a logical message, or 0.
func (b *barriers) read(m *pgoutput.Message) ticket {
	if string(m.Prefix) != b.prefix {
		return 0
	}
	n, _ := strconv.ParseUint(string(m.Content), 10, 64)
	return ticket(n)
}
