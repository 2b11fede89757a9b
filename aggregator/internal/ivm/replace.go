package ivm

import (
	"slices"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/hashtab"
	"daybreak/internal/vec"
)

// replace emits the changes that turn some rows into others, in the given columns.
func replace(old, fresh *vec.Batch, columns []int, emit emitter) {
	oldColumns, freshColumns := old.Pick(nil, columns), fresh.Pick(nil, columns)
	unmatched := hashtab.NewMultimap(old.Len)
	for i, hash := range vec.Hash(nil, oldColumns, old.Len) {
		unmatched.Add(hash, int32(i))
	}
	stays := make([]bool, old.Len)
	var gone, come []int32
	for j, hash := range vec.Hash(nil, freshColumns, fresh.Len) {
		come = append(come, int32(j))
		for i := range unmatched.Rows(hash) {
			if slices.EqualFunc(oldColumns, freshColumns, func(a, b *vec.Vector) bool { return vec.Identical(a, int(i), b, j) }) {
				stays[i], come = true, come[:len(come)-1]
				unmatched.Remove(hash, i)
				break
			}
		}
	}
	for i, stay := range stays {
		if !stay {
			gone = append(gone, int32(i))
		}
	}
	var part vec.Batch
	for rows := range slices.Chunk(gone, vec.BatchSize) {
		part.Gather(old, columns, rows)
		emit(&part, aggfn.Retract)
	}
	for rows := range slices.Chunk(come, vec.BatchSize) {
		part.Gather(fresh, columns, rows)
		emit(&part, aggfn.Add)
	}
}
