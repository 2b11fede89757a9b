package ivm

import (
	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/ordered"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// sortedRows is an operator's input, in order.
type sortedRows struct {
	*ordered.Tree
	view *View
	// columns has the keys, and then the others. places finds each of the input's in it.
	columns []int
	places  map[int]int

	picked []*vec.Vector
}

func (v *View) newSortedRows(input plan.Node, keys []ordered.Key) *sortedRows {
	columns := ordered.Columns(keys)
	columns = append(columns, plan.Without(input.Columns(), columns)...)
	s := &sortedRows{Tree: ordered.NewTree(sqltype.Pick(v.types, columns), keys), view: v, columns: columns, places: map[int]int{}}
	for place, column := range columns {
		s.places[column] = place
	}
	return s
}

func (s *sortedRows) apply(b *vec.Batch, sign aggfn.Sign) {
	if s.picked = b.Pick(s.picked, s.columns); s.view.keep(b, sign) {
		s.AddAll(s.picked, b.Len, int(sign))
	}
}

// appendTo appends some columns of some rows.
func (s *sortedRows) appendTo(b *vec.Batch, columns []int, spans ...span) {
	rows := 0
	for _, ranks := range spans {
		rows += max(ranks.end-ranks.start, 0)
	}
	s.picked = vec.Resize(s.picked, len(s.columns))
	clear(s.picked)
	for _, column := range columns {
		s.picked[s.places[column]] = b.Cols[column]
		b.Cols[column].Reserve(rows)
	}
	for _, ranks := range spans {
		s.AppendTo(s.picked, ranks.start, ranks.end)
	}
	b.Len += rows
}
