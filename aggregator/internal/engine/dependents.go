package engine

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/catalog"
	"daybreak/internal/sqlstate"
)

// dependent is a view or a function that needs something which is to be dropped.
type dependent struct {
	view     catalog.Name
	function *catalog.Function
	fromFile bool
	// needs describes that.
	needs string
}

func describeView(name catalog.Name) string       { return "materialized view " + name.String() }
func describeFunction(f *catalog.Function) string { return f.Kind() + " " + f.Signature() }

func (d dependent) String() string {
	if d.function != nil {
		return describeFunction(d.function)
	}
	return describeView(d.view)
}

func (d dependent) refusal() *sqlstate.Error {
	name := d.view.String()
	if d.function != nil {
		name = d.String()
	}
	return sqlstate.DependentObjectsStillExist.Errorf("cannot drop %s because %s depends on it", d.needs, name)
}

// dependents returns what a change would leave without something that it uses. As in PostgreSQL, a function whose body
// is a string depends on nothing, but a view depends on all that it reaches through one.
func (s *State) dependents(d *definition) (all []dependent) {
	needs := func(views []catalog.Name, functions []*catalog.Function) string {
		if at := slices.IndexFunc(views, func(name catalog.Name) bool { return slices.Contains(d.Drop, name) }); at >= 0 {
			return describeView(views[at])
		}
		if at := slices.IndexFunc(functions, func(f *catalog.Function) bool { return slices.Contains(d.DropFunctions, f.Signature()) }); at >= 0 {
			return describeFunction(functions[at])
		}
		return ""
	}
	for _, c := range s.views.schema.sorted() {
		v := s.views.views[viewKey{name: c.Name}]
		var views []catalog.Name
		for _, r := range c.Reads {
			views = append(views, r.View)
		}
		for key := range v.found {
			if !key.isTakenOver {
				views = append(views, key.name)
			}
		}
		calls := v.calls
		if v.instance == nil {
			calls = c.callable(s.views.schema.functions)
		}
		if need := needs(views, calls); need != "" && !slices.Contains(d.Drop, c.Name) {
			all = append(all, dependent{view: c.Name, fromFile: c.FromFile, needs: need})
		}
	}
	for _, f := range s.views.schema.functions {
		if declared, err := f.Declared(); err != nil || !declared.IsStandard && declared.Aggregate == nil || slices.Contains(d.DropFunctions, f.Signature()) {
			continue
		}
		checked, _ := check(f, s.catalog) // One that no longer fits the schema needs what it got as far as.
		var views []catalog.Name
		for _, r := range checked.Relations {
			views = append(views, r.Name)
		}
		if need := needs(views, checked.Functions); need != "" {
			all = append(all, dependent{function: f, fromFile: f.FromFile, needs: need})
		}
	}
	return all
}

// cascade drops the dependents too, or refuses if it may not.
func (s *State) cascade(d *definition, behavior pg.DropBehavior, outcome *Outcome) error {
	for dependents := s.dependents(d); len(dependents) > 0; dependents = s.dependents(d) {
		for _, next := range dependents {
			switch outcome.Notices = append(outcome.Notices, "drop cascades to "+next.String()); {
			case behavior != pg.DropBehavior_DROP_CASCADE:
				return next.refusal().WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
			case next.function != nil:
				d.DropFunctions = append(d.DropFunctions, next.function.Signature())
			default:
				d.Drop = append(d.Drop, next.view)
			}
		}
	}
	return nil
}
