package hashtab

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

func integers(r *rand.Rand, n int, base, span int64, nullEvery int) *vec.Vector {
	v := vec.New(sqltype.Int8.Type())
	for range n {
		if v.AppendInt(base + r.Int64N(span)); nullEvery > 0 && r.IntN(nullEvery) == 0 {
			v.AppendNull()
		}
	}
	return v
}

func TestDirectFindsEachKeysRows(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for range 200 {
		base, span := []int64{0, -70, math.MinInt64, math.MaxInt64 - 1e6}[r.IntN(4)], []int64{1, 64, 300, 1e6}[r.IntN(4)]
		built, probing := integers(r, 1+r.IntN(200), base, span, r.IntN(2)*5), integers(r, 300, base-100, span+200, r.IntN(2)*5)
		probing.AppendAll(built)
		d, got := NewDirect(NewKeySet(built), built), map[int32][]int32{}
		present := d.Select(nil, probing)
		places := d.Places(nil, probing, present)
		isUnique, sifted := d.OnlyRows(places), NewSieve(built).Select(nil, probing)
		for i, row := range present {
			if got[row] = places[i : i+1]; !isUnique {
				got[row] = d.Rows(places[i])
			}
		}
		for row := range probing.Len() {
			want := slices.DeleteFunc(knownRows(built), func(other int32) bool { return !vec.Equal(built, int(other), probing, row) })
			if !slices.Equal(got[int32(row)], want) || len(want) > 0 && !slices.Contains(sifted, int32(row)) {
				t.Fatalf("%v has the rows %v, want %v", probing.Value(row), got[int32(row)], want)
			}
		}
	}
}

func TestGroupsKeepTheirNumbersBetweenArrayAndTable(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	g, numbers, moves := NewGroups(sqltype.Int8.Type(), sqltype.Int8.Type()), map[vec.Value]int32{}, 0
	g.Depend(1)
	for round := range int64(60) {
		base, span, nullEvery, wasArray := []int64{round * 3000, -round * 2000}[round%2], int64(9000), 0, g.dense.groups != nil
		switch round {
		case 10:
			span = 1e6
		case 55:
			nullEvery = 100
		}
		keys := integers(r, 2000, base, span, nullEvery)
		var a Assignment
		g.Assign(&a, []*vec.Vector{keys, keys}, keys.Len())
		for row, group := range a.Each() {
			key := keys.Value(row)
			if _, ok := numbers[key]; !ok {
				numbers[key] = group
			}
			if group != numbers[key] || g.Keys.Cols[0].Value(int(group)) != key || g.Keys.Cols[1].Value(int(group)) != key {
				t.Fatalf("round %d: %v is in group %d, want %d", round, key, group, numbers[key])
			}
		}
		if wasArray != (g.dense.groups != nil) {
			moves++
		}
	}
	if g.Keys.Len != len(numbers) {
		t.Errorf("%d groups for %d keys", g.Keys.Len, len(numbers))
	}
	if moves < 4 {
		t.Errorf("the groups moved only %d times", moves)
	}
}
