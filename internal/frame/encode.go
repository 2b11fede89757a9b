package frame

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"daybreak/internal/vec"
)

// An entry is one of these tags, a length, and that many bytes.
const (
	tableTag    = 'T'
	copyRowsTag = 'R'
	copyEndTag  = 'E'
	changesTag  = 'C'
	catalogTag  = 'K'
	extentsTag  = 'X'
	markTag     = 'M'
)

const (
	// maxRows is the most rows of one record batch.
	maxRows = 1 << 16
	// maxBatchSize is what Arrow's 32-bit offsets reach, less room for the batch's metadata.
	maxBatchSize = math.MaxInt32 - 1<<20
	// batchTarget leaves room for that metadata in a frame.
	batchTarget = MaxPayload - 32<<10
)

// Encoder turns entries into bodies. The zero value is ready, for one goroutine at a time.
type Encoder struct {
	buffer []byte
	// starts has the position in buffer of each body.
	starts []int
	bodies [][]byte
	batch  batchWriter
}

// Encode returns the bodies that hold the entries, valid until the next call. CopyRows and Changes are cut into
// several, so that a body exceeds MaxPayload only if a single row, or an update with its Before, or a catalog does.
func (e *Encoder) Encode(entries ...Entry) ([][]byte, error) {
	e.buffer, e.starts, e.bodies = e.buffer[:0], e.starts[:0], e.bodies[:0]
	for _, entry := range entries {
		if err := e.entry(entry); err != nil {
			return nil, fmt.Errorf("encode %T: %w", entry, err)
		}
	}
	for i, start := range e.starts {
		end := len(e.buffer)
		if i+1 < len(e.starts) {
			end = e.starts[i+1]
		}
		e.bodies = append(e.bodies, e.buffer[start:end])
	}
	return e.bodies, nil
}

func (e *Encoder) entry(entry Entry) error {
	switch entry := entry.(type) {
	case *Table:
		return e.json(tableTag, entry)
	case *Catalog:
		return e.json(catalogTag, entry)
	case *CopyRows:
		return e.rows(copyRowsTag, &Changes{Table: entry.Table, Rows: entry.Rows})
	case *Changes:
		if err := entry.check(); err != nil {
			return err
		}
		return e.rows(changesTag, entry)
	case *CopyEnd:
		e.end(le.AppendUint64(e.begin(copyEndTag), uint64(entry.Table)))
	case Extents:
		e.end(entry.append(e.begin(extentsTag)))
	case *Mark:
		b := le.AppendUint32(e.begin(markTag), entry.Generation)
		b = le.AppendUint64(le.AppendUint64(b, uint64(entry.LSN)), uint64(entry.Last))
		b = le.AppendUint64(b, uint64(entry.Time))
		for _, barrier := range entry.Barriers {
			b = le.AppendUint64(le.AppendUint64(b, barrier.Reader), barrier.Number)
		}
		e.end(b)
	}
	return nil
}

// begin returns the buffer with the start of an entry. The caller appends the rest, and passes that to end.
func (e *Encoder) begin(tag byte) []byte { return append(e.buffer, tag, 0, 0, 0, 0) }

func (e *Encoder) end(buffer []byte) {
	start := len(e.buffer)
	le.PutUint32(buffer[start+1:], uint32(len(buffer)-start-5))
	if len(e.starts) == 0 || len(buffer)-e.starts[len(e.starts)-1] > MaxPayload {
		e.starts = append(e.starts, start)
	}
	e.buffer = buffer
}

func (e *Encoder) json(tag byte, entry Entry) error {
	text, err := json.Marshal(entry)
	if err == nil {
		e.end(append(e.begin(tag), text...))
	}
	return err
}

// rows encodes Changes, or CopyRows in their guise.
func (e *Encoder) rows(tag byte, c *Changes) error {
	if err := c.checkColumns(); err != nil {
		return err
	}
	return e.split(tag, c, 0, c.Rows.Len)
}

func (c *Changes) checkColumns() error {
	for i, v := range c.Rows.Cols {
		if v == nil || v.Len() != c.Rows.Len {
			return fmt.Errorf("column %d does not have %d rows", i, c.Rows.Len)
		}
	}
	return nil
}

// split encodes a range of rows as batches of about equal length, none over batchTarget if that can be helped.
func (e *Encoder) split(tag byte, c *Changes, start, end int) error {
	rows, size := end-start, 0
	if tag == changesTag {
		size = rows * changeFields * 8
	}
	for _, v := range c.Rows.Cols {
		size += rows*10 + dataSize(v, start, end)
	}
	parts := min(max(size/batchTarget, (rows-1)/maxRows)+1, rows)
	if parts <= 1 || rows == 2 && c.isBefore(start) {
		if size > maxBatchSize {
			return errors.New("a row is larger than 2 GB, the most that the log holds")
		}
		return e.part(tag, c, start, end)
	}
	for step := rows / parts; start < end; parts-- {
		cut := end
		if parts > 1 {
			cut = start + max(step, 1)
		}
		if c.isBefore(cut - 1) {
			cut++
		}
		if err := e.split(tag, c, start, cut); err != nil {
			return err
		}
		start, step = cut, (end-cut)/max(parts-1, 1)
	}
	return nil
}

func (e *Encoder) part(tag byte, c *Changes, start, end int) error {
	e.batch.begin(end - start)
	if tag == changesTag {
		widenedField(&e.batch, c.Ops[start:end])
		widenedField(&e.batch, c.LSNs[start:end])
		widenedField(&e.batch, c.Ordinals[start:end])
		e.batch.ints(c.Times[start:end], 0, nil)
	}
	var part vec.Vector
	for i, v := range c.Rows.Cols {
		part.Slice(v, start, end)
		e.batch.column(&part)
		if len(c.Unchanged) > 0 && len(c.Unchanged[i]) > 0 {
			e.batch.unchanged(c.Unchanged[i][start:end])
		}
	}
	buffer, err := e.batch.finish(le.AppendUint64(e.begin(tag), uint64(c.Table)))
	if err == nil {
		e.end(buffer)
	}
	return err
}

func (c *Changes) isBefore(row int) bool { return len(c.Ops) > 0 && c.Ops[row] == Before }

// check returns an error unless the changes are as their type describes.
func (c *Changes) check() error {
	n := c.Rows.Len
	fits := len(c.Ops) == n && len(c.LSNs) == n && len(c.Ordinals) == n && len(c.Times) == n &&
		(len(c.Unchanged) == 0 || len(c.Unchanged) == len(c.Rows.Cols))
	for _, flags := range c.Unchanged {
		fits = fits && (len(flags) == 0 || len(flags) == n)
	}
	if !fits {
		return fmt.Errorf("not every slice has an element for each of %d rows", n)
	}
	for i, op := range c.Ops {
		switch {
		case op == Insert, op == Update, op == Delete, op == Truncate:
		case op == Before && i+1 < n && c.Ops[i+1] == Update:
		default:
			return fmt.Errorf("row %d cannot have the operation %q", i, op)
		}
	}
	return nil
}
