package aggfn

import (
	"bytes"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/internal/vec"
)

type counter struct{ counts []int64 }

func (c *counter) grow(groups int) { c.counts = extended(c.counts, groups) }

func (c *counter) reset() { c.counts = c.counts[:0] }

func (c *counter) add(rows *hashtab.Assignment, args []*vec.Vector, sign Sign) {
	hasNulls := len(args) > 0 && len(args[0].Nulls) > 0
	if len(rows.Parts) > 0 && !hasNulls {
		for _, part := range rows.Parts {
			c.counts[part.Group] += int64(part.Rows) * int64(sign)
		}
		return
	}
	counts := c.counts
	switch {
	case !hasNulls:
		for _, group := range rows.Each() {
			counts[group] += int64(sign)
		}
	case len(rows.Parts) == 1:
		counts[rows.Parts[0].Group] += int64(bytes.Count(vec.Raw(args[0].Nulls), []byte{0})) * int64(sign)
	default:
		isNull := vec.Raw(args[0].Nulls)
		for i, group := range rows.Each() {
			counts[group] += int64(1-isNull[i]) * int64(sign)
		}
	}
}

func (c *counter) merge(other accumulator, into merger) {
	counts := other.(*counter).counts
	for from, to := range into.pairs {
		c.counts[to] += counts[from]
	}
}

func (c *counter) finish(out *vec.Vector, groups []int32) error {
	out.Ints = vec.AppendGathered(out.Ints, c.counts, groups)
	return nil
}

// countSum adds counts. Unlike other sums, that of none is zero.
type countSum struct{ counter }

func (c *countSum) add(rows *hashtab.Assignment, args []*vec.Vector, sign Sign) {
	for i, group := range rows.Each() {
		c.counts[group] += args[0].Ints[i] * int64(sign)
	}
}

func (c *countSum) merge(other accumulator, into merger) {
	c.counter.merge(&other.(*countSum).counter, into)
}
