package builtin

import (
	"math"
	"math/bits"

	"daybreak/internal/expr"
	"daybreak/internal/kernel"
	"daybreak/internal/numeric"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// operation is +, - or * on integers, and so on numerics held as integers.
type operation struct {
	name     string
	wrapping func(dst, a, b []int64)
	checked  func(a, b int64) (int64, bool)
	exact    func(x, y vec.Value) (vec.Value, error)
}

var (
	addition       = &operation{"+", kernel.Add, addExact, numeric.Add}
	subtraction    = &operation{"-", kernel.Sub, subExact, numeric.Sub}
	multiplication = &operation{"*", kernel.Mul, kernel.MulExact, numeric.Mul}
)

func addExact(a, b int64) (int64, bool) { return a + b, (a+b < a) == (b < 0) }
func subExact(a, b int64) (int64, bool) { return a - b, (a-b > a) == (b < 0) }

func (r registry) addArithmetic() {
	for _, op := range []*operation{addition, subtraction, multiplication} {
		r.add(pairs(op.name, integers, "T"), stateless(op.onIntegers, always))
		r.add(op.name+"(numeric, numeric) numeric", expr.Func{CanFail: always, New: op.onNumerics})
	}
	for _, op := range "+-*/" {
		r.add(pairs(string(op), floats, "T"), stateless(floatArithmetic(op), always))
	}
	r.add(pairs("/", integers, "T"), stateless(divideIntegers, badDivisor))
	r.add(each(integers, "%(T, T) T; mod(T, T) T"), stateless(remainder, badDivisor))
	r.add("/(numeric, numeric) numeric", onNumerics(numeric.Div))
	r.add("%(numeric, numeric) numeric; mod(numeric, numeric) numeric", onNumerics(numeric.Mod))
	r.add(each(integers+" "+floats+" numeric", "+(T) T"), stateless(relabel, nil))
	r.add(each(integers, "-(T) T"), fallible(func(r *row) (vec.Value, error) { return r.integer(subExact(0, r.int(0))) }))
	r.add(each(floats, "-(T) T"), total(func(r *row) vec.Value { return vec.FloatValue(-r.float(0)) }))
	r.add("-(numeric) numeric", total(func(r *row) vec.Value { return numeric.Neg(r.numeric(0)) }))
}

// onNumerics lifts a costly function. A row with the arguments of the one before gets its result, as when a
// subquery's average is joined to many rows.
func onNumerics(f func(x, y vec.Value) (vec.Value, error)) expr.Func {
	return expr.Func{CanFail: always, New: func(call *expr.Expr) expr.Kernel {
		last, result := [2]vec.Value{vec.Null, vec.Null}, vec.Null
		return fallible(func(r *row) (vec.Value, error) {
			if args := [2]vec.Value{r.numeric(0), r.numeric(1)}; args != last {
				x, err := f(args[0], args[1])
				if err != nil {
					return x, err
				}
				last, result = args, x
			}
			return result, nil
		}).New(call)
	}}
}

// valueBits returns the bits of an integer type besides its sign. A numeric held as an integer has those of a bigint.
func valueBits(k sqltype.Kind) int {
	switch k {
	case sqltype.Int2:
		return 15
	case sqltype.Int4:
		return 31
	default:
		return 63
	}
}

func fits(x int64, k sqltype.Kind) bool { return (x^x>>63)>>valueBits(k) == 0 }

func outOfRange(t sqltype.Type) error {
	return sqlstate.NumericValueOutOfRange.Errorf("%s out of range", t)
}

// integer returns x if it was computed without overflow and fits the result's type.
func (r *row) integer(x int64, ok bool) (vec.Value, error) {
	if !ok || !fits(x, r.Type.Kind) {
		return vec.Null, outOfRange(r.Type)
	}
	return intValue(x), nil
}

// apply computes c.Out from operands whose magnitudes are at most 1<<aBits and 1<<bBits, unless a row overflows.
func (op *operation) apply(c *expr.Call, a, b []int64, aBits, bBits int) bool {
	out, resultBits := c.Out.ResetInts(c.Type, c.Len), max(aBits, bBits)+1
	if op == multiplication {
		resultBits = max(aBits+bBits, 1)
	}
	if resultBits < valueBits(c.Type.Kind) {
		op.wrapping(out, a, b)
		c.Out.Bits = uint8(resultBits)
		return true
	}
	for i := range out {
		var ok bool
		if out[i], ok = op.checked(a[i], b[i]); (!ok || !fits(out[i], c.Type.Kind)) && !c.IsNull(i) {
			return false
		}
	}
	return true
}

func (op *operation) onIntegers(c *expr.Call) error {
	if a, b := c.Args[0], c.Args[1]; !op.apply(c, a.Ints, b.Ints, a.Magnitude(), b.Magnitude()) {
		return outOfRange(c.Type)
	}
	return nil
}

// scaledOperation is an operation on numerics, done on their coefficients where those do not overflow.
type scaledOperation struct {
	*operation
	operands [2]operand
	slow     row
}

// operand brings one argument to the scale of the result.
type operand struct {
	isConstant bool
	raised     []int64
	scales     []uint8
}

func (op *operation) onNumerics(call *expr.Expr) expr.Kernel {
	s := &scaledOperation{operation: op}
	for i, arg := range call.Args {
		s.operands[i].isConstant = arg.Op == expr.OpConst
	}
	return s.run
}

func (s *scaledOperation) run(c *expr.Call) error {
	if s.onCoefficients(c) {
		return nil
	}
	return s.slow.each(c, func(r *row) (vec.Value, error) { return s.exact(r.numeric(0), r.numeric(1)) })
}

func (s *scaledOperation) onCoefficients(c *expr.Call) bool {
	a, b := c.Args[0], c.Args[1]
	scale := s.scale(a.Scale, b.Scale)
	if a.Form != vec.Ints || b.Form != vec.Ints || scale > vec.MaxScale {
		return false
	}
	x, y, xBits, yBits := a.Ints, b.Ints, a.Magnitude(), b.Magnitude()
	if s.operation != multiplication {
		x, xBits = s.operands[0].raise(x, xBits, scale-a.Scale)
		y, yBits = s.operands[1].raise(y, yBits, scale-b.Scale)
	}
	if x == nil || y == nil || !s.apply(c, x, y, xBits, yBits) {
		return false
	}
	if c.Out.Scale = scale; len(a.Scales) > 0 || len(b.Scales) > 0 {
		c.Out.Scales = vec.Resize(c.Out.Scales, c.Len)
		scales, left, right := c.Out.Scales, s.operands[0].scalesOf(a), s.operands[1].scalesOf(b)
		if s.operation == multiplication {
			for i := range scales {
				scales[i] = left[i] + right[i]
			}
			return true
		}
		for i := range scales {
			scales[i] = uint8(max(int(left[i]), int(right[i])))
		}
	}
	return true
}

func (op *operation) scale(a, b uint8) uint8 {
	if op == multiplication {
		return a + b
	}
	return max(a, b)
}

func (o *operand) scalesOf(v *vec.Vector) []uint8 {
	if len(v.Scales) > 0 {
		return v.Scales
	}
	o.scales = vec.Resize(o.scales, v.Len())
	kernel.Fill(o.scales, v.Scale)
	return o.scales
}

// raise returns values with more digits, and their new magnitude, or nil if they might overflow.
func (o *operand) raise(values []int64, magnitude int, digits uint8) ([]int64, int) {
	if digits == 0 {
		return values, magnitude
	}
	factor := vec.Pow10[digits]
	if magnitude += bits.Len64(uint64(factor)); magnitude >= 63 {
		return nil, 0
	}
	if !o.isConstant || len(o.raised) < len(values) || o.raised[0] != values[0]*factor {
		o.raised = vec.Resize(o.raised, len(values))
		kernel.Scale(o.raised, values, factor)
	}
	return o.raised[:len(values)], magnitude
}

func badDivisor(call *expr.Expr) bool {
	divisor := call.Args[1]
	return divisor.Op != expr.OpConst || divisor.Value.Int == 0 || divisor.Value.Int == -1
}

func divideIntegers(c *expr.Call) error {
	out, a, b := c.Out.ResetInts(c.Type, c.Len), c.Args[0].Ints, c.Args[1].Ints
	least := int64(-1) << valueBits(c.Type.Kind)
	for i := range out {
		switch {
		case b[i] != 0 && (b[i] != -1 || a[i] != least):
			out[i] = a[i] / b[i]
		case c.IsNull(i):
		case b[i] == 0:
			return numeric.ErrDivisionByZero
		default:
			return outOfRange(c.Type)
		}
	}
	return nil
}

func remainder(c *expr.Call) error {
	out, a, b := c.Out.ResetInts(c.Type, c.Len), c.Args[0].Ints, c.Args[1].Ints
	for i := range out {
		if b[i] != 0 {
			out[i] = a[i] % b[i]
		} else if !c.IsNull(i) {
			return numeric.ErrDivisionByZero
		}
	}
	return nil
}

var (
	errFloatOverflow  = sqlstate.NumericValueOutOfRange.Errorf("value out of range: overflow")
	errFloatUnderflow = sqlstate.NumericValueOutOfRange.Errorf("value out of range: underflow")
)

func floatError(op rune, a, b, result float64) error {
	switch {
	case op == '/' && b == 0 && !math.IsNaN(a):
		return numeric.ErrDivisionByZero
	case math.IsInf(a, 0) || math.IsInf(b, 0):
		return nil
	case math.IsInf(result, 0):
		return errFloatOverflow
	case result == 0 && a != 0 && b != 0 && (op == '*' || op == '/'):
		return errFloatUnderflow
	default:
		return nil
	}
}
