// Package window computes window functions over whole partitions that are in order.
package window

import (
	"context"
	"iter"
	"slices"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/ordered"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Spec is the calls that share a partitioning and an order.
type Spec struct {
	Partition []int
	Order     []ordered.Key
	// Tiebreak orders the rows that are peers.
	Tiebreak []ordered.Key
	// Calls may read the results of those before them.
	Calls []Call
}

// Call is a function over a frame.
type Call struct {
	// Name is that of a window function, or empty for the aggregate in Func.
	Name string
	aggfn.Call
	Frame Frame
}

// Keys returns the order that Compute needs its rows in.
func (s *Spec) Keys() []ordered.Key { return append(s.peerKeys(), s.Tiebreak...) }

func (s *Spec) peerKeys() []ordered.Key { return append(ordered.Ascending(s.Partition...), s.Order...) }

// Totals returns the calls if all are aggregates of a whole partition, in no order. Otherwise it returns nil.
func (s *Spec) Totals() (calls []aggfn.Call) {
	for _, c := range s.Calls {
		if f := &c.Frame; len(s.Order) > 0 || c.Name != "" || f.Exclusion != NoOthers || f.Unit != Range && (!f.Start.Unbounded || !f.End.Unbounded) {
			return nil
		}
		calls = append(calls, c.Call)
	}
	return calls
}

// layout is a batch's partitions and peer groups.
type layout struct {
	*Spec
	rows *vec.Batch
	// starts has the first row of each partition, and then the number of rows. peers is the same for the groups.
	starts, peers []int32
}

// partition is some rows of a batch, and their peer groups.
type partition struct {
	rows *vec.Batch
	// order is that of the window.
	order      []ordered.Key
	number     int32
	start, end int
	// peers has the first row of each group, and then end. It is empty if the call has no use for them.
	peers []int32
	// reached has the last start and end of a frame with RANGE offsets.
	reached [2]int
}

// cursor is a row of a partition.
type cursor struct {
	*partition
	row, group int
}

func (p *partition) peer(group int) int { return int(p.peers[group]) }

// function appends the result for a row. It is called for each row in turn.
type function func(at cursor, out *vec.Vector) error

// Compute adds the result of each call to a batch, as a column of its own.
func (s *Spec) Compute(ctx context.Context, rows *vec.Batch, types []sqltype.Type) error {
	l := &layout{Spec: s, rows: rows, starts: ordered.Runs(ordered.Ascending(s.Partition...), rows)}
	for i := range s.Calls {
		call, out := &s.Calls[i], rows.Column(s.Calls[i].Result)
		out.Reset(types[call.Result])
		out.Reserve(rows.Len)
		if isDone, err := l.atOnce(call, out); err != nil {
			return err
		} else if isDone {
			continue
		}
		compute := call.function(rows, types)
		for p := range l.partitions(call) {
			for at := (cursor{p, p.start, 0}); at.row < p.end; at.advance() {
				if err := compute(at, out); err != nil {
					return err
				}
				if at.row%256 == 0 && ctx.Err() != nil {
					return ctx.Err()
				}
			}
		}
	}
	return nil
}

func (at *cursor) advance() {
	if at.row++; len(at.peers) > 0 && at.row == at.peer(at.group+1) {
		at.group++
	}
}

func (c *Call) needsPeers() bool {
	switch f := &c.Frame; c.Name {
	case "row_number", "ntile", "lag", "lead":
		return false
	case "rank", "dense_rank", "percent_rank", "cume_dist":
		return true
	default:
		return f.Unit != Rows || f.Exclusion != NoOthers
	}
}

// partitions yields each in turn, in the same memory.
func (l *layout) partitions(call *Call) iter.Seq[*partition] {
	return func(yield func(*partition) bool) {
		var peers []int32
		if call.needsPeers() {
			if l.peers == nil {
				l.peers = ordered.Runs(l.peerKeys(), l.rows)
			}
			peers = l.peers
		}
		p := &partition{rows: l.rows, order: l.Order}
		for i, end := range l.starts[1:] {
			p.number, p.start, p.end = int32(i), p.end, int(end)
			if last := slices.Index(peers, end); last >= 0 {
				p.peers, peers = peers[:last+1], peers[last:]
			}
			if !yield(p) {
				return
			}
		}
	}
}

func (c *Call) function(rows *vec.Batch, types []sqltype.Type) function {
	args := rows.Pick(nil, c.Args)
	switch c.Name {
	case "row_number":
		return integer(func(at cursor) int { return at.row - at.start + 1 })
	case "rank":
		return integer(func(at cursor) int { return at.peer(at.group) - at.start + 1 })
	case "dense_rank":
		return integer(func(at cursor) int { return at.group + 1 })
	case "percent_rank":
		return ratio(func(at cursor) (int, int) { return at.peer(at.group) - at.start, max(at.end-at.start-1, 1) })
	case "cume_dist":
		return ratio(func(at cursor) (int, int) { return at.peer(at.group+1) - at.start, at.end - at.start })
	case "ntile":
		return ntile(args[0])
	case "lag":
		return shifted(args, -1)
	case "lead":
		return shifted(args, 1)
	case "first_value", "last_value", "nth_value":
		return c.nthValue(args)
	default:
		return c.aggregate(types)
	}
}

func integer(compute func(cursor) int) function {
	return func(at cursor, out *vec.Vector) error {
		out.AppendInt(int64(compute(at)))
		return nil
	}
}

func ratio(compute func(cursor) (part, whole int)) function {
	return func(at cursor, out *vec.Vector) error {
		part, whole := compute(at)
		out.AppendFloat(float64(part) / float64(whole))
		return nil
	}
}

// ntile reads its argument once, in the partition's first row that has one, and counts from there.
func ntile(tiles *vec.Vector) function {
	var first int
	return func(at cursor, out *vec.Vector) error {
		if at.row == at.start || tiles.IsNull(first) {
			first = at.row
		}
		switch {
		case tiles.IsNull(first):
			out.AppendNull()
			return nil
		case tiles.Ints[first] <= 0:
			return sqlstate.InvalidArgumentForNtile.Errorf("argument of ntile must be greater than zero")
		}
		// The first tiles are one row larger.
		size, larger := (at.end-at.start)/int(tiles.Ints[first]), (at.end-at.start)%int(tiles.Ints[first])
		if row := at.row - first; row < larger*(size+1) {
			out.AppendInt(int64(row/(size+1) + 1))
		} else {
			out.AppendInt(int64((row-larger)/size + 1))
		}
		return nil
	}
}

// shifted takes a value, a distance and a default.
func shifted(args []*vec.Vector, direction int) function {
	return func(at cursor, out *vec.Vector) error {
		switch row := at.row + direction*int(args[1].Ints[at.row]); {
		case args[1].IsNull(at.row):
			out.AppendNull()
		case row < at.start || row >= at.end:
			out.AppendRow(args[2], at.row)
		default:
			out.AppendRow(args[0], row)
		}
		return nil
	}
}

func (c *Call) nthValue(args []*vec.Vector) function {
	return func(at cursor, out *vec.Vector) error {
		spans := c.Frame.visible(at)
		skip := 0
		switch {
		case c.Name == "last_value":
			skip = spans[0].len() + spans[1].len() + spans[2].len() - 1
		case c.Name == "first_value":
		case args[1].IsNull(at.row):
			skip = -1
		case args[1].Ints[at.row] <= 0:
			return sqlstate.InvalidArgumentForNthValue.Errorf("argument of nth_value must be greater than zero")
		default:
			skip = int(args[1].Ints[at.row]) - 1
		}
		for _, s := range spans {
			if 0 <= skip && skip < s.len() {
				out.AppendRow(args[0], s.start+skip)
				return nil
			}
			skip -= s.len()
		}
		out.AppendNull()
		return nil
	}
}
