package bind

import (
	"slices"

	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
)

// distinctKeys binds DISTINCT ON.
func (s *selection) distinctKeys() error {
	for _, node := range s.stmt.DistinctClause {
		if node.Node == nil {
			return nil
		}
		value, err := s.sortValue(node, "DISTINCT ON")
		if err != nil {
			return err
		}
		if err := sql.NeedEquality(value.Type, "DISTINCT ON"); err != nil {
			return err
		}
		s.distinctOn = append(s.distinctOn, value)
	}
	// ORDER BY may go on to other expressions only once it has had all of these.
	other := slices.IndexFunc(s.order.by, func(by *expr.Expr) bool { return !slices.ContainsFunc(s.distinctOn, by.Equal) })
	for i, on := range s.distinctOn {
		if other >= 0 && !slices.ContainsFunc(s.order.by[:other], on.Equal) {
			return sqlstate.InvalidColumnReference.Errorf("SELECT DISTINCT ON expressions must match initial ORDER BY expressions").
				At(sql.Start(s.stmt.DistinctClause[i]))
		}
	}
	return nil
}

func (s *selection) distinct() (err error) {
	p := s.scope.projection()
	if len(s.distinctOn) > 0 {
		partition, order := p.Columns(s.distinctOn...), s.order.project(&p)
		s.node = plan.FirstRows(plan.NewProject(s.node, p.Defs), plan.Bigint(1), plan.Merged(partition), order)
		return nil
	}
	for i, by := range s.order.by {
		if !slices.ContainsFunc(values(s.fields), by.Equal) {
			return sqlstate.InvalidColumnReference.Errorf("for SELECT DISTINCT, ORDER BY expressions must appear in select list").
				At(sql.Start(s.stmt.SortClause[i].GetSortBy().Node))
		}
	}
	var keys []int
	for _, slot := range s.late() {
		if *slot, err = s.scope.binder.scalars.Resolve(*slot); err != nil {
			return err
		}
		if err := sql.NeedEquality((*slot).Type, "DISTINCT on"); err != nil {
			return err
		}
		*slot = expr.Column(p.Column(*slot), (*slot).Type)
		keys = append(keys, (*slot).Index)
	}
	s.node = plan.DistinctRows(s.scope.binder.plan, plan.NewProject(s.node, p.Defs), keys)
	return nil
}
