package plan

import (
	"math"
	"slices"

	"daybreak/aggregator/internal/store"
	"daybreak/internal/expr"
	"daybreak/internal/vec"
)

// Estimator guesses sizes from samples of the tables.
type Estimator struct {
	Tables Tables
	Env    *expr.Env
	// isRecursive says that the plan has a recursion, so that it is worth looking for.
	isRecursive bool
	known       map[Node]Estimate
}

// Estimate is the guessed size of a node.
type Estimate struct {
	// Unfiltered is what Rows would be without the node's conditions. Both are at least 1.
	Rows, Unfiltered float64
	// Distinct counts a column's values among the unfiltered rows.
	Distinct func(column int) float64
}

// guessedShare is the share of rows taken to pass a condition that cannot be tried on a sample.
const guessedShare = 0.3

// guessedSet is the number of rows that a set-returning function is taken to have.
const guessedSet = 100

// Estimate guesses the size of a node of an optimized plan.
func (e *Estimator) Estimate(n Node) Estimate {
	size, ok := e.known[n]
	if !ok {
		if size = e.estimate(n); e.known == nil {
			e.known = map[Node]Estimate{}
		}
		e.known[n] = size
	}
	return size
}

func (e *Estimator) estimate(n Node) Estimate {
	switch n := n.(type) {
	case *Scan:
		return e.scan(n)
	case *Filter:
		size := e.Estimate(n.Input)
		size.Rows = max(size.Rows*guessedShare, 1)
		return size
	case *Project:
		size := e.Estimate(n.Input)
		return Estimate{size.Rows, size.Unfiltered, func(column int) float64 {
			for _, def := range slices.Backward(n.Defs) {
				if def.Column == column && def.Expr.Op != expr.OpColumn {
					return size.Unfiltered
				} else if def.Column == column {
					column = def.Expr.Index
				}
			}
			return size.Distinct(column)
		}}
	case *Aggregate:
		size, groups := e.Estimate(n.Input), 1.0
		for _, key := range n.Keys {
			groups *= min(size.Distinct(key), e.runs(n.Input, key))
		}
		return Estimate{min(groups, size.Rows), min(groups, size.Unfiltered), within(n.Keys, size)}
	case *Shared:
		return e.Estimate(n.Root)
	case *Outer:
		return e.outer(n)
	case *Window, *Sort:
		size := e.Estimate(Inputs(n)[0])
		return Estimate{size.Rows, size.Unfiltered, within(Inputs(n)[0].Columns(), size)}
	case *Expand:
		return unique(e.Estimate(n.Input).Rows * guessedSet)
	case *Limit:
		size := e.Estimate(n.Input)
		if len(n.Partition) == 0 && n.Count.Op == expr.OpConst && !n.Count.Value.Null {
			size.Rows = min(size.Rows, max(float64(n.Count.Value.Int), 1))
		}
		return size
	case *HashJoin:
		return joinEstimate(n, e.Estimate(n.Probe), e.Estimate(n.Build))
	default:
		rows := 1.0
		for _, input := range Inputs(n) {
			rows += e.Estimate(input).Rows
		}
		return unique(rows)
	}
}

// runs bounds the groups by a column of a table whose rows lie in about its order.
func (e *Estimator) runs(n Node, column int) float64 {
	if scan, ok := n.(*Scan); ok {
		return max(e.Tables(scan.Table).Runs(column-scan.First), 1)
	}
	return math.Inf(1)
}

// within passes on the distinct values of some columns of a node's input, and takes its others to be unique.
func within(columns []int, input Estimate) func(int) float64 {
	return func(column int) float64 {
		if slices.Contains(columns, column) {
			return input.Distinct(column)
		}
		return input.Unfiltered
	}
}

// outer counts a left row once, or once for each match if the keys give it several.
func (e *Estimator) outer(n *Outer) Estimate {
	left := e.Estimate(n.Left)
	size := Estimate{left.Rows, left.Unfiltered, within(n.Left.Columns(), left)}
	if n.Mark == NoColumn && len(n.LeftKeys) > 0 && len(n.Conds) == 0 {
		pairs := e.pairs(n)
		size.Rows, size.Unfiltered = max(size.Rows, pairs.Rows), max(size.Unfiltered, pairs.Unfiltered)
	}
	return size
}

// pairs is the size of the inner join on the same keys.
func (e *Estimator) pairs(n *Outer) Estimate {
	return joinEstimate(&HashJoin{Probe: n.Left, ProbeKeys: n.LeftKeys, BuildKeys: n.RightKeys}, e.Estimate(n.Left), e.Estimate(n.Right))
}

// prefersLeft reports whether an outer join's left side is much the smaller. A mark hashes the right side all the same
// if rows have many matches, because it can then stop at the first.
func (e *Estimator) prefersLeft(n *Outer) bool {
	if e.isRecursive && ReadsWork(n.Left, nil) {
		return false
	}
	left, right := e.Estimate(n.Left), e.Estimate(n.Right)
	return left.Rows*2 < right.Rows && right.Rows > vec.BatchSize && (n.Mark == NoColumn || e.pairs(n).Rows < 4*right.Rows)
}

func unique(rows float64) Estimate { return Estimate{rows, rows, func(int) float64 { return rows }} }

func (e *Estimator) scan(n *Scan) Estimate {
	table := e.Tables(n.Table)
	rows := float64(max(table.Rows, 1))
	return Estimate{max(rows*e.share(n, table), 1), rows, func(column int) float64 {
		return max(table.Distinct(column-n.First), 1)
	}}
}

// share tries a scan's conditions on the table's sample.
func (e *Estimator) share(n *Scan, table *store.Snapshot) float64 {
	if len(n.Conds) == 0 {
		return 1
	}
	if slices.ContainsFunc(n.Conds, (*expr.Expr).CallsOut) { // Such a function sees only the rows that the query asks for.
		own := *n
		own.Conds = slices.DeleteFunc(slices.Clone(n.Conds), (*expr.Expr).CallsOut)
		return guessedShare * e.share(&own, table)
	}
	var sample vec.Batch
	for _, column := range With(nil, n.Conds...) {
		v := table.Sample(column - n.First)
		sample.Len = v.Len()
		sample.Column(column).Slice(v, 0, sample.Len)
	}
	all := &expr.Expr{Op: expr.OpAnd, Type: n.Conds[0].Type, Args: n.Conds}
	passed, err := expr.Compile(all, e.Env).Select(&sample)
	if err != nil || sample.Len == 0 {
		return guessedShare
	}
	return max(float64(len(passed)), 0.3) / float64(sample.Len)
}

// joinEstimate takes the keys of the side with fewer to be among those of the other. Several keys together are taken
// to have no more values than the smaller side has rows, as with a foreign key.
func joinEstimate(n *HashJoin, probe, build Estimate) Estimate {
	together, most := 1.0, 1.0
	for i := range n.ProbeKeys {
		values := max(probe.Distinct(n.ProbeKeys[i]), build.Distinct(n.BuildKeys[i]))
		together, most = together*values, max(most, values)
	}
	keys := max(most, min(together, probe.Unfiltered, build.Unfiltered))
	return Estimate{max(probe.Rows*build.Rows/keys, 1), max(probe.Unfiltered*build.Unfiltered/keys, 1), func(column int) float64 {
		if slices.Contains(n.Probe.Columns(), column) {
			return probe.Distinct(column)
		}
		return build.Distinct(column)
	}}
}
