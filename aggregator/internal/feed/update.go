package feed

import (
	"slices"
	"sync"
	"time"

	"daybreak/aggregator/internal/store"
	"daybreak/internal/frame"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// A subscriber's rows have these columns before the view's. A row of weight 0, whose values are NULL, ends an update.
const (
	LSNColumn = iota
	WeightColumn
	ViewColumns
)

// Columns returns those of a subscription to a view.
func Columns(view []frame.Column) []frame.Column {
	return slices.Concat([]frame.Column{{Name: "lsn", Type: sqltype.LSN.Type()}, {Name: "weight", Type: sqltype.Int4.Type()}}, view)
}

// Encoding turns rows into what a server sends. The row that ends an update comes in a batch of its own.
type Encoding struct {
	// Key is the same for encodings that write the same, whose subscribers then share the bytes.
	Key    string
	Append func(dst []byte, rows *vec.Batch) []byte
}

// update is what some whole transactions did to a view, or else why it cannot be read. Once in a history, only its
// encodings change.
type update struct {
	lsn     frame.LSN
	batches []*vec.Batch
	bytes   int
	problem error
	made    time.Time
	// isNews says that subscribers are sent it. The others only note an LSN from which they can resume.
	isNews bool
	// isAmbiguous says that the view has had other rows under the same LSN.
	isAmbiguous bool

	mu        sync.Mutex
	encodings []encoded
}

type encoded struct {
	key   string
	bytes []byte
}

// sharedEncodings bounds how many an update keeps.
const sharedEncodings = 4

// vectorBytes is about what a vector takes besides its buffers.
const vectorBytes = 200

func (u *update) fill(view []frame.Column, before, after *store.Snapshot) {
	var rows []store.RowID
	for changes := store.Difference(before, after); len(changes) > 0; changes = changes[len(rows):] {
		from, isLoss, b := after, changes[0].Weight < 0, newBatch(view)
		if rows = rows[:0]; isLoss {
			from = before
		}
		for _, c := range changes {
			if c.Weight < 0 != isLoss || len(rows) == vec.BatchSize {
				break
			}
			rows = append(rows, c.Row)
			addRow(b, u.lsn, c.Weight)
		}
		for column := range view {
			from.Fetch(b.Cols[ViewColumns+column], column, rows)
		}
		// The rows count twice, for an encoding of them.
		u.batches, u.bytes, u.isNews = append(u.batches, b), u.bytes+2*b.Size()+vectorBytes*len(b.Cols), true
	}
}

func newBatch(view []frame.Column) *vec.Batch {
	return vec.NewBatch((&frame.Table{Columns: Columns(view)}).Types()...)
}

func addRow(b *vec.Batch, lsn frame.LSN, weight int32) {
	b.Len++
	b.Cols[LSNColumn].AppendValue(vec.LSNValue(uint64(lsn)))
	b.Cols[WeightColumn].AppendInt(int64(weight))
}

func endRow(view []frame.Column, lsn frame.LSN) *vec.Batch {
	b := newBatch(view)
	addRow(b, lsn, 0)
	for _, v := range b.Cols[ViewColumns:] {
		v.AppendNull()
	}
	return b
}

// encode returns bytes that must not be changed.
func (u *update) encode(view []frame.Column, encoding Encoding) []byte {
	u.mu.Lock()
	defer u.mu.Unlock()
	if at := slices.IndexFunc(u.encodings, func(e encoded) bool { return e.key == encoding.Key }); at >= 0 {
		return u.encodings[at].bytes
	}
	var bytes []byte
	for _, b := range u.batches {
		bytes = encoding.Append(bytes, b)
	}
	if bytes = encoding.Append(bytes, endRow(view, u.lsn)); len(u.encodings) < sharedEncodings {
		u.encodings = append(u.encodings, encoded{encoding.Key, bytes})
	}
	return bytes
}
