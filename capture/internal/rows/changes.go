package rows

import (
	"errors"
	"slices"

	"daybreak/capture/internal/pgoutput"
	"daybreak/capture/internal/source"
	"daybreak/internal/codec"
	"daybreak/internal/frame"
	"daybreak/internal/rewrite"
)

// ErrOtherShape says that rows were sent for a table as it was before or after a schema change, and that it is not
// certain what they mean now.
var ErrOtherShape = errors.New("the stream describes other columns than the catalog")

// Position is where a change stands in the source's history.
type Position struct {
	LSN     frame.LSN
	Ordinal uint64
	Time    int64
}

// Changes gathers the stream's changes to one table. After an error other than ErrOtherShape it is of no further use.
type Changes struct {
	table *source.Table
	out   frame.Changes
	// whole says that every update and delete has its whole old row. runner, unless nil, applies the table's plan.
	whole  bool
	runner rewrite.Runner
	// sent are the columns that the stream carries, in its order, and generated the others.
	sent      []sentColumn
	generated []*generated
	// since is the oldest state of the table that rows may have been written in.
	since *source.Stamp
	// described is the description that the columns were located in, and guarded lists those with trusted texts.
	described *pgoutput.Relation
	guarded   []*sentColumn
}

type sentColumn struct {
	index        int
	key          bool
	binary, text codec.Decoder
	// position is in the described rows. Where it is source.Absent, missing stands in.
	position int
	missing  pgoutput.Value
	trusted  map[string]bool
}

func (c *sentColumn) in(row []pgoutput.Value) *pgoutput.Value {
	if c.position == source.Absent {
		return &c.missing
	}
	return &row[c.position]
}

// NewChanges fails if the table has a generated column that cannot be computed.
func NewChanges(id frame.TableID, t *source.Table) (*Changes, error) {
	c := &Changes{table: t, since: &t.Stamp, out: frame.Changes{Table: id, Rows: newBatch(t)}, runner: newRunner(t),
		whole: len(t.Key) == 0 || t.Plan != nil && (t.Plan.NeedsWhole || t.IsShardedOutsideKey())}
	if t.IsShardedOutsideKey() && !c.whole { // Its old value is computed from the others.
		c.whole = t.Columns[t.Shard.Column].Computed != ""
	}
	for i, column := range t.Columns {
		if column.Computed == "" {
			key := c.whole || slices.Contains(t.Key, i) || t.IsShardedOutsideKey() && i == t.Shard.Column
			c.sent = append(c.sent, sentColumn{index: i, key: key, binary: binaryDecoder(column), text: textDecoder(column),
				missing: missing(column)})
		}
	}
	var err error
	c.generated, err = bindGenerated(t)
	return c, err
}

// Since says that the rows to come may have been written at any time since the table had a stamp.
func (c *Changes) Since(stamp *source.Stamp) { c.since, c.described = stamp, nil }

// Len returns the number of rows gathered.
func (c *Changes) Len() int { return len(c.out.Ops) }

// Add takes an Insert, Update or Delete, whose rows are as described, or a Truncate.
func (c *Changes) Add(m *pgoutput.Message, described *pgoutput.Relation, at Position) error {
	if m.Kind == pgoutput.Truncate {
		for _, column := range c.sent {
			c.out.Rows.Cols[column.index].AppendNull()
		}
		c.endRow(frame.Truncate, at)
		return nil
	}
	if !c.understands(described) {
		return ErrOtherShape
	}
	width := len(described.Columns)
	if m.Kind != pgoutput.Delete && len(m.New) != width || len(m.Old) != 0 && len(m.Old) != width {
		return pgoutput.ErrMalformed
	}
	if m.Kind != pgoutput.Delete && !c.trusts(m.New) {
		return ErrOtherShape
	}
	switch {
	case m.Kind == pgoutput.Insert:
		return c.appendRow(frame.Insert, m.New, nil, at)
	case m.Kind == pgoutput.Delete:
		return c.appendRow(frame.Delete, m.Old, nil, at)
	case c.whole || c.keyChanged(m):
		if err := c.appendRow(frame.Before, m.Old, nil, at); err != nil {
			return err
		}
	}
	return c.appendRow(frame.Update, m.New, m.Old, at)
}

func (c *Changes) understands(described *pgoutput.Relation) bool {
	return described != nil && (described == c.described || c.locate(described))
}

func (c *Changes) locate(described *pgoutput.Relation) bool {
	positions, ok := c.table.Locate(c.since, described.Columns)
	if !ok {
		return false
	}
	c.described, c.guarded = described, nil
	for i := range c.sent {
		column := &c.sent[i]
		column.position, column.trusted = positions[column.index], c.table.Columns[column.index].Trusted(c.since)
		if column.trusted != nil && column.position != source.Absent {
			c.guarded = append(c.guarded, column)
		}
	}
	return true
}

func (c *Changes) trusts(row []pgoutput.Value) bool {
	for _, column := range c.guarded {
		if value := column.in(row); value.Format != pgoutput.Null && !column.trusted[string(value.Data)] {
			return false
		}
	}
	return true
}

// keyChanged compares the rows of an Update. The old one is also sent under FULL, and when the key is large.
func (c *Changes) keyChanged(m *pgoutput.Message) bool {
	for i := 0; i < len(c.sent) && len(m.Old) > 0; i++ {
		if column := &c.sent[i]; column.key && column.isChangedBy(m) {
			return true
		}
	}
	return false
}

// appendRow appends values, taking those that are unchanged from old if it has them.
func (c *Changes) appendRow(op frame.Op, values, old []pgoutput.Value, at Position) error {
	if len(values) != len(c.described.Columns) {
		return pgoutput.ErrMalformed
	}
	keyOnly := op == frame.Before || op == frame.Delete
	for i := range c.sent {
		column := &c.sent[i]
		v, value := c.out.Rows.Cols[column.index], column.in(values)
		if value.Format == pgoutput.Unchanged && len(old) > 0 && column.in(old).Format != pgoutput.Null {
			value = column.in(old)
		}
		var err error
		switch {
		case value.Format == pgoutput.Null || keyOnly && !column.key:
			v.AppendNull()
		case value.Format == pgoutput.Binary:
			err = column.binary(v, value.Data)
		case value.Format == pgoutput.Text:
			err = column.text(v, value.Data)
		case column.key || op != frame.Update:
			err = errors.New("the source left out a large value that is needed; its latest minor version does not")
		default:
			c.flagUnchanged(column.index, c.Len())
			v.AppendNull()
		}
		if err != nil {
			return columnError(c.table, column.index, err)
		}
	}
	c.endRow(op, at)
	return nil
}

func (c *Changes) endRow(op frame.Op, at Position) {
	out := &c.out
	out.Ops, out.LSNs, out.Ordinals, out.Times = append(out.Ops, op), append(out.LSNs, at.LSN), append(out.Ordinals, at.Ordinal), append(out.Times, at.Time)
	out.Rows.Len++
}

func (c *Changes) flagUnchanged(column, row int) {
	if len(c.out.Unchanged) == 0 {
		c.out.Unchanged = make([][]bool, len(c.table.Columns))
	}
	c.out.Unchanged[column] = append(padded(c.out.Unchanged[column], row), true)
}

func (c *Changes) isUnchanged(column, row int) bool {
	return len(c.out.Unchanged) > 0 && row < len(c.out.Unchanged[column]) && c.out.Unchanged[column][row]
}

func padded(flags []bool, n int) []bool { return append(flags, make([]bool, n-len(flags))...) }

// Finish returns what was gathered, as the log is to have it. That is valid until Reset.
func (c *Changes) Finish() (*frame.Changes, error) {
	for _, g := range c.generated {
		if err := g.compute(c); err != nil {
			return nil, &GeneratedError{c.table.Columns[g.column], err}
		}
	}
	for i, flags := range c.out.Unchanged {
		if len(flags) > 0 {
			c.out.Unchanged[i] = padded(flags, c.Len())
		}
	}
	out := &c.out
	if c.runner != nil {
		var err error
		if out, err = c.runner.Changes(out); err != nil {
			return nil, err
		}
	}
	return out, c.table.Shard.Check(out)
}

// Reset forgets the rows. It keeps their buffers unless they are large, which matters with many tables or huge values.
func (c *Changes) Reset() {
	const mostKept = 4 << 20
	out := &c.out
	if out.Rows.Size() > mostKept {
		*out, c.runner = frame.Changes{Table: out.Table, Rows: newBatch(c.table)}, newRunner(c.table)
	}
	out.Ops, out.LSNs, out.Ordinals, out.Times, out.Unchanged = out.Ops[:0], out.LSNs[:0], out.Ordinals[:0], out.Times[:0], nil
	out.Rows.Reset()
}
