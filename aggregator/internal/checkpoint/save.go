package checkpoint

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"daybreak/aggregator/internal/store"
	"daybreak/changelog"
	"daybreak/internal/calendar"
	"daybreak/internal/frame"
)

// writers is how many chunks are written at a time. They mostly wait for the store.
const writers = 8

// syncPatience keeps a broker that is away from holding up a stop.
const syncPatience = 5 * time.Second

// Save writes a checkpoint of tables as they are at a position of the log, unless another aggregator is seeing to that.
// Tend removes those that are not needed.
func (s *Shelf) Save(ctx context.Context, log changelog.Log, at *changelog.Position, tables map[frame.TableID]*store.Snapshot) error {
	// Readers see records before they are durable, and a checkpoint is of no use without the one that it ends at.
	syncing, cancel := context.WithTimeout(ctx, syncPatience)
	defer cancel()
	if err := log.Partitions()[0].Sync(syncing); err != nil {
		return fmt.Errorf("sync the log: %w", err)
	}
	retained, err := extentOf(syncing, log)
	if err != nil {
		return err
	}
	if err := s.survey(ctx, log); err != nil {
		return err
	}
	if err := s.checkPlace(ctx, log, at); err != nil {
		return err
	}
	if err := s.checkOwner(at); err != nil || s.defers(at, tables, retained, Period(log)) {
		return err
	}
	if b := s.known[s.parent.name]; b == nil || b.standing != usable {
		s.parent = parent{}
	}
	if err = s.save(ctx, log, at, tables); errors.Is(err, errOrphaned) {
		err = s.save(ctx, log, at, tables)
	}
	if err == nil {
		return nil
	}
	// A full disk gets back its room. The oldest checkpoint goes too, which may make enough.
	if len(s.bases) > 1 && (errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)) {
		s.unsound[s.bases[0].name] = err
	}
	_ = s.tidy(ctx, log, retained) // Tend will say what keeps this from working.
	return err
}

// defers reports whether the newest checkpoint is another aggregator's, recent, and has every table. So of several
// replicas only one writes, until it stops or falls behind, and one that comes back from the past writes nothing.
func (s *Shelf) defers(at *changelog.Position, tables map[frame.TableID]*store.Snapshot, retained extent, period time.Duration) bool {
	if len(s.bases) == 0 {
		return false
	}
	newest := s.bases[len(s.bases)-1]
	for id := range tables {
		if _, has := slices.BinarySearch(newest.tables, id); !has && newest.offset <= at.Offset() {
			return false
		}
	}
	// One that has loaded the newest, and had no room for a table, does not take over from its writer.
	isPoorer := s.isShared() && len(at.Tables)-len(tables) > newest.lacks
	return (newest.name != s.parent.name || isPoorer) && calendar.ToTime(at.Mark.Time).Sub(newest.time) < 3*period &&
		(retained.first == 0 || at.Offset()-newest.offset <= 2*retained.stride())
}

var errOrphaned = errors.New("the checkpoint that it shares chunks with was removed meanwhile")

func (s *Shelf) save(ctx context.Context, log changelog.Log, at *changelog.Position, tables map[frame.TableID]*store.Snapshot) error {
	number := uint64(at.Offset())
	for name := range s.known {
		_, n := saveOf(name)
		number = max(number, n+1)
	}
	d := s.newDraft(number, at, s.parent)
	d.manifest.Origin = s.origin
	err := d.writeDefinitions(ctx, log)
	if err == nil {
		err = d.write(ctx, tables)
	}
	if err == nil && s.parent.name != "" {
		var names []string
		if names, err = s.manifests(ctx); err == nil && !slices.Contains(names, s.parent.name) {
			s.unsound[d.name], s.parent = errOrphaned, parent{}
			err = errors.Join(errOrphaned, s.remove(ctx, []string{d.name}))
		}
	}
	if err != nil {
		for _, name := range d.written {
			s.released[name] = true
		}
		return err
	}
	s.parent, s.known[d.name] = d.parent, d.manifest.base(d.name)
	s.bases = append(s.bases, s.known[d.name])
	return nil
}

// draft is a checkpoint that is being written. It begins as its parent, and ends as the next one's.
type draft struct {
	parent
	archive  Archive
	id       string
	manifest *manifest
	// written names the chunks that it may have added.
	written []string
}

func (a Archive) newDraft(number uint64, at *changelog.Position, from parent) *draft {
	d := &draft{parent: from, archive: a, id: newSaveID(number), manifest: &manifest{Position: at, Tables: map[frame.TableID][]chunk{}, Rows: map[frame.TableID]int{}}}
	d.name = manifestPrefix + d.id
	return d
}

func (d *draft) newChunk() string {
	d.written = append(d.written, fmt.Sprint(chunkPrefix, d.id, "-", len(d.written)))
	return d.written[len(d.written)-1]
}

func (d *draft) writeDefinitions(ctx context.Context, log changelog.Log) error {
	reading, cancel := context.WithTimeout(ctx, syncPatience)
	defer cancel()
	if _, end, err := log.Definitions().Bounds(reading); err != nil || end == d.definitions.Records {
		return err
	}
	records, err := changelog.ReadDefinitions(ctx, log)
	if err != nil {
		return err
	}
	text, _ := json.Marshal(records) // Bytes cannot fail.
	d.definitions = definitions{d.newChunk(), int64(len(records))}
	return d.archive.put(ctx, d.definitions.Object, text)
}

func (d *draft) write(ctx context.Context, tables map[frame.TableID]*store.Snapshot) error {
	if err := d.writeChunks(ctx, tables); err != nil {
		return err
	}
	d.manifest.Definitions = d.definitions
	text, err := json.Marshal(d.manifest)
	if err != nil {
		return err
	}
	if err := d.archive.put(ctx, d.name, text); err != nil {
		return err
	}
	return d.archive.objects.Sync()
}

func (d *draft) writeChunks(ctx context.Context, tables map[frame.TableID]*store.Snapshot) error {
	group, writing := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	buffers := make(chan []byte, writers)
	for range writers {
		buffers <- nil
	}
	ids := map[store.PieceID]*chunk{}
	for id, snapshot := range tables {
		pieces := snapshot.Pieces()
		d.manifest.Tables[id], d.manifest.Rows[id] = make([]chunk, len(pieces)), snapshot.Rows
		for i, piece := range pieces {
			c := &d.manifest.Tables[id][i]
			*c, ids[piece.ID()] = d.chunks[piece.ID()], c
			if c.Deleted, c.Open = piece.Deleted(), c.Open || piece.IsOpen; c.Object != "" || writing.Err() != nil {
				continue
			}
			c.Object = d.newChunk()
			group.Go(func() error {
				object := chunkObject(<-buffers, c.Object, piece)
				defer func() { buffers <- object }()
				c.Size = int64(len(object))
				return d.archive.objects.Put(writing, c.Object, object)
			})
		}
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return err
	}
	d.chunks = make(map[store.PieceID]chunk, len(ids))
	for id, c := range ids {
		d.chunks[id] = chunk{Object: c.Object, Size: c.Size, Open: c.Open}
	}
	return d.archive.objects.Sync()
}
