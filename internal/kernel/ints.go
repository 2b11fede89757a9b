// Package kernel holds the tight loops over plain slices. It knows nothing of NULLs or SQL types.
//
// Where the processor has vector instructions, a fast twin does the whole blocks of 64 rows and the portable
// loop finishes the rest.
package kernel

import (
	"math"
	"math/bits"
)

// Integer is any width in which integers are stored.
type Integer interface {
	int8 | int16 | int32 | int64
}

// Gather sets dst[i] to src[rows[i]].
func Gather[T any](dst, src []T, rows []int32) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = src[row]
	}
}

// Fill sets all elements to x.
func Fill[T any](s []T, x T) {
	if len(s) > 0 {
		s[0] = x
	}
	for done := 1; done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}

// Widen sets dst[i] to src[i].
func Widen[T Integer](dst []int64, src []T) { Unpack(dst, src, 0) }

// Unpack sets dst[i] to src[i]+base.
func Unpack[T Integer](dst []int64, src []T, base int64) {
	dst = dst[:len(src)]
	for i := fastUnpack(dst, src, base); i < len(src); i++ {
		dst[i] = int64(src[i]) + base
	}
}

// Bounds returns the least and the greatest value.
func Bounds(values []int64) (least, greatest int64) {
	done, least, greatest := fastBounds(values)
	for _, x := range values[done:] {
		least, greatest = min(least, x), max(greatest, x)
	}
	return least, greatest
}

// Magnitude returns a number of bits b such that every value has a magnitude of at most 1<<b.
func Magnitude(values []int64) int {
	if len(values) == 0 {
		return 0
	}
	return MagnitudeBetween(Bounds(values))
}

// MagnitudeBetween is Magnitude for values with known bounds.
func MagnitudeBetween(least, greatest int64) int {
	return bits.Len64(uint64(least ^ least>>63 | (greatest ^ greatest>>63)))
}

// MulExact returns a*b, and whether that did not overflow.
func MulExact(a, b int64) (int64, bool) {
	product := a * b
	if a == int64(int32(a)) && b == int64(int32(b)) || b == 0 {
		return product, true
	}
	return product, product/b == a && (a != math.MinInt64 || b != -1)
}

// Add sets dst[i] to a[i]+b[i], wrapping on overflow.
func Add(dst, a, b []int64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := fastAdd(dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] + b[i]
	}
}

// Sub sets dst[i] to a[i]-b[i], wrapping on overflow.
func Sub(dst, a, b []int64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := fastSub(dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] - b[i]
	}
}

// Mul sets dst[i] to a[i]*b[i], wrapping on overflow.
func Mul(dst, a, b []int64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := fastMul(dst, a, b); i < len(dst); i++ {
		dst[i] = a[i] * b[i]
	}
}

// Scale sets dst[i] to a[i]*factor, wrapping on overflow.
func Scale(dst, a []int64, factor int64) {
	a = a[:len(dst)]
	for i := fastScale(dst, a, factor); i < len(dst); i++ {
		dst[i] = a[i] * factor
	}
}

// Sum adds up the values, wrapping on overflow.
func Sum(values []int64) int64 {
	done, sum := fastSum(values)
	for _, x := range values[done:] {
		sum += x
	}
	return sum
}
