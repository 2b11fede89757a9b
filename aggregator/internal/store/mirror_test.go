package store

import (
	"math/rand/v2"
	"slices"
	"testing"

	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

func TestMirrorFollowsAndHandsOverItsIndexes(t *testing.T) {
	random, types := rand.New(rand.NewPCG(1, 2)), []sqltype.Type{sqltype.Int8.Type(), sqltype.Int8.Type()}
	batch := func(ids []int64) *vec.Batch {
		b := vec.NewBatch(types...)
		for _, id := range ids {
			b.Cols[0].AppendInt(id)
			b.Cols[1].AppendInt(id / 2)
		}
		b.Len = len(ids)
		return b
	}
	table := NewTable(types, []int{0})
	var present []int64
	var last int64
	// A step deletes most rows, which would have their chunks compacted.
	step := func() {
		first := len(present)
		for range random.IntN(chunkRows) {
			last++
			present = append(present, last)
		}
		table.Insert(batch(present[first:]))
		random.Shuffle(len(present), func(i, j int) { present[i], present[j] = present[j], present[i] })
		if err := table.Delete(batch(present[len(present)/3:])); err != nil {
			t.Fatal(err)
		}
		present = present[:len(present)/3]
		table.Commit()
		table.Settle()
	}
	checkIndex := func(x *Index, s *Snapshot) {
		t.Helper()
		found := 0
		var values vec.Vector
		for half := range last/2 + 1 {
			values.Reset(types[1])
			values.AppendInt(half)
			for row := range x.Rows().From(x.Rows().First(vec.Hash(nil, []*vec.Vector{&values}, 1)[0])) {
				if !s.Has(row) {
					t.Fatalf("the index has the deleted row %d", row)
				}
				if s.Fetch(&values, 1, []RowID{row}); values.Ints[0] == half {
					found++
				}
			}
		}
		if found != len(present) {
			t.Fatalf("the index finds %d of %d rows", found, len(present))
		}
	}

	step()
	mirror := table.Mirror()
	index, seen := mirror.Table.Acquire([]int{1}), slices.Clone(present)
	for round := range 4 {
		for range round {
			step()
		}
		newest, behind := mirror.Behind()
		mirror.Advance(newest)
		d := mirror.Table.Delta()
		if changed := len(d.Inserted) + len(d.Deleted); behind < changed || round == 0 && behind > 0 {
			t.Fatalf("%d rows behind, and %d changed", behind, changed)
		}
		var gone, come vec.Vector
		d.Before.Fetch(&gone, 0, d.Deleted)
		d.After.Fetch(&come, 0, d.Inserted)
		if got, want := slices.Sorted(slices.Values(slices.Concat(seen, come.Ints))), slices.Sorted(slices.Values(slices.Concat(present, gone.Ints))); !slices.Equal(got, want) {
			t.Fatalf("the changes of round %d do not lead to the table's rows", round)
		}
		mirror.Settle()
		seen = slices.Clone(present)
		checkIndex(index, newest)
	}

	size := table.Snapshot().Size()
	mirror.Adopt()
	if table.Acquire([]int{1}) != index {
		t.Fatal("the table has not adopted the index")
	}
	step()
	checkIndex(index, table.Snapshot())
	if table.Snapshot().Size() >= size {
		t.Error("the table is not compacted again")
	}
}
