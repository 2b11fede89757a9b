package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/ordered"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/builtin"
	"daybreak/internal/expr"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// boundCall is an aggfn.Call whose expressions are not columns yet.
type boundCall struct {
	Func                   *aggfn.Func
	args, distinct, filter []*expr.Expr
	order                  sorting
}

func (c *boundCall) slots() []**expr.Expr {
	return slices.Concat(plan.Slots(c.args), plan.Slots(c.distinct), plan.Slots(c.filter), plan.Slots(c.order.by))
}

func (c *boundCall) project(p *plan.Projection) aggfn.Call {
	// A row that FILTER rejects must raise no error in an argument.
	guarded := func(exprs []*expr.Expr) []*expr.Expr {
		exprs = slices.Clone(exprs)
		for i, e := range exprs {
			if len(c.filter) > 0 && e.CanFail() && !plan.Covers(nil, e) {
				exprs[i] = onlyIf(c.filter[0], e)
			}
		}
		return exprs
	}
	last := c.args[max(len(c.args)-1, 0):]
	return aggfn.Call{
		EndsInConstant: len(c.args) > 1 && plan.Covers(nil, last[0]) && !last[0].IsVolatile(),
		Func:           c.Func, Filter: p.Columns(c.filter...), Args: p.Columns(guarded(c.args)...),
		Distinct: p.Columns(guarded(c.distinct)...), Order: sorting{guarded(c.order.by), c.order.keys}.project(p),
	}
}

func onlyIf(cond, e *expr.Expr) *expr.Expr {
	return &expr.Expr{Op: expr.OpCase, Type: e.Type, Args: []*expr.Expr{cond, e, plan.Null(e.Type)}}
}

// aggregation is a call as the user wrote it, which may take several of aggfn's. Its boundCall has what they share.
type aggregation struct {
	boundCall
	binder  *binder
	written *pg.FuncCall
	// notNull are values that its filter already asks for.
	notNull []*expr.Expr
	// add gives a call to a grouping or a window.
	add func(c boundCall, result sqltype.Type) *expr.Expr
}

// call returns the result of one of aggfn's functions.
func (a *aggregation) call(f *aggfn.Func, result sqltype.Type, args ...*expr.Expr) *expr.Expr {
	c := boundCall{Func: f, args: slices.Clone(args), distinct: slices.Clone(a.distinct), filter: slices.Clone(a.filter)}
	if f.TakesOrder() {
		c.order = sorting{slices.Clone(a.order.by), a.order.keys}
	}
	return a.add(c, result)
}

// known returns an aggregation that sees only the rows in which some values are not NULL.
func (a *aggregation) known(exprs ...*expr.Expr) *aggregation {
	var unsure []*expr.Expr
	for _, e := range exprs {
		if !slices.ContainsFunc(slices.Concat(a.notNull, unsure), e.Equal) {
			unsure = append(unsure, e)
		}
	}
	if len(unsure) == 0 {
		return a
	}
	all := expr.Apply(builtin.NoneNull, sqltype.Bool.Type(), unsure...)
	if len(a.filter) > 0 {
		all = expr.Predicate(expr.OpAnd, a.filter[0], all)
	}
	a = new(*a)
	a.filter, a.notNull = []*expr.Expr{all}, slices.Concat(a.notNull, unsure)
	return a
}

func (s scope) values(nodes []*pg.Node) (exprs []*expr.Expr, err error) {
	exprs = make([]*expr.Expr, len(nodes))
	for i := 0; i < len(nodes) && err == nil; i++ {
		exprs[i], err = s.binder.value(nodes[i], s)
	}
	return exprs, err
}

func (s scope) aggregateCall(name string, call *pg.FuncCall) (*expr.Expr, error) {
	in := s.in("an aggregate's argument")
	a, args, err := in.aggregation(name, call)
	if err != nil {
		return nil, err
	}
	direct := len(call.Args)
	if !call.AggWithinGroup {
		direct = 0
	}
	owner := s.owner(slices.Concat(args[:len(args)-direct], a.filter, a.order.by))
	if owner.grouping == nil {
		return nil, sqlstate.GroupingError.Errorf("aggregate functions are not allowed in %s", owner.clause)
	}
	for _, arg := range slices.Concat(args, a.filter, a.order.by) {
		if arg.Any(owner.grouping.isResult) {
			return nil, s.binder.at(arg, sqlstate.GroupingError.Errorf("aggregate function calls cannot be nested"))
		}
	}
	for _, arg := range args[len(args)-direct:] {
		if !plan.Covers(nil, arg) && s.owner([]*expr.Expr{arg}).first > owner.first {
			return nil, s.binder.at(arg, sqlstate.GroupingError.Errorf("outer-level aggregate cannot contain a lower-level variable in its direct arguments"))
		}
	}
	owner.grouping.direct = append(owner.grouping.direct, args[len(args)-direct:]...)
	a.add = owner.grouping.add
	return a.bind(name, args)
}

// aggregation binds the parts of a call. The arguments of an ordered-set aggregate are the sorted ones and then the
// direct ones.
func (s scope) aggregation(name string, call *pg.FuncCall) (a *aggregation, args []*expr.Expr, err error) {
	b := s.binder
	switch {
	case call.AggWithinGroup && !isOrderedSet(name):
		return nil, nil, sqlstate.WrongObjectType.Errorf("%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP", name)
	case !call.AggWithinGroup && isOrderedSet(name):
		return nil, nil, sqlstate.WrongObjectType.Errorf("WITHIN GROUP is required for ordered-set aggregate %s", name)
	case name == "count" && !call.AggStar && len(call.Args) == 0:
		return nil, nil, sqlstate.WrongObjectType.Errorf("count(*) must be used to call a parameterless aggregate function")
	}
	a = &aggregation{binder: b, written: call}
	var written repeats
	for _, node := range call.Args {
		arg, err := written.record(node, s)
		if err != nil {
			return nil, nil, err
		}
		args = append(args, arg)
	}
	if a.order, err = bindSorting(call.AggOrder, func(node *pg.Node) (*expr.Expr, error) { return written.value(node, s) }); err != nil {
		return nil, nil, err
	}
	if call.AggFilter != nil {
		s.clause = "FILTER"
		cond, err := b.condition(call.AggFilter, s, "FILTER")
		if err != nil {
			return nil, nil, err
		}
		a.filter = []*expr.Expr{cond}
		perRow := plan.Slots(a.order.by)
		if !call.AggWithinGroup {
			perRow = append(perRow, plan.Slots(args)...)
		}
		for _, slot := range perRow {
			if len(b.missing(nil, *slot)) > 0 { // Its subqueries are not run for the rows that FILTER rejects.
				*slot = onlyIf(cond, *slot)
			}
		}
	}
	if call.AggWithinGroup {
		args = slices.Concat(a.order.by, args)
	}
	if call.AggDistinct {
		err = a.distinguish(args)
	}
	return a, args, err
}

// distinguish applies DISTINCT, which in PostgreSQL also sorts by the arguments.
func (a *aggregation) distinguish(args []*expr.Expr) error {
	for _, arg := range args {
		arg, err := a.binder.scalars.Resolve(arg)
		if err != nil {
			return err
		}
		if err := sql.NeedEquality(arg.Type, "DISTINCT on"); err != nil {
			return err
		}
		if a.distinct = append(a.distinct, arg); arg.Op != expr.OpConst && !slices.ContainsFunc(a.order.by, arg.Equal) {
			a.order.by, a.order.keys = append(a.order.by, arg), append(a.order.keys, ordered.Key{})
		}
	}
	for _, by := range a.order.by {
		if !slices.ContainsFunc(a.distinct, by.Equal) {
			return a.binder.at(by, sqlstate.InvalidColumnReference.Errorf("in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list"))
		}
	}
	return nil
}

func (a *aggregation) bind(name string, args []*expr.Expr) (*expr.Expr, error) {
	for _, f := range []aggregateFunc{aggregates[name], (*aggregation).definedAggregate} {
		if f == nil {
			continue
		}
		if e, err := f(a, args); e != nil || err != nil {
			return e, err
		}
	}
	return nil, noSuchFunction(name, args)
}

func noSuchFunction(name string, args []*expr.Expr) error {
	types := make([]string, len(args))
	for i, arg := range args {
		types[i] = arg.Type.String()
	}
	signature := name + "(" + strings.Join(types, ", ") + ")"
	switch {
	case slices.ContainsFunc(args, func(arg *expr.Expr) bool { return arg.Type.Kind == sqltype.Opaque }):
		return sqlstate.Unsupported("function %s", signature)
	case len(args) == 1 && args[0].Type.Kind == sqltype.Unknown:
		return sqlstate.AmbiguousFunction.Errorf("function %s is not unique", signature)
	default:
		return sqlstate.UndefinedFunction.Errorf("function %s does not exist", signature)
	}
}
