package stream

import (
	"context"
	"slices"
	"sync"
	"time"

	"daybreak/capture/internal/pgoutput"
	"daybreak/internal/frame"
)

const (
	// plainCommitSize is that of a commit record in the WAL that has only its time and its database. A transaction that
	// has changed a catalog also lists there what other sessions must drop from their caches.
	plainCommitSize = 48
	// pageHeaderSize is the least that lies between the parts of a record that crosses a page of the WAL.
	pageHeaderSize = 24
)

// Ledger lists the plain commits of one connection: those that have certainly changed no catalog. It has them as
// soon as they arrive, and so is ahead of whoever takes the runs.
type Ledger struct {
	pageSize frame.LSN
	// xid and start, which is that of the commit record, are from the last Begin.
	xid   uint32
	start frame.LSN

	mu    sync.Mutex
	plain []uint32
	grown chan struct{}
}

// NewLedger takes the server's wal_block_size.
func NewLedger(pageSize int) *Ledger {
	return &Ledger{pageSize: frame.LSN(pageSize), grown: make(chan struct{}, 1)}
}

// Note takes each Begin and each Commit.
func (l *Ledger) Note(m *pgoutput.Message) {
	switch {
	case m.Kind == pgoutput.Begin:
		l.xid, l.start = m.XID, m.LSN
	case m.Kind == pgoutput.Commit && l.recordSize(m.LSN) <= plainCommitSize:
		l.mu.Lock()
		l.plain = append(l.plain, l.xid)
		l.mu.Unlock()
		select {
		case l.grown <- struct{}{}:
		default:
		}
	}
}

func (l *Ledger) recordSize(end frame.LSN) frame.LSN {
	pagesCrossed := (end-1)/l.pageSize - l.start/l.pageSize
	return end - l.start - pagesCrossed*pageHeaderSize
}

// Forget strikes some commits out, and returns how many are left.
func (l *Ledger) Forget(isOne func(xid uint32) bool) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.plain = slices.DeleteFunc(l.plain, isOne)
	return len(l.plain)
}

// Await reports whether there are just so many commits of some kind. While there are fewer, it waits for a time.
func (l *Ledger) Await(ctx context.Context, want int, isOne func(xid uint32) bool, patience time.Duration) bool {
	have := l.count(isOne)
	if have < want && patience > 0 {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		for ; have < want && ctx.Err() == nil; have = l.count(isOne) {
			select {
			case <-l.grown:
			case <-ctx.Done():
			}
		}
	}
	return have == want
}

func (l *Ledger) count(isOne func(xid uint32) bool) (n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, xid := range l.plain {
		if isOne(xid) {
			n++
		}
	}
	return n
}
