package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/expr"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
)

// maxFields is PostgreSQL's limit.
const maxFields = 1664

// selection is a SELECT while it is being bound.
type selection struct {
	relation
	// scope is that of its targets.
	scope scope
	stmt  *pg.SelectStmt
	order sorting
	// distinctOn has the expressions of DISTINCT ON.
	distinctOn []*expr.Expr
	repeats    repeats
}

func equalExprs(a, b []*expr.Expr) bool { return slices.EqualFunc(a, b, (*expr.Expr).Equal) }

// query binds a query whose fields all have a type.
func (b *binder) query(stmt *pg.SelectStmt, outer *scope) (relation, error) {
	r, err := b.untypedQuery(stmt, outer)
	for i := 0; i < len(r.fields) && err == nil; i++ {
		r.fields[i].value, err = b.scalars.Resolve(r.fields[i].value)
	}
	return r, err
}

// untypedQuery leaves the type of a literal field open, for a set operation to decide.
func (b *binder) untypedQuery(stmt *pg.SelectStmt, outer *scope) (relation, error) {
	switch {
	case stmt.IntoClause != nil:
		return relation{}, sqlstate.Unsupported("SELECT INTO")
	case len(stmt.LockingClause) > 0:
		return relation{}, sqlstate.Unsupported("locking rows with FOR UPDATE or FOR SHARE")
	}
	s := &selection{scope: b.inner(outer), stmt: stmt}
	defer b.settle(s.scope.first)
	clauses := []func() error{s.with, s.from, s.targets, s.namedWindows, s.where, s.orderBy, s.distinctKeys, s.groupBy, s.windows, s.finish}
	if stmt.Op != pg.SetOperation_SETOP_NONE {
		clauses = []func() error{s.with, s.setOperation, s.orderBy, s.finish}
	} else if len(stmt.ValuesLists) > 0 {
		clauses = []func() error{s.with, s.values, s.orderBy, s.finish}
	}
	for _, clause := range clauses {
		if err := clause(); err != nil {
			return relation{}, err
		}
	}
	return s.relation, nil
}

func (s *selection) from() (err error) {
	hasSets := slices.ContainsFunc(s.stmt.GroupClause, func(node *pg.Node) bool { return node.GetGroupingSet() != nil })
	if s.node, s.scope.namespace, err = (fromClause{s.scope, hasSets}).bind(s.stmt.FromClause); err != nil {
		return err
	}
	s.scope.clause, s.scope.allowsSets = "SELECT", true
	s.scope.grouping = &grouping{args: s.scope.projection(), arrival: s.scope.binder.arrivalOrder(s.node)}
	s.scope.windowing, err = s.scope.newWindowing(s.stmt.WindowClause)
	return err
}

func (s *selection) targets() (err error) {
	for _, node := range s.stmt.TargetList {
		target := node.GetResTarget()
		if ref := target.Val.GetColumnRef(); len(s.stmt.FromClause) == 0 && isStar(ref) && len(ref.Fields) == 1 {
			return sqlstate.SyntaxError.Errorf("SELECT * with no tables specified is not valid").At(ref.Location)
		}
		if s.fields, err = s.appendTarget(s.scope, s.fields, target.Val, target.Name); err != nil {
			return err
		}
	}
	return nil
}

func isStar(ref *pg.ColumnRef) bool {
	return ref != nil && ref.Fields[len(ref.Fields)-1].GetAStar() != nil
}

func (s *selection) appendTarget(in scope, fields []field, node *pg.Node, name string) ([]field, error) {
	if len(fields) >= maxFields {
		return nil, sqlstate.TooManyColumns.Errorf("target lists can have at most %d entries", maxFields)
	}
	if ref := node.GetColumnRef(); isStar(ref) {
		all, err := in.star(ref)
		return append(fields, all...), err
	}
	if name == "" {
		name = sql.ColumnName(node)
	}
	value, err := s.repeats.record(node, in)
	return append(fields, field{name, value}), err
}

func (s *selection) where() error {
	if s.stmt.WhereClause == nil {
		return nil
	}
	cond, err := s.scope.binder.condition(s.stmt.WhereClause, s.scope.in("WHERE"), "WHERE")
	if err == nil {
		s.node = s.scope.binder.filter(s.node, cond)
	}
	return err
}

// target returns the place of the output column that an entry of ORDER BY or GROUP BY names or numbers, or -1.
func (s *selection) target(node *pg.Node, clause string) (at int, err error) {
	at = -1
	if constant := node.GetAConst(); constant != nil {
		if constant.GetIval() == nil {
			return -1, sqlstate.SyntaxError.Errorf("non-integer constant in %s", clause).At(constant.Location)
		}
		if at = int(constant.GetIval().Ival) - 1; at < 0 || at >= len(s.fields) {
			return -1, sqlstate.InvalidColumnReference.Errorf("%s position %d is not in select list", clause, at+1).At(constant.Location)
		}
	}
	for i, f := range s.fields {
		if f.name != bareName(node) {
			continue
		}
		if at >= 0 && !f.value.Equal(s.fields[at].value) {
			return -1, sqlstate.AmbiguousColumn.Errorf("%s %q is ambiguous", clause, f.name).At(node.GetColumnRef().Location)
		}
		at = i
	}
	if at >= 0 {
		if s.fields[at].value, err = s.scope.binder.scalars.Resolve(s.fields[at].value); err != nil {
			return -1, err
		}
	}
	return at, nil
}

func bareName(node *pg.Node) string {
	if fields := node.GetColumnRef().GetFields(); len(fields) == 1 {
		return fields[0].GetString_().GetSval()
	}
	return ""
}
