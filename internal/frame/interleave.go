package frame

import (
	"cmp"
	"container/heap"

	"daybreak/internal/vec"
)

// interleavedRows is about the most rows of one result of Interleave. Its inputs can be freed as it goes.
const interleavedRows = 4 * vec.BatchSize

// Interleave undoes a Spread. It takes a table's changes from several partitions, and returns them in the source's
// order, with each Truncate once, and a moved row as an update again if both its halves are there. It empties parts.
func Interleave(t *Table, parts []*Changes) (merged []*Changes) {
	var fronts fronts
	for i, c := range parts {
		if parts[i] = nil; len(c.Ops) > 0 {
			fronts = append(fronts, pick{c, 0})
		}
	}
	heap.Init(&fronts)
	var picks []pick
	for len(fronts) > 0 {
		next := fronts[0]
		if fronts[0].row++; fronts[0].row == len(next.Ops) {
			fronts[0], fronts[len(fronts)-1] = fronts[len(fronts)-1], pick{}
			fronts = fronts[:len(fronts)-1]
		}
		if len(fronts) > 1 {
			heap.Fix(&fronts, 0)
		}
		isTwin := len(picks) > 0 && picks[len(picks)-1].compare(next) == 0
		if !isTwin && len(picks) >= interleavedRows {
			merged, picks = append(merged, assemble(t, picks)), picks[:0]
		}
		if !isTwin || next.op() != Truncate {
			picks = append(picks, next)
		}
	}
	if len(picks) > 0 {
		merged = append(merged, assemble(t, picks))
	}
	return merged
}

// pick is a row of some changes.
type pick struct {
	*Changes
	row int
}

func (p pick) op() Op { return p.Ops[p.row] }

// compare is 0 for the rows that one change of the source has become.
func (p pick) compare(q pick) int {
	if a, b := p.LSNs[p.row], q.LSNs[q.row]; a != b {
		return cmp.Compare(a, b)
	}
	return cmp.Compare(p.Ordinals[p.row], q.Ordinals[q.row])
}

// fronts is a heap of each part's next row. It only shrinks, and not through Pop, which would allocate.
type fronts []pick

func (f fronts) Len() int      { return len(f) }
func (f fronts) Swap(i, j int) { f[i], f[j] = f[j], f[i] }
func (fronts) Push(any)        {}
func (fronts) Pop() any        { return nil }

func (f fronts) Less(i, j int) bool {
	order := f[i].compare(f[j])
	return order < 0 || order == 0 && f[i].op() == Delete
}

func assemble(t *Table, picks []pick) *Changes {
	n := len(picks)
	c := &Changes{Table: t.ID, Rows: vec.NewBatch(t.Types()...),
		Ops: make([]Op, n), LSNs: make([]LSN, n), Ordinals: make([]uint64, n), Times: make([]int64, n)}
	c.Rows.Len = n
	for i, p := range picks {
		c.Ops[i], c.LSNs[i], c.Ordinals[i], c.Times[i] = p.op(), p.LSNs[p.row], p.Ordinals[p.row], p.Times[p.row]
		if i > 0 && c.Ops[i] == Insert && c.Ops[i-1] == Delete && p.compare(picks[i-1]) == 0 {
			c.Ops[i-1], c.Ops[i] = Before, Update
		}
		for column, flags := range p.Unchanged {
			if len(flags) > 0 && flags[p.row] {
				c.flagUnchanged(column, i)
			}
		}
	}
	for column, v := range c.Rows.Cols {
		v.Reserve(n)
		for _, p := range picks {
			v.AppendRow(p.Rows.Cols[column], p.row)
		}
	}
	return c
}

func (c *Changes) flagUnchanged(column, row int) {
	if c.Unchanged == nil {
		c.Unchanged = make([][]bool, len(c.Rows.Cols))
	}
	if c.Unchanged[column] == nil {
		c.Unchanged[column] = make([]bool, c.Rows.Len)
	}
	c.Unchanged[column][row] = true
}
