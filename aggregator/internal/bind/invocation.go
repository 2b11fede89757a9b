package bind

import (
	"errors"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/catalog"
	"daybreak/internal/expr"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// inlining is the binder's state for the functions that users define.
type inlining struct {
	routines map[*catalog.Function]*routine
	// calling has the functions whose bodies are being bound. Columns below firstOfBody are the innermost's arguments.
	calling     []*routine
	firstOfBody int
	// machines has the defined aggregates that have been bound.
	machines map[string]*aggfn.Func
}

// invocation is a call whose overload is chosen, and whose arguments are complete, in order and cast.
type invocation struct {
	*routine
	args []*expr.Expr
	// actual returns what a declared type means here.
	actual func(sqltype.Type) sqltype.Type
}

// resultType is that of one row, for a set.
func (call *invocation) resultType() sqltype.Type {
	if len(call.outputs) < 2 {
		return call.actual(call.result)
	}
	fields := slices.Clone(call.outputs)
	for i := range fields {
		fields[i].Type = call.actual(fields[i].Type)
	}
	return sqltype.RecordOf(fields)
}

// columnName is that of a result that is no record, if it has one of its own.
func (r *routine) columnName() string {
	if len(r.Outputs) == 1 {
		return r.Outputs[0].Name
	}
	return ""
}

// overloads returns the defined functions that a name can mean.
func (b *binder) overloads(name []*pg.Node) []*catalog.Function {
	if len(b.Catalog.Functions) == 0 {
		return nil
	}
	return b.Catalog.FindFunctions(catalog.NameIn(name), b.SearchPath)
}

// callsAggregate reports whether a call names a defined aggregate. No function has the name of one.
func (b *binder) callsAggregate(call *pg.FuncCall) bool {
	overloads := b.overloads(call.Funcname)
	return len(overloads) > 0 && overloads[0].Kind() == "aggregate"
}

// invoke binds the arguments of a call. It returns nil unless it is that of a defined function.
func (s scope) invoke(call *pg.FuncCall) (*invocation, error) {
	b := s.binder
	if len(b.overloads(call.GetFuncname())) == 0 || b.callsAggregate(call) {
		return nil, nil
	}
	args, labels := make([]*expr.Expr, len(call.Args)), make([]string, len(call.Args))
	for i, node := range call.Args {
		switch named := node.GetNamedArgExpr(); {
		case named != nil && slices.Contains(labels, named.Name):
			return nil, sqlstate.SyntaxError.Errorf("argument name %q used more than once", named.Name).At(named.Location)
		case named != nil:
			node, labels[i] = named.Arg, named.Name
		case i > 0 && labels[i-1] != "":
			return nil, sqlstate.SyntaxError.Errorf("positional argument cannot follow named argument").At(sql.Start(node))
		}
		var err error
		if args[i], err = b.scalars.Bind(node, s); err != nil {
			return nil, err
		}
	}
	chosen, err := b.choose(call.Funcname, args, labels)
	switch name := catalog.NameIn(call.Funcname); {
	case chosen == nil && err == nil && len(labels) > 0 && labels[len(labels)-1] != "":
		return nil, sqlstate.UndefinedFunction.Errorf("function %s with these argument names and types does not exist", name)
	case chosen == nil || err != nil:
		return nil, err
	case call.FuncVariadic:
		return nil, sqlstate.Unsupported("VARIADIC")
	case call.Over != nil || call.AggStar || call.AggDistinct || call.AggFilter != nil || len(call.AggOrder) > 0:
		return nil, sqlstate.WrongObjectType.Errorf("%s is not an aggregate function", name)
	default:
		return chosen, nil
	}
}

// choose returns nil if no defined function takes the arguments, or one of PostgreSQL's suits them better. labels has
// the names of those that are given by name.
func (b *binder) choose(name []*pg.Node, args []*expr.Expr, labels []string) (*invocation, error) {
	if b.expansions++; b.expansions > maxExpansions {
		return nil, sqlstate.StatementTooComplex.Errorf("a statement can have at most %d calls of defined functions, with those in their bodies", maxExpansions)
	}
	var routines []*routine
	var places [][]int
	var types [][]sqltype.Type
	for _, f := range b.overloads(name) {
		r, err := b.routine(f)
		if err != nil {
			return nil, inFunction(f, err)
		}
		if order := r.arrange(labels); order != nil {
			routines, places, types = append(routines, r), append(places, order), append(types, sqltype.Pick(r.inputs, order))
		}
	}
	at, err := sql.Overload(catalog.NameIn(name).String(), types, args)
	if at < 0 {
		return nil, err
	}
	call := &invocation{routine: routines[at], args: make([]*expr.Expr, len(routines[at].inputs))}
	for i := range call.args {
		if given := slices.Index(places[at], i); given >= 0 {
			call.args[i] = args[given]
		} else if call.args[i], err = b.defaultOf(call.routine, i); err != nil {
			return nil, inFunction(call.function, err)
		}
	}
	if !slices.Contains(b.plan.Functions, call.function) {
		b.plan.Functions = append(b.plan.Functions, call.function)
	}
	call.args, call.actual, err = b.scalars.Conform(call.Name.Relation, call.inputs, call.args)
	return call, err
}

// arrange returns the input that each argument is for, or nil if they do not fit.
func (r *routine) arrange(labels []string) []int {
	places := make([]int, 0, len(labels))
	for place, label := range labels {
		if label != "" {
			place = slices.IndexFunc(r.Inputs, func(p *pg.FunctionParameter) bool { return p.Name == label })
		}
		if place < 0 || place >= len(r.Inputs) || slices.Contains(places, place) {
			return nil
		}
		places = append(places, place)
	}
	for place := range r.Required() {
		if !slices.Contains(places, place) {
			return nil
		}
	}
	return places
}

// inFunction says in which function an error is. A position in that means nothing to the client.
func inFunction(f *catalog.Function, err error) error {
	problem, ok := errors.AsType[*sqlstate.Error](err)
	if !ok {
		return err
	}
	moved := *problem
	if moved.Position = 0; moved.Detail == "" {
		moved.Detail = "This is in the definition of " + f.Kind() + " " + f.Signature() + "."
	}
	return &moved
}

// enter is asWritten for the expressions of a function.
func (b *binder) enter(r *routine) (leave func(), err error) {
	if slices.Contains(b.calling, r) {
		return nil, sqlstate.Unsupported("a function that calls itself").WithHint("Use WITH RECURSIVE, outside any function.")
	}
	restore, err := b.asWritten(r.function)
	if err != nil {
		return nil, err
	}
	first, arguments := b.firstOfBody, b.scalars.Arguments
	b.calling, b.firstOfBody, b.scalars.Arguments = append(b.calling, r), len(b.plan.Types), []*expr.Expr{}
	return func() {
		b.calling, b.firstOfBody, b.scalars.Arguments = b.calling[:len(b.calling)-1], first, arguments
		restore()
	}, nil
}

// definedCall binds a call of a defined function in an expression, and that of any set-returning one.
func (s scope) definedCall(node *pg.FuncCall) (*expr.Expr, error) {
	call, err := s.invoke(node)
	switch {
	case err != nil:
		return nil, err
	case call == nil:
		return s.setCall(node)
	case call.IsSet:
		set, err := s.binder.asSet(call)
		if err != nil {
			return nil, err
		}
		return s.setColumn([]*expr.SetCall{set})
	default:
		return s.binder.inline(call)
	}
}
