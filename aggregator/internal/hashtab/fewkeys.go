package hashtab

import (
	"math/bits"
	"slices"

	"daybreak/internal/kernel"
	"daybreak/internal/vec"
)

// Reports mostly group by a few flags, codes or small numbers. Such a batch is not hashed row by row: each combination
// of keys gets a mask of its rows, or a small code, and one example of each is looked up.

// maxParts is the most combinations for which a pass over the batch for each beats one pass that scatters.
const maxParts = 8

// span is the values that a key may have in a batch.
type span struct {
	least  int64
	values int
}

// survey sets g.spans and counts their combinations. It returns 0 if they are too many for codes to pay.
func (g *Groups) survey(keys []*vec.Vector, n int) int {
	combinations := 1
	g.spans = g.spans[:0]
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
		values := int(greatest-least) + 1
		g.spans, combinations = append(g.spans, span{least, values}), combinations*values
	}
	return combinations
}

// divide gives each combination a mask of its rows. Each value of a key but the least takes its rows out of the masks so far.
func (g *Groups) divide(keys []*vec.Vector, n, combinations int) []uint64 {
	words := kernel.Words(n)
	g.mask = vec.Resize(g.mask, (combinations+1)*words)
	matching, masks := g.mask[:words], g.mask[words:2*words]
	kernel.SelectAll(masks, n)
	for k, span := range g.spans {
		divided := masks
		for i := 1; i < span.values; i++ {
			kernel.SelectAll(matching, n)
			kernel.KeepBetween(matching, keys[k].Ints, span.least+int64(i), span.least+int64(i))
			for mask := range slices.Chunk(divided, words) {
				for w, word := range matching {
					masks = append(masks, mask[w]&word)
					mask[w] &^= word
				}
			}
		}
	}
	return masks
}

func (g *Groups) assignParts(a *Assignment, keys []*vec.Vector, combinations int) {
	g.examples = g.examples[:0]
	for mask := range slices.Chunk(g.divide(keys, a.Rows, combinations), kernel.Words(a.Rows)) {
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

// encode sets g.codes.
func (g *Groups) encode(keys []*vec.Vector, n int) {
	g.codes, g.shifted = vec.Resize(g.codes, n), vec.Resize(g.shifted, n)
	kernel.Unpack(g.codes, keys[0].Ints, -g.spans[0].least)
	for k, span := range g.spans[1:] {
		kernel.Scale(g.codes, g.codes, int64(span.values))
		kernel.Unpack(g.shifted, keys[k+1].Ints, -span.least)
		kernel.Add(g.codes, g.codes, g.shifted)
	}
}

func (g *Groups) assignCodes(a *Assignment, keys []*vec.Vector, combinations int) {
	g.encode(keys, a.Rows)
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
