package engine

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"testing"
	"time"

	"daybreak/aggregator/internal/checkpoint"
	"daybreak/changelog"
	"daybreak/changelog/filelog"
	"daybreak/internal/frame"
	"daybreak/internal/point"
)

func TestCatchingUpLeavesBases(t *testing.T) {
	s := &repairScene{T: t, ctx: t.Context()}
	log, err := filelog.Open(t.TempDir())
	s.must(err)
	defer log.Close()
	s.must(log.SetRetention(filelog.Retention{}))
	s.writer, err = changelog.OpenWriter(s.ctx, log)
	s.must(err)
	s.vouch(s.writeCopy(0))
	const minutes, perMinute = 12 * 60, 4
	start := time.Now().UnixMicro()
	for n := range int64(minutes * perMinute) {
		s.must(s.writer.Write(s.ctx, &frame.Mark{LSN: frame.LSN(n), Time: start + n*time.Minute.Microseconds()/perMinute}))
	}

	dir, logger := t.TempDir(), slog.New(slog.DiscardHandler)
	e, ended := New(log, logger), make(chan error)
	e.KeepCheckpoints(checkpoint.Directory(dir))
	ctx, stop := context.WithCancel(s.ctx)
	go func() { ended <- e.Run(ctx) }()
	_, err = e.await(ctx, func(s *State) bool { return s.catalog.Known() })
	stop()
	s.must(errors.Join(err, <-ended))

	for minute := int64(180); minute < minutes; minute += 100 {
		need := checkpoint.Need{Points: []point.Point{{Kind: point.LSN, LSN: frame.LSN(minute * perMinute)}}, Room: math.MaxInt64}
		base, err := checkpoint.Directory(dir).Base(s.ctx, log, need, logger)
		if s.must(err); base == nil || minute-int64(base.Position.Mark.LSN)/perMinute > 180 {
			t.Fatalf("minute %d has no base within three hours: %+v", minute, base)
		}
	}
}
