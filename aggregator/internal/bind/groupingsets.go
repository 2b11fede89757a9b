package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// maxSets is PostgreSQL's limit.
const maxSets = 4096

var errManySets = sqlstate.StatementTooComplex.Errorf("too many grouping sets present (maximum %d)", maxSets)

// groupingSets binds GROUP BY. A plain one has one set.
func (s *selection) groupingSets() ([][]int, error) {
	all := [][]int{nil}
	for _, node := range s.stmt.GroupClause {
		sets, err := s.setsOf(node)
		if err != nil {
			return nil, err
		}
		if all = product(all, sets); all == nil {
			return nil, errManySets
		}
	}
	if s.stmt.GroupDistinct {
		slices.SortFunc(all, slices.Compare)
		all = slices.CompactFunc(all, slices.Equal)
	}
	return all, nil
}

// product returns the union of each pair of sets, or nil if they are too many.
func product(a, b [][]int) (all [][]int) {
	if len(a)*len(b) > maxSets {
		return nil
	}
	for _, x := range a {
		for _, y := range b {
			all = append(all, plan.Merged(x, y))
		}
	}
	return all
}

func (s *selection) setsOf(node *pg.Node) (all [][]int, err error) {
	set := node.GetGroupingSet()
	if set == nil {
		keys, err := s.keysOf(node)
		return [][]int{keys}, err
	}
	if set.Kind != pg.GroupingSetKind_GROUPING_SET_SETS {
		all = [][]int{nil}
	}
	for _, part := range set.Content {
		sets, err := s.setsOf(part)
		if err != nil {
			return nil, err
		}
		switch set.Kind {
		case pg.GroupingSetKind_GROUPING_SET_ROLLUP:
			all = slices.Insert(all, 0, plan.Merged(all[0], sets[0]))
		case pg.GroupingSetKind_GROUPING_SET_CUBE:
			all = product(all, [][]int{sets[0], nil})
		default:
			all = append(all, sets...)
		}
		if all == nil || len(all) > maxSets {
			return nil, errManySets
		}
	}
	return all, nil
}

// keysOf binds a key or a list of them. Unlike ORDER BY, it prefers a column of FROM to an output column.
func (s *selection) keysOf(node *pg.Node) (places []int, err error) {
	if row := node.GetRowExpr(); row != nil && row.RowFormat == pg.CoercionForm_COERCE_IMPLICIT_CAST {
		for _, arg := range row.Args {
			more, err := s.keysOf(arg)
			if err != nil {
				return nil, err
			}
			places = append(places, more...)
		}
		return places, nil
	}
	var value *expr.Expr
	if len(named(s.scope.fields, bareName(node))) == 0 {
		value, err = s.groupTarget(node)
	}
	if value == nil && err == nil {
		in := s.scope.in("GROUP BY")
		in.allowsSets = true
		value, err = s.repeats.value(node, in)
	}
	switch {
	case err != nil:
		return nil, err
	case value.Any(s.scope.grouping.isResult):
		return nil, s.scope.binder.at(value, sqlstate.GroupingError.Errorf("aggregate functions are not allowed in GROUP BY"))
	case value.Any(s.scope.windowing.isResult):
		return nil, s.scope.binder.at(value, sqlstate.WindowingError.Errorf("window functions are not allowed in GROUP BY"))
	}
	return []int{s.scope.grouping.addKey(value)}, sql.NeedEquality(value.Type, "grouping by")
}

// groupTarget is target for GROUP BY, where two output columns with the same value are two keys: a grouping set can
// have one without the other.
func (s *selection) groupTarget(node *pg.Node) (*expr.Expr, error) {
	at, err := s.target(node, "GROUP BY")
	if at < 0 {
		return nil, err
	}
	g, f := s.scope.grouping, &s.fields[at]
	for slices.ContainsFunc(g.targets, func(other int) bool { return other != at && s.fields[other].value.Equal(f.value) }) {
		f.value = &expr.Expr{Op: expr.OpCoalesce, Type: f.value.Type, Args: []*expr.Expr{f.value}}
	}
	g.targets = append(g.targets, at)
	return f.value, nil
}

// node groups the input once for each set.
func (g *grouping) node(b *binder, input plan.Node) (plan.Node, error) {
	calls := g.calls
	if len(g.sets) > 1 {
		input, calls = g.finestFirst(input)
		input = b.share(input)
	}
	all := &plan.Union{}
	for _, set := range g.sets {
		var keys []int
		var defs []plan.Def
		for place, key := range g.keys {
			value := plan.Null(key.value.Type)
			if slices.Contains(set, place) {
				keys, value = append(keys, key.before), expr.Column(key.before, key.value.Type)
			}
			if key.after != key.before {
				defs = append(defs, plan.Def{Column: key.after, Expr: value})
			}
		}
		for _, l := range g.levels {
			var bits int64
			for _, arg := range l.args {
				if bits *= 2; g.place(arg) < 0 {
					return nil, b.at(arg, sqlstate.GroupingError.Errorf("arguments to GROUPING must be grouping expressions of the associated query level"))
				} else if !slices.Contains(set, g.place(arg)) {
					bits++
				}
			}
			defs = append(defs, plan.Def{Column: l.column, Expr: expr.Const(vec.Value{Int: bits}, sqltype.Int4.Type())})
		}
		grouped := plan.NewProject(plan.NewAggregate(input, keys, calls...), defs)
		if all.Inputs = append(all.Inputs, grouped); len(all.Inputs) == 1 {
			all.Out = grouped.Columns()
		}
		all.Out = plan.Common(all.Out, grouped.Columns())
	}
	if len(all.Inputs) == 1 {
		return all.Inputs[0], nil
	}
	return all, nil
}
