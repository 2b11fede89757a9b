package store

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"daybreak/internal/frame"
	"daybreak/internal/vec"
)

func TestEveryRememberedCommitCanBeRead(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	table, model := NewTable(types, []int{0}), map[int64]row{}
	table.Remember()
	before, lsn, fresh := map[frame.LSN]map[int64]row{}, frame.LSN(0), int64(0)
	for round := range 30 {
		c, onlyInserts := newChanges(), round%5 == 0
		for range 1 + r.IntN(600) {
			if lsn += 10; r.IntN(250) == 0 {
				before[lsn] = maps.Clone(model)
			}
			for range 1 + r.IntN(40) {
				key := fresh - r.Int64N(3000)
				switch old, exists := model[key]; {
				case !onlyInserts && r.IntN(100_000) == 0:
					c.add(frame.Truncate, row{vec.Null, vec.Null, vec.Null, vec.Null})
					clear(model)
				case onlyInserts || !exists:
					fresh++
					model[fresh] = randomRow(r, fresh, round)
					c.add(frame.Insert, model[fresh])
				case r.IntN(3) == 0:
					c.add(frame.Delete, old)
					delete(model, key)
				default:
					model[key] = randomRow(r, key, round)
					c.add(frame.Update, model[key])
				}
				c.LSNs, c.Times = append(c.LSNs, lsn), append(c.Times, int64(lsn))
			}
		}
		step(t, table, c)
	}
	whole := table.Forget(0)
	if half := table.Forget(lsn / 2); half == 0 || half >= whole {
		t.Fatalf("the past takes %d bytes, and its second half %d", whole, half)
	}
	read := 0
	for at, want := range before {
		if at < lsn/2 {
			continue
		}
		then, lastCommit := table.Snapshot().Before(at-9), table.Snapshot().LastBefore(at-9)
		if read++; !same(scan(then), want) || then.Rows != len(want) || lastCommit != int64(at-10) {
			t.Fatalf("before %d: %d rows after a commit at %d; want %d", at, then.Rows, lastCommit, len(want))
		}
		if got := table.Snapshot().FirstAfter(int64(at - 1)); got != at {
			t.Fatalf("the first commit after %d is %d", at-1, got)
		}
	}
	if now := table.Snapshot().Before(lsn + 1); read < 10 || now != table.Snapshot() || table.Forget(lsn+1) != 0 {
		t.Fatalf("%d states were read, or the present is not the table as it is, or the past stays", read)
	}
}

func TestABranchChangesNothingButItself(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	table, c, original := NewTable(types, []int{0}), newChanges(), map[int64]row{}
	for key := range int64(chunkRows + 100) {
		original[key] = randomRow(r, key, 0)
		c.add(frame.Insert, original[key])
	}
	step(t, table, c)
	trunk := table.Snapshot()
	step(t, table, newChanges().add(frame.Delete, original[5]))
	branch, model := trunk, maps.Clone(original)
	for round, size := range []int{1, 3, 0, 40, 1500, 2, chunkRows + 5, 1} {
		var deleted []RowID
		branch.each(func(scanner *Scanner, _ []RowID) {
			for i, id := range scanner.Read(IDColumn).Ints {
				if r.IntN(50) == 0 {
					deleted = append(deleted, RowID(id))
					delete(model, scanner.Read(0).Ints[i])
				}
			}
		})
		added, key := newChanges(), int64(0)
		for i := range size {
			key = -int64(round<<20+i) - 1
			model[key] = randomRow(r, key, round)
			added.add(frame.Insert, model[key])
		}
		keys := &vec.Batch{Len: size, Cols: added.Rows.Cols[:1]}
		next, err := branch.Without(deleted).With(added.Rows)
		if err != nil || !same(scan(next), model) || next.Rows != len(model) || branch.HasAny([]int{0}, keys) || next.HasAny([]int{0}, keys) != (size > 0) {
			t.Fatalf("round %d: the branch has other rows: %v", round, err)
		}
		if found, ok := lookUp(next, key); ok != (round < 6) || ok && size > 0 && !slices.Equal(found, []row{model[key]}) {
			t.Fatalf("round %d: looking %d up gives %v, %v", round, key, found, ok)
		}
		branch = next
	}
	if !same(scan(trunk), original) {
		t.Fatal("the snapshot that was branched has changed")
	}
}
