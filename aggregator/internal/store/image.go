package store

import (
	"errors"
	"slices"
	"unsafe"

	"daybreak/internal/kernel"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// An image is a packed chunk's arrays as they lie in memory, so that loading one copies nothing. docs/formats.md
// describes it.

// ErrImage means that some bytes are not the image of a chunk with the expected columns.
var ErrImage = errors.New("a chunk's image is malformed")

func appendImage(b []byte, c *chunk, isOpen bool) []byte {
	b = appendArray(b, []int64{int64(c.rows), int64(len(c.columns))})
	for _, column := range c.columns {
		if isOpen {
			column = sealColumn(&column.Vector)
		}
		b = appendArray(b, []uint8{uint8(column.Form), column.Scale, column.Bits})
		b = appendArray(appendArray(b, column.Nulls), column.Scales)
		switch column.Form {
		case vec.Floats:
			b = appendArray(b, column.Floats)
			continue
		case vec.Bytes:
			b = appendArray(b, column.Data)
		case vec.Dict:
			b = appendArray(appendArray(b, column.Dict.Offsets), column.Dict.Data)
		case vec.Ints:
		}
		b = column.packed.appendImage(b)
	}
	return b
}

func (p *packedAs[T]) appendImage(b []byte) []byte {
	return appendArray(appendArray(b, []int64{int64(unsafe.Sizeof(T(0))), p.base, p.least, p.greatest}), p.values)
}

func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), uintptr(len(values))*unsafe.Sizeof(values[0]))
}

// appendArray appends the size of some values, their bytes, and zeros up to a multiple of 8.
func appendArray[T any](b []byte, values []T) []byte {
	data := bytesOf(values)
	b = append(append(b, bytesOf([]int64{int64(len(data))})...), data...)
	return append(b, make([]byte, -len(data)&7)...)
}

// image is what is left to read of one. Once it is malformed, nothing is.
type image struct {
	rest      []byte
	malformed bool
}

func (m *image) require(holds bool) bool {
	if !holds {
		m.rest, m.malformed = nil, true
	}
	return !m.malformed
}

// readArray returns the next array, in the image's memory.
func readArray[T any](m *image) []T {
	if !m.require(len(m.rest) >= 8) {
		return nil
	}
	size, width, rest := *(*uint64)(unsafe.Pointer(&m.rest[0])), uint64(unsafe.Sizeof(*new(T))), m.rest[8:]
	if !m.require(size <= uint64(len(rest)) && size%width == 0) {
		return nil
	}
	if m.rest = rest[size+-size&7:]; size == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&rest[0])), size/width)
}

// readImage returns a chunk that keeps the memory of b, and in which no row leads outside it.
func readImage(b []byte, types []sqltype.Type) (*chunk, error) {
	if len(b)%8 != 0 {
		return nil, ErrImage
	}
	if uintptr(unsafe.Pointer(unsafe.SliceData(b)))%8 != 0 {
		b = slices.Clone(b)
	}
	m := &image{rest: b}
	shape := readArray[int64](m)
	if len(shape) != 2 || shape[0] < 1 || shape[0] > chunkRows || shape[1] != int64(len(types)) {
		return nil, ErrImage
	}
	c := &chunk{rows: int(shape[0]), columns: make([]column, len(types)), deletions: new(deletions)}
	for i, t := range types {
		c.columns[i].Type = t
		m.readColumn(&c.columns[i], c.rows)
	}
	if !m.require(len(m.rest) == 0) {
		return nil, ErrImage
	}
	return c, nil
}

func (m *image) readColumn(c *column, rows int) {
	head, nulls := readArray[uint8](m), readArray[bool](m)
	if !m.require(len(head) == 3) {
		return
	}
	c.Form, c.Scale, c.Bits, c.Nulls, c.Scales = vec.Form(head[0]), head[1], head[2], nulls, readArray[uint8](m)
	isNumeric, natural := c.Type.Kind == sqltype.Numeric, vec.FormOf(c.Type.Kind)
	m.require(c.Form == natural || (natural == vec.Bytes || isNumeric) && (c.Form == vec.Bytes || c.Form == vec.Dict))
	m.require(c.Scale <= vec.MaxScale && (isNumeric || c.Scale == 0 && c.Scales == nil))
	m.require(c.Nulls == nil || len(c.Nulls) == rows && slices.Max(bytesOf(c.Nulls)) <= 1)
	m.require(c.Scales == nil || len(c.Scales) == rows && slices.Max(c.Scales) <= c.Scale)
	switch c.Form {
	case vec.Floats:
		c.Floats = readArray[float64](m)
		m.require(len(c.Floats) == rows)
	case vec.Ints:
		c.packed = m.readPacked(rows, nil)
	case vec.Bytes:
		c.setData(readArray[byte](m), rows)
		c.packed = m.readPacked(rows+1, &limits{int64(len(c.Data)), true, c.stride})
	case vec.Dict:
		c.Dict = &vec.Vector{Type: c.Type, Form: vec.Bytes, Offsets: readArray[int64](m), Data: readArray[byte](m)}
		m.require(within(c.Dict.Offsets, 0, limits{int64(len(c.Dict.Data)), true, 0}))
		c.packed = m.readPacked(rows, &limits{int64(c.Dict.Len() - 1), false, 0})
	}
}

// limits are those of offsets or codes, which begin at 0.
type limits struct {
	greatest int64
	ascend   bool
	stride   int64
}

func within[T kernel.Integer](values []T, base int64, l limits) bool {
	least := int64(0)
	for i, value := range values {
		x := int64(value) + base + int64(i)*l.stride>>16
		if x < least || x > l.greatest {
			return false
		}
		if l.ascend {
			least = x
		}
	}
	return true
}

func (m *image) readPacked(count int, l *limits) packed {
	if head := readArray[int64](m); len(head) == 4 {
		switch head[0] {
		case 1:
			return readPackedAs[int8](m, head, count, l)
		case 2:
			return readPackedAs[int16](m, head, count, l)
		case 4:
			return readPackedAs[int32](m, head, count, l)
		case 8:
			return readPackedAs[int64](m, head, count, l)
		}
	}
	m.require(false)
	return nil
}

func readPackedAs[T kernel.Integer](m *image, head []int64, count int, l *limits) packed {
	p := &packedAs[T]{values: readArray[T](m), base: head[1], least: head[2], greatest: head[3]}
	m.require(len(p.values) == count && (l == nil || within(p.values, p.base, *l)))
	return p
}
