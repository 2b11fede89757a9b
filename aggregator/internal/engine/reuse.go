package engine

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"daybreak/aggregator/internal/bind"
	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/plan"
)

// bound returns the views that have an instance, each after those that it reads.
func (l *layout) bound() []*view {
	views := slices.DeleteFunc(slices.Collect(maps.Values(l.views)), func(v *view) bool { return v.instance == nil })
	slices.SortFunc(views, func(a, b *view) int {
		return cmp.Or(cmp.Compare(a.instance.id, b.instance.id), cmp.Compare(a.Name.String(), b.Name.String()))
	})
	return views
}

func (v *view) offer() bind.View {
	return bind.View{Relation: v.relation, Plan: v.wholePlan(), Zone: v.instance.env.Zone}
}

// reusable returns the views that a query may be answered from, the smallest first.
func (s *State) reusable() (views []bind.View) {
	for _, v := range s.views.bound() {
		views = append(views, v.offer())
	}
	rows := func(v bind.View) int {
		if r := s.tables[v.Relation.Own[0].Table]; r.err == nil && r.snapshot != nil {
			return r.snapshot.Rows
		}
		return math.MaxInt
	}
	slices.SortStableFunc(views, func(a, b bind.View) int { return cmp.Compare(rows(a), rows(b)) })
	return views
}

// planAt returns the plan to run in a state. That is the one without views if any of them fails there, is being
// built, or would have to be computed.
func (b *binding) planAt(s *State) (*plan.Plan, error) {
	lacksRows := func(view *catalog.Relation) bool {
		r := s.tables[view.Own[0].Table]
		return r.err != nil || r.snapshot == nil
	}
	if b.err == nil && slices.ContainsFunc(b.plan.Reused, lacksRows) {
		return b.direct()
	}
	return b.plan, b.err
}
