package aggfn

import (
	"math"
	"math/big"
	"slices"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/internal/builtin"
	"daybreak/internal/kernel"
	"daybreak/internal/vec"
)

// VectorSum adds arrays of floats element by element. Like Sum it is exact, and rounds once.
var VectorSum = combining(&Func{Name: "vector_sum", new: func(setting) accumulator { return &vectorSum{} }})

type vectorSum struct {
	groups []vectorTotal
	// huge adds the elements that could overflow a level, and those that are not finite.
	huge floatSum
	lost []float64
}

// vectorTotal is one group's sum.
type vectorTotal struct {
	// Each level adds up what rounding has left out of the one before. Most data needs two.
	levels [][]float64
	// lengths counts the rows by their number of elements.
	lengths []lengthCount
	// huge has the group in vectorSum.huge of each element that has had such a value.
	huge map[int]int32
}

type lengthCount struct{ length, rows int }

// noVector is the length of an array with NULLs or further dimensions.
const noVector = -1

func (s *vectorSum) grow(groups int) { s.groups = extended(s.groups, groups) }

func (s *vectorSum) add(rows *hashtab.Assignment, args []*vec.Vector, sign Sign) {
	for i, group := range rows.Each() {
		if args[0].IsNull(i) {
			continue
		}
		t := &s.groups[group]
		values, isVector := vec.FloatsOf(args[0].Bytes(i))
		if !isVector {
			t.count(noVector, int(sign))
			continue
		}
		if sign == Retract || !kernel.AreModerate(values) {
			values = s.moderate(t, values, sign)
		}
		s.addModerate(t, values)
		t.count(len(values), int(sign))
	}
}

func (t *vectorTotal) count(length, rows int) {
	at := slices.IndexFunc(t.lengths, func(c lengthCount) bool { return c.length == length })
	if at < 0 {
		t.lengths = append(t.lengths, lengthCount{length, rows})
	} else if t.lengths[at].rows += rows; t.lengths[at].rows == 0 {
		t.lengths = slices.Delete(t.lengths, at, at+1)
	}
	if len(t.lengths) == 0 {
		t.levels = nil
	}
}

// moderate accounts for the huge values, and returns what is left to add.
func (s *vectorSum) moderate(t *vectorTotal, values []float64, sign Sign) []float64 {
	s.lost = vec.Resize(s.lost, len(values))
	for i, x := range values {
		if s.lost[i] = x * float64(sign); !(math.Abs(x) < kernel.Huge) {
			var one hashtab.Assignment
			one.Set([]int32{s.hugeGroup(t, i)})
			s.huge.add(&one, []*vec.Vector{{Form: vec.Floats, Floats: []float64{x}}}, sign)
			s.lost[i] = 0
		}
	}
	return s.lost
}

func (s *vectorSum) hugeGroup(t *vectorTotal, element int) int32 {
	if t.huge == nil {
		t.huge = map[int]int32{}
	}
	if _, ok := t.huge[element]; !ok {
		t.huge[element] = int32(s.huge.groups)
		s.huge.grow(s.huge.groups + 1)
	}
	return t.huge[element]
}

func (s *vectorSum) addModerate(t *vectorTotal, values []float64) {
	s.lost = vec.Resize(s.lost, len(values))
	for level, more := 0, true; more; level, values = level+1, s.lost {
		t.levels = extended(t.levels, level+1)
		t.levels[level] = extended(t.levels[level], len(values))
		more = kernel.AddExactly(t.levels[level], values, s.lost)
	}
}

func (s *vectorSum) merge(other accumulator, into merger) {
	theirs := other.(*vectorSum)
	hugeInto := merger{to: slices.Repeat([]int32{-1}, theirs.huge.groups)}
	for from, to := range into.pairs {
		t, source := &s.groups[to], &theirs.groups[from]
		for _, c := range source.lengths {
			t.count(c.length, c.rows)
		}
		if t.levels == nil { // A view's partial state must stay the same bytes when its groups are renumbered.
			t.levels, source.levels = source.levels, nil
		}
		for _, level := range source.levels {
			s.addModerate(t, level)
		}
		for element, group := range source.huge {
			hugeInto.from, hugeInto.to[group] = append(hugeInto.from, group), s.hugeGroup(t, element)
		}
	}
	s.huge.merge(&theirs.huge, hugeInto)
}

func (s *vectorSum) finish(out *vec.Vector, groups []int32) error {
	for _, group := range groups {
		switch t := &s.groups[group]; {
		case len(t.lengths) == 0:
			out.AppendNull()
		case slices.ContainsFunc(t.lengths, func(c lengthCount) bool { return c.length == noVector }):
			return builtin.ErrNoVector
		case len(t.lengths) > 1:
			return builtin.ErrVectorLengths
		default:
			packed, sums := vec.PackFloats(out.Data, t.lengths[0].length)
			s.round(sums, t)
			out.EndBytes(packed)
		}
	}
	return nil
}

// round fills sums, which are zero. Two floats need no help: the processor rounds their exact sum.
func (s *vectorSum) round(sums []float64, t *vectorTotal) {
	var hard []int
	for depth, level := range t.levels {
		for i, x := range level[:min(len(level), len(sums))] {
			if sums[i] += x; depth > 1 && x != 0 {
				hard = append(hard, i)
			}
		}
	}
	for element := range t.huge {
		if element < len(sums) {
			hard = append(hard, element)
		}
	}
	slices.Sort(hard)
	for _, element := range slices.Compact(hard) {
		sums[element] = s.roundExactly(t, element)
	}
}

func (s *vectorSum) roundExactly(t *vectorTotal, element int) float64 {
	// ample is more bits than lie between the least float and any sum.
	const ample = 2200
	var huge total
	var exact, part big.Float
	if group, ok := t.huge[element]; ok {
		if s.huge.read(&huge, group); huge.special != 0 {
			return vec.FloatValue(huge.special).Float()
		}
	}
	huge.binary(&exact).SetPrec(ample)
	for _, level := range t.levels {
		if element < len(level) {
			exact.Add(&exact, part.SetFloat64(level[element]))
		}
	}
	x, _ := exact.Float64()
	return x
}
