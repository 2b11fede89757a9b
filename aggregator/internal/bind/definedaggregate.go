package bind

import (
	"fmt"
	"regexp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// definedAggregate binds a call of an aggregate that a user has defined. It returns nil if none takes the arguments.
func (a *aggregation) definedAggregate(args []*expr.Expr) (*expr.Expr, error) {
	b := a.binder
	if !b.callsAggregate(a.written) {
		return nil, nil
	}
	call, err := b.choose(a.written.Funcname, args, make([]string, len(args)))
	if call == nil || err != nil {
		return nil, err
	}
	if len(args) == 0 && !a.written.AggStar {
		return nil, sqlstate.WrongObjectType.Errorf("%s(*) must be used to call a parameterless aggregate function", call.Name)
	}
	in, keepsOrder := call.Aggregate.Plain, len(a.order.by) > 0 || a.written.Over != nil
	isInvertible := call.Aggregate.Moving.State != nil && !keepsOrder
	if b.IsView && isInvertible {
		in = call.Aggregate.Moving
	}
	machine, err := b.machine(call, in)
	if err != nil {
		return nil, inFunction(call.function, err)
	}
	if machine.Step.IsStrict && len(args) > 0 {
		a = a.known(call.args...)
	}
	machine.KeepsOrder, machine.IsInvertible = keepsOrder, isInvertible
	state := a.call(b.aggregateOnce(call, machine), machine.Type, call.args...)
	if !machine.Initial.Null { // To the planner, any aggregate of no rows is NULL, but for a count.
		some := expr.Predicate(expr.OpGt, a.call(aggfn.Count, sqltype.Int8.Type()), plan.Bigint(0))
		state = &expr.Expr{Op: expr.OpCase, Type: state.Type, Args: []*expr.Expr{some, state, expr.Const(machine.Initial, state.Type)}}
	}
	result, err := b.final(call, in, state)
	return result, inFunction(call.function, err)
}

// aggregateOnce gives calls of one aggregate the same function, so that equal ones share their state.
func (b *binder) aggregateOnce(call *invocation, m *aggfn.Machine) *aggfn.Func {
	if onlyCollects(m) {
		return aggfn.ArrayAgg
	}
	key := fmt.Sprint(call.function.Signature(), m.KeepsOrder, m.Inverse != nil, m.Args)
	if b.machines == nil {
		b.machines = map[string]*aggfn.Func{}
	}
	if b.machines[key] == nil {
		b.machines[key] = m.Func(call.Name.Relation)
	}
	return b.machines[key]
}

// onlyCollects reports whether an aggregate appends each value to an array that begins empty. Step by step, that would
// copy the array each time.
func onlyCollects(m *aggfn.Machine) bool {
	step, empty := m.Step.Body, string(vec.PackArray(nil, m.Type.Kind, vec.Shape{}, nil))
	return len(m.Args) == 1 && m.Type.Kind.IsArray() && m.Args[0] == m.Type.Element() && (m.Initial.Null || m.Initial.Text == empty) &&
		step.Op == expr.OpCall && step.Func.Origin == nil && slices.Contains([]string{"array_append", "||"}, step.Func.Name) &&
		equalExprs(step.Args, []*expr.Expr{expr.Column(0, m.Type), expr.Column(1, m.Args[0])})
}

// checkAggregate binds all of an aggregate's functions, and returns the type of its result.
func (b *binder) checkAggregate(call *invocation) (result string, _ error) {
	for _, in := range []catalog.Implementation{call.Aggregate.Plain, call.Aggregate.Moving} {
		if in.State == nil {
			break
		}
		m, err := b.machine(call, in)
		if err != nil {
			return "", err
		}
		value, err := b.final(call, in, b.plan.NewColumn(m.Type))
		if err != nil {
			return "", err
		}
		if result != "" && result != value.Type.String() {
			return "", sqlstate.InvalidFunctionDefinition.Errorf("moving-aggregate implementation returns type %s, but plain implementation returns type %s", value.Type, result)
		}
		result = value.Type.String()
	}
	return result, nil
}

// machine binds the functions that change an aggregate's state.
func (b *binder) machine(call *invocation, in catalog.Implementation) (*aggfn.Machine, error) {
	leave, err := b.enter(call.routine)
	if err != nil {
		return nil, err
	}
	defer leave()
	declared, _, err := b.declaredType(in.State)
	if err != nil {
		return nil, err
	}
	if sql.IsPolymorphic(declared) && !call.isPolymorphic() {
		return nil, sqlstate.InvalidFunctionDefinition.Errorf("cannot determine transition data type")
	}
	m := &aggfn.Machine{Type: call.actual(declared), Initial: vec.Null}
	for _, arg := range call.args {
		m.Args = append(m.Args, arg.Type)
	}
	if in.Initial != nil {
		initial, err := b.scalars.Cast(expr.Const(vec.Value{Text: *in.Initial}, sqltype.Unknown.Type()), m.Type, sql.Explicit)
		if err != nil {
			return nil, err
		}
		m.Initial = initial.Value
	}
	if m.Step, err = b.transition(in.Step, m.Type, m.Args...); err != nil {
		return nil, err
	}
	if m.Combine, err = b.transition(in.Combine, m.Type, m.Type); err != nil {
		return nil, err
	}
	m.Inverse, err = b.transition(in.Inverse, m.Type, m.Args...)
	switch {
	case err != nil:
		return nil, err
	case m.Step.IsStrict && in.Initial == nil && (len(m.Args) == 0 || m.Args[0].OID() != m.Type.OID()):
		return nil, sqlstate.InvalidFunctionDefinition.Errorf("must not omit initial value when transition function is strict and transition type is not compatible with input type")
	case m.Inverse != nil && m.Inverse.IsStrict != m.Step.IsStrict:
		return nil, sqlstate.InvalidFunctionDefinition.Errorf("strictness of aggregate's forward and inverse transition functions must match")
	default:
		return m, nil
	}
}

// transition binds a function of a state and some more arguments. It returns nil if there is no name.
func (b *binder) transition(name []*pg.Node, state sqltype.Type, others ...sqltype.Type) (*aggfn.Transition, error) {
	if name == nil {
		return nil, nil
	}
	var args []*expr.Expr
	for _, t := range append([]sqltype.Type{state}, others...) {
		args = append(args, b.plan.NewColumn(t))
	}
	value, isStrict, err := b.support(name, args)
	if err != nil {
		return nil, err
	}
	body, outside := expr.Enclose(value, plan.With(nil, args...))
	switch {
	case value.Type.OID() != state.OID():
		return nil, sqlstate.DatatypeMismatch.Errorf("return type of transition function %s is not %s", catalog.NameIn(name), state)
	case len(outside) > 0 || body.Any(func(e *expr.Expr) bool { return e.Op == expr.OpCall && e.Func.Varies }):
		return nil, sqlstate.Unsupported("a transition function that has a query, or depends on more than its arguments, as %s does,", catalog.NameIn(name))
	default:
		return &aggfn.Transition{Body: body, IsStrict: isStrict}, nil
	}
}

// final returns an aggregate's result, given its last state.
func (b *binder) final(call *invocation, in catalog.Implementation, state *expr.Expr) (*expr.Expr, error) {
	if in.Final == nil {
		return state, nil
	}
	leave, err := b.enter(call.routine)
	if err != nil {
		return nil, err
	}
	defer leave()
	args := []*expr.Expr{state}
	for i := 0; in.FinalExtra && i < len(call.args); i++ {
		args = append(args, plan.Null(call.args[i].Type))
	}
	value, _, err := b.support(in.Final, args)
	return value, err
}

// operatorFunction matches the names of the functions behind PostgreSQL's operators, which aggregates are often made of.
var operatorFunction = regexp.MustCompile(`^(?:(?:int|float)[248]{1,2}|numeric_|interval_|text_?|date_|timestamptz_|timestamp_|bool)(pl|add|mi|sub|mul|div|larger|smaller|cat|inc|dec|and_statefunc|or_statefunc)$`)

var operatorFormulas = map[string]string{
	"pl": "a + b", "add": "a + b", "mi": "a - b", "sub": "a - b", "mul": "a * b", "div": "a / b", "larger": "greatest(a, b)", "smaller": "least(a, b)",
	"cat": "a || b", "inc": "a + 1", "dec": "a - 1", "and_statefunc": "a and b", "or_statefunc": "a or b",
}

// support calls one of an aggregate's functions.
func (b *binder) support(name []*pg.Node, args []*expr.Expr) (value *expr.Expr, isStrict bool, err error) {
	if call, err := b.choose(name, args, make([]string, len(args))); err != nil {
		return nil, false, err
	} else if call != nil && (call.IsSet || call.Aggregate != nil) {
		return nil, false, sqlstate.DatatypeMismatch.Errorf("function %s returns a set, or is an aggregate", call.Name)
	} else if call != nil {
		value, err = b.inline(call)
		return value, call.IsStrict, err
	}
	if match := operatorFunction.FindStringSubmatch(catalog.NameIn(name).Relation); match != nil &&
		len(args) <= 2 && len(args) == 1 == slices.Contains([]string{"inc", "dec"}, match[1]) {
		value, err = b.formula(operatorFormulas[match[1]], formulaScope{names: map[string]*expr.Expr{"a": args[0], "b": args[len(args)-1]}})
		return value, true, err
	}
	call, given := &pg.FuncCall{Funcname: name, Location: -1}, placeholders{b.inner(nil).in("an aggregate's function"), map[*pg.ColumnRef]*expr.Expr{}}
	for _, arg := range args {
		ref := pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode("argument")}, -1)
		call.Args, given.values[ref.GetColumnRef()] = append(call.Args, ref), arg
	}
	value, err = b.scalars.Bind(&pg.Node{Node: &pg.Node_FuncCall{FuncCall: call}}, builtinOnly{given})
	return value, err == nil && value.Func != nil && !value.Func.SeesNulls, err
}

// builtinOnly is a scope in which every call is that of a plain function of PostgreSQL's.
type builtinOnly struct{ placeholders }

// Special implements sql.Scope.
func (builtinOnly) Special(*pg.Node) (*expr.Expr, error) { return nil, nil }
