package aggfn

import (
	"math"
	"math/big"
	"math/bits"
	"slices"

	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// binary sets z to the exact total of the terms.
func (t *total) binary(z *big.Float) *big.Float {
	lowest := 0
	for _, term := range t.terms {
		lowest = min(lowest, term.unit)
	}
	t.sum.SetInt64(0)
	for _, term := range t.terms {
		t.sum.Add(&t.sum, t.part.Lsh(term.big(&t.part), uint(term.unit-lowest)<<powerBits))
	}
	return z.SetMantExp(z.SetPrec(0).SetInt(&t.sum), lowest<<powerBits)
}

// rounded returns the total of terms in up to three neighbouring lanes, which needs no big numbers. It reports false
// for others, and for a total that is not a normal float.
func (t *total) rounded() (float64, bool) {
	lowest := slices.MinFunc(t.terms, func(a, b term) int { return a.unit - b.unit }).unit
	var sum [4]uint64
	for _, term := range t.terms {
		shift, fill := uint(term.unit-lowest)<<powerBits, uint64(int64(term.high)>>63)
		if shift > 64 {
			return 0, false
		}
		var carry uint64
		for i, word := range [4]uint64{term.low << shift, term.high<<shift | term.low>>(64-shift), fill<<shift | term.high>>(64-shift), fill} {
			sum[i], carry = bits.Add64(sum[i], word, carry)
		}
	}
	negative, top := sum[3]>>63, 3
	for i, carry := 0, negative; i < len(sum); i++ {
		sum[i], carry = bits.Add64(sum[i]^-negative, 0, carry)
	}
	for top > 0 && sum[top] == 0 {
		top--
	}
	// Below the first 64 bits it matters only whether there are any more.
	zeros := uint(bits.LeadingZeros64(sum[top]))
	first := sum[top] << zeros
	if top > 0 {
		if first |= sum[top-1] >> (64 - zeros); sum[top-1]<<zeros != 0 || slices.ContainsFunc(sum[:top-1], func(word uint64) bool { return word != 0 }) {
			first |= 1
		}
	}
	x := math.Ldexp(float64(first), lowest<<powerBits+64*top-int(zeros))
	return math.Copysign(x, -float64(negative)+0.5), first == 0 || x >= 0x1p-1021
}

func appendRounded(out *vec.Vector, x float64) error {
	if out.Type.Kind == sqltype.Float4 {
		x = float64(float32(x))
	}
	if math.IsInf(x, 0) {
		return sqlstate.NumericValueOutOfRange.Errorf("value out of range: overflow")
	}
	out.AppendFloat(x)
	return nil
}

func (t *total) appendFloat(out *vec.Vector) error {
	switch {
	case t.isNull():
		out.AppendNull()
	case t.special != 0:
		out.AppendFloat(t.special)
	case len(t.terms) == 0:
		out.AppendFloat(math.Copysign(0, -1))
	default:
		x, ok := t.rounded()
		if !ok {
			x, _ = t.binary(new(big.Float)).Float64()
		}
		return appendRounded(out, x)
	}
	return nil
}

func (s *floatSum) finish(out *vec.Vector, groups []int32) (err error) {
	var t total
	for i := 0; i < len(groups) && err == nil; i++ {
		s.read(&t, groups[i])
		err = t.appendFloat(out)
	}
	return err
}
