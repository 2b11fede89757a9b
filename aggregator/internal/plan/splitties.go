package plan

import (
	"slices"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/ordered"
	"daybreak/internal/expr"
	"daybreak/internal/sql"
	"daybreak/internal/sqltype"
)

// An operator may be run by the node and by every shard, in several parts and with different columns in each. Their
// rows are then matched with each other. So where SQL leaves a choice, all must choose alike.

// breakTies gives a view's limit or window a total order. A query has the node run such an operator, once.
func (s *splitter) breakTies(node Node) {
	switch n := node.(type) {
	case *Limit:
		if n.Ties == CutTies && !isRecomputed(n) {
			n.Order = slices.Concat(n.Order, s.tiebreak(&n.Input, n.Keys()))
		}
	case *Window:
		n.Tiebreak = s.tiebreak(&n.Input, n.Keys())
	}
}

// tiebreak returns the keys that tell apart the rows which tie in some others. It may add a column for that.
func (s *splitter) tiebreak(input *Node, keys []ordered.Key) []ordered.Key {
	var columns []int
	identity := expr.Apply(identityFunc, sqltype.Bytea.Type())
	for _, column := range (*input).Columns() {
		if t := s.plan.Types[column]; t.HasSynonyms() || sql.NeedOrder(t, "sorting by") != nil {
			identity.Args = append(identity.Args, s.column(column))
		} else if !slices.Contains(ordered.Columns(keys), column) {
			columns = append(columns, column)
		}
	}
	if len(identity.Args) > 0 {
		column := s.plan.NewColumn(identity.Type).Index
		*input, columns = NewProject(*input, []Def{{column, identity}}), append(columns, column)
	}
	return ordered.Ascending(columns...)
}

// spelledAlike returns an aggregate whose keys, minima and maxima are the same one of 1.0 and 1.00 wherever it runs.
func (s *splitter) spelledAlike(n *Aggregate, input Node) Node {
	keys, calls := slices.Clone(n.Keys), slices.Clone(n.Calls)
	for i, call := range calls {
		if call.Func.Steady != nil && s.plan.Types[call.Args[0]].HasSynonyms() {
			calls[i].Func = call.Func.Steady
		}
	}
	var copies, shown []Def
	for i, key := range n.Keys {
		if t := s.plan.Types[key]; t.HasSynonyms() {
			keys[i] = s.plan.NewColumn(t).Index
			least := s.plan.NewColumn(t)
			copies, shown = append(copies, Def{keys[i], s.column(key)}), append(shown, Def{key, least})
			calls = append(calls, aggfn.Call{Func: aggfn.Min.Steady, Args: []int{keys[i]}, Result: least.Index})
		}
	}
	return NewProject(NewAggregate(NewProject(input, copies), keys, calls...), shown)
}
