package builtin

import (
	"math"

	"daybreak/internal/expr"
	"daybreak/internal/kernel"
	"daybreak/internal/numeric"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// These are what pricing formulas spend their time in.

// floatArithmetic computes reals in double precision too: for these four operators, rounding twice changes nothing.
func floatArithmetic(op rune) expr.Kernel {
	operate := map[rune]func(dst, a, b []float64) bool{'+': kernel.AddFloats, '-': kernel.SubFloats, '*': kernel.MulFloats, '/': kernel.DivFloats}[op]
	return func(c *expr.Call) error {
		out, a, b, single := c.Out.ResetFloats(c.Type, c.Len), c.Args[0].Floats, c.Args[1].Floats, c.Type.Kind == sqltype.Float4
		if operate(out, a, b) && !single {
			return nil
		}
		for i, x := range out {
			if single {
				x = float64(float32(x))
			}
			if out[i] = x; (x == 0 || x-x != 0) && !c.IsNull(i) {
				if err := floatError(op, a[i], b[i], x); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// newPower multiplies, as math.Pow would, when all rows have the same small whole exponent.
func newPower(*expr.Expr) expr.Kernel {
	var slow row
	var squares []float64
	return func(c *expr.Call) error {
		bases, exponents := c.Args[0].Floats, c.Args[1].Floats
		n := exponents[0]
		// Each is the same as the next.
		if n == math.Trunc(n) && math.Abs(n) <= 1<<10 && vec.View(vec.Raw(exponents[1:])) == vec.View(vec.Raw(exponents[:c.Len-1])) {
			out := c.Out.ResetFloats(c.Type, c.Len)
			if squares = vec.Resize(squares, c.Len); raise(out, bases, squares, int(n)) {
				return nil
			}
		}
		return slow.each(c, power)
	}
}

// raise reports false if a result, or a step to it, is zero or not finite.
func raise(out, bases, squares []float64, n int) bool {
	arePlain := true
	kernel.Fill(out, 1)
	for rest := max(n, -n); rest > 0; rest >>= 1 {
		if rest&1 != 0 {
			arePlain = kernel.MulFloats(out, out, bases) && arePlain
		}
		if rest > 1 {
			arePlain, bases = kernel.MulFloats(squares, bases, bases) && arePlain, squares
		}
	}
	if n < 0 {
		kernel.Fill(squares, 1)
		return kernel.DivFloats(out, squares, out) && arePlain
	}
	return arePlain
}

func power(r *row) (vec.Value, error) {
	switch x, y := r.float(0), r.float(1); {
	case x == 0 && y < 0:
		return vec.Null, numeric.ErrZeroPower
	case x < 0 && math.Floor(y) < y:
		return vec.Null, numeric.ErrComplexPower
	default:
		result := math.Pow(x, y)
		return vec.FloatValue(result), floatError('*', x, y, result)
	}
}

// newSubscript picks a constant place from arrays of floats in one pass, if they are all alike.
func newSubscript(call *expr.Expr) expr.Kernel {
	var slow row
	isSimple := call.Type.Kind == sqltype.Float8 && len(call.Args) == 2 && call.Args[1].Op == expr.OpConst
	return func(c *expr.Call) error {
		if isSimple && len(c.Nulls) == 0 {
			if grid, ok := vec.GridOf(c.Args[0]); ok {
				place := int(c.Args[1].Ints[0]) - grid.Lower
				if 0 <= place && place < grid.Length && grid.Pick(c.Out.ResetFloats(c.Type, c.Len), place) {
					return nil
				}
			}
		}
		return slow.each(c, func(r *row) (vec.Value, error) { return subscript(r), nil })
	}
}
