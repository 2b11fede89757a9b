package engine

import (
	"context"
	"slices"

	"daybreak/aggregator/internal/bind"
	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/frame"
	"daybreak/internal/sqlstate"
	"daybreak/internal/vec"
)

// The binder keeps a statement from naming what its user's grant leaves out. Here are the other ways to it.

// seenBy returns the state for a user to read.
func (s *State) seenBy(grant catalog.Grant) *State {
	if !grant.IsLimited() {
		return s
	}
	seen := *s
	seen.grant = grant
	return &seen
}

// hides reports whether a row of the schema daybreak is about a relation that the reader may not name.
func (s *State) hides(columns []frame.Column, row []vec.Value) bool {
	return len(columns) > 1 && columns[0].Name == "schema" && columns[1].Name == "name" &&
		!s.grant.Allows(catalog.Name{Schema: row[0].Text, Relation: row[1].Text})
}

// checkWhatIf keeps a user from reading, through a view, what the grant leaves out: rows made up for the purpose
// could make a join show any of it.
func (s *State) checkWhatIf(p *plan.Plan) error {
	if !s.isWhatIf {
		return nil
	}
	return s.checkReads(p, "in this what-if")
}

// checkReads refuses a plan that reaches, through a view, what the grant leaves out.
func (s *State) checkReads(p *plan.Plan, where string) error {
	if r := bind.Hidden(s.catalog, s.grant, p.Relations); r != nil {
		return sqlstate.InsufficientPrivilege.Errorf("permission denied for relation %s, which a view would read %s", r.Name, where)
	}
	return nil
}

// changeWithin is change for a statement, which may touch only the views that its scope's grant allows.
func (e *Engine) changeWithin(ctx context.Context, scope Scope, edit func(*State) (definition, error)) (*State, error) {
	return e.change(ctx, func(s *State) (definition, error) {
		d, err := edit(s)
		if err != nil || !scope.Grant.IsLimited() {
			return d, err
		}
		if len(d.DropFunctions) > 0 {
			return d, ErrLimitedFunctions
		}
		names := slices.Clone(d.Drop)
		for _, c := range d.Put {
			names = append(names, c.Name)
		}
		for _, name := range names {
			if err := scope.Grant.CheckDefine(name); err != nil {
				return d, err
			}
		}
		return d, nil
	})
}

// ErrLimitedFunctions is there because a function runs in other users' queries and views, on what they read.
var ErrLimitedFunctions = sqlstate.InsufficientPrivilege.Errorf("permission denied: a user who is limited to some tables cannot create or drop functions")
