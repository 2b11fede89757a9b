package sql

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/expr"
	"daybreak/internal/numeric"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// maxDecimals is the finest precision of a time.
const maxDecimals = 6

// builtinName joins a qualified name, less the schema of PostgreSQL's own objects.
func builtinName(parts []*pg.Node) string {
	names := make([]string, len(parts))
	for i, part := range parts {
		names[i] = part.GetString_().GetSval()
	}
	return strings.TrimPrefix(strings.Join(names, "."), "pg_catalog.")
}

func (b *Binder) typeCast(cast *pg.TypeCast, scope Scope) (e *expr.Expr, err error) {
	to, err := b.TypeNamed(cast.TypeName)
	if err != nil {
		return nil, sqlstate.From(err).At(cast.TypeName.Location)
	}
	if array := cast.Arg.GetAArrayExpr(); array != nil && to.Kind.IsArray() {
		e, err = b.array(array, &to, scope)
	} else {
		e, err = b.Bind(cast.Arg, scope)
	}
	if err != nil {
		return nil, err
	}
	return b.Cast(e, to, Explicit)
}

// otherTypes lists the types of PostgreSQL's own that are neither a Kind nor one of its internals.
const otherTypes = ` aclitem bit box cid cidr circle datemultirange daterange inet int4multirange int4range
 int8multirange int8range jsonpath line lseg macaddr macaddr8 money nummultirange numrange path pg_snapshot
 point polygon record refcursor regcollation regconfig regdictionary regoper regoperator
 regprocedure tid tsmultirange tsquery tsrange tstzmultirange tstzrange tsvector txid_snapshot unknown
 varbit void xid xid8 xml `

func (b *Binder) lookupType(name string) (sqltype.Type, error) {
	if k := sqltype.ByName(name); k != sqltype.Opaque && k != sqltype.Unknown {
		return b.typeOf(k), nil
	}
	if b.Types != nil {
		if t, ok := b.Types(name); ok {
			return t, nil
		}
	}
	if slices.Contains(strings.Fields(otherTypes), strings.TrimPrefix(name, "_")) {
		return sqltype.Type{}, sqlstate.Unsupported("type %s", name)
	}
	return sqltype.Type{}, sqlstate.UndefinedObject.Errorf("type %q does not exist", name).
		WithHint("Of the source's own types, daybreak knows those that columns have, but no domains: name a domain's base type.")
}

// TypeNamed resolves a type as written.
func (b *Binder) TypeNamed(name *pg.TypeName) (sqltype.Type, error) {
	t, err := b.lookupType(builtinName(name.Names))
	if len(name.ArrayBounds) > 0 {
		t = t.Array()
	}
	switch {
	case err != nil || len(name.Typmods) == 0:
		return t, err
	case isOpaque(t.Kind):
		return t, sqlstate.Unsupported("a modifier of type %s", t)
	}
	mods := make([]int32, len(name.Typmods))
	for i, mod := range name.Typmods {
		c := mod.GetAConst()
		if mods[i] = c.GetIval().GetIval(); c.GetIval() == nil {
			parsed, err := strconv.ParseInt(c.GetSval().GetSval(), 10, 32)
			if mods[i] = int32(parsed); err != nil {
				return t, sqlstate.SyntaxError.Errorf("type modifiers must be integer constants")
			}
		}
	}
	t.Mod, err = typmod(t.Element(), mods)
	return t, err
}

func typmod(t sqltype.Type, mods []int32) (int32, error) {
	const maxLength, maxDigits, allDecimals = 10 << 20, 1000, 0xffff
	first, second := mods[0], int32(0)
	if len(mods) > 1 {
		second = mods[1]
	}
	switch t.Kind {
	case sqltype.Numeric:
		if len(mods) <= 2 && 1 <= first && first <= maxDigits && -maxDigits <= second && second <= maxDigits {
			return numeric.Typmod(first, second), nil
		}
	case sqltype.Varchar, sqltype.Bpchar:
		if len(mods) == 1 && 1 <= first && first <= maxLength {
			return first + 4, nil
		}
	case sqltype.Time, sqltype.TimeTZ, sqltype.Timestamp, sqltype.TimestampTZ:
		if len(mods) == 1 && first >= 0 {
			return min(first, maxDecimals), nil
		}
	case sqltype.Interval: // The grammar turns the fields into a mask.
		if len(mods) == 1 && first > 0 {
			return first&0x7fff<<16 | allDecimals, nil
		}
		if len(mods) == 2 && first > 0 && second >= 0 {
			return first&0x7fff<<16 | min(second, maxDecimals), nil
		}
	default:
		return 0, sqlstate.SyntaxError.Errorf("type modifier is not allowed for type %q", t.Kind.Name())
	}
	return 0, sqlstate.InvalidParameterValue.Errorf("invalid modifier %v for type %s", mods, t)
}
