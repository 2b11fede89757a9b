package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"math/bits"
	"time"

	"daybreak/aggregator/internal/store"
	"daybreak/internal/sqltype"
)

// Once retention has passed a row's deletion, every checkpoint has the row as deleted. Its values are then of use to
// none, and are erased from the chunk that they share. Replicas compact at different times, so what one checkpoint has
// as deleted a later one may not, and all must be asked.

// erasure is how many rows a chunk was seen to lack. It holds until the chunk is written again.
type erasure struct {
	rows    int
	written time.Time
}

// worn is a chunk, and the rows that all checkpoints have as deleted.
type worn struct {
	types   []sqltype.Type
	deleted []byte
}

func (s *Shelf) mustErase(retained extent) bool {
	return retained.first > 0 && len(s.bases) > 0 && s.bases[0].name != s.erasedUpTo
}

func (s *Shelf) erase(ctx context.Context) error {
	oldest := s.bases[0].name
	chunks, err := s.wornBy(ctx, oldest)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // Another has removed a manifest since the survey. The next will show who took over its chunks.
	} else if err != nil {
		return err
	}
	maps.DeleteFunc(s.erased, func(name string, e erasure) bool { return !e.written.Equal(s.listing[name]) })
	for name, c := range chunks {
		if err := ctx.Err(); err != nil {
			return err
		}
		if count(c.deleted) <= s.erased[name].rows {
			continue
		}
		if err := s.eraseChunk(ctx, name, c); isUseless(err) {
			s.unsound[name] = err // Nothing can load it, so the next checkpoint must not share it.
		} else if err != nil {
			return err
		}
	}
	s.sort()
	s.erasedUpTo = oldest
	return s.objects.Sync()
}

// wornBy returns the chunks that were written no later than a checkpoint. The others had all their rows after it.
func (s *Shelf) wornBy(ctx context.Context, oldest string) (map[string]worn, error) {
	_, limit := saveOf(oldest)
	chunks := map[string]worn{}
	for name, b := range s.known {
		if b.standing == opaque || b.standing == useless {
			continue
		}
		m, err := s.manifest(ctx, name)
		if errors.Is(err, errDamaged) {
			s.unsound[name] = err
			continue
		} else if err != nil {
			return nil, err
		}
		for _, t := range m.Position.Tables {
			for _, c := range m.Tables[t.ID] {
				if seen, ok := chunks[c.Object]; ok {
					seen.deleted = seen.deleted[:min(len(seen.deleted), len(c.Deleted))]
					for i := range seen.deleted {
						seen.deleted[i] &= c.Deleted[i]
					}
					chunks[c.Object] = seen
				} else if _, number := saveOf(c.Object); number <= limit {
					chunks[c.Object] = worn{t.Types(), c.Deleted}
				}
			}
		}
	}
	return chunks, nil
}

// eraseChunk notes only what it reads, since another who knew less may write after it.
func (s *Shelf) eraseChunk(ctx context.Context, name string, c worn) error {
	payload, err := s.get(ctx, name)
	if err != nil {
		return err
	}
	erased, image, err := splitChunk(payload)
	if err != nil {
		return err
	} else if covers(erased, c.deleted) {
		s.erased[name] = erasure{count(erased), s.listing[name]}
		return nil
	}
	either := append(c.deleted, make([]byte, max(len(erased)-len(c.deleted), 0))...)
	for i, flags := range erased {
		either[i] |= flags
	}
	piece, err := store.ReadPiece(c.types, image, either, false)
	if err != nil {
		return err
	}
	return s.objects.Put(ctx, name, chunkObject(nil, name, piece))
}

func count(bitmap []byte) (n int) {
	for _, flags := range bitmap {
		n += bits.OnesCount8(flags)
	}
	return n
}
