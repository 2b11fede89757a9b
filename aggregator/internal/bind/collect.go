package bind

import (
	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/builtin"
	"daybreak/internal/expr"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// collecting is an aggregate of some arguments of any type, whose result shows the order of the rows.
func collecting(arguments int, bind aggregateFunc) aggregateFunc {
	return func(a *aggregation, args []*expr.Expr) (_ *expr.Expr, err error) {
		if len(args) != arguments {
			return nil, nil
		}
		for i := 0; i < len(args) && err == nil; i++ {
			args[i], err = a.binder.scalars.Resolve(args[i])
		}
		for i := 0; i < len(a.order.by) && err == nil; i++ { // DISTINCT sorts too.
			err = sql.NeedOrder(a.order.by[i].Type, "sorting by")
		}
		if err != nil {
			return nil, err
		}
		return bind(a, args)
	}
}

func arrayAgg(a *aggregation, args []*expr.Expr) (*expr.Expr, error) {
	return a.call(aggfn.ArrayAgg, unconstrained(args[0].Type).Array(), args...), nil
}

func jsonAgg(kind sqltype.Kind) aggregateFunc {
	return collecting(1, func(a *aggregation, args []*expr.Expr) (*expr.Expr, error) {
		f := aggfn.JSONAgg
		if k := args[0].Type.Kind; k.IsArray() || k == sqltype.Record {
			f = aggfn.JSONAggLines
		}
		return a.document(f, kind, expr.Apply(builtin.JSONElement, sqltype.JSON.Type(), args...))
	})
}

func jsonObjectAgg(kind sqltype.Kind) aggregateFunc {
	return collecting(2, func(a *aggregation, args []*expr.Expr) (*expr.Expr, error) {
		return a.document(aggfn.JSONObjectAgg, kind, expr.Apply(builtin.JSONMember, sqltype.Text.Type(), args...))
	})
}

// document joins pieces of JSON, and gives the whole a kind.
func (a *aggregation) document(f *aggfn.Func, kind sqltype.Kind, piece *expr.Expr) (*expr.Expr, error) {
	return a.binder.scalars.Cast(a.call(f, sqltype.JSON.Type(), piece), kind.Type(), sql.Explicit)
}

// percentiles lets a percentile take an array of fractions too, for which the values are cast to a kind unless that is Unknown.
func percentiles(one aggregateFunc, many *aggfn.Func, kind sqltype.Kind) aggregateFunc {
	return func(a *aggregation, args []*expr.Expr) (*expr.Expr, error) {
		if len(args) != 2 || len(a.order.by) != 1 || !args[1].Type.Kind.IsArray() {
			return one(a, args)
		}
		values := args[:1]
		if k := kindOf(values); k.IsArray() || kind != sqltype.Unknown && (k == sqltype.Interval || k == sqltype.Time) {
			return nil, sqlstate.Unsupported("%s of type %s at an array of fractions", many.Name, values[0].Type)
		}
		if kind != sqltype.Unknown {
			var err error
			if values, err = a.as(values, kind); values == nil {
				return nil, err
			}
		}
		fractions, err := a.as(args[1:], sqltype.Array|sqltype.Float8)
		if fractions == nil {
			return nil, err
		}
		return a.known(values...).call(many, unconstrained(values[0].Type).Array(), values[0], fractions[0]), nil
	}
}

// array is ARRAY(query), whose own columns are numbered from first.
func (b *binder) array(r relation, first int) *expr.Expr {
	p := plan.Projection{Plan: b.plan, First: first}
	call := aggfn.Call{Func: aggfn.ArrayAgg, Args: p.Columns(r.fields[0].value), Order: b.arrivalOrder(r.node)}
	all := b.plan.NewColumn(r.fields[0].value.Type.Array())
	call.Result = all.Index
	b.subqueries[all.Index] = &subquery{node: plan.NewAggregate(plan.NewProject(r.node, p.Defs), nil, call), mark: plan.NoColumn}
	empty := expr.Const(vec.Value{Text: string(vec.PackArray(nil, all.Type.Kind, vec.Shape{}, nil))}, all.Type)
	return &expr.Expr{Op: expr.OpCoalesce, Type: all.Type, Args: []*expr.Expr{all, empty}}
}
