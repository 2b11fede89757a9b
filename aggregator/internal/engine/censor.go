package engine

import (
	"errors"
	"slices"

	"daybreak/aggregator/internal/bind"
	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/exec"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/sqlstate"
	"daybreak/internal/vec"
)

// A view can fail on a value that it does not show, and the error can quote that value. So where a view reads what a
// user's grant leaves out, that user gets only the error's code.

// censor returns what the state's reader may be told of an error in reading some relations.
func (s *State) censor(err error, relations ...*catalog.Relation) error {
	if err != nil && s.reachesHidden(relations) {
		return withoutValues(err)
	}
	return err
}

// Censor returns what stands for the errors of a view for a subscriber, whose view may be replaced meanwhile.
func (e *Engine) Censor(view *catalog.Relation, scope Scope) func(error) error {
	if e.Newest().seenBy(scope.Grant).reachesHidden([]*catalog.Relation{view}) {
		return withoutValues
	}
	return func(err error) error { return e.Newest().seenBy(scope.Grant).censor(err, view) }
}

// censoring censors the error of running a plan, unless it is that of emit, which is about rows that the reader gets.
func (s *State) censoring(p *plan.Plan, emit exec.Sink, run func(exec.Sink) error) error {
	if !s.grant.IsLimited() {
		return run(emit)
	}
	var refusal error
	err := run(func(b *vec.Batch) error {
		refusal = emit(b)
		return refusal
	})
	if errors.Is(err, refusal) {
		return err
	}
	return s.censor(err, p.Relations...)
}

// reachesHidden reports whether the grant leaves out any of some relations, or of what views among them read at any depth.
func (s *State) reachesHidden(relations []*catalog.Relation) bool {
	if !s.grant.IsLimited() {
		return false
	}
	reached, seen := slices.Clone(relations), map[*view]bool{}
	for i := 0; i < len(reached); i++ {
		for _, key := range []viewKey{{reached[i].Name, false}, {reached[i].Name, true}} {
			if v := s.views.views[key]; v != nil && v.instance != nil && !seen[v] {
				reached, seen[v] = append(reached, v.wholePlan().Relations...), true
			}
		}
	}
	return bind.Hidden(s.catalog, s.grant, reached) != nil
}

// classesWithoutValues are those of SQLSTATE whose errors are about the aggregator, and never about a row.
var classesWithoutValues = []sqlstate.Code{"08", "25", "53", "54", "55", "57", "58", "72"}

func withoutValues(err error) error {
	e, ok := errors.AsType[*sqlstate.Error](err)
	if !ok || slices.Contains(classesWithoutValues, e.Code[:2]) || e.Code == sqlstate.InsufficientPrivilege || e.Code == sqlstate.UndefinedTable {
		return err
	}
	return e.Code.Errorf("a row fails with SQLSTATE %s; the message is withheld, since it could quote a table that the user may not read", e.Code).
		WithHint("A user who may read all that the views read gets the message.")
}
