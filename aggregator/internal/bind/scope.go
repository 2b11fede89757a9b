package bind

import (
	"errors"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
)

// scope lets one clause of a query refer to its FROM, and to the queries around it.
type scope struct {
	*namespace
	binder *binder
	outer  *scope
	// first is the lowest number of the query's own columns.
	first int
	ctes  []*cte
	// clause names the clause in errors. The rest is nil or false where it is not allowed.
	clause     string
	grouping   *grouping
	windowing  *windowing
	allowsSets bool
}

// inner returns the scope of a query within s, which is nil for the outermost.
func (b *binder) inner(s *scope) scope {
	return scope{namespace: &namespace{}, binder: b, outer: s, first: len(b.plan.Types)}
}

// in returns the scope of another clause of the query, in which there are only plain expressions.
func (s scope) in(clause string) scope {
	s.clause, s.grouping, s.windowing, s.allowsSets = clause, nil, nil, false
	return s
}

func (s scope) projection() plan.Projection {
	return plan.Projection{Plan: s.binder.plan, First: s.first}
}

// Column implements sql.Scope.
func (s scope) Column(ref *pg.ColumnRef) (*expr.Expr, error) {
	qualifier, name := splitReference(ref)
	if name == "" {
		row, err := s.wholeRow(qualifier)
		if err != nil {
			return nil, err.At(ref.Location)
		}
		return row, nil
	}
	var err *sqlstate.Error
	for level := &s; level != nil; level = level.outer {
		var f field
		if f, err = level.find(qualifier, name); err == nil {
			value := new(*f.value)
			s.binder.locations[value] = ref.Location
			return value, nil
		}
		if err.Code != sqlstate.UndefinedTable && (err.Code != sqlstate.UndefinedColumn || len(qualifier) > 0) {
			return nil, err.At(ref.Location)
		}
	}
	if row, problem := s.wholeRow([]string{name}); len(qualifier) == 0 && problem == nil {
		return row, nil
	} else if len(qualifier) == 0 && problem.Code != sqlstate.UndefinedTable {
		err = problem
	}
	return nil, err.At(ref.Location)
}

// star returns the fields that * or name.* stands for.
func (s scope) star(ref *pg.ColumnRef) ([]field, error) {
	qualifier, _ := splitReference(ref)
	fields, err := s.qualified(qualifier)
	switch {
	case err == nil:
		return fields, nil
	case err.Code == sqlstate.UndefinedTable && s.outer != nil:
		return s.outer.star(ref)
	default:
		return nil, err.At(ref.Location)
	}
}

// Special implements sql.Scope.
func (s scope) Special(node *pg.Node) (e *expr.Expr, err error) {
	var location int32
	switch n := node.Node.(type) {
	case *pg.Node_SubLink:
		location = n.SubLink.Location
		e, err = s.subLink(n.SubLink)
	case *pg.Node_GroupingFunc:
		location = n.GroupingFunc.Location
		e, err = s.groupingFunc(n.GroupingFunc)
	case *pg.Node_FuncCall:
		location = n.FuncCall.Location
		e, err = s.call(n.FuncCall)
	case *pg.Node_TypeCast:
		return s.asOwnType(n.TypeCast), nil
	}
	if problem, ok := errors.AsType[*sqlstate.Error](err); ok {
		return nil, problem.At(location)
	}
	if e != nil {
		s.binder.locations[e] = location
	}
	return e, err
}

// call returns nil for an ordinary function.
func (s scope) call(call *pg.FuncCall) (*expr.Expr, error) {
	parts := names(call.Funcname)
	name := parts[len(parts)-1]
	if len(parts) > 1 && parts[0] != "pg_catalog" {
		name = parts[len(parts)-2] + "." + name
	}
	switch isAggregate := aggregates[name] != nil || s.binder.callsAggregate(call); {
	case windowFunctions[name] != nil || isAggregate && call.Over != nil:
		return s.windowCall(name, call)
	case isAggregate:
		return s.aggregateCall(name, call)
	default:
		return s.definedCall(call)
	}
}
