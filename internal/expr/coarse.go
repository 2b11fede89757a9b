package expr

import (
	"bytes"

	"daybreak/internal/kernel"
	"daybreak/internal/vec"
)

// A quotient, such as an average, has too many decimals to be an integer at one scale with what it is compared to.
// But of its further decimals it matters only whether there are any.

// coarseBits bounds the magnitude of the side with fewer decimals.
const coarseBits = 55

// compareCoarsely compares numerics in halves of the last decimal of one side. It reports false if neither is plain enough.
func (k *comparison) compareCoarsely(out []int64, a, b *vec.Vector) bool {
	op := k.op
	if a.Form != vec.Ints || b.Form == vec.Ints && b.Scale < a.Scale {
		op, a, b = op.Mirror(), b, a
	}
	if a.Form != vec.Ints || a.Magnitude() > coarseBits {
		return false
	}
	x, y := vec.Resize(k.keys[0], len(out)), vec.Resize(k.keys[1], len(out))
	kernel.Scale(x, a.Ints, 2)
	for i := range y {
		switch {
		case b.IsNull(i):
		case b.Form == vec.Ints:
			unit := vec.Pow10[b.Scale-a.Scale]
			y[i] = 2*min(max(b.Ints[i]/unit, -2<<coarseBits), 2<<coarseBits) + min(max(b.Ints[i]%unit, -1), 1)
		case b.Form == vec.Dict && i > 0 && b.Ints[i] == b.Ints[i-1] && !b.IsNull(i-1):
			y[i] = y[i-1]
		default:
			y[i] = halves(b.Bytes(i), int(a.Scale))
		}
	}
	k.keys = [2][]int64{x, y}
	compareInts(op, out, x, y)
	return true
}

// halves reads a numeric's text as twice its whole units of a decimal place, and one more for any rest.
func halves(text []byte, scale int) int64 {
	unsigned, isNegative := bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(unsigned, []byte("."))
	var units int64
	for i := 0; i < len(whole)+scale && units <= 1<<coarseBits; i++ {
		switch units *= 10; {
		case i < len(whole) && whole[i] > '9': // It is NaN or infinite.
			units = 2 << coarseBits
		case i < len(whole):
			units += int64(whole[i] - '0')
		case i-len(whole) < len(fraction):
			units += int64(fraction[i-len(whole)] - '0')
		}
	}
	result := 2*units + bit(len(bytes.TrimRight(fraction, "0")) > scale)
	if isNegative {
		return -result
	}
	return result
}
