package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/store"
	"daybreak/internal/frame"
	"daybreak/internal/sqlstate"
	"daybreak/internal/vec"
)

// heartbeat is how often a subscriber hears where the view stands, even if it has not changed.
const heartbeat = 10 * time.Second

// Subscriber says what to send, and how. Its functions are called on the goroutine of Run.
type Subscriber struct {
	View *catalog.Relation
	// After, if set, is the LSN of the last update that it has. It is then not sent the view's rows.
	After *frame.LSN
	Output
	// Warn says that the view cannot be read for now. Check is called at the start and at each heartbeat.
	Warn  func(*sqlstate.Error)
	Check func() error
	// Censor returns what may be said of why the view cannot be read.
	Censor func(error) error
}

// Output is a server's side of a subscription.
type Output struct {
	Encoding
	// Write may keep bytes back until Flush. The first call of either says that the subscription has been accepted.
	Write func([]byte) error
	Flush func() error
}

// ErrNotRetained refuses to resume from an LSN.
var ErrNotRetained = sqlstate.SnapshotTooOld.Errorf("the subscription cannot be resumed: the changes after that LSN are not retained").
	WithHint("Subscribe again, without an LSN.")

// Run serves a subscriber until that fails, the view is gone, or ctx ends.
func (h *Hub) Run(ctx context.Context, s Subscriber) error {
	f, err := h.join(s.View.Name)
	if err != nil {
		return err
	}
	now := f.catchUp()
	if now.err != nil { // The feed was that of an earlier view of the name, and has only now learnt so.
		h.leave(f)
		if f, err = h.join(s.View.Name); err != nil {
			return err
		}
		now = f.catchUp()
	}
	defer h.leave(f)
	if !slices.Equal(f.columns, s.View.Columns) {
		return errColumnsChanged(f.name)
	}
	if err := cmp.Or(now.err, s.Check()); err != nil {
		return err
	}
	if s.After != nil {
		next, isRetained := f.after(*s.After)
		if !isRetained {
			return ErrNotRetained
		}
		return s.follow(ctx, f, next)
	}
	if now.problem != nil {
		return now.problem
	}
	if err := s.sendRows(ctx, now.rows, now.lsn); err != nil {
		return err
	}
	return s.follow(ctx, f, now.next)
}

func (s *Subscriber) sendRows(ctx context.Context, rows *store.Snapshot, lsn frame.LSN) error {
	scanner, b := store.NewScanner(rows, nil), newBatch(s.View.Columns)
	var out []byte
	for slot := range rows.Slots() {
		for scanner.Open(slot); scanner.Next(); {
			(&vec.Batch{Cols: b.Cols[:ViewColumns]}).Reset()
			for b.Len = 0; b.Len < scanner.Len(); {
				addRow(b, lsn, 1)
			}
			for column := range s.View.Columns {
				b.Cols[ViewColumns+column] = scanner.Read(column)
			}
			out = s.Append(out[:0], b)
			if err := cmp.Or(ctx.Err(), s.Write(out)); err != nil {
				return err
			}
		}
	}
	return s.Write(s.Append(out[:0], endRow(s.View.Columns, lsn)))
}

// follow sends the updates from a number on.
func (s *Subscriber) follow(ctx context.Context, f *feed, next int) error {
	beats := time.NewTicker(heartbeat)
	defer beats.Stop()
	for {
		u, grown, err := f.at(next)
		if u != nil {
			next, err, grown = next+1, s.send(u), closed
		} else if err == nil {
			err = s.Flush()
		}
		if err != nil {
			return err
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return ctx.Err()
		case <-beats.C:
			if next, err = s.beat(f, next); err != nil {
				return err
			}
		}
	}
}

var closed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

func (s *Subscriber) send(u *update) error {
	switch {
	case u.problem != nil:
		s.warn(u.problem)
	case u.isNews:
		return s.Write(u.encode(s.View.Columns, s.Encoding))
	}
	return nil
}

// beat sends all that is waiting, and then an update without changes, or else why the view cannot be read.
func (s *Subscriber) beat(f *feed, next int) (int, error) {
	now := f.catchUp()
	for ; next < now.next; next++ {
		u, _, err := f.at(next)
		if err == nil {
			err = s.send(u)
		}
		if err != nil {
			return 0, err
		}
	}
	if err := cmp.Or(now.err, s.Check()); err != nil {
		return 0, err
	}
	if now.problem != nil {
		s.warn(now.problem)
		return next, nil
	}
	return next, s.Write(s.Append(nil, endRow(s.View.Columns, now.lsn)))
}

func (s *Subscriber) warn(problem error) {
	warning := *sqlstate.From(s.Censor(problem))
	if errors.Is(problem, catalog.ErrNotReady) {
		warning = *sqlstate.ObjectNotInPrerequisiteState.Errorf("it is being built again")
	}
	warning.Message = fmt.Sprintf("materialized view %q cannot be read: %s", s.View.Name, warning.Message)
	s.Warn(warning.WithHint("The subscription goes on when the view recovers."))
}
