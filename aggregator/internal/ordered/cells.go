package ordered

import (
	"encoding/binary"
	"slices"

	"daybreak/internal/vec"
)

// cells is a list of values, in nine bytes each besides their text, and with nothing for the garbage collector to trace.
type cells struct {
	ints []int64
	// tags has a value's Scale, unless it is NULL or has text.
	tags []uint8
	// text has each text after its length, at the place in ints. It is only appended to, so a value that is handed out
	// stays valid. unused counts its bytes that no value has any more.
	text   []byte
	unused int
}

const nullTag, textTag = 0xff, 0xfe

func (c *cells) value(i int) vec.Value {
	switch tag := c.tags[i]; tag {
	case nullTag:
		return vec.Null
	case textTag:
		length, skipped := binary.Uvarint(c.text[c.ints[i]:])
		return vec.Value{Text: vec.View(c.text[c.ints[i]:][skipped:][:length])}
	default:
		return vec.Value{Int: c.ints[i], Scale: tag}
	}
}

// values sets a row to the values from a place on.
func (c *cells) values(row Row, at int) Row {
	for i := range row {
		row[i] = c.value(at + i)
	}
	return row
}

// insert copies some values in before a place.
func (c *cells) insert(at int, values ...vec.Value) {
	c.ints, c.tags = opened(c.ints, at, len(values)), opened(c.tags, at, len(values))
	for i := range values {
		switch x := &values[i]; {
		case x.Null:
			c.tags[at+i] = nullTag
		case x.Text != "":
			c.ints[at+i], c.tags[at+i] = int64(len(c.text)), textTag
			c.text = append(binary.AppendUvarint(c.text, uint64(len(x.Text))), x.Text...)
		default:
			c.ints[at+i], c.tags[at+i] = x.Int, x.Scale
		}
	}
}

// opened makes room for n elements before a place.
func opened[T any](s []T, at, n int) []T {
	s = slices.Grow(s, n)[:len(s)+n]
	copy(s[at+n:], s[at:])
	return s
}

func (c *cells) remove(start, end int) {
	for i := start; i < end && len(c.text) > 0; i++ {
		c.unused += len(c.value(i).Text)
	}
	c.ints, c.tags = slices.Delete(c.ints, start, end), slices.Delete(c.tags, start, end)
	if c.unused > len(c.text)/4 {
		*c = c.part(0, len(c.ints))
	}
}

// part returns a copy of some values.
func (c *cells) part(start, end int) cells {
	if len(c.text) == 0 {
		return cells{ints: slices.Clone(c.ints[start:end]), tags: slices.Clone(c.tags[start:end])}
	}
	part := cells{ints: make([]int64, 0, end-start), tags: make([]uint8, 0, end-start)}
	for i := start; i < end; i++ {
		part.insert(i-start, c.value(i))
	}
	return part
}
