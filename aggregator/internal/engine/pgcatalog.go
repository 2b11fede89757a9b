package engine

import (
	"strconv"
	"sync"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/pgcatalog"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
)

// objects returns what pg_catalog shows to the state's reader. The first query that needs them makes them.
func (s *State) objects() *pgcatalog.Objects {
	key, l := "", s.views
	for _, p := range s.grant {
		key += strconv.Quote(p.Text)
	}
	list, ok := l.objects.Load(key)
	if !ok {
		grant := s.grant
		list, _ = l.objects.LoadOrStore(key, sync.OnceValue(func() *pgcatalog.Objects { return l.listObjects(grant) }))
	}
	return list.(func() *pgcatalog.Objects)()
}

func (l *layout) listObjects(grant catalog.Grant) *pgcatalog.Objects {
	defined := map[catalog.Name]string{}
	for name, c := range l.schema.views {
		defined[name] = c.Statement
	}
	return pgcatalog.New(l.catalog, grant, defined, func(name catalog.Name) []frame.Column {
		columns, _ := l.bindSourceView(name) // daybreak.views tells why one cannot be read.
		return columns
	})
}

// viewer answers a statement's questions about the objects of a state.
func (s *State) viewer(scope Scope, user string) expr.Catalog {
	return pgcatalog.NewViewer(sync.OnceValue(s.seenBy(scope.Grant).objects), pgcatalog.Sight{User: user, SearchPath: scope.SearchPath, Table: s.snapshot, IsSpread: s.views.isSpread})
}
