package ordered

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

var types = []sqltype.Type{sqltype.Int8.Type(), sqltype.Text.Type(), sqltype.Float8.Type()}

func randomRow(r *rand.Rand) Row {
	row := Row{{Int: r.Int64N(40)<<(8*r.IntN(3)) - 9}, {Text: fmt.Sprint("a prefix ", r.IntN(9))}, vec.FloatValue(float64(r.IntN(7) - 3))}
	if r.IntN(5) == 0 {
		row[r.IntN(len(row))] = vec.Null
	}
	return row
}

func randomKeys(r *rand.Rand, columns []int) (keys []Key) {
	for _, column := range columns {
		keys = append(keys, Key{column, r.IntN(2) == 0, r.IntN(2) == 0})
	}
	return keys
}

func TestSortIsAStableSortByTheKeys(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		b := vec.NewBatch(types...)
		var want []int32
		for b.Len = 0; b.Len < 1500 && r.IntN(700) > 0; b.Len++ {
			for column, x := range randomRow(r) {
				b.Cols[column].AppendValue(x)
			}
			want = append(want, int32(b.Len))
		}
		keys := randomKeys(r, r.Perm(len(types))[r.IntN(len(types)):])
		slices.SortStableFunc(want, func(i, j int32) int { return Compare(keys, b, int(i), b, int(j)) })
		if !slices.Equal(Sort(nil, keys, b), want) {
			t.Fatalf("%d rows by %v are out of order", b.Len, keys)
		}
	}
}

func TestTreeMatchesASortedList(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	tree := NewTree(types, randomKeys(r, []int{0, 1}))
	var model []Row
	comparePrefix := func(row, prefix Row) (order int) {
		for c := 0; c < len(prefix) && order == 0; c++ {
			order = tree.keys[c].Compare(vec.Of(types[c], row[c]), 0, vec.Of(types[c], prefix[c]), 0)
		}
		return order
	}
	compare := func(a, b Row) int {
		return cmp.Or(comparePrefix(a, b[:2]), Key{}.nulls(a[2].Null, b[2].Null), CompareSpellings(&a[2], &b[2]))
	}
	// The tree is planted, grows to three levels, empties, and grows again.
	for step := range 24_000 {
		if step%3000 == 0 {
			b := vec.NewBatch(types...)
			for ; b.Len < 300; b.Len++ {
				model = append(model, randomRow(r))
				for column, x := range model[len(model)-1] {
					b.Cols[column].AppendValue(x)
				}
			}
			tree.AddAll(b.Cols, b.Len, 1)
			slices.SortFunc(model, compare)
		}
		if growing := step%16_000 < 6000; len(model) == 0 || growing == (r.IntN(10) > 0) {
			row := randomRow(r)
			at, _ := slices.BinarySearchFunc(model, row, compare)
			tree.Add(row, 1)
			model = slices.Insert(model, at, row)
		} else {
			at := r.IntN(len(model))
			tree.Add(model[at], -1)
			model = slices.Delete(model, at, at+1)
		}
		prefix := randomRow(r)[:1+r.IntN(2)]
		start, _ := slices.BinarySearchFunc(model, prefix, comparePrefix)
		end := start
		for end < len(model) && tree.HasPrefix(model[end], prefix) {
			end++
		}
		var rows, appended []Row
		for row := range tree.Rows(start, end) {
			rows = append(rows, slices.Clone(row))
		}
		b := vec.NewBatch(types...)
		tree.AppendTo(b.Cols, start, end)
		for i := range b.Cols[0].Len() {
			appended = append(appended, RowOf(nil, b.Cols, i))
		}
		if tree.Len() != len(model) || tree.Before(prefix) != start || tree.Through(prefix) != end ||
			!slices.EqualFunc(rows, model[start:end], slices.Equal) || !slices.EqualFunc(appended, rows, slices.Equal) {
			t.Fatalf("step %d: the rows with %v are not those from %d to %d", step, prefix, start, end)
		}
	}
}

func TestASortingHasAnyRankThatIsAskedFor(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"a", "A", "á", "b", " ", "-", "ß", "ss", "1", "\x01", "seven 7", "\U0001F600"}
	for _, collation := range []sqltype.Collation{sqltype.C, "en-US", "de"} {
		b := vec.NewBatch(types[0], sqltype.Type{Kind: sqltype.Text, Collation: collation}, types[2])
		for b.Len = 0; b.Len < 5*vec.BatchSize; b.Len++ {
			row := randomRow(r)
			for row[1].Text = ""; !row[1].Null && r.IntN(5) > 0; {
				row[1].Text += pieces[r.IntN(len(pieces))]
			}
			for column, x := range row {
				b.Cols[column].AppendValue(x)
			}
		}
		for _, columns := range [][]int{{1}, {2, 1, 0}, {0, 2}} {
			keys := randomKeys(r, columns)
			s := NewSorting(keys, b)
			rank := r.IntN(b.Len)
			early, rows := s.At(rank), s.Rows(nil, 0, b.Len)
			isInOrder := slices.IsSortedFunc(rows, func(i, j int32) int { return cmp.Or(Compare(keys, b, int(i), b, int(j)), int(i-j)) })
			if !isInOrder || early != int(rows[rank]) || len(slices.Compact(rows)) != b.Len {
				t.Errorf("in collation %q, the rows by %v are out of order", collation, keys)
			}
		}
	}
}

func TestAPlantedTreeEqualsOneThatGrew(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, keyed := range [][]int{{}, {0}, {0, 1, 2}} {
		keys, b := randomKeys(r, keyed), vec.NewBatch(types...)
		planted, grown := NewTree(types, keys), NewTree(types, keys)
		for ; b.Len < 30_000; b.Len++ {
			row := randomRow(r)
			for column, x := range row {
				b.Cols[column].AppendValue(x)
			}
			grown.Add(row, 1)
		}
		planted.AddAll(b.Cols, b.Len, 1)
		for rank := range b.Len + 1 {
			if !slices.Equal(planted.At(rank), grown.At(rank)) {
				t.Fatalf("by %v, rank %d has %v and not %v", keys, rank, planted.At(rank), grown.At(rank))
			}
		}
	}
}
