package hashtab

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

func TestMultimapMatchesAModel(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var m Multimap
	model := map[uint64][]int32{}
	for row := range int32(50_000) {
		// Hashes that differ only in low bits of the tag crowd into the same slots, and those near the top wrap around.
		hash := uint64(r.IntN(300))<<32 | uint64(r.IntN(4)*85)<<56
		rows := model[hash]
		if row%100 == 0 {
			m.Trim(new(sync.Mutex))
		}
		switch action := r.IntN(5); {
		case len(rows) == 0 || action < 2:
			m.Add(hash, row)
			rows = slices.Insert(rows, 0, row)
		case action == 2:
			at := r.IntN(len(rows))
			demoted := rows[at]
			m.Demote(hash, demoted)
			rows = append(slices.Delete(rows, at, at+1), demoted)
		default:
			at := r.IntN(len(rows))
			m.Remove(hash, rows[at])
			rows = slices.Delete(rows, at, at+1)
		}
		model[hash] = rows
		if got := slices.Collect(m.From(m.Firsts(nil, []uint64{hash})[0])); !slices.Equal(got, rows) {
			t.Fatalf("after step %d: %v, want %v", row, got, rows)
		}
	}
}

func TestGroupsNumberEachKeyOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	number, text := sqltype.Int4.Type(), sqltype.Bpchar.Type()
	entries := vec.Of(text, vec.Value{Text: "a"}, vec.Value{Text: "b"}, vec.Value{Text: "a "})
	groups, model := NewGroups(number, text), map[[2]vec.Value]int32{}
	var rows Assignment
	for range 200 {
		// The sizes and spreads reach the parts, the codes and the plain look-up.
		n, spread, nulls := 1+r.IntN(500), []int64{1, 2, 30, 10_000}[r.IntN(4)], r.IntN(5) == 0
		numbers, texts := vec.New(number), new(vec.Vector)
		for i := range texts.ResetDict(entries, n) {
			if texts.Ints[i] = r.Int64N(3); nulls && r.IntN(9) == 0 {
				numbers.AppendNull()
			} else {
				numbers.AppendInt(r.Int64N(spread) - 1)
			}
		}
		groups.Assign(&rows, []*vec.Vector{numbers, texts}, n)
		for i, group := range rows.Each() {
			key := [2]vec.Value{numbers.Value(i), {Text: string(vec.Unpadded(texts.Bytes(i)))}}
			if known, ok := model[key]; ok && known != group {
				t.Fatalf("%v is group %d and group %d", key, known, group)
			}
			model[key] = group
		}
		if groups.Keys.Len != len(model) {
			t.Fatalf("%d groups for %d keys", groups.Keys.Len, len(model))
		}
	}
}
