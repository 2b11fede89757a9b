package window

import (
	"sort"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/hashtab"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Frame says which rows of its partition a call sees from a row.
type Frame struct {
	Unit       Unit
	Start, End Bound
	Exclusion  Exclusion
}

// Unit is what a frame's offsets count.
type Unit uint8

// The units are those of SQL.
const (
	Range Unit = iota
	Rows
	Groups
)

// Exclusion is a frame's EXCLUDE.
type Exclusion uint8

// The exclusions are those of SQL.
const (
	NoOthers Exclusion = iota
	CurrentRow
	Group
	Ties
)

// Bound is an end of a frame. The zero value is the current row.
type Bound struct {
	Unbounded bool
	// Direction is -1 for PRECEDING and 1 for FOLLOWING.
	Direction int
	// Columns has the offset, if there is one. For Range it has the value that the frame reaches, and the window's
	// key as that type.
	Columns []int
}

// span is the rows from start up to end.
type span struct{ start, end int }

func (s span) len() int { return max(s.end-s.start, 0) }

// offset returns how many rows or groups ahead a bound is.
func (f *Frame) offset(b *Bound, at cursor) int {
	if f.Unit == Range || len(b.Columns) == 0 {
		return 0
	}
	return b.Direction * int(min(at.rows.Cols[b.Columns[0]].Ints[at.row], int64(at.rows.Len)))
}

// edge returns the first row of the frame, or with past set to 1, the row after its last.
func (f *Frame) edge(b *Bound, at cursor, past int) int {
	offset := f.offset(b, at)
	switch {
	case b.Unbounded && b.Direction < 0:
		return at.start
	case b.Unbounded:
		return at.end
	case f.Unit == Rows:
		return min(max(at.row+offset+past, at.start), at.end)
	case f.Unit == Groups || len(b.Columns) == 0:
		return at.peer(min(max(at.group+offset+past, 0), len(at.peers)-1))
	}
	reach, key := at.rows.Cols[b.Columns[0]], at.rows.Cols[b.Columns[1]]
	// As in PostgreSQL an edge never moves back, though a month before the 31st of March is less than one before the 30th.
	from := max(at.start, at.reached[past])
	at.reached[past] = from + sort.Search(at.end-from, func(i int) bool { return at.order[0].Compare(key, from+i, reach, at.row) >= past })
	return at.reached[past]
}

// visible returns the frame's rows before what it excludes, the current row if that is kept, and the rows after.
func (f *Frame) visible(at cursor) [3]span {
	all := span{f.edge(&f.Start, at, 0), f.edge(&f.End, at, 1)}
	if f.Exclusion == NoOthers {
		return [3]span{all}
	}
	hidden := span{at.peer(at.group), at.peer(at.group + 1)}
	var kept span
	switch f.Exclusion {
	case CurrentRow:
		hidden = span{at.row, at.row + 1}
	case Ties:
		kept = span{max(at.row, all.start), min(at.row+1, all.end)}
	case Group, NoOthers:
	}
	return [3]span{{all.start, min(hidden.start, all.end)}, kept, {max(hidden.end, all.start), all.end}}
}

// aggregate slides the frame: it adds the rows that have entered each of its spans, and retracts those that have left.
// Each partition is a group of the state.
func (c *Call) aggregate(types []sqltype.Type) function {
	// A function that lists its rows would sort them anew for each result if they were not kept in order.
	retractable := !c.Frame.Start.Unbounded || c.Frame.Exclusion != NoOthers || c.Func.Lists
	state, columns := aggfn.NewState(c.Call, types, retractable), c.Columns()
	var held [3]span
	var part vec.Batch
	var assignment hashtab.Assignment
	var groups []int32
	apply := func(at cursor, s span, sign aggfn.Sign) (changed bool) {
		if s.len() == 0 {
			return false
		}
		part.Len, groups = s.len(), vec.Resize(groups, s.len())
		for _, column := range columns {
			part.Column(column).Slice(at.rows.Cols[column], s.start, s.end)
		}
		for i := range groups {
			groups[i] = at.number
		}
		assignment.Set(groups)
		state.Accumulate(&assignment, &part, sign)
		return true
	}
	return func(at cursor, out *vec.Vector) error {
		changed := at.row == at.start
		if changed {
			held = [3]span{}
			state.Grow(int(at.number) + 1)
		}
		for i, now := range c.Frame.visible(at) {
			for _, left := range held[i].without(now) {
				changed = apply(at, left, aggfn.Retract) || changed
			}
			for _, entered := range now.without(held[i]) {
				changed = apply(at, entered, aggfn.Add) || changed
			}
			held[i] = now
		}
		if !changed {
			out.AppendRow(out, at.row-1)
			return nil
		}
		groups = append(groups[:0], at.number)
		return state.Finish(out, groups)
	}
}

// without returns the rows of s that come before those of other, and those that come after.
func (s span) without(other span) [2]span {
	if other.len() == 0 {
		return [2]span{s}
	}
	return [2]span{{s.start, min(s.end, other.start)}, {max(s.start, other.end), s.end}}
}
