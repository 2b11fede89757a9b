package sql

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/builtin"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

func (b *Binder) funcCall(call *pg.FuncCall, scope Scope) (*expr.Expr, error) {
	name := builtinName(call.Funcname)
	nodes := call.Args
	switch last := len(nodes) - 1; {
	case builtin.IsMissing(name) || builtin.LookupSet(name) != nil:
		return nil, sqlstate.Unsupported("function %s", name)
	case call.FuncVariadic && strings.Contains(name, "_extract_path") && len(nodes[last].GetAArrayExpr().GetElements()) > 0:
		// PostgreSQL prints a view's calls of these functions so.
		nodes = slices.Concat(nodes[:last], nodes[last].GetAArrayExpr().Elements)
	case call.FuncVariadic:
		return nil, sqlstate.Unsupported("VARIADIC")
	}
	bind := b.bindAll
	if name == "make_interval" {
		bind = b.spanArguments
	}
	args, err := bind(nodes, scope)
	if err != nil {
		return nil, err
	}
	if args, err = b.spelledOut(name, args); err != nil {
		return nil, err
	}
	e, err := b.function(name, args...)
	switch {
	case err != nil:
		return nil, err
	case call.Over != nil:
		return nil, sqlstate.WrongObjectType.Errorf("OVER specified, but %s is not a window function nor an aggregate function", name)
	case call.AggStar || call.AggDistinct || call.AggFilter != nil || len(call.AggOrder) > 0:
		return nil, sqlstate.WrongObjectType.Errorf("%s is not an aggregate function", name)
	}
	return e, nil
}

// spelledOut gives the arguments of the overloads that are defined by another.
func (b *Binder) spelledOut(name string, args []*expr.Expr) (_ []*expr.Expr, err error) {
	if name == "age" && len(args) == 1 {
		today, err := b.keywordFunction("current_date", sqltype.NoMod)
		return append([]*expr.Expr{today}, args...), err
	}
	for start := 0; name == "overlaps" && len(args) == 4 && start < len(args) && err == nil; start += 2 {
		if args[start+1].Type.Kind == sqltype.Interval {
			args[start+1], err = b.Operator("+", args[start], args[start+1])
		}
	}
	return args, err
}

// spanArguments binds the arguments of make_interval, the one function here that has named and optional ones.
func (b *Binder) spanArguments(nodes []*pg.Node, scope Scope) ([]*expr.Expr, error) {
	zero := expr.Const(vec.Value{}, sqltype.Int4.Type())
	args := slices.Repeat([]*expr.Expr{zero}, max(len(builtin.SpanParameters), len(nodes)))
	for at, node := range nodes {
		if named := node.GetNamedArgExpr(); named != nil {
			if at, node = slices.Index(builtin.SpanParameters, named.Name), named.Arg; at < 0 {
				return nil, sqlstate.UndefinedFunction.Errorf("make_interval has no parameter %q", named.Name)
			}
		}
		if args[at] != zero {
			return nil, sqlstate.SyntaxError.Errorf("an argument of make_interval is given more than once")
		}
		var err error
		if args[at], err = b.Bind(node, scope); err != nil {
			return nil, err
		}
	}
	return args, nil
}

func (b *Binder) function(name string, args ...*expr.Expr) (*expr.Expr, error) {
	if name == "pg_typeof" && len(args) == 1 {
		t := sqltype.Reference{OID: args[0].Type.OID(), Name: args[0].Type.String()}
		return expr.Const(vec.Value{Text: string(t.Append(nil))}, sqltype.RegType.Type()), nil
	}
	args = vectorsAsArrays(builtin.Lookup(name), args)
	kinds := kindsOf(args)
	chosen := choose(builtin.Lookup(name), kinds)
	if k := sqltype.ByName(name); len(args) == 1 && len(chosen) == 0 && k != sqltype.Opaque && k != sqltype.Unknown {
		if e, err := b.Cast(args[0], k.Type(), Explicit); err == nil || sqlstate.From(err).Code != sqlstate.CannotCoerce {
			return e, err
		}
	}
	switch {
	case len(chosen) > 1:
		return nil, sqlstate.AmbiguousFunction.Errorf("function %s is not unique", signature(name, args)).WithHint(addCasts)
	case len(chosen) == 1 && chosen[0].New != nil:
		return b.apply(chosen[0], args)
	case len(chosen) == 1 || slices.ContainsFunc(kinds, isOpaque):
		return nil, sqlstate.Unsupported("function %s", signature(name, args))
	default:
		return nil, sqlstate.UndefinedFunction.Errorf("function %s does not exist", signature(name, args)).WithHint(addCasts)
	}
}

// keywordFunction binds CURRENT_DATE and the others that are written without brackets.
func (b *Binder) keywordFunction(name string, precision int32) (*expr.Expr, error) {
	kind, isClock := map[string]sqltype.Kind{
		"current_date": sqltype.Date, "current_time": sqltype.TimeTZ, "current_timestamp": sqltype.TimestampTZ,
		"localtime": sqltype.Time, "localtimestamp": sqltype.Timestamp,
	}[name]
	switch {
	case name == "current_catalog":
		return b.function("current_database")
	case name == "user" || name == "current_role":
		return b.function("current_user")
	case !isClock:
		return b.function(name)
	}
	now, err := b.function("now")
	if err != nil {
		return nil, err
	}
	return b.Cast(now, sqltype.Type{Kind: kind, Mod: min(precision, maxDecimals)}, Assignment)
}

func signature(name string, args []*expr.Expr) string {
	types := make([]string, len(args))
	for i, arg := range args {
		types[i] = arg.Type.String()
	}
	return name + "(" + strings.Join(types, ", ") + ")"
}

// apply casts the arguments to what f wants, and works out the collation.
func (b *Binder) apply(f *expr.Func, args []*expr.Expr) (*expr.Expr, error) {
	element, err := b.elementType(f, args)
	cast := make([]*expr.Expr, len(args))
	for i := 0; i < len(args) && err == nil; i++ {
		switch want := parameter(f, i); {
		case want == builtin.Any || want == sqltype.Record:
			cast[i], err = b.Resolve(args[i])
		case isPolymorphic(want) && args[i].Type.Kind != b.instantiate(want, element).Kind:
			cast[i], err = b.Cast(args[i], b.instantiate(want, element), Implicit)
		default:
			cast[i], err = b.toKind(args[i], b.instantiate(want, element).Kind)
		}
	}
	if err != nil {
		return nil, err
	}
	t := b.instantiate(f.Result, element)
	collation, err := b.sharedCollation(t.Collation, f.Collates, cast)
	if f.Collates {
		cast[0] = withCollation(cast[0], collation)
	}
	if t.Kind.IsCollatable() {
		t.Collation = collation
	}
	return expr.Apply(f, t, cast...), err
}
