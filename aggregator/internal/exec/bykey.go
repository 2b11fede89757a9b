package exec

import (
	"slices"
	"sync"

	"daybreak/aggregator/internal/plan"
	"daybreak/aggregator/internal/store"
	"daybreak/internal/expr"
	"daybreak/internal/vec"
)

// keyRead is a query for some columns of the rows in which others equal parameters. Optimizing and compiling one would
// take several times as long as finding its rows.
type keyRead struct {
	keys, found, result vec.Batch
	allowed             []store.Allowed
}

var keyReads = sync.Pool{New: func() any { return new(keyRead) }}

// readByKey runs a plan, and reports true, if it is a keyRead that an index serves.
func readByKey(p *plan.Plan, in Setting, emit Sink) (bool, error) {
	filter, _ := p.Root.(*plan.Filter)
	if filter == nil || len(in.Streams) > 0 {
		return false, nil
	}
	scan, _ := filter.Input.(*plan.Scan)
	if scan == nil || len(scan.Conds) > 0 {
		return false, nil
	}
	k := keyReads.Get().(*keyRead)
	defer keyReads.Put(k)
	if k.allowed = k.allowed[:0]; !k.allow(filter.Conds, scan.First, in.Env.Params) {
		return false, nil
	}
	table := in.Tables(scan.Table)
	rows, ok := table.LookUp(k.allowed, 1)
	if !ok {
		return false, nil
	}
	for _, key := range k.allowed {
		stored, i := k.found.Column(0), -1
		table.Fetch(stored, key.Column, rows)
		rows = slices.DeleteFunc(rows, func(store.RowID) bool { i++; return !vec.Equal(key.Values, 0, stored, i) })
	}
	if len(rows) == 0 {
		return true, nil
	}
	k.result.Len, k.result.Cols = len(rows), k.result.Cols[:0]
	for i, column := range p.Result {
		table.Fetch(k.found.Column(i), column-scan.First, rows)
		k.result.Cols = append(k.result.Cols, k.found.Cols[i])
	}
	return true, emit(&k.result)
}

// allow notes the value that each condition allows a column, and reports whether all are of that form.
func (k *keyRead) allow(conds []*expr.Expr, first int, params []vec.Value) bool {
	for _, cond := range conds {
		if cond.Op == expr.OpAnd && k.allow(cond.Args, first, params) {
			continue
		}
		if cond.Op != expr.OpEq {
			return false
		}
		column, param := cond.Args[0], cond.Args[1]
		if column.Op != expr.OpColumn || param.Op != expr.OpParam || param.Index >= len(params) || params[param.Index].Null {
			return false
		}
		key := k.keys.Column(len(k.allowed))
		key.Reset(param.Type)
		key.AppendValue(params[param.Index])
		k.allowed = append(k.allowed, store.Allowed{Column: column.Index - first, Values: key})
	}
	return true
}
