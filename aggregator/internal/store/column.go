package store

import (
	"slices"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/internal/kernel"
	"daybreak/internal/vec"
)

// column is one column of a chunk: a vector, except that packed stands in for its Ints or Offsets.
type column struct {
	vec.Vector
	packed packed
	// stride is the mean length of the strings, in 65,536ths. Offsets are packed as their distance from where that
	// would put them, which mostly halves their width.
	stride int64
}

func (c *column) setData(data []byte, rows int) {
	c.Data, c.stride = data, int64(len(data))<<16/int64(rows)
}

func (c *column) evenOffset(row int) int64 { return int64(row) * c.stride >> 16 }

func (c *column) offset(row int) int64 { return c.packed.at(row) + c.evenOffset(row) }

// openColumn presents the rows that v has now. They stay valid while v grows.
func openColumn(v *vec.Vector) column {
	var c column
	c.Slice(v, 0, v.Len())
	return c
}

// sealColumn copies v into its most compact form.
func sealColumn(v *vec.Vector) column {
	c := column{Vector: vec.Vector{Type: v.Type, Form: v.Form, Scale: v.Scale}}
	if slices.Contains(v.Nulls, true) {
		c.Nulls = slices.Clone(v.Nulls)
	}
	if len(v.Scales) > 0 {
		c.Scales = slices.Clone(v.Scales)
	}
	var ints []int64
	switch v.Form {
	case vec.Floats:
		c.Floats = slices.Clone(v.Floats)
		return c
	case vec.Ints:
		ints = withoutNulls(v)
	default:
		if c.Dict, ints = hashtab.Dictionary(v); c.Dict != nil {
			c.Form = vec.Dict
		} else {
			c.setData(slices.Clone(v.Data), v.Len())
			ints = make([]int64, len(v.Offsets))
			for row, offset := range v.Offsets {
				ints[row] = offset - c.evenOffset(row)
			}
		}
	}
	least, greatest := kernel.Bounds(ints)
	c.packed, c.Bits = pack(ints, least, greatest), uint8(max(kernel.MagnitudeBetween(least, greatest), 1))
	return c
}

// withoutNulls returns the integers of v with a real value in each NULL row, so that those do not widen the range.
func withoutNulls(v *vec.Vector) []int64 {
	known := slices.Index(v.Nulls, false)
	if known < 0 {
		return v.Ints
	}
	ints := slices.Clone(v.Ints)
	for i, null := range v.Nulls {
		if null {
			ints[i] = ints[known]
		}
	}
	return ints
}

func (c *column) bytes(row int) []byte {
	switch {
	case c.packed == nil:
		return c.Bytes(row)
	case c.Form == vec.Dict:
		return c.Dict.Bytes(int(c.packed.at(row)))
	default:
		return c.Data[c.offset(row):c.offset(row+1)]
	}
}

// appendTo appends one row to dst.
func (c *column) appendTo(dst *vec.Vector, row int) {
	switch {
	case c.packed == nil:
		dst.AppendRow(&c.Vector, row)
	case c.IsNull(row):
		dst.AppendNull()
	case c.Form == vec.Ints && len(c.Scales) > 0:
		dst.AppendScaled(c.packed.at(row)/vec.Pow10[c.Scale-c.Scales[row]], c.Scales[row])
	case c.Form == vec.Ints:
		dst.AppendScaled(c.packed.at(row), c.Scale)
	case dst.Form == vec.Ints:
		dst.AppendValue(vec.NumericText(string(c.bytes(row))))
	default:
		dst.AppendBytes(c.bytes(row))
	}
}

// buffer is where a reader gets a column's rows: in its own memory, or as a view of the store's.
type buffer struct {
	own, view vec.Vector
	offsets   []int64
}

// read returns the rows that w selects, valid until b is used again.
func (c *column) read(b *buffer, w *window) *vec.Vector {
	switch {
	case c.packed == nil && w.isWhole():
		b.view.Slice(&c.Vector, w.start, w.end)
		return &b.view
	case c.packed == nil:
		b.own.Gather(&c.Vector, w.list())
		return &b.own
	case c.Form != vec.Bytes:
		v := &b.own
		v.Ints = v.ResetInts(c.Type, w.rows+kernel.Slack)[:w.rows]
		c.packed.read(v.Ints, w)
		v.Form, v.Dict, v.Scale, v.Bits = c.Form, c.Dict, c.Scale, c.Bits
		v.Nulls, v.Scales = selected(v.Nulls, c.Nulls, w), selected(v.Scales, c.Scales, w)
		return v
	case w.rows*8 < w.end-w.start:
		b.own.Reset(c.Type)
		for _, row := range w.list() {
			c.appendTo(&b.own, int(row))
		}
		return &b.own
	default:
		return c.readInPlace(b, w)
	}
}

// readInPlace copies no bytes. If only some of the window's rows are selected, they refer to a view of them all.
func (c *column) readInPlace(b *buffer, w *window) *vec.Vector {
	all := w.end - w.start
	b.offsets = vec.Resize(b.offsets, all+1)
	c.packed.read(b.offsets, &window{start: w.start, end: w.end + 1, rows: all + 1})
	for i := range b.offsets {
		b.offsets[i] += c.evenOffset(w.start + i)
	}
	b.view.Slice(&vec.Vector{Type: c.Type, Form: vec.Bytes, Offsets: b.offsets, Data: c.Data}, 0, all)
	if w.isWhole() {
		if len(c.Nulls) > 0 {
			b.view.Nulls = c.Nulls[w.start:w.end]
		}
		return &b.view
	}
	kernel.Unpack(b.own.ResetDict(&b.view, w.rows), w.list(), -int64(w.start))
	b.own.Nulls = selected(b.own.Nulls, c.Nulls, w)
	return &b.own
}

// selected appends the elements of a column's optional buffer that w selects.
func selected[T any](dst, src []T, w *window) []T {
	switch {
	case len(src) == 0:
		return dst
	case w.isWhole():
		return append(dst, src[w.start:w.end]...)
	default:
		return vec.AppendGathered(dst, src, w.list())
	}
}

func (c *column) size() int {
	size := c.Size()
	if c.packed != nil {
		size += c.packed.size()
	}
	if c.Dict != nil {
		size += c.Dict.Size()
	}
	return size
}
