package vec

import (
	"math/rand/v2"
	"slices"
	"testing"

	"daybreak/internal/sqltype"
)

func TestUUIDsHashCompareAndCopyAlikeInEveryForm(t *testing.T) {
	const n = 20
	r := rand.New(rand.NewPCG(1, 1))
	some := func(of int) (rows []int32) {
		for range n {
			rows = append(rows, r.Int32N(int32(of)))
		}
		return rows
	}
	// It is a slice or a dictionary, with a NULL among its rows, only among its entries, or nowhere.
	random := func() *Vector {
		var all, part, gathered Vector
		all.Reset(sqltype.UUID.Type())
		for range n + 2 {
			var id [uuidSize]byte
			if id[r.IntN(uuidSize)] = byte(r.IntN(2)); r.IntN(40) == 0 {
				all.AppendNull()
			} else {
				all.AppendBytes(id[:])
			}
		}
		if part.Slice(&all, 1, n+1); r.IntN(2) == 0 {
			return &part
		}
		if gathered.Gather(&part, some(n)); !slices.Contains(gathered.Nulls, true) {
			gathered.Nulls = nil
		}
		return &gathered
	}
	for range 2000 {
		a, b, rows := random(), random(), some(n)
		hashes, equal, unequal := Hash(nil, []*Vector{a}, n), SelectEqual(nil, a, b), AppendUnequal([]int32{-1}, a, b)
		copied := New(a.Type)
		copied.AppendRows(b, rows)
		copied.AppendRows(a, rows)
		for i := range n {
			isEqual := a.Value(i) == b.Value(i)
			if hashes[i] != mix(0, a.hashKey(i)) || slices.Contains(equal, int32(i)) != isEqual || slices.Contains(unequal, int32(i)) == isEqual {
				t.Fatalf("%v and %v compare or hash wrongly", a.Value(i), b.Value(i))
			}
			if copied.Value(i) != b.Value(int(rows[i])) || copied.Value(n+i) != a.Value(int(rows[i])) {
				t.Fatalf("row %d was copied wrongly", rows[i])
			}
		}
	}
}
