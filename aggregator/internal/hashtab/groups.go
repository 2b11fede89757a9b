package hashtab

import (
	"runtime"

	"daybreak/internal/kernel"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Groups numbers distinct keys, those of one batch after those of the one before. NULLs are not distinct from each other.
type Groups struct {
	table
	// Keys has the key of group i in row i.
	Keys *vec.Batch
	// identifying is how many of its columns, from the first, tell the groups apart.
	identifying int
	dense       denseKeys

	firsts, unlike []int32
	found          vec.Vector
	hashes         []uint64
	codes, shifted []int64
	mask           []uint64
	examples       []int32
	exampleKeys    vec.Batch
	exampleGroups  []int32
	byCode         []int32
}

// NewGroups returns an empty set of keys with these types.
func NewGroups(types ...sqltype.Type) *Groups {
	return &Groups{Keys: vec.NewBatch(types...), identifying: len(types)}
}

// Depend promises that the last n columns of the keys follow from the others, so that they need not be compared.
func (g *Groups) Depend(n int) { g.identifying -= n }

// Reset forgets all groups, and keeps their memory.
func (g *Groups) Reset() {
	g.Keys.Reset()
	g.used = 0
	clear(g.slots)
	clear(g.dense.groups)
}

// IsHashed reports whether keys are found by their hashes, for want of a quicker way.
func (g *Groups) IsHashed() bool { return g.dense.groups == nil }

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

// Assign finds or makes the group of each of n rows.
func (g *Groups) Assign(a *Assignment, keys []*vec.Vector, n int) {
	a.Rows, a.Parts, a.each = n, a.Parts[:0], a.each[:0]
	switch combinations := g.encode(keys[:g.identifying], n); {
	case combinations == 0:
		a.each = g.lookUp(a.each, keys, n, nil)
	case combinations <= maxParts:
		g.assignParts(a, keys, combinations)
	default:
		g.assignCodes(a, keys, combinations)
	}
}

// AssignHashed is Assign for rows whose identifying keys have these hashes.
func (g *Groups) AssignHashed(a *Assignment, keys []*vec.Vector, hashes []uint64) {
	a.Rows, a.Parts, a.each = len(hashes), a.Parts[:0], g.lookUp(a.each, keys, len(hashes), hashes)
}

// fewRows are quicker to look up one by one.
const fewRows = 16

func (g *Groups) lookUp(groups []int32, keys []*vec.Vector, n int, hashes []uint64) []int32 {
	groups = vec.Resize(groups, n)
	if g.useArray(keys[:g.identifying], n) {
		known := g.Keys.Len
		g.lookUpInArray(groups, keys[0].Ints[:n])
		g.appendDependent(keys, groups, known)
		return groups
	}
	if hashes == nil {
		g.hashes = vec.Hash(g.hashes, keys[:g.identifying], n)
		hashes = g.hashes
	}
	g.reserve(n + g.used/2) // A search for a new key is long in a table that is more than half full.
	runtime.KeepAlive(g.warm(hashes))
	if n <= fewRows {
		for row, hash := range hashes {
			groups[row] = g.find(keys, row, hash)
		}
		return groups
	}
	// Nearly always the first group with a row's hash is its own, which is checked a column at a time.
	g.guess(groups, hashes)
	g.Keys.AppendRows(&vec.Batch{Cols: keys}, g.firsts)
	g.unlike = g.unlike[:0]
	for c := 0; c < g.identifying && len(g.firsts) < n; c++ {
		g.found.Gather(g.Keys.Cols[c], groups)
		g.unlike = vec.AppendUnequal(g.unlike, &g.found, keys[c])
	}
	for _, row := range g.unlike {
		groups[row] = g.find(keys, int(row), hashes[row])
	}
	return groups
}

// guess goes by the hashes alone, and lists in g.firsts the rows that begin a group.
func (g *Groups) guess(groups []int32, hashes []uint64) {
	t, firsts := g.table, g.firsts[:0]
	for row, hash := range hashes {
		at, group := t.seek(hash, t.home(hash))
		if group == none {
			group, firsts = int32(g.Keys.Len+len(firsts)), append(firsts, int32(row))
			t.set(at, hash, group)
		}
		groups[row] = group
	}
	g.firsts, g.used = firsts, g.used+len(firsts)
}

func (g *Groups) find(keys []*vec.Vector, row int, hash uint64) int32 {
	at, group := g.seek(hash, g.home(hash))
	for group != none && !vec.EqualRows(g.Keys.Cols[:g.identifying], int(group), keys, row) {
		at, group = g.seek(hash, at+1)
	}
	if group == none {
		group = int32(g.Keys.Len)
		g.add(at, hash, group)
		for c, own := range g.Keys.Cols {
			own.Reserve(1)
			own.AppendRow(keys[c], row)
		}
		g.Keys.Len++
	}
	return group
}

// appendDependent completes the keys of the groups that a batch has added to those known.
func (g *Groups) appendDependent(keys []*vec.Vector, groups []int32, known int) {
	if g.identifying == len(keys) || g.Keys.Len == known {
		return
	}
	g.firsts = g.firsts[:0]
	for row, group := range groups {
		if int(group) == known+len(g.firsts) {
			g.firsts = append(g.firsts, int32(row))
		}
	}
	for c := g.identifying; c < len(keys); c++ {
		g.Keys.Cols[c].AppendRows(keys[c], g.firsts)
	}
}
