package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"daybreak/aggregator/internal/catalog"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// listedView is a row of daybreak.views.
type listedView struct {
	name               catalog.Name
	origin, definition string
	state              string
	// isSpread says that the snapshot is not of its rows, which are on the shards.
	isSpread bool
	reading
}

// The states of a view.
const (
	viewLive     = "live"
	viewBuilding = "building"
	viewFailing  = "failing"
	viewUnbound  = "unbound"
	viewGivenUp  = "given up"
	viewFrozen   = "not taken over"
)

// viewRemedies are for the problems that bring no hint of their own.
var viewRemedies = map[string]string{
	viewFailing: "Correct the row on the source, and the view recovers by itself. Or define it so that it guards against such rows.",
	viewUnbound: "Restore what it reads on the source, and the view recovers by itself. Or define it again to fit the schema.",
}

func (s *State) readView(v *view) reading {
	if v.instance == nil {
		return reading{err: v.relation.Problem}
	}
	return s.tables[v.instance.id]
}

func (s *State) listViews() (list []listedView) {
	add := func(v listedView, isBound bool) {
		switch {
		case v.state != "":
		case v.err == nil:
			v.state = viewLive
		case isNotReady(v.err):
			v.state, v.err = viewBuilding, nil
		case errors.Is(v.err, errNotLoaded):
			v.state, v.err = notLoaded, nil
		case !isBound:
			v.state = viewUnbound
		case v.snapshot == nil:
			v.state = viewGivenUp
		default:
			v.state = viewFailing
		}
		list = append(list, v)
	}
	for _, c := range s.views.schema.sorted() {
		v, origin := s.views.views[viewKey{name: c.Name}], "statement"
		if c.FromFile {
			origin = "file"
		}
		add(listedView{name: c.Name, origin: origin, definition: strings.TrimSpace(c.Statement), reading: s.readView(v), isSpread: v.spread != nil}, v.instance != nil)
	}
	for _, r := range s.catalog.SourceViews() {
		listed := listedView{name: r.Name, origin: "source", definition: strings.TrimSpace(r.Source.Definition)}
		v := s.views.views[viewKey{r.Name, true}]
		switch {
		case v != nil:
			listed.origin, listed.reading, listed.isSpread = "taken over", s.readView(v), v.spread != nil
		case r.IsMaterialized():
			listed.state = viewFrozen
		default:
			listed.err = s.views.sourceProblems()[r.Name]
		}
		add(listed, v != nil && v.instance != nil)
	}
	return list
}

var viewColumns = slices.Concat(columnsOf(sqltype.Text, "schema", "name", "origin", "state", "problem"),
	columnsOf(sqltype.Int8, "rows"), columnsOf(sqltype.Text, "definition"), columnsOf(sqltype.Int8, "bytes"), columnsOf(sqltype.Text, "remedy"))

func (s *State) describeViews() (rows [][]vec.Value) {
	for _, v := range s.listViews() {
		problem, remedy, count, size := "", "", vec.Null, vec.Null
		if v.err != nil {
			err := s.censor(v.err, &catalog.Relation{Name: v.name})
			problem, remedy = err.Error(), cmp.Or(sqlstate.From(err).Hint, viewRemedies[v.state])
		} else if v.snapshot != nil && !v.isSpread {
			count, size = vec.Value{Int: int64(v.snapshot.Rows)}, vec.Value{Int: int64(v.snapshot.Size() + v.snapshot.IndexSize())}
		}
		rows = append(rows, []vec.Value{textValue(v.name.Schema), textValue(v.name.Relation), textValue(v.origin), textValue(v.state),
			textValue(problem), count, textValue(v.definition), size, textValue(remedy)})
	}
	return rows
}

// logProblems logs, once each, the views that cannot be read until someone acts.
func (e *Engine) logProblems(ctx context.Context) {
	type warning struct{ message, key, subject, cause string }
	var logged map[warning]bool
	for {
		if _, err := receive(ctx, e, e.views.news); err != nil {
			return
		}
		s, current := e.state.Load(), map[warning]bool{}
		warn := func(w warning) {
			if current[w] = true; !logged[w] {
				e.logger.Warn(w.message, w.key, w.subject, "cause", w.cause)
			}
		}
		for _, text := range s.views.source.unmatched {
			warn(warning{"--take-over takes nothing over", "pattern", text, "the source has no such materialized view"})
		}
		for _, v := range s.listViews() {
			if v.state == viewUnbound || v.state == viewGivenUp {
				warn(warning{"a view is " + v.state, "view", v.name.String(), v.err.Error()})
			}
		}
		logged = current
	}
}
