//go:build !amd64

package kernel

import "math"

// These are false: this architecture has no fast twins.
var accelerated, isWide bool

func fastKeepBetween[T Integer](_ []uint64, _ []T, _, _ T) int { return 0 }

func fastRows([]int32, []uint64, int) bool { return false }

func fastUnpack[T Integer]([]int64, []T, int64) int { return 0 }

func fastUnpackMasked[T Integer]([]int64, []T, int64, []uint64) (done, written int) { return 0, 0 }

func fastSum([]int64) (done int, sum int64) { return 0, 0 }

func fastSumMasked([]int64, []uint64) (done int, sum int64) { return 0, 0 }

func fastBounds([]int64) (done int, least, greatest int64) { return 0, math.MaxInt64, math.MinInt64 }

func fastAdd(_, _, _ []int64) int { return 0 }

func fastSub(_, _, _ []int64) int { return 0 }

func fastMul(_, _, _ []int64) int { return 0 }

func fastScale(_, _ []int64, _ int64) int { return 0 }

func fastGreatestMagnitude([]float64) (done int, bits uint64) { return 0, 0 }

func fastAddExactly(_, _, _ []float64) (done int, lostBits uint64) { return 0, 0 }

func fastFloats(_ byte, _, _, _ []float64) (done int, arePlain bool) { return 0, true }

func fastMulExactly(_, _, _, _ []float64) (done int, isExact bool) { return 0, true }

func fastMembers([]uint64, []int64, []uint64, int64) int { return 0 }
