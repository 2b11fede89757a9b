package ivm

import (
	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/exec"
	"daybreak/aggregator/internal/hashtab"
	"daybreak/aggregator/internal/ordered"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// span is the ranks from start up to end.
type span struct{ start, end int }

// partitionReader appends to out what a node yields for some whole partitions, or nothing if it fails.
type partitionReader func(rows *sortedRows, out *vec.Batch, partitions []span) error

// partitioned reads each partition that a step touches before and after it, and yields the difference.
type partitioned struct {
	view    *View
	rows    *sortedRows
	read    partitionReader
	touched *hashtab.Groups
	// rounds divide the touched partitions into stretches of about roundRows, which are compared one at a time.
	rounds []round
	spans  []span
	key    ordered.Row
}

const roundRows = 2 * vec.BatchSize

// round is the touched partitions up to end, and what they yielded before the step.
type round struct {
	end int
	old *vec.Batch
}

func (v *View) partitioned(n, input plan.Node, partition []int, keys []ordered.Key, read partitionReader, emit emitter) operator {
	p := &partitioned{view: v, rows: v.newSortedRows(input, keys), read: read}
	var assignment hashtab.Assignment
	changes := v.compile(input, func(b *vec.Batch, sign aggfn.Sign) {
		if p.touched == nil {
			p.touched = hashtab.NewGroups(sqltype.Pick(v.types, partition)...)
		}
		next := p.touched.Keys.Len
		p.touched.Assign(&assignment, b.Pick(nil, partition), b.Len)
		for next < p.touched.Keys.Len && !v.isLoading && v.halted() == nil {
			old := exec.NewBatch(n.Columns(), v.types)
			next = p.readSome(old, next, p.touched.Keys.Len, aggfn.Retract)
			p.rounds = append(p.rounds, round{next, old})
		}
		p.rows.apply(b, sign)
	})
	return func() {
		if changes(); p.touched == nil {
			return
		}
		// A row may have moved to a partition of an earlier round, and must be retracted before it is added: see plan.Key.
		fresh, added, next := exec.NewBatch(n.Columns(), v.types), exec.NewBatch(n.Columns(), v.types), 0
		for _, r := range p.rounds {
			for fresh.Reset(); next < r.end && v.halted() == nil; {
				next = p.readSome(fresh, next, r.end, aggfn.Add)
			}
			replace(r.old, fresh, n.Columns(), func(b *vec.Batch, sign aggfn.Sign) {
				if sign == aggfn.Add {
					added.AppendAll(b)
				} else {
					emit(b, sign)
				}
			})
		}
		emitAll(added, aggfn.Add, emit)
		for v.isLoading && next < p.touched.Keys.Len && v.halted() == nil {
			fresh.Reset()
			next = p.readSome(fresh, next, p.touched.Keys.Len, aggfn.Add)
			emitAll(fresh, aggfn.Add, emit)
		}
		p.touched, p.rounds = nil, nil
	}
}

// readSome reads the touched partitions from next on, until they have roundRows or end, and returns how far it came.
func (p *partitioned) readSome(out *vec.Batch, next, end int, sign aggfn.Sign) int {
	p.spans = p.spans[:0]
	for rows := 0; next < end && rows < roundRows; next++ {
		p.key = ordered.RowOf(p.key[:0], p.touched.Keys.Cols, next)
		if s := (span{p.rows.Before(p.key), p.rows.Through(p.key)}); s.start < s.end {
			p.spans, rows = append(p.spans, s), rows+s.end-s.start
		}
	}
	if len(p.spans) > 0 && p.read(p.rows, out, p.spans) != nil {
		for i := range p.spans {
			if err := p.read(p.rows, out, p.spans[i:i+1]); err != nil {
				p.view.faults.count(err, sign)
			}
		}
	}
	return next
}

// limit reads only the rows that it keeps, so a change costs their number and the logarithm of the rest.
func (v *View) limit(n *plan.Limit, emit emitter) operator {
	skip, count, err := exec.Bounds(n, v.env)
	if err != nil {
		v.faults.count(err, aggfn.Add)
	}
	keys := n.Keys()
	return v.partitioned(n, n.Input, n.Partition, keys, func(rows *sortedRows, out *vec.Batch, partitions []span) error {
		for _, p := range partitions {
			first, last := exec.Kept(n.Ties, skip, count, p.end-p.start, func(rank int) int { return rows.Through(rows.At(p.start + rank)[:len(keys)]) - p.start })
			rows.appendTo(out, n.Out, span{p.start + first, p.start + last})
		}
		return nil
	}, emit)
}

func (v *View) window(n *plan.Window, emit emitter) operator {
	return v.partitioned(n, n.Input, n.Partition, n.Keys(), func(rows *sortedRows, out *vec.Batch, partitions []span) error {
		computed := exec.NewBatch(n.Input.Columns(), v.types)
		rows.appendTo(computed, n.Input.Columns(), partitions...)
		err := n.Compute(v.step, computed, v.types)
		if err == nil {
			out.AppendAll(computed)
		}
		return err
	}, emit)
}
