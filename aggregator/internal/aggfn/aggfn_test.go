package aggfn

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// result adds all the values, retracts some, and finishes in a second state that the first is merged into.
func result(f *Func, kind sqltype.Kind, kept, retracted []vec.Value) (vec.Value, error) {
	types := []sqltype.Type{kind.Type(), kind.Type()}
	calls := []Call{{Func: f, Args: []int{0}, Result: 1}}
	g, merged := NewGrouped(nil, calls, types, true), NewGrouped(nil, calls, types, true)
	apply := func(values []vec.Value, sign Sign) {
		if b := (&vec.Batch{Len: len(values), Cols: []*vec.Vector{vec.Of(types[0], values...)}}); b.Len > 0 {
			g.Accumulate(g.Assign(b), b, sign)
		}
	}
	apply(append(kept[:len(kept):len(kept)], retracted...), Add)
	apply(retracted, Retract)
	merged.Merge(g, []int32{0})
	var out vec.Batch
	if err := merged.Finish(&out, []int32{0}); err != nil {
		return vec.Null, err
	}
	return out.Cols[1].Value(0), nil
}

func numerics(texts ...string) (values []vec.Value) {
	for _, text := range texts {
		values = append(values, vec.NumericText(text))
	}
	return values
}

func floats(xs ...float64) (values []vec.Value) {
	for _, x := range xs {
		values = append(values, vec.FloatValue(x))
	}
	return values
}

func TestRetractionLeavesNoTrace(t *testing.T) {
	const wide = "-123456789012345678901234567890.0000000000000000000001"
	negativeZero := math.Copysign(0, -1)
	for i, c := range []struct {
		f               *Func
		kind            sqltype.Kind
		kept, retracted []vec.Value
		want            vec.Value
	}{
		{Sum, sqltype.Numeric, numerics("2.5", "1"), numerics("0.12345", "NaN", "Infinity", wide), vec.NumericText("3.5")},
		{Sum, sqltype.Numeric, numerics("1.50", "-1.5"), nil, vec.NumericText("0.00")},
		{Sum, sqltype.Numeric, numerics(wide, "0.5"), nil, vec.NumericText("-123456789012345678901234567889.5000000000000000000001")},
		{Sum, sqltype.Numeric, numerics("9223372036854775807", "9223372036854775807"), nil, vec.NumericText("18446744073709551614")},
		{Sum, sqltype.Numeric, numerics("Infinity", "-Infinity", "1"), nil, vec.NumericText("NaN")},
		{Sum, sqltype.Numeric, []vec.Value{vec.Null}, numerics("1"), vec.Null},
		{Sum, sqltype.Float8, floats(3e-20), floats(4e35, math.NaN(), math.Inf(-1), 5e-324), vec.FloatValue(3e-20)},
		{Sum, sqltype.Float8, floats(1e308, 1e308, -1e308), nil, vec.FloatValue(1e308)},
		{Sum, sqltype.Float8, floats(negativeZero), floats(0), vec.FloatValue(negativeZero)},
		{Sum, sqltype.Float8, floats(negativeZero, 0), nil, vec.FloatValue(0)},
		{Min, sqltype.Numeric, numerics("1.00", "7"), numerics("1.0", "-3"), vec.NumericText("1.00")},
		{Max, sqltype.Float8, floats(math.Inf(1), math.NaN()), nil, vec.FloatValue(math.NaN())},
		{Max, sqltype.Float8, floats(2, 2), floats(2, 3), vec.FloatValue(2)},
		{Max, sqltype.Float8, nil, floats(2), vec.Null},
	} {
		if got, err := result(c.f, c.kind, c.kept, c.retracted); err != nil || got != c.want {
			t.Errorf("case %d: %v, %v; want %v", i, got, err, c.want)
		}
	}
}

func TestAFloatSumIsTheExactSumRoundedOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		var values []vec.Value
		exact, lowest := new(big.Float).SetPrec(2200), r.IntN(2000)-1070
		for range 1 + r.IntN(20) {
			x := math.Ldexp(r.NormFloat64(), lowest+r.IntN(80))
			values = append(values, vec.FloatValue(x))
			exact.Add(exact, big.NewFloat(x))
		}
		want, _ := exact.Float64()
		if got, err := result(Sum, sqltype.Float8, values, nil); err != nil || got != vec.FloatValue(want) {
			t.Fatalf("%v, %v; want %v", got.Float(), err, want)
		}
		// A state that only grows takes a large batch another way.
		types := []sqltype.Type{sqltype.Float8.Type(), sqltype.Float8.Type()}
		g, b := NewGrouped(nil, []Call{{Func: Sum, Args: []int{0}, Result: 1}}, types, false), vec.NewBatch(types[0])
		for b.Len = 0; b.Len < 512*(len(values)+1); b.Len++ {
			b.Cols[0].AppendValue(append(values, vec.Null)[b.Len%(len(values)+1)])
		}
		g.Accumulate(g.Assign(b), b, Add)
		want, _ = exact.SetMantExp(exact, 9).Float64()
		if err := g.Finish(b, []int32{0}); err != nil || b.Cols[1].Value(0) != vec.FloatValue(want) {
			t.Fatalf("512 times over: %v, %v; want %v", b.Cols[1].Floats, err, want)
		}
	}
	if _, err := result(Sum, sqltype.Float8, floats(1e308, 1e308), nil); err == nil {
		t.Error("an overflow is no error")
	}
}
