package hashtab

import (
	"math"

	"daybreak/internal/kernel"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Groups by one integer are found in an array instead of the hash table, for as long as their keys lie close together.

const (
	// slotsPerGroup is how thinly the array may be filled.
	slotsPerGroup = 24
	// minDense is the number of groups from which the hash table is slow enough for an array to pay.
	minDense = 64
)

// denseKeys has one more than the group of each key from base on, or 0.
type denseKeys struct {
	base   int64
	groups []int32
	// retry is the number of groups at which to see again whether an array would do.
	retry int
}

// useArray reports whether the array has a slot for each of the keys. It moves the groups there, or back, if need be.
func (g *Groups) useArray(keys []*vec.Vector, n int) bool {
	d, known := &g.dense, g.Keys.Len
	if d.groups == nil && (known < max(d.retry, minDense) || len(keys) != 1) {
		return false
	}
	key, own := keys[0], g.Keys.Cols[0]
	if key.Form == vec.Ints && key.Type.Kind != sqltype.Numeric && len(key.Nulls)+len(own.Nulls) == 0 {
		least, greatest := kernel.Bounds(key.Ints[:n])
		if d.groups != nil && least >= d.base && uint64(greatest-d.base) < uint64(len(d.groups)) {
			return true
		}
		if d.cover(own.Ints, least, greatest) {
			g.table = table{}
			return true
		}
	}
	if d.retry = 2 * known; d.groups != nil {
		d.groups = nil
		g.reserve(known)
		for group, hash := range vec.Hash(nil, g.Keys.Cols[:1], known) {
			g.add(g.free(hash), hash, int32(group))
		}
	}
	return false
}

// cover makes an array for the known keys and those between two more, unless it would be too empty.
func (d *denseKeys) cover(known []int64, least, greatest int64) bool {
	knownLeast, knownGreatest := kernel.Bounds(known)
	first, last := min(least, knownLeast), max(greatest, knownGreatest)
	span := uint64(last - first)
	if span > uint64(max(slotsPerGroup*len(known), len(d.groups)/4)) || first < math.MinInt64/2 || last > math.MaxInt64/2 {
		return false
	}
	// Keys that come in order go on in the same direction.
	d.base = first - int64(span/16)
	if len(known) > 0 && (least < knownLeast-int64(span/16) || d.groups != nil && least < knownLeast) {
		d.base = first - int64(span/2)
	}
	d.groups = vec.Resize(d.groups, max(int(last+int64(span)-d.base+1), len(d.groups)))
	clear(d.groups)
	for group, key := range known {
		d.groups[key-d.base] = int32(group) + 1
	}
	return true
}

// lookUpInArray takes no branch on whether a key is new, which could not be predicted.
func (g *Groups) lookUpInArray(groups []int32, keys []int64) {
	slots, base, own := g.dense.groups, g.dense.base, g.Keys.Cols[0]
	known, groups := vec.Grow(own.Ints, len(keys))[:len(own.Ints)+len(keys)], groups[:len(keys)]
	count := int32(len(own.Ints))
	for i, key := range keys {
		slot := slots[key-base]
		isNew := (slot - 1) >> 31
		known[count] = key
		count -= isNew
		slot |= count & isNew
		slots[key-base], groups[i] = slot, slot-1
	}
	own.Ints, own.Bits, g.Keys.Len = known[:count], 0, int(count)
}
