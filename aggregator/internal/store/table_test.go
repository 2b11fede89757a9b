package store

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"daybreak/internal/frame"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// row has an integer key, a numeric, a text and a float.
type row [4]vec.Value

var types = []sqltype.Type{sqltype.Int8.Type(), sqltype.Numeric.Type(), sqltype.Text.Type(), sqltype.Float8.Type()}

// randomRow makes values whose kind depends on the phase, so that chunks get every encoding.
func randomRow(r *rand.Rand, key int64, phase int) row {
	x := row{{Int: key}, {Int: r.Int64N(2000) - 1000, Scale: 2}, {Text: fmt.Sprint("v", r.IntN(5))}, vec.FloatValue(r.Float64())}
	switch phase % 4 {
	case 1:
		x[1].Scale, x[2].Text = uint8(r.IntN(4)), fmt.Sprint(r.Uint64())
	case 2:
		x[1+r.IntN(3)] = vec.Null
	case 3:
		if r.IntN(100) == 0 {
			x[1] = vec.Value{Text: "123456789012345678901234567890.5"}
		}
	}
	return x
}

type changes struct{ frame.Changes }

func newChanges() *changes { return &changes{frame.Changes{Rows: vec.NewBatch(types...)}} }

func (c *changes) add(op frame.Op, x row) *changes {
	c.Ops = append(c.Ops, op)
	for i, value := range x {
		c.Rows.Cols[i].AppendValue(value)
	}
	c.Rows.Len++
	return c
}

func step(t testing.TB, table *Table, c *changes) {
	t.Helper()
	if err := table.Apply(&c.Changes); err != nil {
		t.Fatal(err)
	}
	table.Commit()
	table.Settle()
}

func scan(s *Snapshot, ranges ...Range) (rows []row) {
	scanner := NewScanner(s, ranges)
	for slot := range s.Slots() {
		for scanner.Open(slot); scanner.Next(); {
			first := len(rows)
			rows = append(rows, make([]row, scanner.Len())...)
			for column := range types {
				v := scanner.Read(column)
				for i := range scanner.Len() {
					rows[first+i][column] = v.Value(i)
				}
			}
		}
	}
	return rows
}

func fetch(s *Snapshot, ids []RowID) []row {
	rows := make([]row, len(ids))
	var v vec.Vector
	for column := range types {
		s.Fetch(&v, column, ids)
		for i := range rows {
			rows[i][column] = v.Value(i)
		}
	}
	return rows
}

func lookUp(s *Snapshot, key int64) (rows []row, ok bool) {
	ids, ok := s.LookUp([]Allowed{{0, vec.Of(types[0], vec.Value{Int: key})}}, 1)
	return slices.DeleteFunc(fetch(s, ids), func(x row) bool { return x[0].Int != key }), ok
}

func same(rows []row, model map[int64]row) bool {
	return len(rows) == len(model) && !slices.ContainsFunc(rows, func(x row) bool { return model[x[0].Int] != x })
}

func TestRandomChangesMatchAModel(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	table, model := NewTable(types, []int{0}), map[int64]row{}
	type past struct {
		snapshot *Snapshot
		model    map[int64]row
	}
	var history []past
	for round := range 24 {
		c, before := newChanges(), maps.Clone(model)
		for i := range 1 + r.IntN(30_000) {
			key := r.Int64N(50_000)
			old, exists := model[key]
			x := randomRow(r, key, round/3)
			_, taken := model[-key-1]
			switch {
			case round == 15 && i == 100:
				c.add(frame.Truncate, row{vec.Null, vec.Null, vec.Null, vec.Null})
				clear(model)
				continue
			case !exists:
				c.add(frame.Insert, x)
			case r.IntN(4) == 0:
				c.add(frame.Delete, old)
				delete(model, key)
				continue
			case r.IntN(20) == 0 && !taken:
				x[0].Int = -key - 1
				c.add(frame.Before, old).add(frame.Update, x)
				delete(model, key)
			default:
				c.add(frame.Update, x)
			}
			model[x[0].Int] = x
		}
		if err := table.Apply(&c.Changes); err != nil {
			t.Fatal(err)
		}
		if round%5 == 4 {
			table.Pack()
		}
		table.Commit()
		d := table.Delta()
		for _, x := range fetch(d.Before, d.Deleted) {
			delete(before, x[0].Int)
		}
		for _, x := range fetch(d.After, d.Inserted) {
			before[x[0].Int] = x
		}
		if !maps.Equal(before, model) {
			t.Fatalf("round %d: the delta does not lead from the old rows to the new", round)
		}
		table.Settle()
		history = append(history, past{table.Snapshot(), maps.Clone(model)})
	}
	for round, p := range history {
		if !same(scan(p.snapshot), p.model) || p.snapshot.Rows != len(p.model) {
			t.Fatalf("round %d: the snapshot's rows changed", round)
		}
		low, high := vec.Value{Int: -1005, Scale: 3}, vec.Value{Int: 3}
		want := maps.Clone(p.model)
		maps.DeleteFunc(want, func(_ int64, x row) bool {
			return x[1].Null || vec.CompareValues(&types[1], x[1], low) < 0 || vec.CompareValues(&types[1], x[1], high) >= 0
		})
		if !same(scan(p.snapshot, Range{1, []Limit{{Value: low}, {Value: high, Upper: true, Open: true}}}), want) {
			t.Fatalf("round %d: the range gives other rows", round)
		}
	}
	for key := range int64(2000) {
		rows, ok := lookUp(table.Snapshot(), key)
		if want, exists := model[key]; !ok || exists != (len(rows) == 1) || exists && rows[0] != want {
			t.Fatalf("key %d: found %v, want %v", key, rows, want)
		}
	}
}

func TestReadersSeeWholeVersionsWhileRowsMove(t *testing.T) {
	const keys = 100
	table := NewTable(types, []int{0})
	write := func(op frame.Op, version int64) {
		c := newChanges()
		for key := range int64(keys) {
			c.add(op, row{{Int: key}, {Int: version}, {Text: "x"}, vec.Null})
		}
		step(t, table, c)
	}
	write(frame.Insert, 0)
	var newest atomic.Pointer[Snapshot]
	newest.Store(table.Snapshot())
	var readers sync.WaitGroup
	readers.Go(func() {
		for s := newest.Load(); s != nil; s = newest.Load() {
			rows := scan(s)
			if len(rows) != keys || slices.ContainsFunc(rows, func(x row) bool { return x[1] != rows[0][1] }) {
				t.Errorf("a scan saw %d rows, or several versions", len(rows))
				return
			}
			if found, ok := lookUp(s, 7); ok && (len(found) != 1 || found[0][1] != rows[0][1]) {
				t.Errorf("a look-up found %v in version %v", found, rows[0][1])
				return
			}
		}
	})
	for version := range int64(3000) {
		write(frame.Update, version+1)
		newest.Store(table.Snapshot())
	}
	newest.Store(nil)
	readers.Wait()
	if s := table.Snapshot(); s.Slots() > 2 || s.tail.rows > 2*minGarbage {
		t.Errorf("%d rows take %d slots and a tail of %d", keys, s.Slots(), s.tail.rows)
	}
}

func TestAnOldSnapshotFindsRowsThatLeftTheIndex(t *testing.T) {
	table, first := NewTable(types, []int{0}), row{{Int: 1}, {Int: 5}, {Text: "a"}, vec.Null}
	step(t, table, newChanges().add(frame.Insert, first))
	old := table.Snapshot()
	step(t, table, newChanges().add(frame.Update, row{{Int: 1}, {Int: 6}, {Text: "b"}, vec.Null}))
	if rows, ok := lookUp(old, 1); !ok || !slices.Equal(rows, []row{first}) {
		t.Errorf("found %v, %t", rows, ok)
	}
}

func TestAMultisetDeletesOneRowThatPrintsTheSame(t *testing.T) {
	short, long := row{vec.Null, {Int: 10, Scale: 1}, {}, vec.Null}, row{vec.Null, {Int: 100, Scale: 2}, {}, vec.Null}
	table := NewTable(types, nil)
	step(t, table, newChanges().add(frame.Insert, short).add(frame.Insert, short).add(frame.Insert, long))
	step(t, table, newChanges().add(frame.Delete, short))
	if rows := scan(table.Snapshot()); len(rows) != 2 || !slices.Contains(rows, short) || !slices.Contains(rows, long) {
		t.Errorf("left %v", rows)
	}
	if err := table.Apply(&newChanges().add(frame.Delete, long).add(frame.Delete, long).Changes); err == nil {
		t.Error("deleting a row twice is no error")
	}
}

func TestAnUpdateKeepsValuesThatTheSourceLeftOut(t *testing.T) {
	table, first := NewTable(types, []int{0}), row{{Int: 1}, {Int: 5}, {Text: "large"}, vec.Null}
	step(t, table, newChanges().add(frame.Insert, first))
	c := newChanges().add(frame.Before, first).add(frame.Update, row{{Int: 2}, {Int: 6}, vec.Null, vec.Null})
	c.Unchanged = [][]bool{2: {false, true}, 3: nil}
	step(t, table, c)
	if rows, want := scan(table.Snapshot()), (row{{Int: 2}, {Int: 6}, {Text: "large"}, vec.Null}); !slices.Equal(rows, []row{want}) {
		t.Errorf("left %v", rows)
	}
}
