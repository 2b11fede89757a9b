package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"daybreak/aggregator/internal/store"
	"daybreak/changelog"
	"daybreak/internal/frame"
	"daybreak/internal/sqltype"
)

// readers is how many chunks are read at a time. One connection to a cloud's store brings well under 100 MB/s.
const readers = 32

// Checkpoint is one whose manifest has been read. It is safe for concurrent use.
type Checkpoint struct {
	archive  Archive
	name     string
	manifest *manifest
}

func (a Archive) opened(name string, m *manifest) *Checkpoint { return &Checkpoint{a, name, m} }

// Position is where it was taken. The log may no longer have that.
func (c *Checkpoint) Position() *changelog.Position { return c.manifest.Position }

// Size returns the bytes of a table's chunks, and false if the table was not saved.
func (c *Checkpoint) Size(id frame.TableID) (size int64, isSaved bool) {
	chunks, isSaved := c.manifest.Tables[id]
	for _, chunk := range chunks {
		size += chunk.Size
	}
	return size, isSaved
}

// Loaded is a checkpoint in memory.
type Loaded struct {
	Position *changelog.Position
	// Tables leaves out those of Position that were not saved, or not asked for, or that do not fit.
	Tables map[frame.TableID]*store.Table
	// Unfit lists those that do not fit.
	Unfit []frame.TableID
	saved map[store.PieceID]chunk
}

// Load loads as many tables as fit in room bytes, from the smallest up.
func (c *Checkpoint) Load(ctx context.Context, room int64) (*Loaded, error) {
	return c.LoadTables(ctx, c.Position().Tables, room)
}

// LoadTables is Load for some of the position's tables.
func (c *Checkpoint) LoadTables(ctx context.Context, tables []*frame.Table, room int64) (*Loaded, error) {
	loaded := &Loaded{Position: c.Position(), Tables: map[frame.TableID]*store.Table{}, saved: map[store.PieceID]chunk{}}
	fitting, unfit := c.fitting(tables, room)
	for _, t := range unfit {
		loaded.Unfit = append(loaded.Unfit, t.ID)
	}
	var mu sync.Mutex
	fetching, reading := errgroup.WithContext(ctx)
	fetching.SetLimit(readers)
	var indexing sync.WaitGroup
	// A table's index takes one core, so the largest is begun first.
	for _, t := range slices.Backward(fitting) {
		chunks, types := c.manifest.Tables[t.ID], t.Types()
		// Each chunk sends its number, whether or not it could be read.
		pieces, arrived := make([]*store.Piece, len(chunks)), make(chan int, len(chunks))
		indexing.Go(func() {
			table := store.Restore(types, t.Key, len(chunks), max(c.manifest.Rows[t.ID], 0), func(yield func(int, store.Piece) bool) {
				for range chunks {
					if i := <-arrived; pieces[i] == nil || !yield(i, *pieces[i]) {
						return
					}
				}
			})
			mu.Lock()
			defer mu.Unlock()
			loaded.Tables[t.ID] = table
		})
		for i, chunk := range chunks {
			fetching.Go(func() error {
				defer func() { arrived <- i }()
				piece, err := c.readPiece(reading, types, chunk)
				if err != nil {
					return chunkError{chunk.Object, err}
				}
				mu.Lock()
				defer mu.Unlock()
				chunk.Deleted = nil
				pieces[i], loaded.saved[piece.ID()] = &piece, chunk
				return nil
			})
		}
	}
	err := fetching.Wait()
	if indexing.Wait(); err != nil {
		return nil, err
	}
	return loaded, nil
}

func (c *Checkpoint) readPiece(ctx context.Context, types []sqltype.Type, chunk chunk) (store.Piece, error) {
	if err := ctx.Err(); err != nil {
		return store.Piece{}, err
	}
	payload, err := c.archive.get(ctx, chunk.Object)
	if err != nil {
		return store.Piece{}, err
	}
	return chunk.piece(types, payload)
}

// fitting returns as many saved tables as there is room for, from the smallest up, and the others.
func (c *Checkpoint) fitting(wanted []*frame.Table, room int64) (tables, unfit []*frame.Table) {
	sizes := map[frame.TableID]int64{}
	for _, t := range wanted {
		if size, isSaved := c.Size(t.ID); isSaved {
			tables, sizes[t.ID] = append(tables, t), size
		}
	}
	slices.SortFunc(tables, func(a, b *frame.Table) int { return cmp.Compare(sizes[a.ID], sizes[b.ID]) })
	for i, t := range tables {
		if room -= sizes[t.ID]; room < 0 {
			return tables[:i], tables[i:]
		}
	}
	return tables, nil
}

type chunkError struct {
	name  string
	cause error
}

func (e chunkError) Error() string { return fmt.Sprintf("%s: %v", e.name, e.cause) }
func (e chunkError) Unwrap() error { return e.cause }

// unsound has the objects that were found to be of no use, and why.
type unsound map[string]error

// load spares a checkpoint the attempt if it shares a chunk that has failed another.
func (u unsound) load(ctx context.Context, c *Checkpoint, room int64) (*Loaded, error) {
	for _, name := range c.manifest.chunks() {
		if u[name] != nil {
			return nil, u[name]
		}
	}
	loaded, err := c.Load(ctx, room)
	if failed, ok := errors.AsType[chunkError](err); errors.Is(err, ErrErased) {
		u[c.name] = err
	} else if ok && isUseless(err) {
		u[failed.name] = err
	}
	return loaded, err
}
