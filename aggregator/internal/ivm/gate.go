package ivm

import (
	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/exec"
	"daybreak/aggregator/internal/ordered"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/vec"
)

// gate keeps its input in the order of the key. When the threshold moves, it yields the rows that it has moved past.
func (v *View) gate(n *plan.Gate, emit emitter) operator {
	rows := v.newSortedRows(n.Input, ordered.Ascending(n.Key))
	threshold, next := vec.Null, vec.Null
	// The test reads the threshold as a parameter.
	env := &expr.Env{Params: []vec.Value{threshold}}
	test := expr.Predicate(n.Op, expr.Column(n.Key, v.types[n.Key]), &expr.Expr{Op: expr.OpParam, Type: v.types[n.Threshold]})
	var passed emitter
	moveTo := func(x vec.Value) {
		threshold, env.Params[0] = x, x
		stage := exec.NewFilter([]*expr.Expr{test}, n.Out, env)
		if n.Mark != plan.NoColumn {
			stage = exec.NewProject(&plan.Project{Input: n.Input, Defs: []plan.Def{{Column: n.Mark, Expr: test}}}, v.types, env)
		}
		passed = skip(stage, emit)
	}
	moveTo(threshold)
	// Between a retraction and its addition there is no threshold. If the addition fails, that lasts.
	moves := v.compile(n.Bound, func(b *vec.Batch, sign aggfn.Sign) {
		if next = vec.Null; sign == aggfn.Add {
			next = b.Cols[n.Threshold].Value(0)
		}
	})
	changes := v.compile(n.Input, func(b *vec.Batch, sign aggfn.Sign) {
		rows.apply(b, sign)
		passed(b, sign)
	})
	send := func(spans []span, sign aggfn.Sign) {
		for _, s := range spans {
			for start := s.start; start < s.end; start += vec.BatchSize {
				b := exec.NewBatch(n.Input.Columns(), v.types)
				rows.appendTo(b, n.Input.Columns(), span{start, min(s.end, start+vec.BatchSize)})
				passed(b, sign)
			}
		}
	}
	return func() {
		if moves(); next != threshold {
			spans := crossed(rows, n.Op, threshold, next)
			send(spans, aggfn.Retract)
			moveTo(next)
			send(spans, aggfn.Add)
		}
		changes()
		rows.Flush()
	}
}

// crossed returns the spans of ranks in which the comparison differs between two thresholds.
func crossed(rows *sortedRows, op expr.Op, old, next vec.Value) []span {
	if old.Null || next.Null {
		return []span{{0, rows.Len()}}
	}
	oldStart, oldEnd := passing(rows, op, old)
	start, end := passing(rows, op, next)
	return []span{{oldStart, min(oldEnd, start)}, {max(oldStart, end), oldEnd}, {start, min(end, oldStart)}, {max(start, oldEnd), end}}
}

// passing returns the ranks of the rows whose key compares to a threshold as op says. NULL keys come last.
func passing(rows *sortedRows, op expr.Op, threshold vec.Value) (start, end int) {
	before, through, known := rows.Before(ordered.Row{threshold}), rows.Through(ordered.Row{threshold}), rows.Before(ordered.Row{vec.Null})
	switch op {
	case expr.OpLt:
		return 0, before
	case expr.OpLe:
		return 0, through
	case expr.OpGt:
		return through, known
	case expr.OpGe:
		return before, known
	default:
		return before, through
	}
}
