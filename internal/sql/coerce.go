package sql

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/builtin"
	"daybreak/internal/codec"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Coercion says how freely a value may change its type.
type Coercion = builtin.Coercion

// Each allows what those before it do.
const (
	Implicit   = builtin.Implicit
	Assignment = builtin.Assignment
	Explicit   = builtin.Explicit
)

// Resolve gives the type text to an expression whose type is Unknown.
func (b *Binder) Resolve(e *expr.Expr) (*expr.Expr, error) {
	if e.Type.Kind != sqltype.Unknown {
		return e, nil
	}
	return b.toKind(e, sqltype.Text)
}

// Condition binds an expression that a clause needs to be boolean.
func (b *Binder) Condition(node *pg.Node, scope Scope, clause string) (*expr.Expr, error) {
	e, err := b.Bind(node, scope)
	if err != nil {
		return nil, err
	}
	if e.Type.Kind != sqltype.Bool && e.Type.Kind != sqltype.Unknown {
		return nil, sqlstate.DatatypeMismatch.Errorf("argument of %s must be type boolean, not type %s", clause, e.Type).At(Start(node))
	}
	return b.toKind(e, sqltype.Bool)
}

// Cast converts e to a type and its typmod. As in SQL, the collation is not the type's: text keeps its own.
func (b *Binder) Cast(e *expr.Expr, to sqltype.Type, how Coercion) (*expr.Expr, error) {
	if to.Collation = b.typeOf(to.Kind).Collation; to.Kind.IsCollatable() {
		to.Collation, _ = b.collation(to.Collation, e)
	}
	plain := to
	plain.Mod = sqltype.NoMod
	switch from := e.Type.Kind; {
	case e.Type == to:
		return e, nil
	case from == sqltype.Unknown && to.Kind.Element().IsReference(): // What a name means is known when the query runs.
		text, err := b.settle(e, b.typeOf(to.Kind&sqltype.Array|sqltype.Text), sqltype.NoMod)
		if err != nil {
			return nil, err
		}
		return b.Cast(text, to, Explicit)
	case from == sqltype.Unknown:
		var err error
		if e, err = b.settle(e, plain, to.Mod); err != nil {
			return nil, err
		}
	case from == to.Kind && !areAlike(e.Type, to):
		return nil, cannotCast(e.Type, to, how)
	case from == sqltype.JSONB && how == Explicit && (to.Kind.IsInteger() || to.Kind.IsFloat()):
		number, _ := b.Cast(e, sqltype.Numeric.Type(), how)
		return b.Cast(number, to, how)
	case from != to.Kind:
		f := builtin.Cast(from, to.Kind, how)
		if f == nil {
			return nil, cannotCast(e.Type, to, how)
		}
		e = expr.Apply(f, plain, e)
	}
	if to.Mod == sqltype.NoMod || to.Kind.IsDefined() {
		return relabel(e, to), nil
	}
	return expr.Apply(builtin.Fit(to.Kind, how), to, e), nil
}

func cannotCast(from, to sqltype.Type, how Coercion) error {
	switch {
	case isOpaque(from.Kind) || isOpaque(to.Kind):
		return sqlstate.Unsupported("the cast from %s to %s", from, to)
	case how == Explicit:
		return sqlstate.CannotCoerce.Errorf("cannot cast type %s to %s", from, to)
	default:
		return sqlstate.DatatypeMismatch.Errorf("expression must be type %s, not type %s", to, from)
	}
}

func isOpaque(k sqltype.Kind) bool { return k.Element() == sqltype.Opaque }

// toKind makes an implicit cast, unless e has the kind already.
func (b *Binder) toKind(e *expr.Expr, k sqltype.Kind) (*expr.Expr, error) {
	if e.Type.Kind == k {
		return e, nil
	}
	return b.Cast(e, k.Type(), Implicit)
}

// relabel gives e a type in which its values need no change.
func relabel(e *expr.Expr, t sqltype.Type) *expr.Expr {
	switch {
	case e.Type == t:
		return e
	case e.Op == expr.OpConst:
		return expr.Const(e.Value, t)
	default:
		return expr.Apply(builtin.Relabel, t, e)
	}
}

// settle gives a type to a literal or a parameter that has none. The typmod to come guides the reading of an interval.
func (b *Binder) settle(e *expr.Expr, t sqltype.Type, mod int32) (*expr.Expr, error) {
	switch {
	case e.Op == expr.OpParam:
		if known := b.Params[e.Index]; known.Kind != sqltype.Unknown && known.OID() != t.OID() {
			return nil, sqlstate.AmbiguousParameter.Errorf("inconsistent types deduced for parameter $%d", e.Index+1)
		}
		b.Params[e.Index] = t
		return &expr.Expr{Op: expr.OpParam, Type: t, Index: e.Index}, nil
	case e.Op != expr.OpConst:
		return b.Cast(relabel(e, b.typeOf(sqltype.Text)), t, Explicit)
	case e.Value.Null:
		return expr.Const(vec.Null, t), nil
	}
	modified := t
	modified.Mod = mod
	x, err := b.read(e.Value.Text, modified)
	if at, ok := b.literals[e]; ok && err != nil {
		err = sqlstate.From(err).At(at)
	}
	return expr.Const(x, t), err
}

// read applies a type's input function.
func (b *Binder) read(text string, t sqltype.Type) (vec.Value, error) {
	if t.Kind == sqltype.Interval {
		span, err := codec.ParseInterval(text, t.Mod)
		return vec.Value{Text: string(span.Append(nil))}, err
	}
	v := vec.New(t)
	if err := codec.TextDecoder(t, b.Zone)(v, []byte(text)); err != nil {
		return vec.Null, err
	}
	return v.Value(0), nil
}

// Unify casts expressions to their common type, as CASE, UNION and USING do. The context names the construct in errors.
func (b *Binder) Unify(context string, exprs ...*expr.Expr) ([]*expr.Expr, error) {
	common, err := b.commonType(context, exprs)
	if err != nil {
		return nil, err
	}
	return convert(exprs, func(e *expr.Expr) (*expr.Expr, error) {
		if from := e.Type.Kind; from != sqltype.Unknown && !isImplicit(from, common.Kind) {
			return nil, sqlstate.CannotCoerce.Errorf("%s could not convert type %s to %s", context, e.Type, common)
		}
		if e.Type.Kind != common.Kind {
			if e, err = b.Cast(e, common, Implicit); err != nil {
				return nil, err
			}
		}
		return relabel(e, common), nil
	})
}

func (b *Binder) commonType(context string, exprs []*expr.Expr) (sqltype.Type, error) {
	common := sqltype.Unknown.Type()
	for _, e := range exprs {
		switch from, to := common.Kind, e.Type.Kind; {
		case from == to && to.Element() == sqltype.Record && e.Type.Def != common.Def:
			var ok bool
			if common, ok = sharedFields(common, e.Type); !ok {
				return common, sqlstate.Unsupported("%s over records whose fields differ in name or type", context)
			}
		case to == sqltype.Unknown || e.Type.OID() == common.OID():
		case from == sqltype.Unknown:
			common = e.Type
		case isOpaque(from) || isOpaque(to):
			return common, sqlstate.Unsupported("%s over types %s and %s", context, common, e.Type)
		case from == to:
			return common, sqlstate.CannotCoerce.Errorf("%s could not convert type %s to %s", context, e.Type, common)
		case category(from) != category(to):
			return common, sqlstate.DatatypeMismatch.Errorf("%s types %s and %s cannot be matched", context, common, e.Type)
		case !isPreferred(from) && isImplicit(from, to) && !isImplicit(to, from):
			common = e.Type
		}
	}
	if common.Kind == sqltype.Unknown {
		common = sqltype.Text.Type()
	}
	if slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return e.Type.Kind != common.Kind || e.Type.Mod != common.Mod }) {
		common.Mod = sqltype.NoMod
	}
	if !common.Kind.IsCollatable() {
		return common, nil
	}
	var err error
	common.Collation, err = b.sharedCollation(b.typeOf(common.Kind).Collation, false, exprs)
	return common, err
}
