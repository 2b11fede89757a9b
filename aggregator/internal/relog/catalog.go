package relog

import (
	"reflect"
	"slices"

	"daybreak/internal/frame"
	"daybreak/internal/rewrite"
)

// rewriteCatalog returns the new log's catalog, once every table that can have a result has one.
func (w *Writer) rewriteCatalog(s schema) *frame.Catalog {
	catalog := *s.Catalog
	catalog.Relations, catalog.Views, catalog.State = nil, slices.Clone(s.Views), nil
	catalog.Partitions = 0 // The new log is not sharded.
	catalog.Discarded, w.discarded = w.discarded, nil
	transformed := map[string]bool{}
	for _, r := range s.Relations {
		r.ShardedBy = ""
		if plan := w.planOf(&r, s); plan != nil {
			for _, name := range s.names(&r) {
				transformed[name.String()] = true
			}
			if plan.Describe(&r); plan.Problem != "" {
				r = r.Unreadable(plan.Problem, plan.Remedy)
			} else if plan.Private && r.Problem != "" { // Capture, which hid nothing, may have quoted a value.
				r.Problem, r.Remedy = "the old log leaves it out", "replay that log to see why"
			}
		}
		catalog.Relations = append(catalog.Relations, w.withResults(r))
	}
	for _, t := range w.tables {
		t.unnamed = nil
	}
	rewrite.WithholdViews(catalog.Views, transformed)
	return &catalog
}

func (w *Writer) planOf(r *frame.Relation, s schema) *rewrite.Plan {
	if t := w.tables[r.Own]; t != nil {
		return t.plan
	}
	return w.rules.Plan(s.outlineAnew(r), new(rewrite.Memory))
}

// outlineAnew describes a relation as if it had no past.
func (s schema) outlineAnew(r *frame.Relation) rewrite.Table {
	numbers := make([]int, len(r.Columns))
	for i := range numbers {
		numbers[i] = i + 1
	}
	return s.outline(r, r.Columns, numbers, nil)
}

// guarded returns the relations that are under a rule which hides something, or have been.
func (w *Writer) guarded(s schema) (guarded []rewrite.Table) {
	for _, r := range s.Relations {
		outline, memory := s.outlineAnew(&r), new(rewrite.Memory)
		w.rules.Plan(outline, memory)
		if t := w.tables[r.Own]; len(r.Columns) > 0 && (memory.Rule != "" || t != nil && t.memory.Rule != "") {
			guarded = append(guarded, outline)
		}
	}
	return guarded
}

// withResults has a relation refer to the new log's tables.
func (w *Writer) withResults(r frame.Relation) frame.Relation {
	if r.Own != 0 {
		r.Own = w.tables[r.Own].id
	}
	r.Descendants = slices.Clone(r.Descendants)
	for i, id := range r.Descendants {
		t := w.tables[id]
		if t == nil || t.id == 0 || t.plan != nil && slices.ContainsFunc(r.Columns, func(c frame.Column) bool {
			return !slices.ContainsFunc(t.plan.Columns, func(other frame.Column) bool { return reflect.DeepEqual(c, other) })
		}) {
			r.Problem, r.Remedy = "the transform rules leave out one of its partitions or heirs, or give it other columns", "give the rules to the parent table"
			r.Descendants = nil
			break
		}
		r.Descendants[i] = t.id
	}
	return r
}
