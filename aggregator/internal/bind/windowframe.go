package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/plan"
	"daybreak/aggregator/internal/window"
	"daybreak/internal/expr"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// These are the bits of the parser's FrameOptions. Each for a frame's end is twice that for its start.
const (
	frameNondefault         = 0x1
	frameRows               = 0x4
	frameGroups             = 0x8
	frameUnboundedPreceding = 0x20
	frameUnboundedFollowing = 0x80
	framePreceding          = 0x800
	frameFollowing          = 0x2000
	frameExcludeCurrentRow  = 0x8000
	frameExcludeGroup       = 0x10000
	frameExcludeTies        = 0x20000
)

// boundFrame is a window.Frame whose bounds' expressions are not columns yet.
type boundFrame struct {
	window.Frame
	options    int32
	start, end []*expr.Expr
}

func (f boundFrame) equal(other boundFrame) bool {
	return f.options == other.options && equalExprs(f.start, other.start) && equalExprs(f.end, other.end)
}

func (f boundFrame) project(p *plan.Projection) window.Frame {
	f.Start.Columns, f.End.Columns = p.Columns(f.start...), p.Columns(f.end...)
	return f.Frame
}

func (s scope) frame(def *pg.WindowDef, order sorting) (f boundFrame, err error) {
	f.options = def.FrameOptions
	f.Unit = map[int32]window.Unit{frameRows: window.Rows, frameGroups: window.Groups}[f.options&(frameRows|frameGroups)]
	f.Exclusion = map[int32]window.Exclusion{
		frameExcludeCurrentRow: window.CurrentRow, frameExcludeGroup: window.Group, frameExcludeTies: window.Ties,
	}[f.options&(frameExcludeCurrentRow|frameExcludeGroup|frameExcludeTies)]
	if f.Unit == window.Groups && len(order.by) == 0 {
		return f, sqlstate.WindowingError.Errorf("GROUPS mode requires an ORDER BY clause")
	}
	if f.Start, f.start, err = s.bound(f.Unit, f.options, def.StartOffset, order, true); err == nil {
		f.End, f.end, err = s.bound(f.Unit, f.options>>1, def.EndOffset, order, false)
	}
	return f, err
}

var (
	nullOffset     = raising(sqlstate.NullValueNotAllowed.Errorf("frame offset must not be null"))
	negativeOffset = raising(sqlstate.InvalidPrecedingOrFollowingSize.Errorf("invalid preceding or following size in window function"))
)

func (s scope) bound(unit window.Unit, options int32, node *pg.Node, order sorting, isStart bool) (b window.Bound, exprs []*expr.Expr, err error) {
	b.Unbounded = options&(frameUnboundedPreceding|frameUnboundedFollowing) != 0
	if options&(frameUnboundedPreceding|framePreceding) != 0 {
		b.Direction = -1
	} else if options&(frameUnboundedFollowing|frameFollowing) != 0 {
		b.Direction = 1
	}
	var offset, key *expr.Expr
	switch {
	case node == nil:
		return b, nil, nil
	case unit != window.Range:
		offset, err = s.in("a frame's offset").count(node)
	case len(order.by) != 1:
		err = sqlstate.WindowingError.Errorf("RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column")
	default:
		key, offset, err = s.in("RANGE").rangeOffset(order.by[0], node)
	}
	if err != nil {
		return b, nil, err
	}
	isInvalid := "x < '0'"
	if offset.Type.Kind.IsFloat() || offset.Type.Kind == sqltype.Numeric {
		isInvalid += " or x = 'NaN'"
	}
	invalid, err := s.binder.formula(isInvalid, formulaScope{names: map[string]*expr.Expr{"x": offset}})
	if err != nil {
		return b, nil, err
	}
	offset = unless(invalid, unless(expr.Predicate(expr.OpIsNull, offset), offset, nullOffset), negativeOffset)
	if key == nil {
		return b, []*expr.Expr{offset}, nil
	}
	reach := "key + x"
	if (b.Direction < 0) != order.keys[0].Descending {
		reach = "key - x"
	}
	if key.Type.Kind.IsFloat() || key.Type.Kind == sqltype.Numeric {
		// An infinite distance back from an infinite key excludes no number.
		everything := "'Infinity'"
		if isStart != order.keys[0].Descending {
			everything = "'-Infinity'"
		}
		reach = "case when " + reach + " = 'NaN' and key <> 'NaN' then " + everything + " else " + reach + " end"
	}
	reached, err := s.binder.formula(reach, formulaScope{names: map[string]*expr.Expr{"key": key, "x": offset}})
	return b, []*expr.Expr{reached, key}, err
}

// rangeOffset returns the key and the offset in types whose sum neither overflows nor wraps around.
func (s scope) rangeOffset(key *expr.Expr, node *pg.Node) (_, offset *expr.Expr, err error) {
	if offset, err = s.constant(node); err != nil {
		return nil, nil, err
	}
	keyKind, offsetKind, given := key.Type.Kind, sqltype.Interval, offset.Type.Kind
	switch {
	case keyKind.IsInteger() && (given.IsInteger() || given == sqltype.Unknown):
		keyKind, offsetKind = sqltype.Numeric, sqltype.Int8
	case keyKind == sqltype.Numeric:
		offsetKind = sqltype.Numeric
	case keyKind.IsFloat():
		keyKind, offsetKind = sqltype.Float8, sqltype.Float8
	case keyKind == sqltype.Date:
		keyKind = sqltype.Timestamp
	case keyKind == sqltype.Time:
		keyKind = sqltype.Interval
	case keyKind != sqltype.Timestamp && keyKind != sqltype.TimestampTZ && keyKind != sqltype.Interval:
		offsetKind = sqltype.Opaque
	}
	cast, err := (&aggregation{binder: s.binder}).as([]*expr.Expr{offset}, offsetKind)
	switch {
	case err != nil && offsetKind != sqltype.Opaque:
		return nil, nil, err
	case cast == nil || offsetKind == sqltype.Opaque:
		return nil, nil, sqlstate.Unsupported("RANGE with an offset of type %s on a column of type %s", offset.Type, key.Type)
	}
	key, err = s.binder.scalars.Cast(key, keyKind.Type(), sql.Implicit)
	return key, cast[0], err
}
