package exec

import (
	"cmp"
	"runtime"
	"slices"

	"daybreak/aggregator/internal/plan"
	"daybreak/aggregator/internal/store"
	"daybreak/internal/expr"
	"daybreak/internal/vec"
)

func (r *run) scan(n *plan.Scan, open opener) error {
	table := r.tables(n.Table)
	if rows, ok := r.lookUp(n, table); ok {
		found := vec.Batch{Len: len(rows)}
		for _, column := range plan.With(n.Out, n.Conds...) {
			table.Fetch(found.Column(column), column-n.First, rows)
		}
		return NewFilter(n.Conds, n.Out, r.env).Then(open())(&found)
	}
	ranges, conds := splitRanges(n)
	for _, f := range r.keyFilters[n] {
		if isInteger(f.values) {
			ranges = append(ranges, f.bounds(n.First))
		}
	}
	filters := rowTests(r.keyFilters[n], table.Rows)
	parts, sliced := r.partsOfChunk(table), r.slicings[n]
	tasks := table.Slots() * parts
	isSliced := sliced != nil && sliced.choose(table)
	if isSliced {
		tasks, ranges = len(sliced.slots), slices.Insert(ranges, 0, store.Range{Column: sliced.columns[sliced.chosen]})
	}
	return Spread(r.ctx, tasks, func() func(int) error {
		ranges := slices.Clone(ranges)
		scanner, sink := store.NewScanner(table, ranges), open()
		scanner.Scratch = r.env.Scratch
		read := r.reader(scanner, n, filters, conds)
		drain := func() (err error) {
			for err == nil && scanner.Next() {
				var b *vec.Batch
				if b, err = read(); err == nil && b.Len > 0 {
					err = sink(b)
				}
			}
			return err
		}
		return func(task int) (err error) {
			if !isSliced {
				scanner.OpenPart(task/parts, task%parts, parts)
				return drain()
			}
			ranges[0].Limits = sliced.limits(task)
			for i := 0; i < len(sliced.slots[task]) && err == nil; i++ {
				scanner.Open(sliced.slots[task][i])
				err = cmp.Or(drain(), r.ctx.Err())
			}
			return err
		}
	})
}

// partsOfChunk is 1, unless functions outside may make the rows of a small table enough work for all cores.
func (r *run) partsOfChunk(table *store.Snapshot) int {
	if !r.callsOut {
		return 1
	}
	return max(min(batches(table.Rows), 4*runtime.GOMAXPROCS(0)/max(table.Slots(), 1)), 1)
}

// rowsPerLookUp is how many rows a scan passes over in the time of one look-up.
const rowsPerLookUp = 512

// lookUp finds a scan's rows in an index, if its conditions or a join allow few values in the columns of one.
func (r *run) lookUp(n *plan.Scan, table *store.Snapshot) ([]store.RowID, bool) {
	var allowed []store.Allowed
	for _, cond := range n.Conds {
		if column, values := plan.AllowedValues(cond); values != nil {
			allowed = append(allowed, store.Allowed{Column: column - n.First, Values: values})
		}
	}
	for _, f := range r.keyFilters[n] {
		allowed = append(allowed, store.Allowed{Column: f.column - n.First, Values: f.values})
	}
	return table.LookUp(allowed, 1+table.Rows/rowsPerLookUp)
}

// splitRanges separates the conditions that the store can test on its packed integers from the rest.
func splitRanges(n *plan.Scan) (ranges []store.Range, rest []*expr.Expr) {
	for _, cond := range n.Conds {
		c, ok := plan.AsComparison(cond)
		if !ok || vec.FormOf(c.Constant.Type.Kind) != vec.Ints || c.Constant.Value.Text != "" {
			rest = append(rest, cond)
			continue
		}
		at := slices.IndexFunc(ranges, func(r store.Range) bool { return r.Column == c.Column-n.First })
		if at < 0 {
			at, ranges = len(ranges), append(ranges, store.Range{Column: c.Column - n.First})
		}
		if c.Op != expr.OpLt && c.Op != expr.OpLe {
			ranges[at].Limits = append(ranges[at].Limits, store.Limit{Value: c.Constant.Value, Open: c.Op == expr.OpGt})
		}
		if c.Op != expr.OpGt && c.Op != expr.OpGe {
			ranges[at].Limits = append(ranges[at].Limits, store.Limit{Value: c.Constant.Value, Upper: true, Open: c.Op == expr.OpLt})
		}
	}
	return ranges, rest
}

// reader returns a function that filters the scanner's batch, decoding each column as late as it can.
func (r *run) reader(scanner *store.Scanner, n *plan.Scan, filters []rowTest, conds []*expr.Expr) func() (*vec.Batch, error) {
	tests, tested := make([]*expr.Program, len(conds)), make([][]int, len(conds))
	for i, cond := range conds {
		tests[i], tested[i] = expr.Compile(cond, r.env), cond.Columns(nil)
	}
	b := &vec.Batch{Cols: make([]*vec.Vector, len(r.types))}
	read := func(columns []int) {
		b.Len = scanner.Len()
		for _, column := range columns {
			b.Cols[column] = scanner.Read(column - n.First)
		}
	}
	var matching []int32
	return func() (*vec.Batch, error) {
		for i := range filters {
			if matching = filters[i].list(matching, scanner.Read(filters[i].column-n.First)); len(matching) == 0 {
				b.Len = 0
				return b, nil
			} else if len(matching) < scanner.Len() {
				scanner.Keep(matching)
			}
		}
		for i, test := range tests {
			read(tested[i])
			rows, err := test.Select(b)
			if err != nil || len(rows) == 0 {
				b.Len = 0
				return b, err
			}
			if len(rows) < b.Len {
				scanner.Keep(rows)
			}
		}
		read(n.Out)
		return b, nil
	}
}
