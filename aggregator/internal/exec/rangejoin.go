package exec

import (
	"math"
	"math/bits"
	"slices"
	"sort"

	"daybreak/aggregator/internal/ordered"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/vec"
)

// A join by inequalities, as to a calendar or to the rates in force, would try every pair of rows with the same keys.
// Instead the side's rows are taken for intervals. In the order of their starts, those that start in time come first,
// and a tree of the latest ends leads to the ones among them that have not ended.

// intervals yields candidates. The join's conditions still decide.
type intervals struct {
	env *expr.Env
	// order has the side's rows by their keys and starts. The vectors are in that order too.
	order        []int32
	keys         []*vec.Vector
	starts, ends *vec.Vector
	// A match starts no later than until, and ends no earlier than since. One of the two may be nil.
	until, since *expr.Expr
	// latest is a binary tree with the root at 1. A node has the place of the latest end below it, or -1.
	latest []int32
}

// fewCandidates for each probing row are quicker to try than to search.
const fewCandidates = 16

// narrowed returns a side that yields fewer candidates, if the join has conditions that allow it and need for it.
func (r *run) narrowed(b built, keys []int, conds []*expr.Expr, probing, own []int) *Side {
	if len(conds) == 0 || b.rows.Len <= fewCandidates*max(b.distinctKeys, 1) || r.rounds != nil {
		return b.side
	}
	atMost, atLeast := plan.Limits(conds, probing, own)
	x, sorted := &intervals{env: r.env}, &vec.Batch{Len: b.rows.Len, Cols: b.rows.Pick(nil, keys)}
	// An expression that fails is left to the conditions, which may not reach it.
	bound := func(sides []*expr.Expr) (*vec.Vector, *expr.Expr) {
		if sides != nil {
			if v, err := expr.Compile(sides[0], r.env).Eval(b.rows); err == nil {
				retyped := new(vec.Vector)
				retyped.Slice(v, 0, b.rows.Len)
				retyped.Type, sorted.Cols = sides[0].Type, append(sorted.Cols, retyped)
				return retyped, sides[1]
			}
		}
		return nil, nil
	}
	x.starts, x.until = bound(atMost)
	if x.ends, x.since = bound(atLeast); x.starts == nil && x.ends == nil {
		return b.side
	}
	by := make([]ordered.Key, len(sorted.Cols))
	for i := range by {
		by[i].Column = i
	}
	x.order = ordered.Sort(nil, by, sorted)
	for _, v := range sorted.Cols {
		x.order = vec.DropNulls(x.order, v.Nulls)
	}
	inOrder := func(v *vec.Vector) (gathered *vec.Vector) {
		if v != nil {
			gathered = new(vec.Vector)
			gathered.Gather(v, x.order)
		}
		return gathered
	}
	for _, key := range sorted.Cols[:len(keys)] {
		x.keys = append(x.keys, inOrder(key))
	}
	x.starts, x.ends = inOrder(x.starts), inOrder(x.ends)
	x.plantTree()
	return &Side{Fetch: b.side.Fetch, intervals: x}
}

func (x *intervals) plantTree() {
	leaves := 1 << bits.Len(uint(len(x.order)))
	x.latest = slices.Repeat([]int32{-1}, 2*leaves)
	numbers(x.latest[leaves:], 0, len(x.order))
	for node := leaves - 1; node > 0 && x.ends != nil; node-- {
		left, right := x.latest[2*node], x.latest[2*node+1]
		if x.latest[node] = left; right >= 0 && vec.Compare(x.ends, int(right), x.ends, int(left)) > 0 {
			x.latest[node] = right
		}
	}
}

// started returns the places of the intervals that have a row's keys and start in time for it.
func (x *intervals) started(keys []*vec.Vector, until *vec.Vector, row int) (first, end int) {
	end = len(x.order)
	for k, key := range keys {
		first, end = first+countBefore(x.keys[k], first, end, key, row, 0), first+countBefore(x.keys[k], first, end, key, row, 1)
	}
	if until != nil {
		end = first + countBefore(x.starts, first, end, until, row, 1)
	}
	return first, end
}

// countBefore counts the sorted values from first up to end that are less than a row's, or with orEqual 1, no more.
func countBefore(sorted *vec.Vector, first, end int, v *vec.Vector, row, orEqual int) int {
	if sorted.Form == vec.Ints && v.Form == vec.Ints && sorted.Scale == v.Scale && v.Ints[row] < math.MaxInt64 {
		count, _ := slices.BinarySearch(sorted.Ints[first:end], v.Ints[row]+int64(orEqual))
		return count
	}
	return sort.Search(end-first, func(i int) bool { return vec.Compare(sorted, first+i, v, row) >= orEqual })
}

// lastOpen returns the last place before end whose interval has not ended by a row's value, or -1.
func (x *intervals) lastOpen(end int, since *vec.Vector, row int) int {
	if since == nil || end == 0 {
		return end - 1
	}
	isOpen := func(node int) bool { return vec.Compare(x.ends, int(x.latest[node]), since, row) >= 0 }
	leaves := len(x.latest) / 2
	node := leaves + end - 1
	for !isOpen(node) {
		if node&(node-1) == 0 { // Nothing is to the left of it.
			return -1
		}
		node = (node - 1) >> bits.TrailingZeros(uint(node))
	}
	for node < leaves {
		if node = 2*node + 1; !isOpen(node) {
			node--
		}
	}
	return node - leaves
}

func (p *Probe) runIntervals(b *vec.Batch, emit Sink) error {
	x, enough := p.Side.intervals, p.enough()
	p.keys = b.Pick(p.keys, p.Keys)
	var bounds [2]*vec.Vector
	for i, e := range []*expr.Expr{x.until, x.since} {
		if e == nil {
			continue
		} else if p.bounds[i] == nil {
			p.bounds[i] = expr.Compile(e, x.env)
		}
		if v, err := p.bounds[i].Eval(b); err == nil {
			bounds[i], p.keys = v, append(p.keys, v)
		}
	}
	for row := range b.Len {
		if hasNull(p.keys, row) {
			continue
		}
		first, end := x.started(p.keys[:len(p.Keys)], bounds[0], row)
		for at := x.lastOpen(end, bounds[1], row); at >= first; at = x.lastOpen(at, bounds[1], row) {
			if p.probing, p.matched = append(p.probing, int32(row)), append(p.matched, x.order[at]); len(p.matched) < enough {
				continue
			}
			if err := p.flush(b, emit); err != nil {
				return err
			} else if p.isSettled(int32(row)) {
				break
			}
		}
	}
	return p.flush(b, emit)
}
