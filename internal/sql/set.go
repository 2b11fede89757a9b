package sql

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/builtin"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// SetCalls binds a call of a set-returning function, and returns nil for any other. There are several calls only for
// unnest of several arrays.
func (b *Binder) SetCalls(call *pg.FuncCall, scope Scope) ([]*expr.SetCall, error) {
	name := builtinName(call.Funcname)
	switch {
	case builtin.LookupSet(name) == nil:
		return nil, nil
	case call.Over != nil:
		return nil, sqlstate.WrongObjectType.Errorf("OVER specified, but %s is not a window function nor an aggregate function", name)
	}
	args, err := b.bindAll(call.Args, scope)
	if err != nil {
		return nil, err
	}
	lists := [][]*expr.Expr{args}
	if name == "unnest" && len(args) > 1 {
		lists = slices.Collect(slices.Chunk(args, 1))
	}
	calls := make([]*expr.SetCall, len(lists))
	for i, args := range lists {
		if calls[i], err = b.setCall(name, args); err != nil {
			return nil, sqlstate.From(err).At(call.Location)
		}
	}
	return calls, nil
}

func (b *Binder) setCall(name string, args []*expr.Expr) (*expr.SetCall, error) {
	overloads := builtin.LookupSet(name)
	funcs := make([]*expr.Func, len(overloads))
	for i, overload := range overloads {
		funcs[i] = &overload.Func
	}
	args = vectorsAsArrays(funcs, args)
	chosen := choose(funcs, kindsOf(args))
	switch {
	case len(chosen) == 0 && slices.Contains(kindsOf(args), sqltype.Opaque):
		return nil, sqlstate.Unsupported("function %s", signature(name, args))
	case len(chosen) == 0:
		return nil, sqlstate.UndefinedFunction.Errorf("function %s does not exist", signature(name, args)).WithHint(addCasts)
	case len(chosen) > 1 || name == "unnest" && args[0].Type.Kind == sqltype.Unknown: // PostgreSQL has more overloads.
		return nil, sqlstate.AmbiguousFunction.Errorf("function %s is not unique", signature(name, args)).WithHint(addCasts)
	}
	bound, err := b.apply(chosen[0], args)
	if err != nil {
		return nil, err
	}
	f := overloads[slices.Index(funcs, chosen[0])]
	call := &expr.SetCall{Name: name, Args: bound.Args, Names: []string{""}}
	if f.Kinds != nil {
		var element sqltype.Type
		if len(args) > 0 {
			element = args[0].Type.Element()
		}
		fields := make([]sqltype.Field, len(f.Kinds))
		for i, kind := range f.Kinds {
			fields[i] = sqltype.Field{Name: f.Names[i], Type: b.instantiate(kind, element)}
		}
		bound.Type = sqltype.RecordOf(fields).Array()
	} else if f.Names != nil {
		call.Names = f.Names
	}
	if f.New != nil && name != "unnest" {
		call.Args = []*expr.Expr{bound}
	}
	rows, t := f.Rows, bound.Type
	if rows == nil {
		rows, t = builtin.Unnest(t.Kind), t.Element()
	}
	call.Types, call.Rows = []sqltype.Type{t}, func(env *expr.Env, args []vec.Value) (func([]vec.Value) bool, error) {
		if slices.Contains(args, vec.Null) {
			return func([]vec.Value) bool { return false }, nil
		}
		return rows(env, args)
	}
	return call, nil
}
