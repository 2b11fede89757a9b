package kernel

import (
	"math"

	"golang.org/x/sys/cpu"
)

//go:generate go run -C twins . -pkg kernel -out ../twins_amd64.s -stubs ../twins_amd64.go

// accelerated says that the fast twins can run. Each returns the number of rows that it has done.
var accelerated = cpu.X86.HasAVX2 && cpu.X86.HasBMI2 && cpu.X86.HasFMA

// isWide says that they can use AVX-512 in place of AVX2.
var isWide = accelerated && cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL

// blocks returns how many whole blocks of 64 a fast twin should do of n rows.
func blocks(n int) int {
	if !accelerated {
		return 0
	}
	return n / 64
}

func fastKeepBetween[T Integer](mask []uint64, values []T, low, high T) int {
	n := min(blocks(len(values)), len(mask))
	if n == 0 {
		return 0
	}
	switch first := any(&values[0]).(type) {
	case *int8:
		keepBetween8(&mask[0], first, n, int64(low), int64(high))
	case *int16:
		keepBetween16(&mask[0], first, n, int64(low), int64(high))
	case *int32:
		keepBetween32(&mask[0], first, n, int64(low), int64(high))
	case *int64:
		keepBetween64(&mask[0], first, n, int64(low), int64(high))
	}
	return n * 64
}

func fastRows(rows []int32, mask []uint64, first int) bool {
	if !accelerated || len(mask) == 0 {
		return false
	}
	selectedRows(&rows[:Count(mask)+Slack][0], &mask[0], len(mask), int64(first))
	return true
}

func fastUnpack[T Integer](dst []int64, src []T, base int64) int {
	n := blocks(len(src))
	if n == 0 {
		return 0
	}
	switch first := any(&src[0]).(type) {
	case *int8:
		unpack8(&dst[0], first, n, base)
	case *int16:
		unpack16(&dst[0], first, n, base)
	case *int32:
		unpack32(&dst[0], first, n, base)
	case *int64:
		unpack64(&dst[0], first, n, base)
	}
	return n * 64
}

// With fewer rows than these selected in a block, taking them one by one is faster than AVX2.
const worthUnpacking, worthSumming = 24, 4

func fastUnpackMasked[T Integer](dst []int64, values []T, base int64, mask []uint64) (done, written int) {
	n := min(blocks(len(values)), len(mask))
	if n == 0 {
		return 0, 0
	}
	if written = Count(mask[:n]); !isWide && written < n*worthUnpacking {
		return 0, 0
	}
	out := &dst[:written+Slack][0]
	switch first := any(&values[0]).(type) {
	case *int8:
		unpackMasked8(out, first, n, base, &mask[0])
	case *int16:
		unpackMasked16(out, first, n, base, &mask[0])
	case *int32:
		unpackMasked32(out, first, n, base, &mask[0])
	case *int64:
		unpackMasked64(out, first, n, base, &mask[0])
	}
	return n * 64, written
}

func fastSum(values []int64) (done int, sum int64) {
	n := blocks(len(values))
	if n == 0 {
		return 0, 0
	}
	return n * 64, sum64(&values[0], n)
}

func fastSumMasked(values []int64, mask []uint64) (done int, sum int64) {
	n := min(blocks(len(values)), len(mask))
	if n == 0 || !isWide && Count(mask[:n]) < n*worthSumming {
		return 0, 0
	}
	return n * 64, sumMasked64(&values[0], n, &mask[0])
}

func fastBounds(values []int64) (done int, least, greatest int64) {
	n := blocks(len(values))
	if n == 0 {
		return 0, math.MaxInt64, math.MinInt64
	}
	least, greatest = bounds64(&values[0], n)
	return n * 64, least, greatest
}

func fastAdd(dst, a, b []int64) int { return pairwise(add64, dst, a, b) }

func fastSub(dst, a, b []int64) int { return pairwise(sub64, dst, a, b) }

func fastMul(dst, a, b []int64) int { return pairwise(mul64, dst, a, b) }

func pairwise(operate func(dst, a, b *int64, blocks int), dst, a, b []int64) int {
	n := blocks(len(dst))
	if n > 0 {
		operate(&dst[0], &a[0], &b[0], n)
	}
	return n * 64
}

func fastScale(dst, a []int64, factor int64) int {
	n := blocks(len(dst))
	if n > 0 {
		scale64(&dst[0], &a[0], n, factor)
	}
	return n * 64
}

func fastGreatestMagnitude(values []float64) (done int, bits uint64) {
	n := blocks(len(values))
	if n == 0 {
		return 0, 0
	}
	return n * 64, greatestMagnitude(&values[0], n)
}

func fastAddExactly(sums, values, lost []float64) (done int, lostBits uint64) {
	n := blocks(len(values))
	if n == 0 {
		return 0, 0
	}
	return n * 64, addExactly(&sums[0], &values[0], &lost[0], n)
}

func fastFloats(op byte, dst, a, b []float64) (done int, arePlain bool) {
	n := blocks(len(dst))
	if n == 0 {
		return 0, true
	}
	operate := [...]func(dst, a, b *float64, blocks int) uint32{'+': addFloats, '-': subFloats, '*': mulFloats, '/': divFloats}[op]
	return n * 64, operate(&dst[0], &a[0], &b[0], n) == 0
}

func fastMulExactly(high, low, a, b []float64) (done int, isExact bool) {
	n := blocks(len(a))
	if n == 0 {
		return 0, true
	}
	return n * 64, mulExactly(&high[0], &low[0], &a[0], &b[0], n, math.Float64bits(tiny)<<1) == 0
}

func fastMembers(mask []uint64, values []int64, bitmap []uint64, least int64) int {
	n := min(blocks(len(values)), len(mask))
	if n > 0 {
		members(&mask[0], &values[0], n, &bitmap[0], least, int64(len(bitmap)-1), 1)
	}
	return n * 64
}
