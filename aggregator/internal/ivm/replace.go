package ivm

import (
	"slices"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/hashtab"
	"daybreak/internal/vec"
)

// replace emits changes that turn some rows into others, in the given columns. Nearly all that would cancel are left out.
func replace(old, fresh *vec.Batch, columns []int, emit emitter) {
	olds, freshes := pairByHash(old.Pick(nil, columns), old.Len, fresh.Pick(nil, columns), fresh.Len)
	var a, b vec.Vector
	var differing []int32
	for _, column := range columns {
		a.Gather(old.Cols[column], olds)
		b.Gather(fresh.Cols[column], freshes)
		differing = vec.AppendUnlike(differing, &a, &b)
	}
	isPaired := func(n int, paired []int32) []bool {
		flags := make([]bool, n)
		for _, row := range paired {
			flags[row] = true
		}
		for _, pair := range differing {
			flags[paired[pair]] = false
		}
		return flags
	}
	emitOthers(old, columns, isPaired(old.Len, olds), aggfn.Retract, emit)
	emitOthers(fresh, columns, isPaired(fresh.Len, freshes), aggfn.Add, emit)
}

// pairByHash lists pairs of an old and a fresh row that are likely to be the same. No row is in two.
func pairByHash(old []*vec.Vector, oldLen int, fresh []*vec.Vector, freshLen int) (olds, freshes []int32) {
	if oldLen == 0 || freshLen == 0 {
		return nil, nil
	}
	unpaired, hashes := hashtab.NewMultimap(oldLen), vec.Hash(nil, old, oldLen)
	unpaired.Expect(hashes)
	for i, hash := range hashes {
		unpaired.Add(hash, int32(i))
	}
	olds, freshes = make([]int32, 0, min(oldLen, freshLen)), make([]int32, 0, min(oldLen, freshLen))
	for j, hash := range vec.Hash(hashes, fresh, freshLen) {
		if i := unpaired.First(hash); i >= 0 {
			unpaired.Remove(hash, i)
			olds, freshes = append(olds, i), append(freshes, int32(j))
		}
	}
	return olds, freshes
}

// emitOthers emits the rows that are not flagged.
func emitOthers(b *vec.Batch, columns []int, flags []bool, sign aggfn.Sign, emit emitter) {
	others := make([]int32, len(flags))
	for i := range others {
		others[i] = int32(i)
	}
	var part vec.Batch
	for rows := range slices.Chunk(vec.DropNulls(others, flags), vec.BatchSize) {
		part.Gather(b, columns, rows)
		emit(&part, sign)
	}
}

// emitAll emits any number of rows.
func emitAll(b *vec.Batch, sign aggfn.Sign, emit emitter) {
	var part vec.Batch
	for start := 0; start < b.Len; start += vec.BatchSize {
		part.Slice(b, start, min(b.Len, start+vec.BatchSize))
		emit(&part, sign)
	}
}
