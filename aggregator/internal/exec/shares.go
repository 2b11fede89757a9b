package exec

import (
	"runtime"
	"slices"
	"sync"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/hashtab"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/vec"
)

// manyGroups is where a worker's own groups outgrow its cache. Sharing them then saves memory, and the merge.
const manyGroups = 1 << 15

// share is the groups with some of the hashes. Workers take turns at it.
type share struct {
	sync.Mutex
	state *aggfn.Grouped
}

// shareOf goes by bits that a hash table does not use.
func (g *grouping) shareOf(hash uint64) int {
	return int(uint64(uint32(hash)) * uint64(len(g.shares)) >> 32)
}

// grouper is one worker of a grouping.
type grouper struct {
	*grouping
	number int
	// own is nil once its groups are handed over to the shares.
	own *aggfn.Grouped

	columns        []int
	keys           []*vec.Vector
	hashes, picked []uint64
	rowsOf         [][]int32
	waiting        []int
	part           vec.Batch
}

func (w *grouper) take(b *vec.Batch) error {
	if w.rows.Add(int64(b.Len)); w.own == nil {
		return w.deal(b)
	}
	if err := w.add(w.own, w.own.Assign, b); err != nil || !w.hasPeers || w.own.Len() < manyGroups || !w.own.Groups().IsHashed() {
		return err
	}
	w.sharing.Do(func() {
		w.shares = make([]share, min(4*runtime.GOMAXPROCS(0), 64))
		for i := range w.shares {
			w.shares[i].state = w.newState()
		}
	})
	return w.handOver()
}

func (w *grouper) handOver() error {
	own := w.own
	if own == nil {
		return nil
	}
	w.own, w.rowsOf, w.columns = nil, make([][]int32, len(w.shares)), w.grouping.keys
	for _, call := range w.node.Calls {
		w.columns = plan.Merged(w.columns, call.Columns())
	}
	hashes := vec.Hash(nil, own.Groups().Keys.Cols[:len(w.identifying)], own.Len())
	return w.visit(func(i int, state *aggfn.Grouped) error {
		state.Merge(own, func(group int32) bool { return w.shareOf(hashes[group]) == i })
		return nil
	})
}

// deal adds each row to its share.
func (w *grouper) deal(b *vec.Batch) error {
	w.keys = b.Pick(w.keys, w.identifying)
	w.hashes = vec.Hash(w.hashes, w.keys, b.Len)
	for i := range w.rowsOf {
		w.rowsOf[i] = w.rowsOf[i][:0]
	}
	for row, hash := range w.hashes {
		rows := &w.rowsOf[w.shareOf(hash)]
		*rows = append(*rows, int32(row))
	}
	return w.visit(func(i int, state *aggfn.Grouped) error {
		if len(w.rowsOf[i]) == 0 {
			return nil
		}
		w.part.Gather(b, w.columns, w.rowsOf[i])
		w.picked = vec.AppendGathered(w.picked[:0], w.hashes, w.rowsOf[i])
		return w.add(state, func(b *vec.Batch) *hashtab.Assignment { return state.AssignHashed(b, w.picked) }, &w.part)
	})
}

// visit has each share to itself once. It waits for one only when all that are left are taken.
func (w *grouper) visit(do func(i int, state *aggfn.Grouped) error) error {
	w.waiting = w.waiting[:0]
	for i := range w.shares {
		w.waiting = append(w.waiting, (i+4*w.number)%len(w.shares))
	}
	for len(w.waiting) > 0 {
		at := slices.IndexFunc(w.waiting, func(i int) bool { return w.shares[i].TryLock() })
		if at < 0 {
			at = 0
			w.shares[w.waiting[0]].Lock()
		}
		i := w.waiting[at]
		w.waiting = slices.Delete(w.waiting, at, at+1)
		err := func() error {
			defer w.shares[i].Unlock()
			return do(i, w.shares[i].state)
		}()
		if err != nil {
			return err
		}
	}
	return nil
}
