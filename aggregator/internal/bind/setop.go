package bind

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

func (s *selection) values() (err error) {
	rows := make([]relation, len(s.stmt.ValuesLists))
	for i, list := range s.stmt.ValuesLists {
		for _, node := range list.GetList().Items {
			if rows[i].fields, err = s.appendTarget(s.scope.in("VALUES"), rows[i].fields, node, ""); err != nil {
				return err
			}
		}
		if len(rows[i].fields) != len(rows[0].fields) {
			return sqlstate.SyntaxError.Errorf("VALUES lists must all be the same length")
		}
		rows[i].node = s.scope.binder.attach(&plan.OneRow{}, values(rows[i].fields)...)
	}
	for i := range rows[0].fields {
		rows[0].fields[i].name = fmt.Sprint("column", i+1)
	}
	if s.relation, err = s.scope.binder.unify("VALUES", rows, nil); err != nil {
		return err
	}
	s.scope = s.scope.in("ORDER BY")
	s.scope.namespace, err = aliased(item{name: catalog.Name{Relation: "*VALUES*"}, fields: s.fields}, nil)
	return err
}

// unify puts relations end to end, each column in their common type. An error points to that column of
// targets, if it has one.
func (b *binder) unify(context string, inputs []relation, targets []*pg.Node) (all relation, err error) {
	for i, f := range inputs[0].fields {
		column := make([]*expr.Expr, len(inputs))
		for j, input := range inputs {
			column[j] = input.fields[i].value
		}
		if column, err = b.scalars.Unify(context, column...); err != nil {
			return all, sqlstate.From(err).At(targetLocation(targets, i))
		}
		for j, input := range inputs {
			input.fields[i].value = column[j]
		}
		all.fields = append(all.fields, field{f.name, b.plan.NewColumn(column[0].Type)})
	}
	all.node = union(all.fields, inputs)
	return all, nil
}

func targetLocation(targets []*pg.Node, i int) int32 {
	if len(targets) == 0 {
		return -1
	}
	return targets[min(i, len(targets)-1)].GetResTarget().Location
}

func (s *selection) setOperation() (err error) {
	b, stmt, name := s.scope.binder, s.stmt, strings.TrimPrefix(s.stmt.Op.String(), "SETOP_")
	sides := make([]relation, 2)
	for i, side := range []*pg.SelectStmt{stmt.Larg, stmt.Rarg} {
		if sides[i], err = b.untypedQuery(side, &s.scope); err != nil {
			return err
		}
	}
	width := len(sides[0].fields)
	if len(sides[1].fields) != width {
		return sqlstate.SyntaxError.Errorf("each %s query must have the same number of columns", name).At(targetLocation(stmt.Rarg.TargetList, 0))
	}
	if stmt.Op != pg.SetOperation_SETOP_UNION {
		for i := range sides {
			sides[i].fields = append(slices.Clip(sides[i].fields), field{value: expr.Bool(i == 0)}, field{value: expr.Bool(i == 1)})
		}
	}
	all, err := b.unify(name, sides, stmt.Rarg.TargetList)
	if err != nil {
		return err
	}
	s.relation, s.scope = relation{all.node, all.fields[:width]}, s.scope.in("ORDER BY")
	s.scope.namespace = &namespace{fields: s.fields}
	if stmt.Op == pg.SetOperation_SETOP_UNION && stmt.All {
		return nil
	}
	for _, f := range s.fields {
		if err := sql.NeedEquality(f.value.Type, name+" of"); err != nil {
			return err
		}
	}
	// Each row is counted on either side.
	var counts []*expr.Expr
	var calls []aggfn.Call
	for _, isOfSide := range all.fields[width:] {
		count := b.plan.NewColumn(sqltype.Int8.Type())
		counts, calls = append(counts, count), append(calls, aggfn.Call{Func: aggfn.Count, Filter: []int{isOfSide.value.Index}, Result: count.Index})
	}
	if s.node = plan.DistinctRows(b.plan, all.node, plan.With(nil, values(s.fields)...), calls...); len(calls) > 0 {
		return s.keepCounted(counts[0], counts[1])
	}
	return nil
}

// keepCounted finishes INTERSECT or EXCEPT.
func (s *selection) keepCounted(left, right *expr.Expr) error {
	b, names := s.scope.binder, map[string]*expr.Expr{"l": left, "r": right}
	kept, times := "l > 0 and r > 0", "least(l, r)"
	if s.stmt.Op == pg.SetOperation_SETOP_EXCEPT && s.stmt.All {
		kept, times = "l > r", "l - r"
	} else if s.stmt.Op == pg.SetOperation_SETOP_EXCEPT {
		kept = "r = 0"
	}
	cond, err := b.formula(kept, formulaScope{names: names})
	if s.node = plan.NewFilter(s.node, cond); err != nil || !s.stmt.All {
		return err
	}
	count, err := b.formula(times, formulaScope{names: names})
	if err != nil {
		return err
	}
	repeated := b.plan.NewColumn(count.Type)
	b.sets[repeated.Index] = &plan.Set{Call: repeat("repeat", count, count), Results: []int{repeated.Index}}
	s.node = b.attach(s.node, repeated)
	return nil
}
