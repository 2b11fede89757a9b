package hashtab

import (
	"slices"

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
	spans          []span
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

// Assign finds or makes the group of each of n rows.
func (g *Groups) Assign(a *Assignment, keys []*vec.Vector, n int) {
	a.Rows, a.Parts, a.each = n, a.Parts[:0], a.each[:0]
	switch combinations := g.survey(keys[:g.identifying], n); {
	case combinations == 0:
		a.each = g.lookUp(a.each, keys, n)
	case combinations <= maxParts:
		g.assignParts(a, keys, combinations)
	default:
		g.assignCodes(a, keys, combinations)
	}
}

// fewRows are quicker to look up one by one.
const fewRows = 16

func (g *Groups) lookUp(groups []int32, keys []*vec.Vector, n int) []int32 {
	groups = vec.Resize(groups, n)
	if g.useArray(keys[:g.identifying], n) {
		known := g.Keys.Len
		g.lookUpInArray(groups, keys[0].Ints[:n])
		g.appendDependent(keys, groups, known)
		return groups
	}
	g.hashes = vec.Hash(g.hashes, keys[:g.identifying], n)
	g.lookUpHashed(groups, keys, g.hashes)
	return groups
}

func (g *Groups) lookUpHashed(groups []int32, keys []*vec.Vector, hashes []uint64) {
	n := len(hashes)
	g.reserve(n + g.used/2) // A search for a new key is long in a table that is more than half full.
	if n <= fewRows {
		arePlain := slices.EqualFunc(g.Keys.Cols[:g.identifying], keys[:g.identifying], vec.ArePlain)
		for row, hash := range hashes {
			groups[row] = g.find(keys, row, hash, arePlain)
		}
		return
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
		groups[row] = g.find(keys, int(row), hashes[row], false)
	}
}

// guess goes by the hashes alone, and lists in g.firsts the rows that begin a group.
func (g *Groups) guess(groups []int32, hashes []uint64) {
	g.glance(groups, hashes)
	g.firsts = missed(g.firsts, groups)
	t, firsts := g.table, g.firsts[:0]
	for _, row := range g.firsts {
		hash := hashes[row]
		at, group := t.seek(hash, t.home(hash))
		if group == none {
			group, firsts = int32(g.Keys.Len+len(firsts)), append(firsts, row)
			t.set(at, hash, group)
		}
		groups[row] = group
	}
	g.firsts, g.used = firsts, g.used+len(firsts)
}

func (g *Groups) find(keys []*vec.Vector, row int, hash uint64, arePlain bool) int32 {
	same := vec.EqualRows
	if arePlain {
		same = equalInts
	}
	at, group := g.seek(hash, g.home(hash))
	for group != none && !same(g.Keys.Cols[:g.identifying], int(group), keys, row) {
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

func equalInts(a []*vec.Vector, i int, b []*vec.Vector, j int) bool {
	for c, v := range a {
		if v.Ints[i] != b[c].Ints[j] {
			return false
		}
	}
	return true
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
