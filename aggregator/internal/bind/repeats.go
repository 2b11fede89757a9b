package bind

import (
	"reflect"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"daybreak/internal/expr"
	"daybreak/internal/sql"
)

// repeats recognizes an expression with a subquery when it is written again, as in SELECT and then in GROUP BY. Bound
// a second time it would not be equal to the first, since each subquery has columns of its own.
type repeats struct {
	written []*pg.Node
	values  []*expr.Expr
}

// record binds an expression, even if it is a repeat.
func (r *repeats) record(node *pg.Node, s scope) (*expr.Expr, error) {
	subqueries := len(s.binder.subqueries)
	value, err := s.binder.scalars.Bind(node, s)
	if err == nil && len(s.binder.subqueries) > subqueries {
		r.written, r.values = append(r.written, node), append(r.values, value)
	}
	return value, err
}

// value is binder.value, unless the expression is a repeat.
func (r *repeats) value(node *pg.Node, s scope) (*expr.Expr, error) {
	for i, other := range r.written {
		if reflect.TypeOf(node.Node) == reflect.TypeOf(other.Node) && proto.Equal(sql.WithoutLocations(node), sql.WithoutLocations(other)) {
			return r.values[i], nil
		}
	}
	value, err := r.record(node, s)
	if err != nil {
		return nil, err
	}
	return s.binder.scalars.Resolve(value)
}
