package expr

import (
	"bytes"
	"math"

	"daybreak/internal/kernel"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// comparison compares as integers whatever can be: its keys are integers in the order of the values.
type comparison struct {
	op   Op
	t    *sqltype.Type
	keys [2][]int64
}

func newComparison(e *Expr) Kernel { return (&comparison{op: e.Op, t: &e.Args[0].Type}).run }

func (k *comparison) run(c *Call) error {
	out, a, b := c.Out.ResetInts(c.Type, c.Len), c.Args[0], c.Args[1]
	scale := max(a.Scale, b.Scale)
	if x, y := orderKeys(&k.keys[0], a, scale), orderKeys(&k.keys[1], b, scale); x != nil && y != nil {
		compareInts(k.op, out, x, y)
		return nil
	}
	if k.t.Kind == sqltype.Numeric && k.compareCoarsely(out, a, b) {
		return nil
	}
	// Bits 0, 1 and 2 are the answers for less, equal and greater.
	answers := [...]int64{OpEq: 0b010, OpNe: 0b101, OpLt: 0b001, OpLe: 0b011, OpGt: 0b100, OpGe: 0b110}[k.op]
	byteEquality := (k.op == OpEq || k.op == OpNe) && (k.t.Kind.IsText() || k.t.Kind == sqltype.Enum)
	for i := range out {
		switch {
		case c.IsNull(i):
			out[i] = 0
		case byteEquality && k.t.Kind == sqltype.Bpchar:
			out[i] = answers >> bit(bytes.Equal(vec.Unpadded(a.Bytes(i)), vec.Unpadded(b.Bytes(i)))) & 1
		case byteEquality:
			out[i] = answers >> bit(bytes.Equal(a.Bytes(i), b.Bytes(i))) & 1
		case k.t.Kind == sqltype.Numeric:
			out[i] = answers >> (vec.Compare(a, i, b, i) + 1) & 1
		default:
			out[i] = answers >> (vec.CompareBytes(k.t, a.Bytes(i), b.Bytes(i)) + 1) & 1
		}
	}
	return nil
}

// orderKeys returns integers that are ordered as the rows of v are, with numerics at the given scale, or else nil.
func orderKeys(buffer *[]int64, v *vec.Vector, scale uint8) []int64 {
	switch {
	case v.Form == vec.Floats:
		*buffer = vec.Resize(*buffer, len(v.Floats))
		for i, f := range v.Floats {
			(*buffer)[i] = floatKey(f)
		}
	case v.Form != vec.Ints:
		return nil
	case v.Scale == scale:
		return v.Ints
	case v.Magnitude()+kernel.Magnitude(vec.Pow10[scale-v.Scale:][:1]) < 63:
		*buffer = vec.Resize(*buffer, len(v.Ints))
		kernel.Scale(*buffer, v.Ints, vec.Pow10[scale-v.Scale])
	default:
		return nil
	}
	return *buffer
}

func floatKey(f float64) int64 {
	key := int64(math.Float64bits(f + 0)) // Adding zero turns -0 into 0.
	key ^= key >> 63 & math.MaxInt64
	if math.IsNaN(f) {
		key = math.MaxInt64
	}
	return key
}

func compareInts(op Op, out, a, b []int64) {
	if op == OpGt || op == OpLe {
		op, a, b = op.Mirror(), b, a
	}
	a, b = a[:len(out)], b[:len(out)]
	flip := bit(op == OpNe || op == OpGe)
	if op == OpEq || op == OpNe {
		for i := range out {
			out[i] = bit(a[i] == b[i]) ^ flip
		}
		return
	}
	for i := range out {
		out[i] = bit(a[i] < b[i]) ^ flip
	}
}
