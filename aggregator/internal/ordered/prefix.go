package ordered

import (
	"encoding/binary"
	"math"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// A row's prefix is a number that is not greater than that of any later row. That of a string has its next
// prefixBytes, and then a byte that says how many are left, so that it is never that of a NULL.
const prefixBytes = 7

func isBytewise(t *sqltype.Type) bool {
	return t.Kind == sqltype.UUID || t.Kind == sqltype.Bytea || t.Kind.IsText() && !t.Collation.IsLinguistic()
}

// flip has the bits to invert in a prefix.
func (k Key) flip() uint64 {
	if k.Descending {
		return math.MaxUint64
	}
	return 0
}

// setPrefixes is for strings that begin with the same skipped bytes.
func (k Key) setPrefixes(entries []entry, v *vec.Vector, skipped int) {
	switch flip := k.flip(); {
	case v.Form == vec.Ints:
		for i := range entries {
			entries[i].prefix = uint64(v.Ints[entries[i].row]) ^ 1<<63 ^ flip
		}
	case v.Form == vec.Floats:
		for i := range entries {
			bits := uint64(vec.FloatValue(v.Floats[entries[i].row] + 0).Int)
			entries[i].prefix = bits ^ (uint64(int64(bits)>>63) | 1<<63) ^ flip
		}
	case isBytewise(&v.Type):
		setBytes(entries, v, skipped, flip)
	case v.Type.Kind.IsText() && len(entries) > fewEntries:
		setRanks(entries, v, flip)
	default:
		for i := range entries {
			entries[i].prefix = 1
		}
	}
	for i := 0; i < len(entries) && len(v.Nulls) > 0; i++ {
		if v.Nulls[entries[i].row] {
			entries[i].prefix = Key{Descending: !k.NullsFirst}.flip()
		}
	}
}

// isWhole reports whether rows with this prefix are sure to be equal.
func (k Key) isWhole(prefix uint64, v *vec.Vector) bool {
	if mayBeNull := prefix == 0 || prefix == math.MaxUint64; v.Form < vec.Bytes {
		return len(v.Nulls) == 0 || !mayBeNull
	} else if mayBeNull {
		return true
	}
	return isBytewise(&v.Type) && byte(prefix^k.flip()) <= 1+prefixBytes
}

func text(v *vec.Vector, row int) []byte {
	switch {
	case v.IsNull(row):
		return nil
	case v.Type.Kind == sqltype.Bpchar:
		return vec.Unpadded(v.Bytes(row))
	default:
		return v.Bytes(row)
	}
}

func setBytes(entries []entry, v *vec.Vector, skipped int, flip uint64) {
	// Finding all of them first lets the processor overlap the cache misses.
	if v.Form == vec.Bytes && len(v.Data) > 0 {
		for i := range entries {
			entries[i].prefix = uint64(v.Data[min(int(v.Offsets[entries[i].row])+skipped, len(v.Data)-1)])
		}
	}
	for i := range entries {
		value := text(v, int(entries[i].row))
		value = value[min(skipped, len(value)):]
		var word uint64
		if cap(value) >= 8 {
			word = binary.BigEndian.Uint64(value[:8])
		} else {
			var padded [8]byte
			copy(padded[:], value)
			word = binary.BigEndian.Uint64(padded[:])
		}
		kept := ^(uint64(math.MaxUint64) >> (8 * uint(min(len(value), prefixBytes))))
		entries[i].prefix = (word&kept | uint64(1+min(len(value), prefixBytes+1))) ^ flip
	}
}

// setRanks is for text in a language's order, which is slow to compare. Each different string gets a sort key once.
func setRanks(entries []entry, v *vec.Vector, flip uint64) {
	var picked vec.Vector
	var assignment hashtab.Assignment
	picked.Gather(v, appendRows(nil, entries))
	groups, keys := hashtab.NewGroups(v.Type), vec.NewBatch(sqltype.Bytea.Type())
	groups.Assign(&assignment, []*vec.Vector{&picked}, len(entries))
	for ; keys.Len < groups.Keys.Len; keys.Len++ {
		keys.Cols[0].EndBytes(v.Type.Collation.AppendKey(keys.Cols[0].Data, text(groups.Keys.Cols[0], keys.Len)))
	}
	ranks := make([]uint64, keys.Len)
	for rank, group := range Sort(nil, Ascending(0), keys) {
		ranks[group] = uint64(rank + 1)
	}
	for i, group := range assignment.Each() {
		entries[i].prefix = ranks[group] ^ flip
	}
}
