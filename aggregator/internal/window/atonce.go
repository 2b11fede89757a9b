package window

import (
	"daybreak/internal/kernel"
	"daybreak/internal/vec"
)

// atOnce computes the usual aggregates for all rows together. It reports false for other calls.
func (l *layout) atOnce(c *Call, out *vec.Vector) (bool, error) {
	if c.Name != "" || c.Frame.Exclusion != NoOthers || !c.Slides(l.rows) {
		return false, nil
	}
	starts, ends := make([]int32, l.rows.Len), make([]int32, l.rows.Len)
	for p := range l.partitions(c) {
		c.Frame.edges(starts, &c.Frame.Start, p, 0)
		c.Frame.edges(ends, &c.Frame.End, p, 1)
	}
	return true, c.Slide(out, l.rows, starts, ends)
}

// edges is edge for each row of a partition.
func (f *Frame) edges(edges []int32, b *Bound, p *partition, past int) {
	at := cursor{p, p.start, 0}
	switch {
	case b.Unbounded:
		kernel.Fill(edges[p.start:p.end], int32(f.edge(b, at, past)))
	case f.Unit == Rows: // The offset is the same in all rows.
		distance := f.offset(b, at) + past
		for row := p.start; row < p.end; row++ {
			edges[row] = int32(min(max(row+distance, p.start), p.end))
		}
	default:
		for ; at.row < p.end; at.advance() {
			edges[at.row] = int32(f.edge(b, at, past))
		}
	}
}
