package builtin

import (
	"math"
	"slices"

	"daybreak/internal/sqlstate"
	"daybreak/internal/vec"
)

// A vector is an array of float8 with one dimension and no NULLs, such as a trade's profit in each scenario.

// The ways in which arrays can fail to be vectors that go together.
var (
	ErrNoVector      = sqlstate.InvalidParameterValue.Errorf("a vector must have one dimension and no NULL elements")
	ErrVectorLengths = sqlstate.ArraySubscriptError.Errorf("cannot add vectors of different lengths")
)

func (r registry) addVectors() {
	r.add("vector_add(_float8, _float8) _float8", fallible(addVectors))
	r.add("vector_scale(_float8, float8) _float8", fallible(scaleVector))
	r.add("vector_quantile(_float8, float8) float8", fallible(func(r *row) (vec.Value, error) {
		return ofTail(r, func(_ []float64, quantile float64) float64 { return quantile })
	}))
	r.add("vector_tail_mean(_float8, float8) float8", fallible(func(r *row) (vec.Value, error) { return ofTail(r, meanUpTo) }))
}

func addVectors(r *row) (vec.Value, error) {
	a, isVector := vec.FloatsOf(r.bytes(0))
	b, alsoVector := vec.FloatsOf(r.bytes(1))
	switch {
	case !isVector || !alsoVector:
		return vec.Null, ErrNoVector
	case len(a) != len(b):
		return vec.Null, ErrVectorLengths
	}
	packed, sums := vec.PackFloats(r.buffer(), len(a))
	for i := range sums {
		sums[i] = oneNaN(a[i] + b[i])
	}
	return r.built(packed), nil
}

func scaleVector(r *row) (vec.Value, error) {
	elements, isVector := vec.FloatsOf(r.bytes(0))
	if !isVector {
		return vec.Null, ErrNoVector
	}
	packed, scaled := vec.PackFloats(r.buffer(), len(elements))
	factor := r.float(1)
	for i, x := range elements {
		scaled[i] = oneNaN(x * factor)
	}
	return r.built(packed), nil
}

// oneNaN gives every NaN the same bits, since arrays that print alike must be packed alike.
func oneNaN(x float64) float64 {
	if math.IsNaN(x) {
		return math.NaN()
	}
	return x
}

// ofTail applies a measure to a vector and its quantile, which is interpolated as by percentile_cont.
func ofTail(r *row, measure func(elements []float64, quantile float64) float64) (vec.Value, error) {
	elements, isVector := vec.FloatsOf(r.bytes(0))
	switch fraction := r.float(1); {
	case !isVector:
		return vec.Null, ErrNoVector
	case !(fraction >= 0 && fraction <= 1):
		return vec.Null, sqlstate.NumericValueOutOfRange.Errorf("quantile %g is not between 0 and 1", fraction)
	case len(elements) == 0:
		return vec.Null, nil
	case slices.ContainsFunc(elements, math.IsNaN):
		return vec.FloatValue(math.NaN()), nil
	}
	var shuffled []float64
	r.scratch, shuffled = vec.PackFloats(r.buffer(), len(elements))
	copy(shuffled, elements)
	place, part := math.Modf(r.float(1) * float64(len(elements)-1))
	quantile := selectRank(shuffled, int(place))
	if part > 0 {
		if next := slices.Min(shuffled[int(place)+1:]); next != quantile && !math.IsInf(quantile, 0) {
			step := float64(part * (next - quantile))
			if math.IsInf(step, 0) { // The distance may have overflowed, which that between their halves cannot.
				step = float64(part * (next/2 - quantile/2))
				quantile += step
			}
			quantile = min(quantile+step, next)
		}
	}
	return vec.FloatValue(measure(elements, quantile)), nil
}

// selectRank returns the value of a rank, and leaves those of higher ranks after it. Unlike sorting it takes linear
// time, unless its pivots keep failing.
func selectRank(values []float64, rank int) float64 {
	for tries := 64; len(values) > 12 && tries > 0; tries-- {
		first, middle, last := values[0], values[len(values)/2], values[len(values)-1]
		pivot := max(min(first, middle), min(max(first, middle), last))
		below := moveAhead(values, pivot)
		if rank < below {
			values = values[:below]
			continue
		}
		through := below + moveAhead(values[below:], math.Nextafter(pivot, math.Inf(1)))
		if rank < through || math.IsInf(pivot, 1) {
			return pivot
		}
		values, rank = values[through:], rank-through
	}
	slices.Sort(values)
	return values[rank]
}

// moveAhead moves the values below a bound to the front, without a branch to mispredict, and counts them.
func moveAhead(values []float64, bound float64) (count int) {
	for i, x := range values {
		values[i], values[count] = values[count], x
		step := 0
		if x < bound {
			step = 1
		}
		count += step
	}
	return count
}

func meanUpTo(elements []float64, bound float64) float64 {
	meanIn := func(unit float64) float64 {
		var sum, count float64
		for _, x := range elements {
			if x <= bound {
				sum, count = sum+x*(1/unit), count+1
			}
		}
		return sum / count * unit
	}
	if mean := meanIn(1); mean-mean == 0 {
		return mean
	}
	return min(meanIn(0x1p32), bound) // In this unit no array's sum overflows.
}
