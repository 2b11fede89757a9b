package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"time"
	"unique"

	"golang.org/x/sync/errgroup"

	"daybreak/changelog"
	"daybreak/internal/calendar"
	"daybreak/internal/frame"
)

// census is what a shelf last saw of its archive.
type census struct {
	// listing has when each object was written, and now is the latest of those times. Ages are thus by the store's
	// clock alone, and nothing grows old while nobody writes.
	listing map[string]time.Time
	now     time.Time
	known   map[string]*base
	// bases are those of known that are usable, in the log's order.
	bases []*base
	// released has the chunks that no save is still at work on: a manifest has had them, or this shelf has given them up.
	released map[string]bool
	unsound  unsound
}

// base is what a shelf remembers of a checkpoint.
type base struct {
	name     string
	standing standing
	origin   changelog.Origin
	time     time.Time
	offset   int64
	// tables are those that it has, and lacks counts the others.
	tables []frame.TableID
	lacks  int
	chunks []unique.Handle[string]
}

type standing int

const (
	usable standing = iota
	// A foreign checkpoint is another log's. An opaque one has another format, so its chunks are not known.
	foreign
	opaque
	useless
)

func (m *manifest) base(name string) *base {
	b := &base{name: name, time: calendar.ToTime(m.Position.Mark.Time), offset: m.Position.Offset(), tables: slices.Sorted(maps.Keys(m.Tables))}
	b.origin, b.lacks = m.Origin, len(m.Position.Tables)-len(m.Tables)
	for _, chunk := range m.chunks() {
		b.chunks = append(b.chunks, unique.Make(chunk))
	}
	return b
}

// surveyRounds is far more than it takes to get between two writers' checkpoints.
const surveyRounds = 10

// survey brings the census up to date. A listing takes time, so it counts only if it has just the manifests that were
// known before it began. Then none has slipped past it, and a chunk that it lacks was not merely written too late.
func (s *Shelf) survey(ctx context.Context, log changelog.Log) error {
	for range surveyRounds {
		if isSettled, err := s.list(ctx, log); err != nil {
			return err
		} else if isSettled {
			s.sort()
			return nil
		}
	}
	return errors.New("the checkpoints change faster than they can be listed")
}

func (s *Shelf) list(ctx context.Context, log changelog.Log) (isSettled bool, err error) {
	entries, err := s.objects.List(ctx, "")
	if err != nil {
		return false, err
	}
	var added []string
	s.listing, s.now = map[string]time.Time{}, time.Time{}
	if s.keeper != nil {
		s.now = s.keeper.now
	}
	for _, entry := range entries {
		if entry.IsFolder || !objectName.MatchString(entry.Name) {
			continue
		}
		if s.listing[entry.Name] = entry.Written; entry.Written.After(s.now) {
			s.now = entry.Written
		}
		if s.known[entry.Name] == nil && isManifest(entry.Name) {
			added = append(added, entry.Name)
		}
	}
	isSettled = len(added) == 0
	for name := range s.known {
		if _, isListed := s.listing[name]; !isListed {
			s.forget(name)
			isSettled = false
		}
	}
	return isSettled, s.learn(ctx, log, added)
}

// forget is for a manifest that is gone.
func (c *census) forget(name string) {
	for _, chunk := range c.known[name].chunks {
		c.released[chunk.Value()] = true
	}
	delete(c.known, name)
	c.bases = slices.DeleteFunc(c.bases, func(b *base) bool { return b.name == name })
}

func (s *Shelf) learn(ctx context.Context, log changelog.Log, manifests []string) error {
	if err := s.learnOrigin(ctx, log); err != nil {
		return err
	}
	found := make([]*base, len(manifests))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for i, name := range manifests {
		group.Go(func() error {
			b := &base{name: name}
			m, err := s.manifest(ctx, name)
			if err == nil {
				b, err = m.base(name), s.check(ctx, log, m)
			}
			switch {
			case errors.Is(err, fs.ErrNotExist):
				return nil
			case errors.Is(err, changelog.ErrOtherLog):
				b.standing = foreign
			case errors.Is(err, errVersion):
				b.standing = opaque
			case isUseless(err):
				b.standing = useless
			case err != nil && !errors.Is(err, changelog.ErrGone):
				return err
			}
			found[i] = b
			return nil
		})
	}
	err := group.Wait()
	for _, b := range found {
		if b != nil {
			s.known[b.name] = b
		}
	}
	return err
}

// sort finds the bases among the checkpoints.
func (c *census) sort() {
	isLost := func(chunk unique.Handle[string]) bool {
		_, isListed := c.listing[chunk.Value()]
		return !isListed || c.unsound[chunk.Value()] != nil
	}
	c.bases = nil
	for name, b := range c.known {
		if c.unsound[name] != nil || slices.ContainsFunc(b.chunks, isLost) {
			b.standing = useless
		} else if b.standing == usable {
			c.bases = append(c.bases, b)
		}
	}
	slices.SortFunc(c.bases, func(a, b *base) int { return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(a.name, b.name)) })
}

// age is how long ago an object was written. One that is newer than the listing has none.
func (c *census) age(name string) time.Duration {
	if written, isListed := c.listing[name]; isListed {
		return c.now.Sub(written)
	}
	return 0
}
