package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// rowsOf binds the body of a function that returns a set.
func (b *binder) rowsOf(call *invocation, params []*expr.Expr) (relation, error) {
	r, err := b.body(call, params)
	if err != nil {
		return r, inFunction(call.function, err)
	}
	r.node = plan.NewFilter(r.node, call.known(params)...)
	return r, nil
}

// tableFunction binds a defined function that stands alone in FROM. One that returns a set becomes a LATERAL subquery,
// which conditions are pushed into. The node is nil for any other entry.
func (f fromClause) tableFunction(n *pg.RangeFunction) (plan.Node, *namespace, error) {
	b, parts := f.binder, n.Functions[0].GetList().Items
	isSet := func(f *catalog.Function) bool { d, err := f.Declared(); return err == nil && d.IsSet }
	if len(n.Functions) > 1 || n.Ordinality || len(n.Coldeflist) > 0 || parts[1].Node != nil ||
		!slices.ContainsFunc(b.overloads(parts[0].GetFuncCall().GetFuncname()), isSet) {
		return nil, nil, nil
	}
	call, err := f.in("functions in FROM").invoke(parts[0].GetFuncCall())
	if call == nil || err != nil || !call.IsSet {
		return nil, nil, err
	}
	params, defs := b.parameters(call.args)
	r, err := b.rowsOf(call, params)
	if err != nil {
		return nil, nil, sqlstate.From(err).At(parts[0].GetFuncCall().Location)
	}
	if len(defs) > 0 {
		r.node = b.lateral(b.project(&plan.OneRow{}, defs), r.node)
	}
	if len(b.Free(r.node)) > 0 && plan.HasExpr(r.node, (*expr.Expr).IsVolatile) {
		return nil, nil, errVolatileQuery(call)
	}
	isScalar := r.fields[0].value.Type.Kind != sqltype.Record
	r.fields = resultFields(cmp.Or(call.columnName(), n.Alias.GetAliasname(), call.Name.Relation), r.fields[0].value)
	node, visible, err := f.derived(r, catalog.Name{Relation: call.Name.Relation}, n.Alias)
	if err == nil {
		visible.items[0].isScalar = isScalar
	}
	return node, visible, err
}

// asSet is for all other places where a set can stand: it collects the function's rows in an array, and unnests that.
func (b *binder) asSet(call *invocation) (*expr.SetCall, error) {
	if !call.IsSet {
		value, err := b.inline(call)
		if err != nil {
			return nil, err
		}
		set := repeat(call.Name.Relation, value, plan.Bigint(1))
		set.Names[0] = call.columnName()
		return set, nil
	}
	if call.resultType().Kind.IsArray() {
		return nil, sqlstate.Unsupported("a function that returns a set of arrays, unless it stands alone in FROM,")
	}
	params, defs := b.parameters(call.args)
	first := len(b.plan.Types)
	r, err := b.rowsOf(call, params)
	if err != nil {
		return nil, err
	}
	all, err := b.let(call, defs, b.array(r, first))
	if err != nil {
		return nil, err
	}
	set, err := b.scalars.Unnest(all)
	if err == nil {
		set.Name, set.Names = call.Name.Relation, []string{call.columnName()}
	}
	return set, err
}

// anySetCalls is sql.Binder.SetCalls that knows the defined functions too.
func (s scope) anySetCalls(node *pg.FuncCall) ([]*expr.SetCall, error) {
	call, err := s.invoke(node)
	switch {
	case err != nil:
		return nil, err
	case call == nil:
		return s.binder.scalars.SetCalls(node, s)
	}
	set, err := s.binder.asSet(call)
	return []*expr.SetCall{set}, err
}
