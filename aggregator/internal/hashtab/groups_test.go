package hashtab

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

func TestKeysThatHashAlikeStayApart(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	types := []sqltype.Type{sqltype.Int8.Type(), sqltype.Text.Type()}
	g, known := NewGroups(types...), map[[2]int]int32{}
	for range 30 {
		b := vec.NewBatch(types...)
		var keys [][2]int
		var hashes []uint64
		for range 1 + r.IntN(100) {
			key := [2]int{r.IntN(30), r.IntN(30)}
			b.Cols[0].AppendInt(int64(key[0]))
			b.Cols[1].AppendString(strconv.Itoa(key[1]))
			keys, hashes = append(keys, key), append(hashes, uint64(key[0]+key[1])<<58)
		}
		groups := make([]int32, len(hashes))
		g.lookUpHashed(groups, b.Cols, hashes)
		for row, group := range groups {
			if before, ok := known[keys[row]]; ok && before != group || !vec.EqualRows(g.Keys.Cols, int(group), b.Cols, row) {
				t.Fatalf("%v is put in group %d", keys[row], group)
			}
			known[keys[row]] = group
		}
	}
	if g.Keys.Len != len(known) {
		t.Errorf("%d groups for %d keys", g.Keys.Len, len(known))
	}
}
