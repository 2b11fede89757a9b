package exec

import (
	"slices"

	"daybreak/aggregator/internal/hashtab"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/vec"
)

// hashJoin may leave out the pairs for which some conditions do not hold.
func (r *run) hashJoin(n *plan.HashJoin, conds []*expr.Expr, open opener) error {
	build, err := r.build(n.Build, n.BuildKeys)
	if err != nil || build.rows.Len == 0 {
		return err
	}
	if len(n.ProbeKeys) == 0 && build.rows.Len == 1 {
		return r.stream(n.Probe, func() Sink { return beside(build.rows, plan.Common(n.Out, n.Build.Columns())).Then(open()) })
	}
	r.offerKeys(n.Probe, n.ProbeKeys, build.filters)
	side := r.narrowed(build, n.BuildKeys, conds, n.Probe.Columns(), n.Build.Columns())
	carried, fetched := plan.Common(n.Out, n.Probe.Columns()), plan.Common(n.Out, n.Build.Columns())
	return r.stream(n.Probe, func() Sink {
		probe := &Probe{Side: side, Keys: n.ProbeKeys, SideKeys: n.BuildKeys, Hashed: n.ProbeKeys, Carried: carried, Fetched: fetched}
		sink := r.cancellable(open())
		return func(b *vec.Batch) error { return probe.Run(b, sink) }
	})
}

// built is all the rows of a join's side, the way to find them, and a filter for each of their keys.
type built struct {
	side    *Side
	rows    *vec.Batch
	filters []keyFilter
	// distinctKeys is about how many different keys the rows have.
	distinctKeys int
}

// build is index, done only once for all the rounds of a recursion if they do not change it.
func (r *run) build(n plan.Node, keyColumns []int) (built, error) {
	if b, ok := r.built[n]; ok {
		return b, nil
	}
	rows, err := r.collect(n)
	if err != nil {
		return built{}, err
	}
	encode(rows, plan.Without(n.Columns(), keyColumns))
	b := index(rows, keyColumns)
	if r.built != nil && !plan.ReadsWork(n, nil) {
		r.built[n] = b
	}
	return b, nil
}

// encode gives columns of few different strings a dictionary, so that what follows the join deals with each only once.
func encode(rows *vec.Batch, columns []int) {
	for _, column := range columns {
		if v := rows.Cols[column]; v.Form == vec.Bytes && rows.Len > vec.BatchSize/8 {
			if entries, codes := hashtab.Dictionary(v); entries != nil {
				rows.Cols[column] = &vec.Vector{Type: v.Type, Form: vec.Dict, Nulls: v.Nulls, Ints: codes, Dict: entries}
			}
		}
	}
}

// A join on several keys can go by one of them, if that leaves few rows in which to compare the others.
const meanCandidates, maxCandidates = 8, 256

// index makes a side of the rows whose keys are not NULL.
func index(rows *vec.Batch, keyColumns []int) built {
	b := built{rows: rows, side: &Side{Fetch: func(b *vec.Batch, columns []int, picked []int32) { b.Gather(rows, columns, picked) }}}
	var best *hashtab.KeySet
	for k, column := range keyColumns {
		b.filters = append(b.filters, newKeyFilter(rows.Cols[column]))
		if set := b.filters[k].set; set != nil && (best == nil || set.Keys > best.Keys) {
			best, b.side.directKey = set, k
		}
	}
	if isOnlyKey := len(keyColumns) == 1; best != nil && (isOnlyKey || rows.Len <= meanCandidates*best.Keys) {
		if direct := hashtab.NewDirect(best, rows.Cols[keyColumns[b.side.directKey]]); isOnlyKey || direct.Longest <= maxCandidates {
			b.side.direct, b.distinctKeys = direct, best.Keys
			return b
		}
	}
	keys := rows.Pick(nil, keyColumns)
	b.side.Rows = hashtab.NewMultimap(rows.Len)
	row := 0
	for hashes := range slices.Chunk(vec.Hash(nil, keys, rows.Len), vec.BatchSize) {
		b.side.Rows.Expect(hashes)
		for _, hash := range hashes {
			if !hasNull(keys, row) {
				b.side.Rows.Add(hash, int32(row))
			}
			row++
		}
	}
	b.distinctKeys = b.side.Rows.Hashes()
	return b
}

func hasNull(keys []*vec.Vector, row int) bool {
	for _, key := range keys {
		if key.IsNull(row) {
			return true
		}
	}
	return false
}
