package kernel

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

// everyWay runs a check on many lengths, with each kind of fast twin that the processor has, and without.
func everyWay(t *testing.T, check func(r *rand.Rand, n int)) {
	t.Helper()
	ways := [][2]bool{{accelerated, isWide}, {accelerated, false}, {false, false}}
	defer func() { accelerated, isWide = ways[0][0], ways[0][1] }()
	for _, way := range ways {
		accelerated, isWide = way[0], way[1]
		r := rand.New(rand.NewPCG(1, 2))
		for _, n := range []int{1, 7, 63, 64, 65, 128, 200, 2048, 2111} {
			for range 10 {
				check(r, n)
			}
		}
	}
}

func random[T Integer](r *rand.Rand, n int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T(r.Uint64())
	}
	return values
}

func randomMask(r *rand.Rand, n int) (mask []uint64, rows []int32) {
	mask, density := make([]uint64, Words(n)), min(1.1*r.Float64(), 0.99)
	for i := range n {
		if r.Float64() < density {
			mask[i/64] |= 1 << (i % 64)
			rows = append(rows, int32(i))
		}
	}
	return mask, rows
}

func checkPacked[T Integer](t *testing.T) {
	everyWay(t, func(r *rand.Rand, n int) {
		values, base := random[T](r, n), r.Int64()
		mask, rows := randomMask(r, n)
		all, some := make([]int64, n), make([]int64, len(rows), len(rows)+Slack)
		Unpack(all, values, base)
		UnpackMasked(some, values, base, mask)
		for i, x := range values {
			if all[i] != int64(x)+base {
				t.Fatalf("Unpack: row %d of %d is %d", i, n, all[i])
			}
		}
		for i, row := range rows {
			if some[i] != all[row] {
				t.Fatalf("UnpackMasked: row %d of %d is %d", row, n, some[i])
			}
		}

		a, b := values[r.IntN(n)], values[r.IntN(n)]
		low, high := min(a, b), max(a, b)
		KeepBetween(mask, values, low, high)
		want := slices.DeleteFunc(rows, func(row int32) bool { return values[row] < low || values[row] > high })
		got := make([]int32, Count(mask), Count(mask)+Slack)
		if Rows(got, mask, 0); !slices.Equal(got, want) {
			t.Fatalf("between %d and %d: rows %v, want %v", low, high, got, want)
		}
	})
}

func TestPackedIntegers(t *testing.T) {
	t.Run("8", checkPacked[int8])
	t.Run("16", checkPacked[int16])
	t.Run("32", checkPacked[int32])
	t.Run("64", checkPacked[int64])
}

func TestReductions(t *testing.T) {
	everyWay(t, func(r *rand.Rand, n int) {
		values := random[int64](r, n)
		mask, rows := randomMask(r, n)
		var all, some int64
		for _, x := range values {
			all += x
		}
		for _, row := range rows {
			some += values[row]
		}
		least, greatest := Bounds(values)
		got := [4]int64{Sum(values), SumMasked(values, mask), least, greatest}
		if want := [4]int64{all, some, slices.Min(values), slices.Max(values)}; got != want {
			t.Fatalf("of %d values: sum, masked sum and bounds are %v, want %v", n, got, want)
		}
	})
}

func TestArithmetic(t *testing.T) {
	everyWay(t, func(r *rand.Rand, n int) {
		a, b := random[int64](r, n), random[int64](r, n)
		sum, difference, product, scaled := make([]int64, n), make([]int64, n), make([]int64, n), make([]int64, n)
		Add(sum, a, b)
		Sub(difference, a, b)
		Mul(product, a, b)
		Scale(scaled, a, b[0])
		for i := range n {
			if sum[i] != a[i]+b[i] || difference[i] != a[i]-b[i] || product[i] != a[i]*b[i] || scaled[i] != a[i]*b[0] {
				t.Fatalf("row %d of %d is wrong", i, n)
			}
		}
	})
}

func TestMulExact(t *testing.T) {
	edges := []int64{0, 1, -1, 2, -2, 1 << 31, -1 << 31, 1 << 32, -1 << 32, 3037000500, math.MaxInt64, math.MinInt64}
	for _, a := range edges {
		for _, b := range edges {
			want := new(big.Int).Mul(big.NewInt(a), big.NewInt(b))
			if got, ok := MulExact(a, b); ok != want.IsInt64() || ok && got != want.Int64() {
				t.Errorf("%d * %d = %d, %t", a, b, got, ok)
			}
		}
	}
}

func TestFloatsAreAddedWithoutLoss(t *testing.T) {
	exact := func(a, b float64) *big.Float {
		return new(big.Float).SetPrec(2200).Add(big.NewFloat(a), big.NewFloat(b))
	}
	everyWay(t, func(r *rand.Rand, n int) {
		before, values, lost := make([]float64, n), make([]float64, n), make([]float64, n)
		for i := range values {
			before[i], values[i] = math.Ldexp(r.NormFloat64(), r.IntN(200)-100), float64(r.IntN(3)-1)*r.Float64()
		}
		sums := slices.Clone(before)
		if got := AddExactly(sums, values, lost); got != slices.ContainsFunc(lost, func(x float64) bool { return x != 0 }) {
			t.Fatalf("%d rows: something lost = %v", n, got)
		}
		for i := range values {
			if exact(sums[i], lost[i]).Cmp(exact(before[i], values[i])) != 0 {
				t.Fatalf("row %d of %d: %g + %g is not %g + %g", i, n, before[i], values[i], sums[i], lost[i])
			}
		}
		if !AreModerate(values) || AddExactly(make([]float64, n), values, lost) {
			t.Fatalf("%d small values are not moderate, or lose something when added to zero", n)
		}
		if values[r.IntN(n)] = []float64{math.NaN(), math.Inf(-1), Huge, -Huge}[r.IntN(4)]; AreModerate(values) {
			t.Fatalf("%v are moderate", values)
		}
	})
}

func TestFloatArithmeticReportsResultsThatAreNotPlain(t *testing.T) {
	everyWay(t, func(r *rand.Rand, n int) {
		a, b, got := make([]float64, n), make([]float64, n), make([]float64, n)
		for i := range a {
			a[i], b[i] = r.NormFloat64(), r.NormFloat64()
		}
		odd := []float64{1, 0, math.Inf(1), math.NaN(), math.MaxFloat64, -math.SmallestNonzeroFloat64}
		at := r.IntN(n)
		a[at], b[at] = odd[r.IntN(len(odd))], odd[r.IntN(len(odd))]
		for op, operate := range []func(dst, a, b []float64) bool{AddFloats, SubFloats, MulFloats, DivFloats} {
			arePlain, wantPlain := operate(got, a, b), true
			for i := range a {
				want := []float64{a[i] + b[i], a[i] - b[i], a[i] * b[i], a[i] / b[i]}[op]
				if got[i] != want && !(math.IsNaN(got[i]) && math.IsNaN(want)) {
					t.Fatalf("operation %d on %g and %g gives %g", op, a[i], b[i], got[i])
				}
				wantPlain = wantPlain && !math.IsNaN(want) && !math.IsInf(want, 0) && (op < 2 || want != 0)
			}
			if arePlain != wantPlain {
				t.Fatalf("operation %d with %g and %g in row %d of %d: plain = %t", op, a[at], b[at], at, n, arePlain)
			}
		}
	})
}

func TestSelections(t *testing.T) {
	everyWay(t, func(r *rand.Rand, n int) {
		values, least, width := make([]int64, n), r.Int64N(100)-50, []uint64{r.Uint64N(200), math.MaxUint64 - 1}[r.IntN(2)]
		bitmap := []uint64{r.Uint64(), r.Uint64(), r.Uint64(), 0}
		var within, members []int32
		for i := range values {
			values[i] = r.Int64N(500) - 150
			at := uint64(values[i] - least)
			if at <= width {
				within = append(within, int32(i))
			}
			if at < 192 && bitmap[at/64]>>(at%64)&1 != 0 {
				members = append(members, int32(i))
			}
		}
		rows := make([]int32, n+Slack)
		if !slices.Equal(SelectWithin(rows, values, least, width), within) || !slices.Equal(SelectMembers(rows, values, bitmap, least), members) {
			t.Fatalf("the wrong ones of %d rows are selected", n)
		}
	})
}

func TestMulExactly(t *testing.T) {
	everyWay(t, func(r *rand.Rand, n int) {
		a, b, high, low := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
		for i := range a {
			a[i], b[i] = r.NormFloat64()*float64(r.IntN(9)), math.Ldexp(r.NormFloat64(), r.IntN(200)-100)
		}
		isExact := MulExactly(high, low, a, b)
		for i := range a {
			var product, sum big.Float
			product.SetPrec(200).Mul(big.NewFloat(a[i]), big.NewFloat(b[i]))
			if !isExact || product.Cmp(sum.SetPrec(200).Add(big.NewFloat(high[i]), big.NewFloat(low[i]))) != 0 {
				t.Fatalf("%g * %g is not %g + %g", a[i], b[i], high[i], low[i])
			}
		}
		row, extreme := r.IntN(n), []float64{1e-200, 1e-150, 1e150, math.NaN()}[r.IntN(4)]
		if a[row], b[row] = extreme, extreme; MulExactly(high, low, a, b) {
			t.Fatalf("the square of %g is taken for exact", extreme)
		}
	})
}
