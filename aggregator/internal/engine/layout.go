package engine

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/bind"
	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/exec"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/calendar"
	"daybreak/internal/frame"
	"daybreak/internal/sqlstate"
)

// layout is a schema and the views that are taken over, bound under one of the source's catalogs. It is immutable.
type layout struct {
	schema *schema
	source *sourceViews
	views  map[viewKey]*view
	// instances has those of the views.
	instances map[*instance]bool
	// spread has the tables and views whose rows are on the shards of a cluster.
	spread map[frame.TableID]plan.Placement
	// catalog is what queries see.
	catalog *catalog.Catalog
	// sourceProblems has why each of the source's other views cannot be read. The writer never pays for finding out.
	sourceProblems func() map[catalog.Name]error
	// objects has what pg_catalog shows, for each grant. See State.objects.
	objects sync.Map
}

// viewKey tells a view that is taken over from one that is defined here, and hides it.
type viewKey struct {
	name        catalog.Name
	isTakenOver bool
}

// view is a bound creation.
type view struct {
	*creation
	relation *catalog.Relation
	// It has either an instance, or the reason why it cannot be bound.
	instance *instance
	plan     *plan.Plan
	unbound  error
	// spread is nil unless it reads from the shards of a cluster.
	spread *spreadView
	// found has the views that its names mean.
	found map[viewKey]*view
	// named has the defined views that its own statement names, and calls the defined functions that it reaches.
	named []catalog.Name
	calls []*catalog.Function
}

// arranger makes a layout. A view is bound when another first names it, so their order does not matter.
type arranger struct {
	*layout
	owner   *views
	binding map[viewKey]bool
}

// arrange binds a schema. The new instances that it needs are not built yet.
func (vs *views) arrange(s *schema) *layout {
	l := &layout{schema: s, source: vs.source, views: make(map[viewKey]*view, len(s.views)), instances: make(map[*instance]bool, len(s.views)), spread: vs.engine.shardedTables()}
	a := arranger{l, vs, map[viewKey]bool{}}
	for name := range l.source.takenOver {
		a.view(viewKey{name, true})
	}
	for _, c := range s.sorted() {
		a.view(viewKey{name: c.Name})
	}
	l.catalog = l.source.with(func(key viewKey) *view { return l.views[key] }).
		WithDefined(func(name catalog.Name) *catalog.Relation { return l.views[viewKey{name: name}].relationOrNil() }).WithFunctions(s.functions)
	l.sourceProblems = sync.OnceValue(l.checkSourceViews)
	if vs.served.source == l.source && slices.Equal(vs.served.schema.functions, s.functions) {
		l.sourceProblems = vs.served.sourceProblems
	}
	return l
}

func (v *view) relationOrNil() *catalog.Relation {
	if v == nil {
		return nil
	}
	return v.relation
}

// view returns nil if there is none under the key.
func (a arranger) view(key viewKey) *view {
	c := a.schema.views[key.name]
	if key.isTakenOver {
		c = a.source.takenOver[key.name]
	}
	switch {
	case c == nil || a.views[key] != nil:
		return a.views[key]
	case a.binding[key]:
		return &view{relation: &catalog.Relation{Name: key.name, IsView: true, Problem: catalog.Circular(key.name)}}
	}
	a.binding[key] = true
	defer delete(a.binding, key)
	v := a.owner.served.views[key]
	if v == nil || v.creation != c || !a.stillHolds(v) {
		v = a.bind(key, c)
	}
	if a.views[key] = v; v.instance == nil {
		return v
	}
	if a.instances[v.instance] = true; v.spread != nil {
		a.spread[v.instance.id] = v.spread.Placement
	}
	return v
}

// stillHolds reports whether binding a view that is being served would give the same again.
func (a arranger) stillHolds(v *view) bool {
	if a.source != a.owner.served.source || v.instance == nil || a.owner.bySignature[v.instance.signature] != v.instance ||
		len(v.calls) > 0 && !slices.Equal(a.schema.functions, a.owner.served.schema.functions) {
		return false
	}
	for key, found := range v.found {
		if a.view(key) != found {
			return false
		}
	}
	return true
}

func (a arranger) bind(key viewKey, c *creation) *view {
	v := &view{creation: c, relation: &catalog.Relation{Name: c.Name, IsView: true}, found: map[viewKey]*view{}}
	find := func(key viewKey) *view {
		found := a.view(key)
		if found != nil {
			v.found[key] = found
		}
		return found
	}
	names := a.source.with(find).WithDefined(func(name catalog.Name) *catalog.Relation {
		at := slices.IndexFunc(c.Reads, func(r reference) bool { return r.As == name })
		switch {
		case name == c.Name && key.isTakenOver:
			return a.source.Find(name, nil)
		case at >= 0:
			return renamed(find(viewKey{name: c.Reads[at].View}).relationOrNil(), name)
		case c.isDraft && name != c.Name:
			found := find(viewKey{name: name})
			if found != nil && !slices.Contains(v.named, name) {
				v.named = append(v.named, name)
			}
			return found.relationOrNil()
		default:
			return nil
		}
	}).WithFunctions(c.callable(a.schema.functions))
	everything := a.source.with(find).WithFunctions(a.schema.functions).
		WithDefined(func(name catalog.Name) *catalog.Relation { return find(viewKey{name: name}).relationOrNil() })
	v.unbound = exec.Guard(func() error {
		p, err := c.bind(names, everything)
		var kept *plan.Plan
		if err == nil {
			v.calls = p.Functions
			kept, err = a.kept(key, v, p)
		}
		if err == nil {
			v.instance, err = a.owner.instanceFor(c, kept)
		}
		if err == nil {
			v.plan = kept
			v.relation.Columns, v.relation.Own = p.Columns, []catalog.Part{catalog.Whole(v.instance.id, len(p.Columns))}
		}
		return err
	})
	if v.relation.Problem = v.unbound; v.unbound != nil && !errors.Is(v.unbound, catalog.ErrNotReady) {
		problem := *sqlstate.From(v.unbound)
		problem.Position, problem.Detail = 0, cmp.Or(problem.Detail, "This is in the definition of materialized view "+c.Name.String()+".")
		v.relation.Problem = &problem
	}
	return v
}

func renamed(r *catalog.Relation, name catalog.Name) *catalog.Relation {
	if r == nil {
		return nil
	}
	as := *r
	as.Name = name
	return &as
}

// bind returns the view's plan under a catalog, with its columns named as the statement says.
func (c *creation) bind(names, everything *catalog.Catalog) (*plan.Plan, error) {
	q, err := c.parsed()
	if err != nil {
		return nil, err
	}
	zone, err := calendar.NamedZone(c.TimeZone)
	if err != nil {
		return nil, err
	}
	p, err := bind.Query(q.stmt, bind.Context{Catalog: names, Everything: everything, SearchPath: c.SearchPath, Zone: zone, IsView: true, Grant: c.Grant})
	if err != nil {
		return nil, err
	}
	return p, nameColumns(p.Columns, q.columns)
}

func nameColumns(columns []frame.Column, names []*pg.Node) error {
	if len(names) > len(columns) {
		return sqlstate.SyntaxError.Errorf("too many column names were specified")
	}
	for i, name := range names {
		columns[i].Name = name.GetString_().Sval
	}
	seen := map[string]bool{}
	for _, column := range columns {
		if seen[column.Name] {
			return sqlstate.DuplicateColumn.Errorf("column %q specified more than once", column.Name)
		}
		seen[column.Name] = true
	}
	return nil
}
