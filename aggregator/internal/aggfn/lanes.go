package aggfn

import (
	"math"
	"math/big"
	"math/bits"
	"slices"

	"daybreak/internal/sqlstate"
)

// lanes is what every sum is made of. A value is split into integers, each of which goes to the lane for its unit,
// such as a power of ten. Adding within a lane is exact, and the lanes are combined only to finish. Real data
// uses a lane or two, and only lanes in use take memory.
type lanes struct {
	groups int
	units  []int
	cells  [][]cell
	// hints has, by the last bits of a unit, the lane that was last wanted for such a one.
	hints [8]int
}

// These lanes only count.
const (
	nans = math.MinInt32 + iota
	infinities
	negativeInfinities
	negativeZeros
)

// cell is a 128-bit total, and a number of rows.
type cell struct {
	low, high uint64
	rows      int64
}

func (c *cell) add(x, rows int64, sign Sign) { c.addWide(uint64(x), uint64(x>>63), rows, sign) }

func (c *cell) addWide(low, high uint64, rows int64, sign Sign) {
	negate := uint64(sign >> 63)
	var carry uint64
	c.low, carry = bits.Add64(c.low, low^negate, negate&1)
	c.high, _ = bits.Add64(c.high, high^negate, carry)
	c.rows += rows * int64(sign)
}

// int64 returns the total, and whether it fits.
func (c *cell) int64() (int64, bool) { return int64(c.low), int64(c.high) == int64(c.low)>>63 }

func (c *cell) big(z *big.Int) *big.Int {
	var low big.Int
	return z.Add(z.Lsh(z.SetInt64(int64(c.high)), 64), low.SetUint64(c.low))
}

func (l *lanes) grow(groups int) { l.groups = groups }

func (l *lanes) reset() {
	l.groups = 0
	for i := range l.cells {
		l.cells[i] = l.cells[i][:0]
	}
}

// lane returns the cell of each group for a unit.
func (l *lanes) lane(unit int) []cell {
	for i, u := range l.units {
		if u == unit {
			if len(l.cells[i]) < l.groups {
				l.cells[i] = extended(l.cells[i], l.groups)
			}
			return l.cells[i]
		}
	}
	l.units, l.cells = append(l.units, unit), append(l.cells, nil)
	return l.lane(unit)
}

// cell is lane for one group. Rows may well alternate between lanes, so it takes no branch that depends on which.
func (l *lanes) cell(unit int, group int32) *cell {
	i := l.hints[unit&7]
	if i >= len(l.units) || l.units[i] != unit || int(group) >= len(l.cells[i]) {
		l.lane(unit)
		i = slices.Index(l.units, unit)
		l.hints[unit&7] = i
	}
	return &l.cells[i][group]
}

func (l *lanes) all() *lanes { return l }

func (l *lanes) merge(other accumulator, into merger) {
	theirs := other.(interface{ all() *lanes }).all()
	for i, unit := range theirs.units {
		ours, cells := l.lane(unit), theirs.cells[i]
		for from, to := range into.pairs {
			if from < len(cells) {
				ours[to].addWide(cells[from].low, cells[from].high, cells[from].rows, Add)
			}
		}
	}
}

// term is a cell with its unit.
type term struct {
	cell
	unit int
}

// total is what the lanes hold for one group.
type total struct {
	// terms are the cells that are not empty.
	terms []term
	// special is NaN or an infinity if that decides the sum, and otherwise zero.
	special       float64
	negativeZeros int64
	sum, part     big.Int
}

func (t *total) isNull() bool { return len(t.terms) == 0 && t.special == 0 && t.negativeZeros == 0 }

func (l *lanes) read(t *total, group int32) {
	t.terms, t.special, t.negativeZeros = t.terms[:0], 0, 0
	for i, cells := range l.cells {
		if int(group) >= len(cells) || cells[group] == (cell{}) {
			continue
		}
		switch unit := l.units[i]; unit {
		case nans:
			t.special = math.NaN()
		case infinities:
			t.special += math.Inf(1)
		case negativeInfinities:
			t.special += math.Inf(-1)
		case negativeZeros:
			t.negativeZeros = cells[group].rows
		default:
			t.terms = append(t.terms, term{cells[group], unit})
		}
	}
}

func outOfRange(what string) error {
	return sqlstate.NumericValueOutOfRange.Errorf("%s out of range", what)
}
