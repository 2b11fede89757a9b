package bind

import (
	"slices"
	"strings"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/internal/builtin"
	"daybreak/internal/expr"
	"daybreak/internal/sql"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// aggregateFunc says what an aggregate function is in terms of aggfn's. It returns nil for arguments that PostgreSQL
// has no such function for.
type aggregateFunc func(a *aggregation, args []*expr.Expr) (*expr.Expr, error)

// aggregates has those that users can call, and formulaParts those that only formulas can.
var aggregates, formulaParts map[string]aggregateFunc

// The tables are filled here because their formulas refer back to them.
func init() {
	const (
		spread    = "(count(x) * sum(x * x) - sum(x) * sum(x))"
		exactPop  = "case when count(x) = 0 then null when " + spread + " <= 0 then 0 else " + spread + " / (count(x)::numeric * count(x)) end"
		exactSamp = "case when count(x) < 2 then null when " + spread + " <= 0 then 0 else " + spread + " / (count(x)::numeric * (count(x) - 1)) end"
		xx, yy    = "comoment(x, x)", "comoment(y, y)"
		xy        = "comoment(x, y)"
		pop, samp = " / count(x)", " / nullif(count(x) - 1, 0)"
	)
	aggregates = map[string]aggregateFunc{
		"count": count, "sum": sum, "avg": avg, "min": extreme(aggfn.Min), "max": extreme(aggfn.Max), "any_value": anyValue,
		"bool_and": typed(aggfn.Min, sqltype.Bool), "every": typed(aggfn.Min, sqltype.Bool), "bool_or": typed(aggfn.Max, sqltype.Bool),
		"bit_and": bitwise(aggfn.BitAnd), "bit_or": bitwise(aggfn.BitOr), "bit_xor": bitwise(aggfn.BitXor),
		"string_agg": stringAgg, "mode": mode, "array_agg": collecting(1, arrayAgg),
		"vector_sum":      typed(aggfn.VectorSum, sqltype.Array|sqltype.Float8),
		"percentile_disc": percentiles(percentileDisc, aggfn.PercentilesDisc, sqltype.Unknown),
		"percentile_cont": percentiles(percentileCont, aggfn.PercentilesCont, sqltype.Float8),
		"json_agg":        jsonAgg(sqltype.JSON), "json_object_agg": jsonObjectAgg(sqltype.JSON),
		"jsonb_agg": jsonAgg(sqltype.JSONB), "jsonb_object_agg": jsonObjectAgg(sqltype.JSONB),

		"var_pop": statistic(exactPop, xx+pop), "stddev_pop": statistic("root(var_pop(x))", "sqrt(var_pop(x))"),
		"var_samp": statistic(exactSamp, xx+samp), "stddev_samp": statistic("root(var_samp(x))", "sqrt(var_samp(x))"),

		"covar_pop": regression(xy + pop), "covar_samp": regression(xy + samp),
		"corr":       regression(xy + " / sqrt(nullif(" + xx + ", 0) * nullif(" + yy + ", 0))"),
		"regr_count": regression("count(x)"), "regr_avgx": regression("avg(x)"), "regr_avgy": regression("avg(y)"),
		"regr_sxx": regression(xx), "regr_syy": regression(yy), "regr_sxy": regression(xy),
		"regr_slope":     regression(xy + " / nullif(" + xx + ", 0)"),
		"regr_intercept": regression("(sum(y) - sum(x) * " + xy + " / nullif(" + xx + ", 0)) / count(x)"),
		"regr_r2":        regression("case when " + xx + " = 0 then null when " + yy + " = 0 then 1 else " + xy + " * " + xy + " / (" + xx + " * " + yy + ") end"),
	}
	aggregates["variance"], aggregates["stddev"] = aggregates["var_samp"], aggregates["stddev_samp"]
	formulaParts = map[string]aggregateFunc{
		"comoment": func(a *aggregation, args []*expr.Expr) (*expr.Expr, error) {
			return a.known(args...).call(aggfn.Comoment, sqltype.Float8.Type(), args...), nil
		},
		"root": func(_ *aggregation, args []*expr.Expr) (*expr.Expr, error) {
			return expr.Apply(builtin.RootAtScale, args[0].Type, args...), nil
		},
	}
}

func isOrderedSet(name string) bool { return name == "mode" || strings.HasPrefix(name, "percentile_") }

// as casts arguments to some kinds, or returns nil if they are others, or more or fewer.
func (a *aggregation) as(args []*expr.Expr, kinds ...sqltype.Kind) ([]*expr.Expr, error) {
	if len(args) != len(kinds) {
		return nil, nil
	}
	args = slices.Clone(args)
	for i, arg := range args {
		from, to := arg.Type.Kind, kinds[i]
		if from.IsArray() && to.IsArray() {
			from, to = from.Element(), to.Element()
		}
		if fits := from == to || from == sqltype.Unknown || from.IsText() && to.IsText() || builtin.Cast(from, to, sql.Implicit) != nil; !fits {
			return nil, nil
		}
		var err error
		if args[i], err = a.binder.scalars.Cast(arg, kinds[i].Type(), sql.Implicit); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// kindOf returns the kind of the only argument, or Opaque.
func kindOf(args []*expr.Expr) sqltype.Kind {
	if len(args) != 1 {
		return sqltype.Opaque
	}
	return args[0].Type.Kind
}

func unconstrained(t sqltype.Type) sqltype.Type {
	t.Mod = sqltype.NoMod
	return t
}

func count(a *aggregation, args []*expr.Expr) (_ *expr.Expr, err error) {
	if len(args) > 1 {
		return nil, nil
	}
	if len(args) == 1 {
		args[0], err = a.binder.scalars.Resolve(args[0])
	}
	if err != nil {
		return nil, err
	}
	return a.call(aggfn.Count, sqltype.Int8.Type(), args...), nil
}

func sum(a *aggregation, args []*expr.Expr) (*expr.Expr, error) {
	switch kind := kindOf(args); kind {
	case sqltype.Int2, sqltype.Int4:
		return a.call(aggfn.Sum, sqltype.Int8.Type(), args...), nil
	case sqltype.Int8:
		return a.call(aggfn.Sum, sqltype.Numeric.Type(), args...), nil
	case sqltype.Numeric, sqltype.Float4, sqltype.Float8, sqltype.Interval:
		return a.call(aggfn.Sum, kind.Type(), args...), nil
	case sqltype.Time:
		return typed(aggfn.Sum, sqltype.Interval)(a, args)
	default:
		return nil, nil
	}
}

func avg(a *aggregation, args []*expr.Expr) (total *expr.Expr, err error) {
	switch kind := kindOf(args); {
	case kind.IsInteger():
		total = a.call(aggfn.Sum, sqltype.Numeric.Type(), args...)
	case kind.IsFloat():
		// PostgreSQL starts an average, unlike a sum, from zero, so it is never -0.
		zero := expr.Const(vec.FloatValue(0), sqltype.Float8.Type())
		total, err = a.binder.scalars.Operator("+", a.call(aggfn.Sum, zero.Type, args...), zero)
	default:
		total, err = sum(a, args)
	}
	if total == nil {
		return nil, err
	}
	return a.binder.scalars.Operator("/", total, a.call(aggfn.Count, sqltype.Int8.Type(), args...))
}

// typed is a function of one kind.
func typed(f *aggfn.Func, kind sqltype.Kind) aggregateFunc {
	return func(a *aggregation, args []*expr.Expr) (*expr.Expr, error) {
		args, err := a.as(args, kind)
		if args == nil {
			return nil, err
		}
		return a.call(f, unconstrained(args[0].Type), args...), nil
	}
}

func extreme(f *aggfn.Func) aggregateFunc {
	return func(a *aggregation, args []*expr.Expr) (*expr.Expr, error) {
		switch kindOf(args) {
		case sqltype.Bool, sqltype.UUID, sqltype.JSON, sqltype.JSONB, sqltype.Opaque:
			return nil, nil
		case sqltype.Varchar, sqltype.Name, sqltype.Unknown:
			return typed(f, sqltype.Text)(a, args)
		default:
			return a.call(f, unconstrained(args[0].Type), args...), sql.NeedOrder(args[0].Type, f.Name+" of")
		}
	}
}

func anyValue(a *aggregation, args []*expr.Expr) (*expr.Expr, error) {
	if len(args) != 1 {
		return nil, nil
	}
	arg, err := a.binder.scalars.Resolve(args[0])
	if err != nil {
		return nil, err
	}
	return a.call(aggfn.Min, unconstrained(arg.Type), arg), nil
}

func bitwise(f *aggfn.Func) aggregateFunc {
	return func(a *aggregation, args []*expr.Expr) (*expr.Expr, error) {
		if !kindOf(args).IsInteger() {
			return nil, nil
		}
		return a.known(args...).call(f, args[0].Type, args...), nil
	}
}

func stringAgg(a *aggregation, args []*expr.Expr) (*expr.Expr, error) {
	kind := sqltype.Text
	if slices.ContainsFunc(args, func(arg *expr.Expr) bool { return arg.Type.Kind == sqltype.Bytea }) {
		kind = sqltype.Bytea
	}
	args, err := a.as(args, kind, kind)
	if args == nil {
		return nil, err
	}
	return a.known(args[0]).call(aggfn.StringAgg, args[0].Type, args...), nil
}

func mode(a *aggregation, args []*expr.Expr) (*expr.Expr, error) {
	if len(args) != 1 {
		return nil, nil
	}
	return a.known(args...).call(aggfn.Mode, unconstrained(args[0].Type), args...), nil
}

func percentileDisc(a *aggregation, args []*expr.Expr) (*expr.Expr, error) {
	fraction, err := a.as(args[1:], sqltype.Float8)
	if fraction == nil || len(a.order.by) != 1 {
		return nil, err
	}
	return a.known(args[0]).call(aggfn.PercentileDisc, unconstrained(args[0].Type), args[0], fraction[0]), nil
}

func percentileCont(a *aggregation, args []*expr.Expr) (*expr.Expr, error) {
	kind := sqltype.Float8
	if args[0].Type.Kind == sqltype.Interval || args[0].Type.Kind == sqltype.Time {
		kind = sqltype.Interval
	}
	args, err := a.as(args, kind, sqltype.Float8)
	if args == nil || len(a.order.by) != 1 {
		return nil, err
	}
	known, t := a.known(args[0]), unconstrained(args[0].Type)
	if kind == sqltype.Float8 {
		return known.call(aggfn.PercentileCont, t, args...), nil
	}
	const place = "fraction * (count(x) - 1)"
	return a.binder.formula("case when "+place+" = floor("+place+") then low else low + (high - low) * ("+place+" - floor("+place+")) end", formulaScope{map[string]*expr.Expr{
		"x": args[0], "fraction": a.call(aggfn.Min, args[1].Type, args[1]),
		"low": known.call(aggfn.PercentileFloor, t, args...), "high": known.call(aggfn.PercentileCeil, t, args...),
	}, a})
}

// statistic has a formula for exact numbers, as numerics, and one for floats.
func statistic(exact, float string) aggregateFunc {
	return func(a *aggregation, args []*expr.Expr) (*expr.Expr, error) {
		formula, kind := float, sqltype.Float8
		if k := kindOf(args); k.IsInteger() || k == sqltype.Numeric {
			formula, kind = exact, sqltype.Numeric
		}
		args, err := a.as(args, kind)
		if args == nil {
			return nil, err
		}
		return a.binder.formula(formula, formulaScope{map[string]*expr.Expr{"x": args[0]}, a})
	}
}

// regression is a formula over the rows in which neither of two floats is NULL.
func regression(formula string) aggregateFunc {
	return func(a *aggregation, args []*expr.Expr) (*expr.Expr, error) {
		args, err := a.as(args, sqltype.Float8, sqltype.Float8)
		if args == nil {
			return nil, err
		}
		return a.binder.formula(formula, formulaScope{map[string]*expr.Expr{"y": args[0], "x": args[1]}, a.known(args...)})
	}
}
