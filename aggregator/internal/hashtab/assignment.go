package hashtab

import (
	"daybreak/internal/kernel"
	"daybreak/internal/vec"
)

// Assignment says which group each row of a batch belongs to.
type Assignment struct {
	Rows int
	// Parts has the rows group by group, if there are very few groups. Otherwise it is empty.
	Parts []Part
	// each is computed from Parts when it is first wanted.
	each []int32
	all  []uint64
}

// Part is the rows of one group.
type Part struct {
	Group int32
	Mask  []uint64
	Rows  int
}

// Set puts row i in groups[i].
func (a *Assignment) Set(groups []int32) {
	a.Rows, a.Parts, a.each = len(groups), a.Parts[:0], append(a.each[:0], groups...)
}

// SetAll puts n rows in one group.
func (a *Assignment) SetAll(n int, group int32) {
	a.all = vec.Resize(a.all, kernel.Words(n))
	kernel.SelectAll(a.all, n)
	a.Rows, a.Parts, a.each = n, append(a.Parts[:0], Part{group, a.all, n}), a.each[:0]
}

// Each returns the group of each row.
func (a *Assignment) Each() []int32 {
	if len(a.each) == 0 {
		a.each = vec.Resize(a.each, a.Rows)
		var rows [64 + kernel.Slack]int32
		for i, part := range a.Parts {
			if i == 0 { // The other parts overwrite their own rows.
				kernel.Fill(a.each, part.Group)
				continue
			}
			for w := range part.Mask {
				kernel.Rows(rows[:], part.Mask[w:w+1], w*64)
				for _, row := range rows[:kernel.Count(part.Mask[w:w+1])] {
					a.each[row] = part.Group
				}
			}
		}
	}
	return a.each
}
