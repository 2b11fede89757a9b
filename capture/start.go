package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"daybreak/capture/internal/pgoutput"
	"daybreak/capture/internal/source"
	"daybreak/capture/internal/stream"
	"daybreak/changelog"
)

// copyConnections is the most that copies use at a time.
const copyConnections = 4

// runSession connects, and follows the source until something fails.
func (p *pipeline) runSession(ctx context.Context) (err error) {
	s := &session{pipeline: p, tables: map[uint32]*table{}, refused: map[uint32]refusal{}, described: map[uint32]*pgoutput.Relation{},
		holdback:   holdback{unsettled: map[string]ticket{}},
		publishing: publishing{}, calls: make(chan func()), marked: make(chan struct{}, 1), progress: &progress{report: p.Progress}}
	if s.conn, err = p.address.Connect(ctx); err != nil {
		return p.cannotConnect(err)
	}
	defer closeSoon(s.conn)
	var denied error
	if s.stream, denied = stream.Connect(ctx, p.address); denied == nil {
		defer func() { closeSoon(s.stream) }()
	}
	if err := s.preflight(ctx, denied); err != nil {
		return err
	}
	p.reached = true
	if err := s.resume(ctx); err != nil {
		return err
	}
	return s.follow(ctx)
}

// closeSoon says goodbye to the server, but does not wait long for one that has stalled.
func closeSoon(conn interface{ Close(context.Context) error }) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx)
}

// closePoolSoon is like closeSoon. An interrupted connection goes on trying to cancel its statement in the background.
func closePoolSoon(pool *pgxpool.Pool) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	go func() {
		pool.Close()
		cancel()
	}()
	<-ctx.Done()
}

// resume takes over the slot and the log, and finds where they meet. If they do not, it starts anew.
func (s *session) resume(ctx context.Context) error {
	found, err := s.claimSlot(ctx)
	if err != nil {
		return err
	}
	origin, err := changelog.ClaimOrigin(ctx, s.log, s.origin)
	if err := cmp.Or(err, lacking(s.foreignLog(origin)...)); err != nil {
		return err
	}
	if err := s.log.Widen(ctx, 1+s.Partitions); err != nil {
		return err
	}
	if s.writer, err = changelog.OpenWriter(ctx, s.log); err != nil {
		return err
	}
	last := s.writer.Resume()
	saved, err := readState(last.Catalog)
	if err != nil {
		return err
	}
	s.recall(saved)
	system, err := s.stream.Identify(ctx)
	if err != nil {
		return err
	}
	if err := s.readCatalog(ctx); err != nil {
		return err
	}
	if saved != nil {
		s.vouched, s.mark.Generation, s.holdback.meanings = last.Catalog, last.Mark.Generation, saved.Meanings
		gap := s.gap(found, last.Mark, saved, system)
		if gap == "" {
			s.mark.LSN, s.mark.Last, s.mark.Time = last.Mark.LSN, last.Mark.Last, last.Mark.Time
			s.publication, s.overlap = saved.Publication, newOverlap(found.Confirmed, s.mark)
			s.adopt(saved, last.Tables)
			return nil
		}
		s.Logger.Warn("changes may have been missed, so every table is copied again", "cause", gap)
		s.mark.Generation++
	}
	if s.mark.LSN, err = s.makeSlot(ctx, found != nil); err != nil {
		return err
	}
	if err := s.readCatalog(ctx); err != nil {
		return err
	}
	s.publication, s.begun, s.unusable = s.catalog.Publication.ID, s.barriers.take(), nil
	return nil
}

// follow starts the stream and the session's goroutines, and returns when all have ended.
func (s *session) follow(ctx context.Context) (err error) {
	s.binary = !s.forceText && !slices.ContainsFunc(s.catalog.Tables, func(t *source.Table) bool { return s.wants(t) && t.NeedsText() })
	if s.pool, err = s.address.CopyPool(ctx, copyConnections); err != nil {
		return err
	}
	defer closePoolSoon(s.pool)
	if s.lookout, err = s.address.CopyPool(ctx, 1); err != nil {
		return err
	}
	defer closePoolSoon(s.lookout)
	emitter, err := s.address.Connect(ctx)
	if err != nil {
		return err
	}
	defer closeSoon(emitter)
	if err := s.stream.Start(ctx, s.slot, s.binary); err != nil {
		return fmt.Errorf("starting the stream: %w", err)
	}
	s.Logger.Info("following the source", "database", s.catalog.Database, "slot", s.slot, "from", s.mark.LSN, "binary", s.binary)

	s.group, ctx = errgroup.WithContext(ctx)
	runs := make(chan stream.Run, queuedRuns)
	s.group.Go(func() error { return s.attend(ctx, runs) })
	s.group.Go(func() error { return s.listen(ctx) })
	s.group.Go(func() error { return s.barriers.emit(ctx, emitter) })
	s.group.Go(func() error { return s.syncLog(ctx) })
	s.group.Go(func() error { return s.loop(ctx, runs) })
	if err = s.group.Wait(); errors.Is(err, errDiverged) {
		s.unusable = errDiverged
	}
	return err
}
