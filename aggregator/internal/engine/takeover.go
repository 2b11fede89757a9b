package engine

import (
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"daybreak/aggregator/internal/bind"
	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/exec"
	"daybreak/internal/frame"
	"daybreak/internal/pattern"
)

// sourceViews is one of the source's catalogs, and the materialized views in it that are kept current here.
type sourceViews struct {
	*catalog.Catalog
	takenOver map[catalog.Name]*creation
	// unmatched has the patterns that name none.
	unmatched []string
}

func takeOver(source *catalog.Catalog, patterns []pattern.Pattern) *sourceViews {
	s := &sourceViews{Catalog: source, takenOver: map[catalog.Name]*creation{}}
	for _, p := range patterns {
		matches := slices.DeleteFunc(slices.Clone(source.SourceViews()), func(r *catalog.Relation) bool {
			return !r.IsMaterialized() || !p.Matches(r.Name.Schema, r.Name.Relation)
		})
		if len(matches) == 0 {
			s.unmatched = append(s.unmatched, p.Text)
		}
		for _, r := range matches {
			s.takenOver[r.Name] = copyOfView(r.Name, source.TimeZone)
		}
	}
	return s
}

// copyOfView defines a view with all the rows of the source's view of that name.
func copyOfView(name catalog.Name, zone string) *creation {
	statement := "CREATE MATERIALIZED VIEW copy AS TABLE " + pgx.Identifier{name.Schema, name.Relation}.Sanitize()
	return &creation{Name: name, Statement: statement, TimeZone: zone, parsed: parseOnce(statement)}
}

// with returns the catalog in which the names of materialized views mean those that are taken over.
func (s *sourceViews) with(find func(viewKey) *view) *catalog.Catalog {
	return s.WithTakenOver(func(r *catalog.Relation) *catalog.Relation {
		if v := find(viewKey{r.Name, true}); v != nil {
			return v.relation
		}
		return r.Frozen()
	})
}

// checkSourceViews binds each of the source's views that is not taken over, as a query on it would.
func (l *layout) checkSourceViews() map[catalog.Name]error {
	problems := map[catalog.Name]error{}
	for _, r := range l.source.SourceViews() {
		_, problems[r.Name] = l.bindSourceView(r.Name)
	}
	return problems
}

func (l *layout) bindSourceView(name catalog.Name) (columns []frame.Column, err error) {
	err = exec.Guard(func() error {
		q, err := copyOfView(name, "").parsed()
		if err != nil {
			return err
		}
		p, err := bind.Query(q.stmt, bind.Context{Catalog: l.catalog.WithDefined(nil), Zone: time.UTC})
		if err == nil {
			columns = p.Columns
		}
		return err
	})
	return columns, err
}

func isNotReady(err error) bool { return errors.Is(err, catalog.ErrNotReady) }
