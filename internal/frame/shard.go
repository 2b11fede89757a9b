package frame

import (
	"bytes"

	"github.com/zeebo/xxh3"

	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Sharding spreads a table's rows over the partitions from 1 to Partitions, by their values in a column.
// With the zero value they are all on partition 0.
type Sharding struct {
	Column, Partitions int
}

// CanShardBy reports whether PartitionOf takes values of a type.
func CanShardBy(t sqltype.Type) bool {
	switch t.Kind {
	case sqltype.UUID, sqltype.LSN, sqltype.Bytea, sqltype.Enum, sqltype.Char:
		return true
	default:
		return t.Kind.IsText() || vec.FormOf(t.Kind) == vec.Ints
	}
}

// ShardsAlike reports whether values of two types that SQL holds equal always have the same partition.
func ShardsAlike(a, b sqltype.Type) bool {
	isNumber := func(k sqltype.Kind) bool { return k.IsInteger() || k == sqltype.Numeric }
	return CanShardBy(a) && (a.Kind == b.Kind || isNumber(a.Kind) && isNumber(b.Kind) || a.Kind.IsText() && b.Kind.IsText())
}

// PartitionOf returns the partition, from 1 to partitions, of a row of v. The hash is part of the log's format.
func PartitionOf(v *vec.Vector, row, partitions int) int {
	var hash uint64
	switch kind := v.Type.Kind; {
	case v.IsNull(row):
	case kind == sqltype.Numeric:
		hash = hashNumeric(v.Value(row))
	case v.Form == vec.Ints:
		hash = hashInteger(v.Ints[row])
	case kind.IsText(): // Trailing spaces do not count beside a character(n).
		hash = xxh3.Hash(vec.Unpadded(v.Bytes(row)))
	default:
		hash = xxh3.Hash(v.Bytes(row))
	}
	return 1 + int(hash%uint64(partitions))
}

func hashInteger(x int64) uint64 {
	var b [8]byte
	return xxh3.Hash(le.AppendUint64(b[:0], uint64(x)))
}

// hashNumeric takes a whole number for a bigint if it fits one, and any other for its text without trailing zeros.
func hashNumeric(x vec.Value) uint64 {
	if x.Text == "" && x.Int%vec.Pow10[x.Scale] == 0 {
		return hashInteger(x.Int / vec.Pow10[x.Scale])
	}
	var buffer [24]byte
	text := append(buffer[:0], x.Text...)
	if x.Text == "" {
		text = vec.AppendScaledText(text, x.Int, x.Scale)
	}
	if bytes.IndexByte(text, '.') >= 0 {
		text = bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
	}
	if x.Text != "" {
		if whole := vec.NumericText(string(text)); whole.Text == "" && whole.Scale == 0 {
			return hashInteger(whole.Int)
		}
	}
	return xxh3.Hash(text)
}
