package store

import "daybreak/internal/kernel"

// Bounds returns two integers between which all of a column's lie in the chunk of a slot. The first is the greater if
// it has no rows. It reports false if it may have a NULL.
func (s *Snapshot) Bounds(slot, column int) (least, greatest int64, ok bool) {
	if s.chunk(slot) == nil {
		return 1, 0, true
	}
	c := &s.chunk(slot).columns[column]
	if c.packed != nil {
		least, greatest = c.packed.bounds()
	} else {
		least, greatest = kernel.Bounds(c.Ints)
	}
	return least, greatest, len(c.Nulls) == 0
}

func (p *packedAs[T]) bounds() (least, greatest int64) { return p.least, p.greatest }
