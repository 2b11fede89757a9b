package kernel

import "math"

// Huge is the least magnitude of a float that is not moderate. No sum of 2^63 smaller ones overflows.
const Huge = 0x1p960

// AreModerate reports whether no value is huge, infinite or NaN.
func AreModerate(values []float64) bool {
	done, greatest := fastGreatestMagnitude(values)
	for _, x := range values[done:] {
		greatest = max(greatest, math.Float64bits(x)&math.MaxInt64)
	}
	return greatest < math.Float64bits(Huge)
}

// AddExactly adds each value to its sum, and sets lost to what rounding has left out, by Knuth's two-sum. It reports
// whether that is anything. lost may be values itself.
func AddExactly(sums, values, lost []float64) bool {
	sums, lost = sums[:len(values)], lost[:len(values)]
	done, anyLost := fastAddExactly(sums, values, lost)
	for i := done; i < len(values); i++ {
		a, b := sums[i], values[i]
		sum := a + b
		taken := sum - a
		rest := (a - (sum - taken)) + (b - taken)
		sums[i], lost[i] = sum, rest
		anyLost |= math.Float64bits(rest)
	}
	return anyLost<<1 != 0
}

// tiny is the least magnitude of a product whose rounding error is sure to be a float.
const tiny = 0x1p-960

// MulExactly sets high to each product, and low to what rounding has left out of it. It reports false if a product is
// not moderate, or too small for that to be exact.
func MulExactly(high, low, a, b []float64) bool {
	high, low, b = high[:len(a)], low[:len(a)], b[:len(a)]
	done, isExact := fastMulExactly(high, low, a, b)
	for i := done; i < len(a); i++ {
		high[i] = a[i] * b[i]
		low[i], isExact = math.FMA(a[i], b[i], -high[i]), isExact && (math.Abs(high[i]) >= tiny || a[i] == 0 || b[i] == 0)
	}
	return isExact && AreModerate(high)
}
