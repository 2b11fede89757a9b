package plan

import (
	"cmp"
	"slices"

	"daybreak/aggregator/internal/store"
	"daybreak/aggregator/internal/window"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/sqlstate"
	"daybreak/internal/vec"
)

// Tables gives the planner the rows that it estimates from.
type Tables func(frame.TableID) *store.Snapshot

// optimizer rewrites a plan into a new tree. The first error sticks, and the tree is then worthless.
type optimizer struct {
	plan *Plan
	env  *expr.Env
	// estimator is nil for a view.
	estimator *Estimator
	// isPortable asks for a tree that is split and then optimized again. It has a view's joins, which depend on no rows.
	isPortable bool
	Correlation
	// readers counts the nodes that read each bound subplan, and optimized has what became of it.
	readers   map[*Subplan]int
	optimized map[*Subplan]*Subplan
	subplans  []*Subplan
	steps     int
	err       error
}

// maxSteps bounds the work on one plan, which nested subqueries could otherwise double with each level.
const maxSteps = 50_000

var errTooComplex = sqlstate.StatementTooComplex.Errorf("the statement is too complex: its plan has more than %d parts", maxSteps)

// ForRun returns the plan as exec runs it: constants folded, subqueries turned into joins, filters pushed down and
// joins ordered.
func (p *Plan) ForRun(env *expr.Env, tables Tables) (*Plan, error) {
	o := p.optimizer(env, &Estimator{Tables: tables, Env: env})
	o.optimize(p.Root)
	return o.plan, o.err
}

// ForView is ForRun with inner joins left whole, since a view orders each anew for every input that can change.
func (p *Plan) ForView(env *expr.Env) (*Plan, error) {
	for _, f := range p.Varying {
		if !f.Clock {
			return nil, sqlstate.Unsupported("%s in a materialized view", f.Name)
		}
	}
	o := p.optimizer(env, nil)
	o.optimize(o.hoistClock(p.Root, map[Node]Node{}))
	if o.err == nil {
		o.findGates(&o.plan.Root)
		for _, subplan := range o.subplans {
			o.findGates(&subplan.Root)
		}
		prune(&o.plan.Root, Merged(p.Result), o.subplans)
	}
	return o.plan, o.err
}

func (p *Plan) optimizer(env *expr.Env, estimator *Estimator) *optimizer {
	p = new(*p)
	p.Types = slices.Clip(p.Types)
	return &optimizer{plan: p, env: env, estimator: estimator}
}

func (o *optimizer) isView() bool { return o.estimator == nil }

func (o *optimizer) optimize(root Node) {
	if o.plan.isNested {
		o.Correlation, o.readers, o.optimized = Correlation{}, map[*Subplan]int{}, map[*Subplan]*Subplan{}
		Walk(root, func(n Node) {
			for _, input := range Inputs(n) {
				if shared, ok := input.(*Shared); ok {
					o.readers[shared.Subplan]++
				}
			}
		})
	}
	if o.plan.Root = o.push(root, nil); o.err == nil {
		prune(&o.plan.Root, Merged(o.plan.Result), o.subplans)
		o.giveEnv()
	}
}

func (o *optimizer) step() {
	if o.steps++; o.steps > maxSteps {
		o.fail(errTooComplex)
	}
}

func (o *optimizer) fail(err error) { o.err = cmp.Or(o.err, err) }

// fold also takes now() and the like for constants, which they are to a query that is run once.
func (o *optimizer) fold(e *expr.Expr) *expr.Expr {
	if len(o.plan.Varying) > 0 && !o.isView() {
		e = e.Replace(func(call *expr.Expr) *expr.Expr {
			if call.Func == nil || !call.Func.Varies || call.Func.Volatile || slices.ContainsFunc(call.Args, func(arg *expr.Expr) bool { return arg.Op != expr.OpConst }) {
				return nil
			}
			if v, err := expr.Compile(call, o.env).Eval(&vec.Batch{Len: 1}); err == nil {
				return expr.Const(v.Value(0), call.Type)
			}
			return nil
		})
	}
	folded, err := expr.Fold(e, o.env)
	if err != nil {
		o.fail(err)
		return e
	}
	return folded
}

// foldAll returns the conjuncts of some conditions.
func (o *optimizer) foldAll(conds []*expr.Expr) (parts []*expr.Expr) {
	for _, cond := range conds {
		parts = Conjuncts(parts, o.fold(cond))
	}
	return parts
}

// movable separates the conditions that can be tested as soon as these columns are there.
func movable(conds []*expr.Expr, columns []int) (below, above []*expr.Expr) {
	return Split(conds, func(cond *expr.Expr) bool { return Covers(columns, cond) && !cond.IsVolatile() })
}

// movableToGroups is movable for keys. Rows that tie in a key with synonyms could be told apart by a condition.
func (o *optimizer) movableToGroups(conds []*expr.Expr, keys []int) (below, above []*expr.Expr) {
	if len(keys) == 0 {
		return nil, conds
	}
	below, above = movable(conds, keys)
	below, unsure := Split(below, func(cond *expr.Expr) bool {
		_, isPlain := AsComparison(cond)
		return isPlain || !slices.ContainsFunc(cond.Columns(nil), func(column int) bool { return o.plan.Types[column].HasSynonyms() })
	})
	return below, append(above, unsure...)
}

// push returns a copy of n filtered by conds, each applied as far down as it can be.
func (o *optimizer) push(n Node, conds []*expr.Expr) Node {
	if !IsOneRow(n) { // The rows of VALUES are bounded by the statement's length.
		o.step()
	}
	if o.err != nil {
		return &OneRow{}
	}
	if o.isView() && !o.isPortable && isRecomputed(n) {
		return NewFilter(o.recomputed(n), safeFirst(conds)...)
	}
	var below []*expr.Expr
	var result Node
	switch n := n.(type) {
	case *Filter:
		return o.push(n.Input, append(o.foldAll(n.Conds), conds...))
	case *Join:
		return o.join(n, conds)
	case *Apply:
		return o.apply(n, conds)
	case *Barrier:
		return o.pushThrough(n, conds)
	case *Scan:
		return &Scan{n.Output, n.Table, n.Name, n.First, safeFirst(conds)}
	case *Sort:
		if o.isView() && !o.isPortable {
			return o.push(n.Input, conds)
		}
		return over(n, o.push(n.Input, conds))
	case *Union:
		u := &Union{Output: n.Output}
		for _, input := range n.Inputs {
			u.Inputs = append(u.Inputs, o.push(input, conds))
		}
		return u
	case *Project:
		p := Clone(n).(*Project)
		for _, slot := range ExprSlots(p) {
			*slot = o.fold(*slot)
		}
		below, conds = o.belowProject(p, conds)
		p.Input, result = o.push(n.Input, below), p
	case *Aggregate:
		if len(n.Keys)+len(n.Calls) == 0 {
			result = &OneRow{}
			break
		}
		below, conds = o.movableToGroups(conds, n.Keys)
		result = o.distinctFirst(n, below)
	case *Expand:
		below, conds = movable(conds, n.Input.Columns())
		result = over(n, o.push(n.Input, below))
	case *Window:
		below, conds = o.movableToGroups(conds, n.Partition)
		result = over(n, o.push(topRanks(n, conds), below))
	case *Limit:
		below, conds = o.movableToGroups(conds, n.Partition)
		limit := over(n, o.push(n.Input, below)).(*Limit)
		limit.Count, limit.Offset, result = o.fold(n.Count), o.fold(n.Offset), limit
	case *Shared:
		if o.readers[n.Subplan] < 2 || IsCheap(n.Root) {
			return o.push(n.Root, conds)
		}
		result = &Shared{n.Output, o.subplan(n.Subplan)}
	case *Recursive:
		if !o.isPortable {
			o.estimator.isRecursive = true
		}
		result = &Recursive{n.Output, o.push(n.Base, nil), o.push(n.Step, nil), n.Work, n.Distinct}
	default:
		result = Clone(n)
	}
	return NewFilter(result, safeFirst(conds)...)
}

// belowProject rewrites conditions on columns that merely rename others, or are constant, in terms of the input.
func (o *optimizer) belowProject(n *Project, conds []*expr.Expr) (below, above []*expr.Expr) {
	for _, cond := range conds {
		rewritten := cond.Replace(func(e *expr.Expr) *expr.Expr {
			for _, def := range n.Defs {
				switch {
				case e.Op != expr.OpColumn || e.Index != def.Column:
				case def.Expr.Op == expr.OpColumn && def.Expr.Type.Kind == e.Type.Kind:
					return expr.Column(def.Expr.Index, e.Type)
				case def.Expr.Op == expr.OpConst && !cond.CanFail():
					return expr.Const(def.Expr.Value, e.Type)
				}
			}
			return nil
		})
		if Covers(n.Input.Columns(), rewritten) && !cond.IsVolatile() {
			below = Conjuncts(below, o.fold(rewritten))
		} else {
			above = append(above, cond)
		}
	}
	return below, above
}

// topRanks returns the input of a window, cut to the top of each partition if conds ask for no more than that.
func topRanks(n *Window, conds []*expr.Expr) Node {
	ties := map[string]Ties{"row_number": CutTies, "rank": KeepTies, "dense_rank": CountTies}
	if slices.ContainsFunc(n.Calls, func(call window.Call) bool { _, ranks := ties[call.Name]; return !ranks }) {
		return n.Input
	}
	for _, cond := range conds {
		c, ok := AsComparison(cond)
		at := slices.IndexFunc(n.Calls, func(call window.Call) bool { return call.Result == c.Column })
		if ok && at >= 0 && c.Op != expr.OpGt && c.Op != expr.OpGe && c.Constant.Type.Kind.IsInteger() {
			top := FirstRows(n.Input, Bigint(max(c.Constant.Value.Int, 0)), n.Partition, n.Order)
			top.Ties = ties[n.Calls[at].Name]
			return top
		}
	}
	return n.Input
}

// IsCheap reports whether a bound node is better run again than stored. It then has the same rows each time.
func IsCheap(n Node) bool {
	switch n.(type) {
	case *Scan, *OneRow, *WorkTable, *Filter, *Project, *Union, *Barrier:
		return !slices.ContainsFunc(ExprSlots(n), func(e **expr.Expr) bool { return (*e).IsVolatile() }) &&
			!slices.ContainsFunc(Inputs(n), func(input Node) bool { return !IsCheap(input) })
	default:
		return false
	}
}

func (o *optimizer) subplan(bound *Subplan) *Subplan {
	if o.optimized[bound] == nil {
		o.optimized[bound] = &Subplan{o.push(bound.Root, nil)}
		o.subplans = append(o.subplans, o.optimized[bound])
	}
	return o.optimized[bound]
}

// giveEnv tells the aggregates of an optimized plan what their own expressions run in.
func (o *optimizer) giveEnv() {
	if len(o.plan.Functions) == 0 {
		return
	}
	Walk(o.plan.Root, func(n Node) {
		switch n := n.(type) {
		case *Aggregate:
			for i := range n.Calls {
				n.Calls[i].Env = o.env
			}
		case *Window:
			for i := range n.Calls {
				n.Calls[i].Env = o.env
			}
		}
	})
}
