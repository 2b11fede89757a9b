package aggfn

import (
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/internal/kernel"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// decimalSum adds integers and numerics. A unit is a power of ten. A row is counted in the lane of its last decimal,
// so the result has the largest scale of the rows that are there now.
type decimalSum struct {
	lanes
	// growsOnly says that no row is ever retracted, so that a group's scale never falls.
	growsOnly bool
}

func (s *decimalSum) add(rows *hashtab.Assignment, args []*vec.Vector, sign Sign) {
	arg := args[0]
	if arg.Form != vec.Ints {
		for i, group := range rows.Each() {
			if !arg.IsNull(i) {
				s.addValue(group, arg.Value(i), sign)
			}
		}
		return
	}
	if len(arg.Scales) > 0 && !s.takesFewerDecimals(arg.Scale, rows.Rows) {
		s.addByScale(rows.Each(), arg, sign)
		return
	}
	switch lane := s.lane(-int(arg.Scale)); {
	case len(rows.Parts) > 0 && len(arg.Nulls) == 0 && arg.Magnitude()+bits.Len(uint(rows.Rows)) < 64:
		for _, part := range rows.Parts {
			if part.Rows == rows.Rows {
				lane[part.Group].add(kernel.Sum(arg.Ints), int64(part.Rows), sign)
			} else {
				lane[part.Group].add(kernel.SumMasked(arg.Ints, part.Mask), int64(part.Rows), sign)
			}
		}
	case len(arg.Nulls) == 0 && sign == Add:
		addEach(lane, rows.Each(), arg.Ints)
	default:
		for i, group := range rows.Each() {
			if !arg.IsNull(i) {
				lane[group].add(arg.Ints[i], 1, sign)
			}
		}
	}
}

func addEach(lane []cell, groups []int32, values []int64) {
	for i, x := range values[:len(groups)] {
		c := &lane[groups[i]]
		low, carry := bits.Add64(c.low, uint64(x), 0)
		c.low, c.high, c.rows = low, c.high+uint64(x>>63)+carry, c.rows+1
	}
}

// takesFewerDecimals reports whether a scale's lane may count rows of a lesser one: every group has that scale for good.
// It does not look if there are more groups than rows.
func (s *decimalSum) takesFewerDecimals(scale uint8, rows int) bool {
	return s.growsOnly && s.groups < rows && !slices.ContainsFunc(s.lane(-int(scale)), func(c cell) bool { return c.rows == 0 })
}

func (s *decimalSum) addByScale(groups []int32, arg *vec.Vector, sign Sign) {
	var byScale [vec.MaxScale + 1][]cell
	for i, group := range groups {
		if arg.IsNull(i) {
			continue
		}
		x, scale := arg.Scaled(i)
		if byScale[scale] == nil {
			byScale[scale] = s.lane(-int(scale))
		}
		byScale[scale][group].add(x, 1, sign)
	}
}

func (s *decimalSum) addValue(group int32, x vec.Value, sign Sign) {
	switch x.Text {
	case "":
		s.lane(-int(x.Scale))[group].add(x.Int, 1, sign)
	case "NaN":
		s.lane(nans)[group].add(0, 1, sign)
	case "Infinity":
		s.lane(infinities)[group].add(0, 1, sign)
	case "-Infinity":
		s.lane(negativeInfinities)[group].add(0, 1, sign)
	default:
		unsigned, negative := strings.CutPrefix(x.Text, "-")
		whole, fraction, _ := strings.Cut(unsigned, ".")
		s.lane(-len(fraction))[group].add(0, 1, sign)
		if negative {
			sign = -sign
		}
		for digits, unit := whole+fraction, -len(fraction); digits != ""; unit += vec.MaxScale {
			cut := max(len(digits)-vec.MaxScale, 0)
			limb, _ := strconv.ParseInt(digits[cut:], 10, 64) // These are at most 18 digits.
			s.lane(unit)[group].add(limb, 0, sign)
			digits = digits[:cut]
		}
	}
}

// finishPlain is finish for the usual case, of one lane whose totals fit. It reports false for others.
func (s *decimalSum) finishPlain(out *vec.Vector, groups []int32) bool {
	if len(s.units) != 1 || s.units[0] < -vec.MaxScale || s.units[0] > 0 || len(s.cells[0]) < s.groups || out.Len() > 0 {
		return false
	}
	sums, cells := out.ResetInts(out.Type, len(groups)), s.cells[0]
	for i, group := range groups {
		var fits bool
		if sums[i], fits = cells[group].int64(); !fits || cells[group].rows == 0 {
			out.Reset(out.Type)
			return false
		}
	}
	out.Scale = uint8(-s.units[0])
	return true
}

func (s *decimalSum) finish(out *vec.Vector, groups []int32) error {
	if s.finishPlain(out, groups) {
		return nil
	}
	var t total
	for _, group := range groups {
		s.read(&t, group)
		sum := t.decimal()
		if sum.Text != "" && out.Type.Kind != sqltype.Numeric {
			return outOfRange("bigint")
		}
		out.AppendValue(sum)
	}
	return nil
}

func (t *total) decimal() vec.Value {
	switch {
	case t.isNull():
		return vec.Null
	case math.IsNaN(t.special):
		return vec.Value{Text: "NaN"}
	case t.special > 0:
		return vec.Value{Text: "Infinity"}
	case t.special < 0:
		return vec.Value{Text: "-Infinity"}
	}
	last := slices.MinFunc(t.terms, func(a, b term) int { return a.unit - b.unit }).unit
	if sum, fits := t.inUnit(last); fits {
		return vec.Value{Int: sum, Scale: uint8(-last)}
	}
	var sum, part, power big.Int
	for _, term := range t.terms {
		power.Exp(big.NewInt(10), big.NewInt(int64(term.unit-last)), nil)
		sum.Add(&sum, part.Mul(term.big(&part), &power))
	}
	return vec.DecimalValue(apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(&sum), int32(last)))
}

// inUnit returns the total as a multiple of a power of ten that no term is finer than, if that needs no big numbers.
func (t *total) inUnit(unit int) (int64, bool) {
	var sum cell
	for _, term := range t.terms {
		x, fits := term.int64()
		if !fits || unit < -vec.MaxScale || term.unit > 0 {
			return 0, false
		}
		if x, fits = kernel.MulExact(x, vec.Pow10[term.unit-unit]); !fits {
			return 0, false
		}
		sum.add(x, 0, Add)
	}
	return sum.int64()
}
