package exec

import (
	"runtime"
	"slices"
	"sort"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/plan"
	"daybreak/aggregator/internal/store"
	"daybreak/internal/expr"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// A table's rows mostly lie in about the order of an ID or a time. A scan can then hand out slices of that column's
// values instead of chunks, so that all the rows with one value come to one worker, at about one time.

// slicing is such a way to scan, by one of the keys of an aggregate.
type slicing struct {
	// keys are the aggregate's columns, and columns the same in the table. The scan sets chosen to the place of one.
	keys, columns []int
	chosen        int
	// cuts has the least value of each slice but the first. It is nil if the scan goes by chunks after all.
	cuts []int64
	// slots has the chunks that may have rows of each slice.
	slots [][]int
}

func sliceOf(cuts []int64, value int64) int {
	return sort.Search(len(cuts), func(i int) bool { return cuts[i] > value })
}

// limits are those of a slice's values.
func (s *slicing) limits(slice int) (limits []store.Limit) {
	if slice > 0 {
		limits = append(limits, store.Limit{Value: vec.Value{Int: s.cuts[slice-1]}})
	}
	if slice < len(s.cuts) {
		limits = append(limits, store.Limit{Value: vec.Value{Int: s.cuts[slice]}, Upper: true, Open: true})
	}
	return limits
}

// offerSlicing asks the scan whose workers feed a node to go by one of some keys.
func (r *run) offerSlicing(node plan.Node, keys []int) *slicing {
	s := new(slicing)
	for _, key := range keys {
		if kind := r.types[key].Kind; vec.FormOf(kind) != vec.Ints || kind == sqltype.Numeric {
			continue
		}
		if scan, column := origin(node, key); scan != nil && column >= scan.First {
			if r.slicings == nil {
				r.slicings = map[*plan.Scan]*slicing{}
			}
			s.keys, s.columns, r.slicings[scan] = append(s.keys, key), append(s.columns, column-scan.First), s
		}
	}
	return s
}

// origin returns the scan whose workers bring a column to a node unchanged, if any, and its number there.
func origin(node plan.Node, column int) (*plan.Scan, int) {
	if !slices.Contains(node.Columns(), column) {
		return nil, 0
	}
	switch n := node.(type) {
	case *plan.Scan:
		return n, column
	case *plan.Project:
		at := slices.IndexFunc(n.Defs, func(def plan.Def) bool { return def.Column == column })
		if at < 0 {
			return origin(n.Input, column)
		} else if n.Defs[at].Expr.Op == expr.OpColumn {
			return origin(n.Input, n.Defs[at].Expr.Index)
		}
	case *plan.Filter:
		return origin(n.Input, column)
	case *plan.HashJoin:
		return origin(n.Probe, column)
	case *plan.Outer:
		if !n.BuildLeft {
			return origin(n.Left, column)
		}
	}
	return nil, 0
}

// choose reports whether the table can be sliced by one of the columns.
func (s *slicing) choose(table *store.Snapshot) bool {
	for s.chosen = range s.columns {
		if s.cuts, s.slots = cutUp(table, s.columns[s.chosen]); s.cuts != nil {
			return true
		}
	}
	return false
}

// chunkSpan is the bounds of a column in the chunk of a slot.
type chunkSpan struct {
	slot            int
	least, greatest int64
}

// cutUp returns the thinnest slices for which a chunk is visited only a few times on average. It returns nil if
// those would not keep all cores busy.
func cutUp(table *store.Snapshot, column int) (cuts []int64, slots [][]int) {
	const visitsPerChunk = 4
	enough := 4 * runtime.GOMAXPROCS(0)
	if table.Slots() < enough {
		return nil, nil
	}
	var spans []chunkSpan
	var starts []int64
	for slot := range table.Slots() {
		least, greatest, ok := table.Bounds(slot, column)
		if !ok {
			return nil, nil
		} else if least <= greatest {
			spans, starts = append(spans, chunkSpan{slot, least, greatest}), append(starts, least)
		}
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)
	for step := 1; len(starts) >= enough*step; step *= 2 {
		cuts = nil
		for i := step; i < len(starts); i += step {
			cuts = append(cuts, starts[i])
		}
		slots = make([][]int, len(cuts)+1)
		visits := 0
		for i := 0; i < len(spans) && visits <= visitsPerChunk*len(spans); i++ {
			for slice := sliceOf(cuts, spans[i].least); slice <= sliceOf(cuts, spans[i].greatest); slice++ {
				slots[slice], visits = append(slots[slice], spans[i].slot), visits+1
			}
		}
		isTooThick := func(slots []int) bool { return len(slots) > 3*visits/enough }
		if visits <= visitsPerChunk*len(spans) && !slices.ContainsFunc(slots, isTooThick) {
			return cuts, slots
		}
	}
	return nil, nil
}

// slicer groups the rows of a worker that gets one whole slice after another. No group is in two, so it sends its
// groups on between slices, and needs little memory.
type slicer struct {
	*grouping
	*slicing
	state   *aggfn.Grouped
	sink    groupSink
	current int
}

func (s *slicer) take(b *vec.Batch) error {
	if slice := sliceOf(s.cuts, b.Cols[s.slicing.keys[s.chosen]].Ints[0]); slice != s.current {
		if s.current = slice; s.state.Len() >= vec.BatchSize || s.keepsRows {
			if err := drain(s.state, s.sink); err != nil {
				return err
			}
		}
	}
	return s.add(s.state, b)
}
