package aggfn

import (
	"math"
	"math/big"
	"math/bits"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/internal/kernel"
	"daybreak/internal/vec"
)

// comoment is Σxy - ΣxΣy/n. With exact sums that formula loses nothing to cancellation.
type comoment struct {
	x, y, products floatSum
	// isSquare says that y is x, and is not added again.
	isSquare bool
	// high and low add up to each row's product.
	high, low []float64
}

func newComoment(s setting) accumulator {
	sum := floatSum{growsOnly: !s.retractable}
	return &comoment{x: sum, y: sum, products: sum, isSquare: s.Args[0] == s.Args[1]}
}

func (c *comoment) grow(groups int) {
	c.x.grow(groups)
	c.y.grow(groups)
	c.products.grow(groups)
}

func (c *comoment) add(rows *hashtab.Assignment, args []*vec.Vector, sign Sign) {
	if c.x.add(rows, args, sign); !c.isSquare {
		c.y.add(rows, args[1:], sign)
	}
	xs, ys := args[0].Floats, args[1].Floats
	c.high, c.low = vec.Resize(c.high, len(xs)), vec.Resize(c.low, len(xs))
	if c.products.growsOnly && kernel.MulExactly(c.high, c.low, xs, ys) {
		c.products.addFloats(rows, c.high, nil, sign)
		c.products.addFloats(rows, c.low, nil, sign)
		return
	}
	for i, group := range rows.Each() {
		x, y := xs[i], ys[i]
		if !isFinite(x) || !isFinite(y) {
			c.products.lane(nans)[group].add(0, 1, sign)
			continue
		}
		a, aPower := split(x)
		b, bPower := split(y)
		const half = fractionBits + 1
		high, low := bits.Mul64(a, b)
		power, like := aPower+bPower, math.Copysign(1, x)*math.Copysign(1, y)
		c.products.cell(power>>powerBits, group).addBinary(low&(1<<half-1), power, like, 1, sign)
		c.products.cell((power+half)>>powerBits, group).addBinary(high<<(64-half)|low>>half, power+half, like, 0, sign)
	}
}

func (c *comoment) merge(other accumulator, into merger) {
	theirs := other.(*comoment)
	c.x.merge(&theirs.x, into)
	c.y.merge(&theirs.y, into)
	c.products.merge(&theirs.products, into)
}

func (c *comoment) finish(out *vec.Vector, groups []int32) error {
	// ample is more bits than the product of any two sums has.
	const ample = 4500
	var t total
	var x, y, products, n, a, b big.Float
	for _, group := range groups {
		switch c.products.read(&t, group); {
		case t.isNull():
			out.AppendNull()
			continue
		case t.special != 0:
			out.AppendFloat(math.NaN())
			continue
		}
		t.binary(&products)
		c.x.read(&t, group)
		rows := t.negativeZeros
		for _, term := range t.terms {
			rows += term.rows
		}
		a.SetPrec(ample).Mul(&products, n.SetInt64(rows))
		if t.binary(&x); !c.isSquare {
			c.y.read(&t, group)
		}
		a.Sub(&a, b.SetPrec(ample).Mul(&x, t.binary(&y)))
		result, _ := b.SetPrec(64).Quo(&a, &n).Float64()
		if err := appendRounded(out, result); err != nil {
			return err
		}
	}
	return nil
}
