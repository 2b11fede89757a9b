package hashtab

import (
	"math/bits"

	"daybreak/internal/kernel"
	"daybreak/internal/vec"
)

// Reports mostly group by a few flags, codes or small numbers. Such a batch is not hashed row by row: each row gets
// a small code for its combination of keys, and one example of each code is looked up.

// maxParts is the most combinations for which a pass over the batch for each beats one pass that scatters.
const maxParts = 8

// encode sets g.codes and returns their range, or 0 if the rows may have too many different keys for that to pay.
func (g *Groups) encode(keys []*vec.Vector, n int) int {
	combinations := 1
	for _, key := range keys {
		if key.Form != vec.Ints && key.Form != vec.Dict || len(key.Nulls) > 0 || n < 64 {
			return 0
		}
		var least, greatest int64
		if key.Form == vec.Dict {
			greatest = int64(key.Dict.Len() - 1)
		} else {
			least, greatest = kernel.Bounds(key.Ints)
		}
		if uint64(greatest-least) >= uint64(n/2/combinations) {
			return 0
		}
		values := greatest - least + 1
		g.codes, g.shifted = vec.Resize(g.codes, n), vec.Resize(g.shifted, n)
		if combinations == 1 {
			kernel.Unpack(g.codes, key.Ints, -least)
		} else {
			kernel.Scale(g.codes, g.codes, values)
			kernel.Unpack(g.shifted, key.Ints, -least)
			kernel.Add(g.codes, g.codes, g.shifted)
		}
		combinations *= int(values)
	}
	return combinations
}

func (g *Groups) assignParts(a *Assignment, keys []*vec.Vector, combinations int) {
	words := kernel.Words(a.Rows)
	g.mask, g.examples = vec.Resize(g.mask, combinations*words), g.examples[:0]
	for code := range combinations {
		mask := g.mask[code*words:][:words]
		kernel.SelectAll(mask, a.Rows)
		if combinations > 1 {
			kernel.KeepBetween(mask, g.codes, int64(code), int64(code))
		}
		for w, word := range mask {
			if word != 0 {
				a.Parts = append(a.Parts, Part{Mask: mask, Rows: kernel.Count(mask)})
				g.examples = append(g.examples, int32(w*64+bits.TrailingZeros64(word)))
				break
			}
		}
	}
	for i, group := range g.lookUpExamples(keys) {
		a.Parts[i].Group = group
	}
}

func (g *Groups) assignCodes(a *Assignment, keys []*vec.Vector, combinations int) {
	g.byCode, g.examples = vec.Resize(g.byCode, combinations), g.examples[:0]
	clear(g.byCode)
	for row, code := range g.codes {
		g.byCode[code] = int32(row) + 1
	}
	for _, row := range g.byCode {
		if row > 0 {
			g.examples = append(g.examples, row-1)
		}
	}
	for i, group := range g.lookUpExamples(keys) {
		g.byCode[g.codes[g.examples[i]]] = group
	}
	a.each = vec.Resize(a.each, a.Rows)
	for row, code := range g.codes {
		a.each[row] = g.byCode[code]
	}
}

func (g *Groups) lookUpExamples(keys []*vec.Vector) []int32 {
	for c, key := range keys {
		g.exampleKeys.Column(c).Gather(key, g.examples)
	}
	g.exampleGroups = g.lookUp(g.exampleGroups, g.exampleKeys.Cols, len(g.examples))
	return g.exampleGroups
}
