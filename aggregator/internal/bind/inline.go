package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/builtin"
	"daybreak/internal/expr"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// A function in SQL leaves no trace in a plan: its body becomes an expression, a subquery or an entry of FROM.

// parameters returns what stands for each argument in a body: a constant or a column as it is, so that a key is still
// looked up, and for any other a new column, which defs define.
func (b *binder) parameters(args []*expr.Expr) (params []*expr.Expr, defs []plan.Def) {
	params = slices.Clone(args)
	for i, arg := range args {
		if arg.Op == expr.OpColumn && len(b.missing(nil, arg)) == 0 || plan.Covers(nil, arg) && !arg.IsVolatile() {
			continue
		}
		params[i] = b.plan.NewColumn(arg.Type)
		defs = append(defs, plan.Def{Column: params[i].Index, Expr: arg})
	}
	return params, defs
}

// body binds a function's query, and makes its one field the result. If the query is just an expression, the node is nil.
func (b *binder) body(call *invocation, params []*expr.Expr) (r relation, err error) {
	callersPath, callersZone := b.SearchPath, b.scalars.Zone
	leave, err := b.enter(call.routine)
	if err != nil {
		return r, err
	}
	defer leave()
	// The collations in a standard body were fixed when it was defined. One in a string takes that of each call.
	var collating []*expr.Expr
	if !call.IsStandard {
		collating = call.args
		if b.SearchPath, b.scalars.Zone = callersPath, callersZone; call.SearchPath != nil {
			b.SearchPath = call.SearchPath
		}
	}
	for _, param := range params {
		if param, err = b.scalars.Implied(param, collating...); err != nil {
			return r, err
		}
		b.scalars.Arguments = append(b.scalars.Arguments, param)
	}
	outer := b.inner(nil).in("the body of a function")
	outer.namespace = call.namespace(b.scalars.Arguments)
	if value := onlyValue(call.Query); value != nil && !call.IsSet {
		r.fields = make([]field, 1)
		r.fields[0].value, err = b.scalars.Bind(value, outer)
		// An aggregate or a set needs a query around it.
		if code := codeOf(err); code != sqlstate.GroupingError && code != sqlstate.WindowingError && code != sqlstate.FeatureNotSupported {
			return b.returning(call, r, err)
		}
	}
	r, err = b.untypedQuery(call.Query, &outer)
	return b.returning(call, r, err)
}

func codeOf(err error) sqlstate.Code {
	if err == nil {
		return sqlstate.SuccessfulCompletion
	}
	return sqlstate.From(err).Code
}

// onlyValue returns the target of a query that has nothing else, or nil.
func onlyValue(query *pg.SelectStmt) *pg.Node {
	bare := &pg.SelectStmt{TargetList: query.TargetList, Op: pg.SetOperation_SETOP_NONE, LimitOption: query.LimitOption}
	if len(query.TargetList) != 1 || isStar(query.TargetList[0].GetResTarget().Val.GetColumnRef()) || !proto.Equal(query, bare) {
		return nil
	}
	return query.TargetList[0].GetResTarget().Val
}

// namespace shows the parameters under their names and the function's, and the fields of those that are records.
func (r *routine) namespace(params []*expr.Expr) *namespace {
	own := &item{name: catalog.Name{Relation: r.Name.Relation}}
	visible := &namespace{items: []*item{own}}
	for i, p := range r.Inputs {
		if p.Name == "" {
			continue
		}
		own.fields = append(own.fields, field{p.Name, params[i]})
		if params[i].Type.Kind == sqltype.Record && p.Name != r.Name.Relation {
			visible.items = append(visible.items, &item{name: catalog.Name{Relation: p.Name}, fields: resultFields("", params[i])})
		}
	}
	visible.fields = own.fields
	return visible
}

// returning casts the fields of a bound body to the one that is the result.
func (b *binder) returning(call *invocation, r relation, err error) (relation, error) {
	if err != nil && !call.IsStandard {
		return r, inFunction(call.function, err)
	} else if err != nil {
		return r, err
	}
	t, results := call.resultType(), values(r.fields)
	wanted := []sqltype.Field{{Type: t}}
	isSpread := t.Kind == sqltype.Record && (len(results) != 1 || results[0].Type.Kind != sqltype.Record)
	if isSpread {
		wanted = t.Def.Fields
	} else if t.Kind == sqltype.Record && results[0].Func == builtin.MakeRecord {
		wanted, results, isSpread = t.Def.Fields, sql.Fields(results[0]), true
	}
	mismatch := sqlstate.InvalidFunctionDefinition.Errorf("return type mismatch in function declared to return %s", call.resultName)
	if len(results) != len(wanted) {
		return r, mismatch.WithHint("The body returns %d columns.", len(results))
	}
	for i, result := range results {
		if results[i], err = b.scalars.Cast(result, wanted[i].Type, sql.Assignment); codeOf(err) == sqlstate.DatatypeMismatch {
			return r, mismatch.WithHint("The body returns %s instead of %s.", result.Type, wanted[i].Type)
		} else if err != nil {
			return r, inFunction(call.function, err)
		}
	}
	if isSpread {
		results = []*expr.Expr{expr.Apply(builtin.MakeRecord, t, results...)}
	}
	result, err := b.scalars.Implied(results[0], call.args...)
	r.fields = []field{{value: result}}
	return r, err
}

// known returns the condition under which a function is called at all, or none.
func (call *invocation) known(params []*expr.Expr) []*expr.Expr {
	if !call.IsStrict || len(params) == 0 {
		return nil
	}
	return []*expr.Expr{expr.Apply(builtin.NoneNull, sqltype.Bool.Type(), params...)}
}

// inline returns the value of a function that returns no set.
func (b *binder) inline(call *invocation) (*expr.Expr, error) {
	if call.function.Outside != nil {
		return call.callOut(), nil
	}
	params, defs := b.parameters(call.args)
	first := len(b.plan.Types)
	r, err := b.body(call, params)
	if err != nil {
		return nil, inFunction(call.function, err)
	}
	value := r.fields[0].value
	if r.node != nil {
		if !plan.IsOneRow(r.node) {
			r.node = plan.FirstRows(r.node, plan.Bigint(1), nil, b.arrivalOrder(r.node))
		}
		value = b.scalar(r, first)
	}
	if conds := call.known(params); len(conds) > 0 && !passesNulls(value, params) {
		value = onlyIf(conds[0], value)
	}
	return b.let(call, defs, sql.AsResult(value, call.args))
}

// passesNulls reports whether an expression is NULL whenever one of some others is.
func passesNulls(e *expr.Expr, params []*expr.Expr) bool {
	seesNulls := func(e *expr.Expr) bool {
		return len(e.Args) > 0 && !e.Op.IsComparison() && (e.Op != expr.OpCall || e.Func.SeesNulls)
	}
	return !e.Any(seesNulls) && !slices.ContainsFunc(params, func(param *expr.Expr) bool { return !e.Any(param.Equal) })
}

// let gives a value the columns that defs define, each computed once.
func (b *binder) let(call *invocation, defs []plan.Def, value *expr.Expr) (*expr.Expr, error) {
	own, args := plan.ProjectOnly(nil, defs).Out, make([]*expr.Expr, len(defs))
	isRepeated := false
	for i, def := range defs {
		uses := 0
		value.Any(func(e *expr.Expr) bool {
			if e.Op == expr.OpColumn && e.Index == def.Column {
				uses++
			}
			return false
		})
		args[i], isRepeated = def.Expr, isRepeated || uses > 1
	}
	if _, subqueries := b.underlying(value); len(subqueries) > 0 {
		// A subquery is run once for each different argument, and not for each row.
		if slices.ContainsFunc(args, (*expr.Expr).IsVolatile) ||
			slices.ContainsFunc(subqueries, func(sub *subquery) bool { return plan.HasExpr(sub.node, (*expr.Expr).IsVolatile) }) {
			return nil, errVolatileQuery(call)
		}
		for _, def := range defs {
			b.subqueries[def.Column] = &subquery{node: plan.ProjectOnly(&plan.OneRow{}, []plan.Def{def}), mark: plan.NoColumn}
		}
		return value, nil
	}
	if !isRepeated {
		return new(*value.Replace(func(e *expr.Expr) *expr.Expr {
			if at := slices.Index(own, e.Index); e.Op == expr.OpColumn && at >= 0 {
				return args[at]
			}
			return nil
		})), nil
	}
	body, outside := expr.Enclose(value, own)
	return expr.Apply(expr.Lambda(call.Name.Relation, body), value.Type, slices.Concat(args, outside)...), nil
}

func errVolatileQuery(call *invocation) error {
	return sqlstate.Unsupported("a volatile function, such as random, in the arguments or the query of function %s", call.Name)
}
