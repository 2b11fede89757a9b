package aggfn

import (
	"math"
	"math/bits"
	"slices"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/internal/kernel"
	"daybreak/internal/vec"
)

// floatSum adds floats exactly, and rounds once. A float is a 53-bit integer times a power of two. A lane takes 32
// neighbouring powers, which leaves a cell room for 2^42 rows.
type floatSum struct {
	lanes
	// growsOnly says that no row is ever retracted, so that it does not matter which lanes count a row.
	growsOnly bool
	partial   [2][columnWidth]float64
	values    []float64
}

const (
	powerBits    = 5
	fractionBits = 52
	// powerBias is the exponent field of a float whose last bit is worth one.
	powerBias = 1075
)

// split returns the integer and the power of two whose product is the magnitude of a finite float.
func split(x float64) (integer uint64, power int) {
	raw := math.Float64bits(x)
	integer, power = raw&(1<<fractionBits-1), int(raw<<1>>(fractionBits+1))
	if power == 0 { // Zero and the subnormals have no leading one.
		return integer, 1 - powerBias
	}
	return integer | 1<<fractionBits, power - powerBias
}

func isFinite(x float64) bool { return x-x == 0 }

// addBinary adds integer * 2^power, with the sign of like, to a cell of the lane for that power.
func (c *cell) addBinary(integer uint64, power int, like float64, rows int64, sign Sign) {
	negative, shift := int64(math.Float64bits(like))>>63, power&(1<<powerBits-1)
	signed := int64(integer) ^ negative - negative
	c.addWide(uint64(signed<<shift), uint64(signed>>1>>(63-shift)), rows, sign)
}

func (s *floatSum) add(rows *hashtab.Assignment, args []*vec.Vector, sign Sign) {
	s.addFloats(rows, args[0].Floats, args[0].Nulls, sign)
}

func (s *floatSum) addFloats(rows *hashtab.Assignment, values []float64, nulls []bool, sign Sign) {
	if s.growsOnly && len(rows.Parts) == 1 && rows.Rows >= 8*columnWidth && s.addCondensed(rows.Parts[0].Group, values, nulls) {
		return
	}
	groups := rows.Each()
	if sign == Add && len(groups) > 8 {
		s.addMany(groups, values, nulls)
		return
	}
	for i, group := range groups {
		if len(nulls) == 0 || !nulls[i] {
			s.addOne(group, values[i], sign)
		}
	}
}

func (s *floatSum) addMany(groups []int32, values []float64, nulls []bool) {
	var used recentLanes
	for i := used.add(0, groups, values, nulls); i < len(groups); i = used.add(i+1, groups, values, nulls) {
		if _, power := split(values[i]); isFinite(values[i]) {
			used[power>>powerBits+laneBias] = s.lane(power >> powerBits)
		}
		s.addOne(groups[i], values[i], Add)
	}
}

func (s *floatSum) addOne(group int32, x float64, sign Sign) {
	switch integer, power := split(x); {
	case !isFinite(x) || math.Float64bits(x) == 1<<63:
		s.lane(specialLane(x))[group].add(0, 1, sign)
	default:
		s.cell(power>>powerBits, group).addBinary(integer, power, x, 1, sign)
	}
}

// laneBias makes the unit of every float's lane an index.
const laneBias = (powerBias + 1<<powerBits - 1) >> powerBits

// recentLanes has those that a batch has needed so far.
type recentLanes [2 * laneBias][]cell

// add is addOne in a loop without calls. It goes on from a row until one is unusual or needs another lane, and returns that.
func (l *recentLanes) add(row int, groups []int32, values []float64, nulls []bool) int {
	for values = values[:len(groups)]; row < len(groups); row++ {
		if row < len(nulls) && nulls[row] {
			continue
		}
		raw, group := math.Float64bits(values[row]), uint(groups[row])
		exponent, integer := raw<<1>>(fractionBits+1), int64(raw&(1<<fractionBits-1)|1<<fractionBits)
		if raw == 0 {
			exponent, integer = 1, 0
		}
		place := exponent + laneBias<<powerBits - powerBias
		lane := l[place>>powerBits]
		if exponent-1 >= 0x7fe || group >= uint(len(lane)) {
			break
		}
		c, negative, shift := &lane[group], int64(raw)>>63, place&(1<<powerBits-1)
		signed := integer ^ negative - negative
		low, carry := bits.Add64(c.low, uint64(signed<<shift), 0)
		c.high, _ = bits.Add64(c.high, uint64(signed>>1>>(63-shift)), carry)
		c.low, c.rows = low, c.rows+1
	}
	return row
}

// columnWidth is how many floats are added side by side.
const columnWidth = 64

// addCondensed adds a batch of one group by way of a few floats with the same exact sum. It reports false, having done
// nothing, unless the values are ordinary and alike enough for that.
func (s *floatSum) addCondensed(group int32, values []float64, nulls []bool) bool {
	s.values, s.partial = append(s.values[:0], values...), [2][columnWidth]float64{}
	rows := int64(len(values))
	for i, isNull := range nulls {
		if isNull {
			s.values[i], rows = 0, rows-1
		}
	}
	if !kernel.AreModerate(s.values) {
		return false
	}
	for values := range slices.Chunk(s.values, columnWidth) {
		if kernel.AddExactly(s.partial[0][:], values, values) && kernel.AddExactly(s.partial[1][:], values, values) {
			return false
		}
	}
	if s.partial[0] == [columnWidth]float64{} { // Then NULLs and the signs of zeros decide.
		return false
	}
	for level := range s.partial {
		for _, x := range s.partial[level] {
			if integer, power := split(x); x != 0 {
				s.cell(power>>powerBits, group).addBinary(integer, power, x, rows, Add)
				rows = 0
			}
		}
	}
	return true
}

func specialLane(x float64) int {
	switch {
	case x > 0:
		return infinities
	case x < 0:
		return negativeInfinities
	case x == 0:
		return negativeZeros
	default:
		return nans
	}
}
