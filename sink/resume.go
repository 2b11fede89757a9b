package sink

import (
	"context"
	"errors"
	"slices"

	"daybreak/changelog"
	"daybreak/internal/digest"
	"daybreak/internal/frame"
)

var errMissing = errors.New("its stored table has been dropped")

// resume returns a session that stands where the database does, or at the start if that is of no use with this log.
func (k *sink) resume(ctx context.Context, db *server) (*session, error) {
	existing, err := db.prepare(ctx)
	if err != nil {
		return nil, err
	}
	if k.isReplay {
		if err := k.awaitQuiet(ctx, db); err != nil {
			return nil, err
		}
	}
	s := &session{sink: k, db: db}
	if s.progress, err = db.loadProgress(ctx); err != nil {
		return nil, err
	}
	if s.state, err = db.loadState(ctx); err != nil {
		return nil, err
	}
	s.Histories = slices.DeleteFunc(s.Histories, func(h *history) bool { return !existing[h.Stored].isOurs })
	if s.Position != nil {
		switch err := s.Position.Check(ctx, k.log); {
		case k.afresh:
			s.predecessor = s.Position.Catalog.Database
		case err == nil:
			if k.isReplay {
				s.logger.Warn("ClickHouse keeps the rows that it has, and gets only the commits that follow them: "+
					"to replace damaged tables or to go back, replay with --afresh", "complete", s.progress.LSN)
			}
			return s, s.restore(ctx, existing)
		case !errors.Is(err, changelog.ErrGone) && !errors.Is(err, changelog.ErrOtherLog):
			return nil, err
		default:
			// The database may be in use by the pipeline that has that log.
			if err := s.awaitQuiet(ctx, db); err != nil {
				return nil, err
			}
			s.logger.Warn("ClickHouse's position is not in this log, so every table is delivered afresh", "cause", err)
			s.predecessor = s.Position.Catalog.Database
		}
	}
	s.Position, s.Tables, s.progress = nil, map[frame.TableID]*table{}, Progress{revision: s.progress.revision}
	s.Series, err = k.series(ctx)
	return s, err
}

func (s *session) restore(ctx context.Context, existing map[string]object) error {
	named := s.Position.Catalog.Names()
	for id, t := range s.Tables {
		switch t.exists = existing[t.Stored].isOurs; {
		case named[id] == nil: // It began after the position, and will again.
			delete(s.Tables, id)
		case t.Lacking:
		case !t.exists:
			s.lack(t, errMissing)
		default:
			if err := t.recheck(ctx, s.db); err != nil {
				return err
			}
		}
	}
	s.mark, s.position = s.Position.Mark, s.Position
	return s.adopt(ctx, s.Position.Catalog)
}

// identify returns a name for the log as a reader sees it from its start. It waits for the first record.
func identify(ctx context.Context, log changelog.Log) (name string, err error) {
	stream, found := log.Partitions()[0], errors.New("found")
	first, _, err := stream.Bounds(ctx)
	if err == nil {
		err = stream.Read(ctx, first, func(offset int64, record []byte) error {
			name = digest.Hex(offset, string(record))
			return found
		})
	}
	if errors.Is(err, found) {
		err = nil
	}
	return name, err
}
