package sql

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/builtin"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// This file has what it takes to call the functions that users define.

var polymorphicKinds = map[string]sqltype.Kind{
	"anyelement": builtin.Compatible, "anycompatible": builtin.Compatible, "anynonarray": builtin.Compatible,
	"anyarray": sqltype.Array | builtin.Compatible, "anycompatiblearray": sqltype.Array | builtin.Compatible,
}

// IsPolymorphic reports whether a declared type stands for that of a call's arguments.
func IsPolymorphic(t sqltype.Type) bool { return t.Kind.Element() == builtin.Compatible }

// DeclaredType returns the type of a parameter or a result, and its name. As in PostgreSQL, it has no modifier.
func (b *Binder) DeclaredType(name *pg.TypeName) (sqltype.Type, string, error) {
	spelled := builtinName(name.Names)
	if kind, ok := polymorphicKinds[spelled]; ok {
		return kind.Type(), spelled, nil
	}
	t, err := b.TypeNamed(name)
	if t.Mod = sqltype.NoMod; err != nil {
		return t, "", sqlstate.From(err).At(name.Location)
	}
	return t, t.String(), nil
}

// Overload returns which of some lists of types suits a call's arguments best. It returns -1 if none does, or if one
// of PostgreSQL's own functions with the name does. That is "" where they do not compete.
func Overload(name string, overloads [][]sqltype.Type, args []*expr.Expr) (int, error) {
	own := builtin.Lookup(name)
	places, all := map[*expr.Func]int{}, slices.Clone(own)
	for place, types := range overloads {
		f, fits := &expr.Func{Args: make([]sqltype.Kind, len(types))}, true
		for i, t := range types {
			f.Args[i], fits = t.Kind, fits && (t.Def == nil || args[i].Type.Kind == sqltype.Unknown || areAlike(args[i].Type, t))
		}
		if fits && !slices.ContainsFunc(own, func(other *expr.Func) bool { return slices.Equal(other.Args, f.Args) }) {
			places[f], all = place, append(all, f)
		}
	}
	chosen := choose(all, kindsOf(args))
	if len(chosen) > 1 {
		return -1, sqlstate.AmbiguousFunction.Errorf("function %s is not unique", signature(name, args)).WithHint(addCasts)
	}
	if len(chosen) == 0 || slices.Contains(own, chosen[0]) {
		return -1, nil
	}
	return places[chosen[0]], nil
}

// Conform casts a call's arguments to the declared types. actual gives what any declared type means in this call.
func (b *Binder) Conform(name string, declared []sqltype.Type, args []*expr.Expr) (cast []*expr.Expr, actual func(sqltype.Type) sqltype.Type, err error) {
	f, isOpen, isSettled := &expr.Func{Name: name}, false, false
	for i, t := range declared {
		if f.Args = append(f.Args, sqltype.Unknown); IsPolymorphic(t) {
			f.Args[i], isOpen, isSettled = t.Kind, true, isSettled || args[i].Type.Kind != sqltype.Unknown
		}
	}
	if isOpen && !isSettled {
		return nil, nil, sqlstate.DatatypeMismatch.Errorf("could not determine polymorphic type because input has type unknown")
	}
	element, err := b.elementType(f, args)
	actual = func(t sqltype.Type) sqltype.Type {
		if IsPolymorphic(t) {
			return b.instantiate(t.Kind, element)
		}
		return t
	}
	cast = make([]*expr.Expr, len(args))
	for i := 0; i < len(args) && err == nil; i++ {
		cast[i], err = b.Cast(args[i], actual(declared[i]), Implicit)
	}
	return cast, actual, err
}

// argument is $number in the body of a function.
func (b *Binder) argument(number int) (*expr.Expr, error) {
	if number < 1 || number > len(b.Arguments) {
		return nil, sqlstate.UndefinedParameter.Errorf("there is no parameter $%d", number)
	}
	own := *b.Arguments[number-1]
	return &own, nil
}

// Unnest is the set of an array's elements.
func (b *Binder) Unnest(array *expr.Expr) (*expr.SetCall, error) {
	return b.setCall("unnest", []*expr.Expr{array})
}
