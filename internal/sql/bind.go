package sql

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// maxParams is what the protocol can carry.
const maxParams = 65535

// Scope gives meaning to what an expression takes from the statement around it.
type Scope interface {
	Column(ref *pg.ColumnRef) (*expr.Expr, error)
	// Special is offered every FuncCall, SubLink, GroupingFunc and TypeCast first. It returns nil, nil for what is not its own.
	Special(node *pg.Node) (*expr.Expr, error)
}

// Binder turns the parse trees of one statement into typed expressions.
type Binder struct {
	// Collation is the database's default.
	Collation sqltype.Collation
	// Zone is the time zone in which literals are read.
	Zone *time.Location
	// Params grows to cover the parameters met. The type of an Unknown one is inferred from its use.
	Params []sqltype.Type
	// Types, unless nil, finds a type of the source by its name as written.
	Types func(name string) (sqltype.Type, bool)
	// NoParams refuses parameters.
	NoParams bool
	// Arguments, unless nil, are what $1 and so on stand for, in the body of a function.
	Arguments []*expr.Expr

	// literals holds the location of each string whose type is still to be chosen.
	literals map[*expr.Expr]int32
}

// Bind resolves the names and types of an expression. A literal or a parameter may still have the type Unknown.
func (b *Binder) Bind(node *pg.Node, scope Scope) (*expr.Expr, error) {
	switch node.GetNode().(type) {
	case *pg.Node_FuncCall, *pg.Node_SubLink, *pg.Node_GroupingFunc, *pg.Node_TypeCast:
		if e, err := scope.Special(node); e != nil || err != nil {
			return e, err
		}
	}
	e, err := b.bind(node, scope)
	if err != nil {
		return nil, sqlstate.From(err).At(location(node))
	}
	return e, nil
}

func (b *Binder) bind(node *pg.Node, scope Scope) (*expr.Expr, error) {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return scope.Column(n.ColumnRef)
	case *pg.Node_AConst:
		return b.constant(n.AConst)
	case *pg.Node_ParamRef:
		return b.param(int(n.ParamRef.Number))
	case *pg.Node_TypeCast:
		return b.typeCast(n.TypeCast, scope)
	case *pg.Node_AExpr:
		return b.operation(n.AExpr, scope)
	case *pg.Node_BoolExpr:
		return b.boolean(n.BoolExpr, scope)
	case *pg.Node_NullTest:
		return b.nullTest(n.NullTest, scope)
	case *pg.Node_BooleanTest:
		return b.booleanTest(n.BooleanTest, scope)
	case *pg.Node_CaseExpr:
		return b.caseExpr(n.CaseExpr, scope)
	case *pg.Node_CoalesceExpr:
		return b.coalesce(n.CoalesceExpr, scope)
	case *pg.Node_FuncCall:
		return b.funcCall(n.FuncCall, scope)
	case *pg.Node_MinMaxExpr:
		return b.extreme(n.MinMaxExpr, scope)
	case *pg.Node_SqlvalueFunction:
		return b.keywordFunction(ColumnName(node), n.SqlvalueFunction.Typmod)
	case *pg.Node_CollateClause:
		return b.collate(n.CollateClause, scope)
	case *pg.Node_AArrayExpr:
		return b.array(n.AArrayExpr, nil, scope)
	case *pg.Node_AIndirection:
		return b.indirection(n.AIndirection, scope)
	case *pg.Node_RowExpr:
		fields, err := b.fields(node, scope)
		if err != nil {
			return nil, err
		}
		return b.record(fields)
	default:
		return nil, sqlstate.Unsupported("%s", describe(node))
	}
}

// describe names a kind of expression that the binder lacks.
func describe(node *pg.Node) string {
	switch name := strings.TrimPrefix(fmt.Sprintf("%T", node.GetNode()), "*pg_query.Node_"); {
	case name == "SubLink":
		return "a subquery in an expression"
	case name == "GroupingFunc":
		return "GROUPING"
	case name == "NamedArgExpr":
		return "a named argument"
	case strings.HasPrefix(name, "Json"):
		return "SQL/JSON"
	case strings.HasPrefix(name, "Xml"):
		return "XML"
	default:
		return "the expression " + name
	}
}

// location returns where a node's own token is, or -1.
func location(node *pg.Node) int32 {
	if node.GetNode() == nil {
		return -1
	}
	message := node.ProtoReflect()
	field := message.WhichOneof(message.Descriptor().Oneofs().Get(0))
	if located, ok := message.Get(field).Message().Interface().(interface{ GetLocation() int32 }); ok {
		return located.GetLocation()
	}
	return -1
}

// Start returns where an expression begins, or -1.
func Start(node *pg.Node) int32 {
	own := location(node)
	operand := cmp.Or(node.GetAExpr().GetLexpr(), node.GetTypeCast().GetArg(), node.GetNullTest().GetArg())
	if operand == nil {
		return own
	}
	if inner := Start(operand); inner >= 0 && (own < 0 || inner < own) {
		return inner
	}
	return own
}

func (b *Binder) bindAll(nodes []*pg.Node, scope Scope) ([]*expr.Expr, error) {
	return convert(nodes, func(node *pg.Node) (*expr.Expr, error) { return b.Bind(node, scope) })
}

func convert[T any](items []T, f func(T) (*expr.Expr, error)) ([]*expr.Expr, error) {
	exprs := make([]*expr.Expr, len(items))
	for i, item := range items {
		var err error
		if exprs[i], err = f(item); err != nil {
			return nil, err
		}
	}
	return exprs, nil
}

func (b *Binder) constant(c *pg.A_Const) (*expr.Expr, error) {
	switch v := c.Val.(type) {
	case nil:
		return expr.Const(vec.Null, sqltype.Unknown.Type()), nil
	case *pg.A_Const_Ival:
		return expr.Const(vec.Value{Int: int64(v.Ival.Ival)}, sqltype.Int4.Type()), nil
	case *pg.A_Const_Boolval:
		return expr.Bool(v.Boolval.Boolval), nil
	case *pg.A_Const_Fval:
		for _, k := range []sqltype.Kind{sqltype.Int4, sqltype.Int8} {
			if x, err := b.read(v.Fval.Fval, k.Type()); err == nil {
				return expr.Const(x, k.Type()), nil
			}
		}
		x, err := b.read(v.Fval.Fval, sqltype.Numeric.Type())
		return expr.Const(x, sqltype.Numeric.Type()), err
	case *pg.A_Const_Sval:
		if b.literals == nil {
			b.literals = map[*expr.Expr]int32{}
		}
		e := expr.Const(vec.Value{Text: v.Sval.Sval}, sqltype.Unknown.Type())
		b.literals[e] = c.Location
		return e, nil
	default:
		return nil, sqlstate.Unsupported("type bit")
	}
}

func (b *Binder) param(number int) (*expr.Expr, error) {
	if b.Arguments != nil {
		return b.argument(number)
	}
	if b.NoParams || number < 1 || number > maxParams {
		return nil, sqlstate.UndefinedParameter.Errorf("there is no parameter $%d", number)
	}
	for len(b.Params) < number {
		b.Params = append(b.Params, sqltype.Unknown.Type())
	}
	t := b.Params[number-1]
	if !t.Kind.IsDefined() {
		t = b.typeOf(t.Kind)
	}
	return &expr.Expr{Op: expr.OpParam, Type: t, Index: number - 1}, nil
}
