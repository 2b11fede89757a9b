package frame

import (
	"encoding/json"

	"daybreak/internal/vec"
)

// Decode passes each entry of a body to each. The entries keep parts of body.
// Rows take their types from tables, to which each may add.
func Decode(body []byte, tables map[TableID]*Table, each func(Entry) error) error {
	return decoder{tables: tables, rows: true}.body(body, each)
}

// Skim is Decode without CopyRows and Changes, of which it only checks that they fit their tables. Its entries keep
// no part of body.
func Skim(body []byte, tables map[TableID]*Table, each func(Entry) error) error {
	return decoder{tables: tables}.body(body, each)
}

type decoder struct {
	tables map[TableID]*Table
	rows   bool
}

func (d decoder) body(body []byte, each func(Entry) error) error {
	for in := (input{rest: body}); len(in.rest) > 0; {
		tag := byte(in.unsigned(1))
		content := in.bytes(int(in.uint32()))
		if in.short {
			return in.end("body")
		}
		entry, err := d.entry(tag, &input{rest: content})
		if err == nil && entry != nil {
			err = each(entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d decoder) entry(tag byte, in *input) (Entry, error) {
	switch tag {
	case tableTag:
		return decodeTable(in.all())
	case catalogTag:
		c := new(Catalog)
		if err := json.Unmarshal(in.all(), c); err != nil {
			return nil, damaged("a catalog: %v", err)
		}
		return c, nil
	case copyRowsTag, changesTag:
		return d.batch(tag == changesTag, in)
	case copyEndTag:
		end := &CopyEnd{Table: TableID(in.uint64())}
		return end, in.end("copy's end")
	case extentsTag:
		extents := in.extents()
		return extents, in.end("list of extents")
	case markTag:
		m := &Mark{Generation: in.uint32(), LSN: LSN(in.uint64()), Last: LSN(in.uint64()), Time: int64(in.uint64())}
		for len(in.rest) > 0 {
			m.Barriers = append(m.Barriers, Barrier{Reader: in.uint64(), Number: in.uint64()})
		}
		return m, in.end("mark")
	default:
		return nil, damaged("an entry has the unknown tag %q", tag)
	}
}

func decodeTable(text []byte) (Entry, error) {
	t := new(Table)
	if err := json.Unmarshal(text, t); err != nil {
		return nil, damaged("a table: %v", err)
	}
	for _, c := range t.Key {
		if c < 0 || c >= len(t.Columns) {
			return nil, damaged("table %d has no column %d for its key", t.ID, c)
		}
	}
	if s := t.Shard; s != (Sharding{}) && (s.Partitions < 1 || s.Partitions > MaxPartitions || s.Column < 0 || s.Column >= len(t.Columns)) {
		return nil, damaged("table %d cannot be spread over %d partitions by column %d", t.ID, s.Partitions, s.Column)
	}
	if t.From != nil && (len(t.From.Kept) != len(t.Columns) || t.From.Table >= t.ID) {
		return nil, damaged("table %d cannot stem from table %d", t.ID, t.From.Table)
	}
	return t, nil
}

func (d decoder) batch(isChanges bool, in *input) (Entry, error) {
	id := TableID(in.uint64())
	fields := layout(in.bytes(2 * int(in.uint16())))
	t := d.tables[id]
	switch {
	case in.short:
		return nil, in.end("layout")
	case t == nil:
		return nil, damaged("there are rows of table %d, which is not in use", id)
	case !fields.fits(t, isChanges):
		return nil, damaged("rows do not fit the columns of table %d", id)
	case !d.rows:
		return nil, nil
	}
	r := newBatchReader(fields, in.all())
	c := &Changes{Table: id, Rows: &vec.Batch{Len: r.rows, Cols: make([]*vec.Vector, len(t.Columns))}}
	if isChanges {
		c.Ops, c.LSNs, c.Ordinals, c.Times = changeField[Op](&r), changeField[LSN](&r), changeField[uint64](&r), changeField[int64](&r)
	}
	vectors := make([]vec.Vector, len(t.Columns))
	for i := range vectors {
		vectors[i].Type, c.Rows.Cols[i] = t.Columns[i].Type, &vectors[i]
		r.column(&vectors[i])
		if flags := r.unchanged(); flags != nil {
			if c.Unchanged == nil {
				c.Unchanged = make([][]bool, len(vectors))
			}
			c.Unchanged[i] = flags
		}
	}
	if err := r.end(); err != nil {
		return nil, err
	}
	if !isChanges {
		return &CopyRows{Table: id, Rows: c.Rows}, nil
	}
	if err := c.check(); err != nil {
		return nil, damaged("changes of table %d: %v", id, err)
	}
	return c, nil
}
