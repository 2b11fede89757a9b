package engine

import (
	"testing"

	"daybreak/aggregator/internal/store"
	"daybreak/internal/frame"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

func TestAnEarlierPeriodKeepsNoUnfinishedCopy(t *testing.T) {
	const followed, copying = 1, 2
	integer := sqltype.Int4.Type()
	rows := store.NewTable([]sqltype.Type{integer}, nil)
	rows.Insert(&vec.Batch{Len: 1, Cols: []*vec.Vector{vec.Of(integer, vec.Value{Int: 7})}})
	rows.Commit()
	last := &State{
		vouched: &frame.Catalog{Relations: []frame.Relation{{Name: "a", Own: followed}, {Name: "b", Copying: true}}},
		tables:  map[frame.TableID]reading{followed: {snapshot: rows.Snapshot()}, copying: {snapshot: rows.Snapshot()}},
	}
	kept := new(Engine).endPeriod(last).last
	if a, b := kept.snapshot(followed).Rows, kept.snapshot(copying).Rows; a != 1 || b != 0 {
		t.Errorf("it keeps %d rows of a followed table, and %d of one that was being copied", a, b)
	}
}
