package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/ordered"
	"daybreak/aggregator/internal/plan"
	"daybreak/aggregator/internal/window"
	"daybreak/internal/expr"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// windowing collects the window functions of a query.
type windowing struct {
	// named has the entries of WINDOW, each with what it took from another.
	named   map[string]*pg.WindowDef
	windows []*boundWindow
	repeats repeats
}

// boundWindow is a window.Spec whose expressions are not columns yet.
type boundWindow struct {
	partition []*expr.Expr
	order     sorting
	calls     []*windowCall
}

type windowCall struct {
	boundCall
	name   string
	frame  boundFrame
	result *expr.Expr
}

func (w *windowing) slots() (slots []**expr.Expr) {
	for _, win := range w.windows {
		slots = slices.Concat(slots, plan.Slots(win.partition), plan.Slots(win.order.by))
		for _, call := range win.calls {
			slots = slices.Concat(slots, call.slots(), plan.Slots(call.frame.start), plan.Slots(call.frame.end))
		}
	}
	return slots
}

func (w *windowing) isResult(e *expr.Expr) bool {
	return slices.ContainsFunc(w.windows, func(win *boundWindow) bool {
		return slices.ContainsFunc(win.calls, func(call *windowCall) bool { return call.result.Equal(e) })
	})
}

func (s scope) newWindowing(clause []*pg.Node) (*windowing, error) {
	w := &windowing{named: map[string]*pg.WindowDef{}}
	for _, node := range clause {
		def := node.GetWindowDef()
		if w.named[def.Name] != nil {
			return nil, sqlstate.WindowingError.Errorf("window %q is already defined", def.Name).At(def.Location)
		}
		whole, err := w.inherit(def)
		if err != nil {
			return nil, err
		}
		w.named[def.Name] = whole
	}
	return w, nil
}

// namedWindows binds the entries of WINDOW. Even an unused one can be wrong, or have an aggregate that groups the rows.
func (s *selection) namedWindows() error {
	for _, node := range s.stmt.WindowClause {
		if _, _, err := s.scope.over(&pg.WindowDef{Name: node.GetWindowDef().Name}); err != nil {
			return err
		}
	}
	return nil
}

// inherit completes a definition that is based on a named one.
func (w *windowing) inherit(def *pg.WindowDef) (*pg.WindowDef, error) {
	base := w.named[def.Refname]
	switch {
	case def.Refname == "":
		return def, nil
	case base == nil:
		return nil, sqlstate.UndefinedObject.Errorf("window %q does not exist", def.Refname).At(def.Location)
	case len(def.PartitionClause) > 0 || len(def.OrderClause) > 0 && len(base.OrderClause) > 0:
		return nil, sqlstate.WindowingError.Errorf("cannot override PARTITION BY or ORDER BY clause of window %q", def.Refname).At(def.Location)
	case base.FrameOptions&frameNondefault != 0:
		return nil, sqlstate.WindowingError.Errorf("cannot copy window %q because it has a frame clause", def.Refname).At(def.Location)
	}
	return &pg.WindowDef{
		PartitionClause: base.PartitionClause, OrderClause: slices.Concat(base.OrderClause, def.OrderClause),
		FrameOptions: def.FrameOptions, StartOffset: def.StartOffset, EndOffset: def.EndOffset, Location: def.Location,
	}, nil
}

// over binds an OVER clause. Calls with the same partitions and order share a window.
func (s scope) over(def *pg.WindowDef) (win *boundWindow, frame boundFrame, err error) {
	w := s.windowing
	if def.Name != "" {
		if name := def.Name; w.named[name] == nil {
			return nil, frame, sqlstate.UndefinedObject.Errorf("window %q does not exist", name)
		}
		def = w.named[def.Name]
	}
	if def, err = w.inherit(def); err != nil {
		return nil, frame, err
	}
	in := s.in("window definitions")
	in.grouping, win = s.grouping, &boundWindow{}
	bind := func(node *pg.Node) (*expr.Expr, error) { return w.repeats.value(node, in) }
	for _, node := range def.PartitionClause {
		value, err := bind(node)
		if err != nil {
			return nil, frame, err
		}
		win.partition = append(win.partition, value)
		if err := sql.NeedEquality(value.Type, "partitioning by"); err != nil {
			return nil, frame, err
		}
	}
	if win.order, err = bindSorting(def.OrderClause, bind); err != nil {
		return nil, frame, err
	}
	if frame, err = s.frame(def, win.order); err != nil {
		return nil, frame, sqlstate.From(err).At(def.Location)
	}
	for _, other := range w.windows {
		if equalExprs(other.partition, win.partition) && equalExprs(other.order.by, win.order.by) && slices.Equal(other.order.keys, win.order.keys) {
			return other, frame, nil
		}
	}
	w.windows = append(w.windows, win)
	return win, frame, nil
}

func (s scope) windowCall(name string, call *pg.FuncCall) (*expr.Expr, error) {
	switch {
	case call.AggWithinGroup && call.Over == nil:
		return nil, sqlstate.Unsupported("the hypothetical-set aggregate %s", name)
	case call.Over == nil:
		return nil, sqlstate.WrongObjectType.Errorf("window function %s requires an OVER clause", name)
	case s.windowing == nil && s.clause == "an aggregate's argument":
		return nil, sqlstate.GroupingError.Errorf("aggregate function calls cannot contain window function calls")
	case s.windowing == nil:
		return nil, sqlstate.WindowingError.Errorf("window functions are not allowed in %s", s.clause)
	case call.AggDistinct || len(call.AggOrder) > 0 || call.AggFilter != nil && windowFunctions[name] != nil:
		return nil, sqlstate.Unsupported("this use of DISTINCT, ORDER BY or FILTER in a window function")
	}
	in := s.in("a window function's argument")
	in.grouping = s.grouping
	a, args, err := in.aggregation(name, call)
	if err != nil {
		return nil, err
	}
	win, frame, err := s.over(call.Over)
	if err != nil {
		return nil, err
	}
	if windowFunctions[name] == nil {
		a.add = func(c boundCall, result sqltype.Type) *expr.Expr { return win.add(s.binder.plan, "", c, frame, result) }
		return a.bind(name, args)
	}
	bound, result, err := windowFunctions[name](a, args)
	switch {
	case err != nil:
		return nil, err
	case result.Kind == sqltype.Unknown:
		return nil, noSuchFunction(name, args)
	}
	return win.add(s.binder.plan, name, boundCall{args: bound}, frame, result), nil
}

func (w *boundWindow) add(p *plan.Plan, name string, c boundCall, frame boundFrame, result sqltype.Type) *expr.Expr {
	for _, other := range w.calls {
		if other.name == name && other.Func == c.Func && other.result.Type == result && other.frame.equal(frame) &&
			equalExprs(other.args, c.args) && equalExprs(other.filter, c.filter) {
			return other.result
		}
	}
	frame.start, frame.end = slices.Clone(frame.start), slices.Clone(frame.end)
	w.calls = append(w.calls, &windowCall{c, name, frame, p.NewColumn(result)})
	return w.calls[len(w.calls)-1].result
}

// windowFunctions has, for each, its arguments as package window wants them and the type of its result. That is
// Unknown if it takes no such arguments.
var windowFunctions = map[string]func(a *aggregation, args []*expr.Expr) ([]*expr.Expr, sqltype.Type, error){
	"row_number": ranking(sqltype.Int8), "rank": ranking(sqltype.Int8), "dense_rank": ranking(sqltype.Int8),
	"percent_rank": ranking(sqltype.Float8), "cume_dist": ranking(sqltype.Float8), "ntile": ranking(sqltype.Int4, sqltype.Int4),
	"lag": shifting, "lead": shifting, "first_value": picking(), "last_value": picking(), "nth_value": picking(sqltype.Int4),
}

func ranking(result sqltype.Kind, kinds ...sqltype.Kind) func(*aggregation, []*expr.Expr) ([]*expr.Expr, sqltype.Type, error) {
	return func(a *aggregation, args []*expr.Expr) ([]*expr.Expr, sqltype.Type, error) {
		cast, err := a.as(args, kinds...)
		if len(cast) != len(kinds) || len(args) != len(kinds) {
			return nil, sqltype.Type{}, err
		}
		return cast, result.Type(), nil
	}
}

// picking is a function of a value of any type, and then of some kinds.
func picking(kinds ...sqltype.Kind) func(*aggregation, []*expr.Expr) ([]*expr.Expr, sqltype.Type, error) {
	return func(a *aggregation, args []*expr.Expr) ([]*expr.Expr, sqltype.Type, error) {
		if len(args) == 0 {
			return nil, sqltype.Type{}, nil
		}
		rest, ok, err := ranking(sqltype.Bool, kinds...)(a, args[1:])
		if ok.Kind == sqltype.Unknown {
			return nil, ok, err
		}
		value, err := a.binder.scalars.Resolve(args[0])
		if err != nil {
			return nil, ok, err
		}
		return append([]*expr.Expr{value}, rest...), unconstrained(value.Type), nil
	}
}

func shifting(a *aggregation, args []*expr.Expr) ([]*expr.Expr, sqltype.Type, error) {
	if len(args) == 0 || len(args) > 3 {
		return nil, sqltype.Type{}, nil
	}
	defaults := []*expr.Expr{nil, expr.Const(vec.Value{Int: 1}, sqltype.Int4.Type()), plan.Null(sqltype.Unknown.Type())}
	args = slices.Concat(args, defaults[len(args):])
	both, err := a.binder.scalars.Unify("lag or lead", args[0], args[2])
	if err != nil && sqlstate.From(err).Code == sqlstate.DatatypeMismatch {
		return nil, sqltype.Type{}, nil
	} else if err != nil {
		return nil, sqltype.Type{}, err
	}
	bound, result, err := picking(sqltype.Int4)(a, []*expr.Expr{both[0], args[1]})
	return append(bound, both[1]), result, err
}

// windows computes the window functions, a window at a time.
func (s *selection) windows() error {
	b := s.scope.binder
	for _, win := range s.scope.windowing.windows {
		if len(win.calls) == 0 {
			continue
		}
		p := s.scope.projection()
		n := &plan.Window{Spec: window.Spec{Partition: plan.Merged(p.Columns(win.partition...)), Order: win.order.project(&p)}}
		if len(n.Order) == 0 && len(n.Partition) == 0 && !slices.ContainsFunc(win.calls, func(call *windowCall) bool { return call.name != "row_number" }) {
			n.Order = b.arrivalOrder(s.node)
		}
		for _, call := range win.calls {
			lowered := window.Call{Name: call.name, Call: call.project(&p), Frame: call.frame.project(&p)}
			if lowered.Result = call.result.Index; call.Func != nil && call.Func.Lists {
				place := b.plan.NewColumn(sqltype.Int8.Type()).Index
				n.Calls, n.Out = append(n.Calls, window.Call{Name: "row_number", Call: aggfn.Call{Result: place}}), append(n.Out, place)
				lowered.Order = ordered.Ascending(place)
			}
			n.Calls, n.Out = append(n.Calls, lowered), append(n.Out, lowered.Result)
		}
		var read []*expr.Expr
		for _, column := range plan.Reads(n) {
			read = append(read, expr.Column(column, b.plan.Types[column]))
		}
		n.Input = b.project(b.attach(s.node, read...), p.Defs)
		n.Out, s.node = plan.Merged(n.Input.Columns(), n.Out), n
	}
	return nil
}
