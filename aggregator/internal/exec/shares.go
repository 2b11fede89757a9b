package exec

import (
	"cmp"
	"runtime"
	"sync"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/vec"
)

// Many groups would cost a cache miss at every turn. So they are split by hash into shares, and the rows are first
// piled up by share. Each share is then worked on for long enough to stay in the cache.
const (
	// manyGroups is where a worker's own groups outgrow its cache.
	manyGroups = 1 << 15
	// pileBytes is the most that the workers pile up before they add it to the shares.
	pileBytes = 128 << 20
	// wideRow is the size from which copying a row costs more than the misses.
	wideRow = 256
)

// share is the groups with some of the hashes. Workers take turns at it.
type share struct {
	sync.Mutex
	// state is nil for as long as all its rows fit in the piles.
	state *aggfn.Grouped
}

// pile is what one worker has for one share: some of its own groups, and the rows that came after those.
type pile struct {
	groups []int32
	rows   []*vec.Batch
}

// grouper is one worker of a grouping.
type grouper struct {
	*grouping
	number int
	// own takes rows until there are piles. merging guards it after that.
	own     *aggfn.Grouped
	merging sync.Mutex
	piles   []pile
	// piled counts their bytes, and spare has the batches that they no longer need.
	piled int
	spare []*vec.Batch

	columns []int
	keys    []*vec.Vector
	hashes  []uint64
	rowsOf  [][]int32
	part    vec.Batch
}

func (w *grouper) take(b *vec.Batch) error {
	if w.rows.Add(int64(b.Len)); w.piles != nil {
		return w.pileUp(b)
	}
	if err := w.add(w.own, b); err != nil || w.own.Len() < manyGroups || !w.own.Groups().IsHashed() {
		return err
	}
	w.sharing.Do(func() { w.shares = make([]share, min(max(32, 4*runtime.GOMAXPROCS(0)), 128)) })
	w.startPiles()
	return nil
}

func (w *grouper) startPiles() {
	w.piles, w.rowsOf, w.columns = make([]pile, len(w.shares)), make([][]int32, len(w.shares)), plan.Merged(w.grouping.keys)
	for _, call := range w.node.Calls {
		w.columns = plan.Merged(w.columns, call.Columns())
	}
	w.deal(w.own.Groups().Keys.Cols[:len(w.identifying)], w.own.Len())
	for i := range w.piles {
		w.piles[i].groups, w.rowsOf[i] = w.rowsOf[i], nil
	}
}

// deal lists the rows of each share. It goes by bits of the hash that a hash table does not use.
func (w *grouper) deal(keys []*vec.Vector, n int) {
	w.hashes = vec.Hash(w.hashes, keys, n)
	rowsOf := w.rowsOf
	for i := range rowsOf {
		rowsOf[i] = rowsOf[i][:0]
	}
	for row, hash := range w.hashes {
		rows := &rowsOf[uint64(uint32(hash))*uint64(len(rowsOf))>>32]
		*rows = append(*rows, int32(row))
	}
}

func (w *grouper) pileUp(b *vec.Batch) error {
	w.keys = b.Pick(w.keys, w.identifying)
	w.deal(w.keys, b.Len)
	bytes := 0
	for _, column := range w.columns {
		bytes += b.Cols[column].ExactWeight()
	}
	if w.piled += bytes; bytes > wideRow*b.Len || int64(w.piled*runtime.GOMAXPROCS(0)) > min(pileBytes, w.meter.Limit/32) {
		return w.emptyPiles(b)
	}
	for i, rows := range w.rowsOf {
		p := &w.piles[i]
		if len(rows) == 0 {
			continue
		}
		if len(p.rows) == 0 || p.rows[len(p.rows)-1].Len+len(rows) > vec.BatchSize {
			empty, err := w.emptyBatch(b)
			if err != nil {
				return err
			}
			p.rows = append(p.rows, empty)
		}
		p.rows[len(p.rows)-1].AppendRows(b, rows)
	}
	return nil
}

// emptyBatch returns one with room for rows like some others.
func (w *grouper) emptyBatch(like *vec.Batch) (*vec.Batch, error) {
	if last := len(w.spare) - 1; last >= 0 {
		b := w.spare[last]
		b.Reset()
		w.spare = w.spare[:last]
		return b, nil
	}
	b := NewBatch(w.columns, w.types)
	for _, column := range w.columns {
		w.scratch.LendLike(b.Cols[column], like.Cols[column])
	}
	return b, w.meter.Allow(b.Size())
}

// emptyPiles adds them to the shares, and then a batch that has just been dealt. Workers start at different shares, so
// that they seldom wait.
func (w *grouper) emptyPiles(b *vec.Batch) (err error) {
	w.piled = 0
	for turn := 0; turn < len(w.shares) && err == nil; turn++ {
		i := (turn + w.number*len(w.shares)/runtime.GOMAXPROCS(0)) % len(w.shares)
		err = w.emptyPile(i, b)
	}
	return err
}

func (w *grouper) emptyPile(i int, b *vec.Batch) error {
	s := &w.shares[i]
	s.Lock()
	defer s.Unlock()
	if s.state == nil {
		s.state = w.newState()
	}
	if err := w.pour(i, s.state); err != nil {
		return err
	}
	w.spare, w.piles[i] = append(w.spare, w.piles[i].rows...), pile{}
	if w.part.Gather(b, w.columns, w.rowsOf[i]); w.part.Len == 0 {
		return nil
	}
	return w.add(s.state, &w.part)
}

// pour adds a pile to its share's groups.
func (w *grouper) pour(i int, state *aggfn.Grouped) error {
	if groups := w.piles[i].groups; len(groups) > 0 {
		func() {
			w.merging.Lock()
			defer w.merging.Unlock()
			state.Merge(w.own, groups)
		}()
	}
	for _, b := range w.piles[i].rows {
		if err := w.add(state, b); err != nil {
			return err
		}
	}
	return nil
}

// sendShares completes and sends one share after another. Those that have only piles reuse one state's memory.
func (g *grouping) sendShares(workers []*grouper, open func() groupSink) error {
	for _, w := range workers {
		if w.piles == nil {
			w.startPiles()
		}
	}
	return Spread(g.ctx, len(g.shares), func() func(int) error {
		reused, sink := g.newState(), open()
		return func(i int) error {
			state := cmp.Or(g.shares[i].state, reused)
			g.shares[i].state = nil
			for _, w := range workers {
				if err := w.pour(i, state); err != nil {
					return err
				}
			}
			return drain(state, sink)
		}
	})
}
