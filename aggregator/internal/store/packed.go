package store

import (
	"math"
	"unsafe"

	"daybreak/internal/kernel"
)

// packed is integers held as their distance from a base, in the narrowest width that spans them.
type packed interface {
	at(row int) int64
	// read fills dst with the values that w selects. dst has room for kernel.Slack more.
	read(dst []int64, w *window)
	// fetch sets dst to the values of the leading rows that are in the first one's chunk, and counts those.
	fetch(dst []int64, rows []RowID) int
	// keepBetween deselects the rows outside low to high, and reports whether any may be left.
	keepBetween(mask []uint64, low, high int64) bool
	bounds() (least, greatest int64)
	size() int
	appendImage(b []byte) []byte
}

type packedAs[T kernel.Integer] struct {
	values []T
	base   int64
	// least and greatest bound the values, so that most chunks pass or fail a range without being read.
	least, greatest int64
}

func pack(values []int64, least, greatest int64) packed {
	switch span := uint64(greatest - least); {
	case span <= math.MaxUint8:
		return packAs[int8](values, least, greatest, math.MinInt8)
	case span <= math.MaxUint16:
		return packAs[int16](values, least, greatest, math.MinInt16)
	case span <= math.MaxUint32:
		return packAs[int32](values, least, greatest, math.MinInt32)
	default:
		return packAs[int64](values, least, greatest, least)
	}
}

func packAs[T kernel.Integer](values []int64, least, greatest, lowest int64) packed {
	narrow, base := make([]T, len(values)), least-lowest
	for i, x := range values {
		narrow[i] = T(x - base)
	}
	return &packedAs[T]{narrow, base, least, greatest}
}

// unpacked presents the integers of a chunk that is still being filled.
func unpacked(values []int64) packed {
	return &packedAs[int64]{values: values, least: math.MinInt64, greatest: math.MaxInt64}
}

func (p *packedAs[T]) at(row int) int64 { return int64(p.values[row]) + p.base }

func (p *packedAs[T]) fetch(dst []int64, rows []RowID) int {
	return fetchRun(dst, p.values, p.base, rows)
}

func fetchRun[T kernel.Integer](dst []int64, values []T, base int64, rows []RowID) int {
	first := rows[0]
	for i, row := range rows {
		if row^first >= chunkRows {
			return i
		}
		dst[i] = int64(values[row&(chunkRows-1)]) + base
	}
	return len(rows)
}

func (p *packedAs[T]) read(dst []int64, w *window) {
	switch {
	case w.isWhole():
		kernel.Unpack(dst, p.values[w.start:w.end], p.base)
	case w.isDense():
		kernel.UnpackMasked(dst, p.values[w.start:w.end], p.base, w.mask)
	default:
		values, base := p.values, p.base
		for i, row := range w.list() {
			dst[i] = int64(values[row]) + base
		}
	}
}

func (p *packedAs[T]) keepBetween(mask []uint64, low, high int64) bool {
	low, high = max(low, p.least), min(high, p.greatest)
	if low <= high && (low > p.least || high < p.greatest) {
		kernel.KeepBetween(mask, p.values, T(low-p.base), T(high-p.base))
	}
	return low <= high
}

func (p *packedAs[T]) size() int { return len(p.values) * int(unsafe.Sizeof(T(0))) }
