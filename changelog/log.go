// Package changelog is the contract of the log between capture and its readers, and the protocol on top of it:
// one Writer at a time, any number of followers, and their requests. Its back ends are filelog and kafkalog.
package changelog

import (
	"context"
	"errors"
)

// Stream is a sequence of records. Offsets count them, consecutively. Its methods are safe for concurrent use.
type Stream interface {
	// Append adds records of at most MaxRecord bytes, in order, and keeps none of their memory. They may be
	// neither durable nor readable when it returns, and on a partition other than 0 not until a Sync. A record may be stored again after later ones.
	Append(ctx context.Context, records ...[]byte) error
	// Sync returns once all that was appended so far is durable and can be read.
	Sync(ctx context.Context) error
	// Bounds returns the offset of the oldest record, and the one after the newest.
	Bounds(ctx context.Context) (first, end int64, err error)
	// Read passes on every record from an offset, waiting for new ones, until ctx ends or each fails, and returns
	// that error. each owns the record.
	Read(ctx context.Context, from int64, each func(offset int64, record []byte) error) error
}

// Log is the streams of one pipeline.
type Log interface {
	// Partitions carry frames. There is at least one.
	Partitions() []Stream
	// Widen makes sure that there are at least so many, creating those that no process has.
	Widen(ctx context.Context, partitions int) error
	// Requests carries what readers ask of capture. Old records are dropped.
	Requests() Stream
	// Definitions carries the definitions of views, and keeps them for ever.
	Definitions() Stream
	// Lifetime is that of the partitions' records, unless their size cuts it short.
	Lifetime() Lifetime
	// Close tries to make all that was appended durable, and ends every Read.
	Close() error
}

// MaxRecord is the size of the largest record.
const MaxRecord = 1000 << 10

var (
	// ErrGone says that a stream does not have the offset to be read.
	ErrGone = errors.New("records are gone from the log")
	// ErrGap says that frames are missing between two others.
	ErrGap = errors.New("the log has a gap")
	// ErrDeposed says that readers ignore a writer, because a newer one has opened the log.
	ErrDeposed = errors.New("another capture has taken over the log")
	// ErrClosed says that the log was closed.
	ErrClosed = errors.New("the log is closed")
	// ErrTooLarge refuses a record of more than MaxRecord bytes.
	ErrTooLarge = errors.New("a record is larger than 1,000 kB, the most that the log holds")
)

// CheckSizes is for back ends. It returns ErrTooLarge if one of the records is.
func CheckSizes(records [][]byte) error {
	for _, record := range records {
		if len(record) > MaxRecord {
			return ErrTooLarge
		}
	}
	return nil
}

// ErrEnough ends a reading early.
var ErrEnough = errors.New("enough was read")

// readRange passes on the records from an offset up to end, or until each returns ErrEnough.
func readRange(ctx context.Context, s Stream, from, end int64, each func(offset int64, record []byte) error) error {
	if from >= end {
		return nil
	}
	err := s.Read(ctx, from, func(offset int64, record []byte) error {
		if err := each(offset, record); err != nil || offset+1 < end {
			return err
		}
		return ErrEnough
	})
	if errors.Is(err, ErrEnough) {
		return nil
	}
	return err
}
