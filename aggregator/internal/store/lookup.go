package store

import (
	"slices"

	"daybreak/internal/vec"
)

// maxCandidates is where a scan becomes better than a look-up.
const maxCandidates = 2048

// Allowed is the values that a column may have.
type Allowed struct {
	Column int
	Values *vec.Vector
}

// LookUp returns some rows, among them all whose columns have allowed values. It reports false if no index finds them
// with at most so many keys.
func (s *Snapshot) LookUp(allowed []Allowed, maxKeys int) ([]RowID, bool) {
	for _, x := range s.indexes {
		keys, n := combinations(x.Columns, allowed, min(maxKeys, maxCandidates))
		if keys == nil || !x.isBuilt() {
			continue
		}
		if rows, ok := s.candidates(x, vec.Hash(nil, keys, n)); ok {
			slices.Sort(rows)
			return slices.DeleteFunc(slices.Compact(rows), func(row RowID) bool { return !s.Has(row) }), true
		}
	}
	return nil, false
}

// combinations returns the n keys that are allowed in some columns, or nil if they are more than a limit.
func combinations(columns []int, allowed []Allowed, limit int) (keys []*vec.Vector, n int) {
	n = 1
	for _, column := range columns {
		var fewest *vec.Vector
		for _, a := range allowed {
			if a.Column == column && (fewest == nil || a.Values.Len() < fewest.Len()) {
				fewest = a.Values
			}
		}
		if fewest == nil || n*fewest.Len() > limit {
			return nil, 0
		}
		keys, n = append(keys, fewest), n*fewest.Len()
	}
	for k, run := 0, 1; k < len(keys) && len(keys) > 1 && n > 1; k++ {
		values, rows := keys[k], make([]int32, n)
		for i := range rows {
			rows[i] = int32(i / run % values.Len())
		}
		keys[k], run = new(vec.Vector), run*values.Len()
		keys[k].Gather(values, rows)
	}
	return keys, n
}

// candidates reads the index first and the later deletions second. The writer does it the other way round, so a
// row of this version is in at least one of them.
func (s *Snapshot) candidates(x *Index, hashes []uint64) (rows []RowID, ok bool) {
	x.latch.RLock()
	for _, hash := range hashes {
		for row := range x.rows.From(x.rows.First(hash)) {
			if rows = append(rows, row); len(rows) > maxCandidates {
				break
			}
		}
	}
	x.latch.RUnlock()
	for f, versions := s.future, 0; f.next.Load() != nil; f = f.next.Load() {
		if versions++; len(rows)+len(f.deleted)+versions > maxCandidates {
			return nil, false
		}
		rows = append(rows, f.deleted...)
	}
	for slot := s.Slots() - s.unindexed; slot < s.Slots() && len(rows) <= maxCandidates; slot++ {
		for offset := range s.sealed[slot].rows {
			rows = append(rows, rowID(slot, offset))
		}
	}
	return rows, len(rows) <= maxCandidates
}
