package sql

import (
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/builtin"
	"daybreak/internal/codec"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// array binds ARRAY[...]. A cast around it, unless nil, applies to each element.
func (b *Binder) array(a *pg.A_ArrayExpr, cast *sqltype.Type, scope Scope) (*expr.Expr, error) {
	elements, err := convert(a.Elements, func(node *pg.Node) (*expr.Expr, error) {
		if nested := node.GetAArrayExpr(); nested != nil {
			return b.array(nested, cast, scope)
		}
		return b.Bind(node, scope)
	})
	switch {
	case err != nil:
		return nil, err
	case cast != nil:
		to := cast.Element()
		if slices.ContainsFunc(kindsOf(elements), sqltype.Kind.IsArray) {
			to = *cast
		}
		if elements, err = convert(elements, func(e *expr.Expr) (*expr.Expr, error) { return b.Cast(e, to, Explicit) }); len(elements) == 0 {
			return expr.Apply(builtin.MakeArray, *cast), err
		}
	case len(elements) == 0:
		return nil, sqlstate.IndeterminateDatatype.Errorf("cannot determine type of empty array").At(a.Location)
	}
	if elements, err = b.Unify("ARRAY", elements...); err != nil {
		return nil, err
	}
	return expr.Apply(builtin.MakeArray, elements[0].Type.Array(), elements...), nil
}

// indirection binds subscripts and selections of fields.
func (b *Binder) indirection(n *pg.A_Indirection, scope Scope) (*expr.Expr, error) {
	e, err := b.Bind(n.Arg, scope)
	for steps := n.Indirection; len(steps) > 0 && err == nil; {
		var subscripts []*pg.A_Indices
		for ; len(steps) > 0 && steps[0].GetAIndices() != nil; steps = steps[1:] {
			subscripts = append(subscripts, steps[0].GetAIndices())
		}
		switch {
		case len(subscripts) == 0:
			e, err = fieldNamed(e, steps[0].GetString_())
			steps = steps[1:]
		case e.Type.Kind.IsArray() || e.Type.Kind.IsVector():
			e, err = b.subscript(asArray(e), subscripts, scope)
		case e.Type.Kind == sqltype.JSONB:
			e, err = b.jsonSubscript(e, subscripts, scope)
		case e.Type.Kind == sqltype.Opaque || e.Type.Kind == sqltype.Name:
			err = sqlstate.Unsupported("a subscript of type %s", e.Type)
		default:
			err = sqlstate.DatatypeMismatch.Errorf("cannot subscript type %s because it does not support subscripting", e.Type)
		}
	}
	return e, err
}

// asArray turns an int2vector or an oidvector into the array that it is.
func asArray(e *expr.Expr) *expr.Expr {
	if e.Type.Kind.IsVector() {
		return relabel(e, e.Type.Kind.VectorArray().Type())
	}
	return e
}

// vectorsAsArrays applies asArray to the arguments of a function that takes arrays.
func vectorsAsArrays(overloads []*expr.Func, args []*expr.Expr) []*expr.Expr {
	if slices.ContainsFunc(overloads, func(f *expr.Func) bool { return slices.ContainsFunc(f.Args, sqltype.Kind.IsArray) }) {
		args, _ = convert(args, func(e *expr.Expr) (*expr.Expr, error) { return asArray(e), nil })
	}
	return args
}

func integer(x int) *expr.Expr { return expr.Const(vec.Value{Int: int64(x)}, sqltype.Int4.Type()) }

func (b *Binder) subscript(array *expr.Expr, subscripts []*pg.A_Indices, scope Scope) (_ *expr.Expr, err error) {
	if len(subscripts) > vec.MaxDimensions {
		return nil, codec.ErrDimensions
	}
	args := []*expr.Expr{array}
	add := func(node *pg.Node, otherwise int) {
		e := integer(otherwise)
		if node != nil && err == nil {
			if e, err = b.Bind(node, scope); err == nil {
				e, err = b.Cast(e, sqltype.Int4.Type(), Assignment)
			}
		}
		args = append(args, e)
	}
	isSlice := slices.ContainsFunc(subscripts, (*pg.A_Indices).GetIsSlice)
	for _, s := range subscripts {
		if s.IsSlice {
			add(s.Lidx, math.MinInt32)
		} else if isSlice {
			add(nil, 1)
		}
		add(s.Uidx, math.MaxInt32)
	}
	if isSlice {
		return expr.Apply(builtin.Slice, array.Type, args...), err
	}
	return expr.Apply(builtin.Subscript, array.Type.Element(), args...), err
}

func (b *Binder) jsonSubscript(document *expr.Expr, subscripts []*pg.A_Indices, scope Scope) (*expr.Expr, error) {
	path, err := convert(subscripts, func(s *pg.A_Indices) (*expr.Expr, error) {
		if s.IsSlice {
			return nil, sqlstate.DatatypeMismatch.Errorf("jsonb subscript does not support slices")
		}
		e, err := b.Bind(s.Uidx, scope)
		if err != nil {
			return nil, err
		}
		if !isImplicit(e.Type.Kind, sqltype.Int4) && !isImplicit(e.Type.Kind, sqltype.Text) {
			return nil, sqlstate.DatatypeMismatch.Errorf("subscript type %s is not supported", e.Type)
		}
		return b.Cast(e, sqltype.Text.Type(), Explicit)
	})
	if err != nil {
		return nil, err
	}
	return b.function("jsonb_extract_path", append([]*expr.Expr{document}, path...)...)
}

// quantified binds x op ANY (array) and x op ALL (array).
func (b *Binder) quantified(name string, a *pg.A_Expr, scope Scope) (*expr.Expr, error) {
	args, err := b.bindAll([]*pg.Node{a.Lexpr, a.Rexpr}, scope)
	if err != nil {
		return nil, err
	}
	x, array, isAny := args[0], asArray(args[1]), a.Kind == pg.A_Expr_Kind_AEXPR_OP_ANY
	if array.Type.Kind != sqltype.Unknown && !array.Type.Kind.IsArray() {
		return nil, sqlstate.WrongObjectType.Errorf("op ANY/ALL (array) requires array on right side")
	}
	if array.Func == builtin.MakeArray && len(array.Args) > 0 && !array.Args[0].Type.Kind.IsArray() {
		items := make([]operand, len(array.Args))
		for i, e := range array.Args {
			items[i] = scalar(e)
		}
		return b.anyOrAll(name, isAny, scalar(x), items)
	}
	test, err := b.anyOrAll(name, isAny, scalar(x), []operand{scalar(expr.Const(vec.Null, array.Type.Element()))})
	if err != nil {
		return nil, err
	}
	element := test.Args[1].Type
	if element.Mod = sqltype.NoMod; element.Kind.IsArray() {
		return nil, sqlstate.UndefinedObject.Errorf("could not find array type for data type %s", element)
	}
	array, err = b.Cast(array, element.Array(), Explicit)
	return expr.Apply(builtin.Quantified(name, test, isAny), test.Type, test.Args[0], array), err
}
