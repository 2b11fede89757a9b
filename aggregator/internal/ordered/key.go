// Package ordered puts rows in order: those of a batch by sorting, and those that come and go in a counted tree.
package ordered

import (
	"daybreak/internal/kernel"
	"daybreak/internal/vec"
)

// Key is a column to order by.
type Key struct {
	Column                 int
	Descending, NullsFirst bool
}

// Ascending returns a key for each column.
func Ascending(columns ...int) []Key {
	keys := make([]Key, len(columns))
	for i, column := range columns {
		keys[i].Column = column
	}
	return keys
}

// Columns returns the column of each key.
func Columns(keys []Key) []int {
	columns := make([]int, len(keys))
	for i, key := range keys {
		columns[i] = key.Column
	}
	return columns
}

// nulls orders two values of which at least one is NULL.
func (k Key) nulls(a, b bool) int {
	switch a {
	case b:
		return 0
	case k.NullsFirst:
		return -1
	default:
		return 1
	}
}

func (k Key) directed(order int) int {
	if k.Descending {
		return -order
	}
	return order
}

// Compare orders row i of a and row j of b by the key's direction.
func (k Key) Compare(a *vec.Vector, i int, b *vec.Vector, j int) int {
	if aNull, bNull := a.IsNull(i), b.IsNull(j); aNull || bNull {
		return k.nulls(aNull, bNull)
	}
	return k.directed(vec.Compare(a, i, b, j))
}

// Compare orders row i of a and row j of b.
func Compare(keys []Key, a *vec.Batch, i int, b *vec.Batch, j int) int {
	for _, key := range keys {
		if order := key.Compare(a.Cols[key.Column], i, b.Cols[key.Column], j); order != 0 {
			return order
		}
	}
	return 0
}

// Before lists the rows of a batch that come before one of another, reusing a buffer.
func Before(rows []int32, keys []Key, b, other *vec.Batch, bound int) []int32 {
	rows = rows[:0]
	// Most are ruled out by their first key alone.
	first, limit := b.Cols[keys[0].Column], other.Cols[keys[0].Column]
	isPlain, flip := vec.ArePlain(first, limit), int64(keys[0].flip())
	for row := range b.Len {
		if (!isPlain || first.Ints[row]^flip <= limit.Ints[bound]^flip) && Compare(keys, b, row, other, bound) < 0 {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// Runs lists the rows of a batch at which the keys change, with the first, and then its length.
func Runs(keys []Key, b *vec.Batch) []int32 {
	mask := make([]uint64, kernel.Words(b.Len+1))
	mask[0] |= 1
	mask[b.Len/64] |= 1 << (b.Len % 64)
	var this, next vec.Vector
	var unequal []int32
	for start := 1; start < b.Len; start += vec.BatchSize {
		for _, key := range keys {
			end := min(start+vec.BatchSize, b.Len)
			this.Slice(b.Cols[key.Column], start-1, end-1)
			next.Slice(b.Cols[key.Column], start, end)
			unequal = vec.AppendUnequal(unequal[:0], &this, &next)
			for _, i := range unequal {
				row := uint(start) + uint(i)
				mask[row/64] |= 1 << (row % 64)
			}
		}
	}
	starts := make([]int32, kernel.Count(mask)+kernel.Slack)
	kernel.Rows(starts, mask, 0)
	return starts[:len(starts)-kernel.Slack]
}
