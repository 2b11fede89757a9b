package sql

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// ColumnName returns the name that PostgreSQL gives the output column of an expression.
func ColumnName(node *pg.Node) string {
	if name, _ := columnName(node); name != "" {
		return name
	}
	return "?column?"
}

// columnName also says whether the name is weak, and so yields to that of a cast or a CASE around it.
func columnName(node *pg.Node) (name string, weak bool) {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		name = lastName(n.ColumnRef.Fields)
	case *pg.Node_AIndirection:
		if name = lastName(n.AIndirection.Indirection); name == "" {
			return columnName(n.AIndirection.Arg)
		}
	case *pg.Node_FuncCall:
		name = lastName(n.FuncCall.Funcname)
	case *pg.Node_CollateClause:
		return columnName(n.CollateClause.Arg)
	case *pg.Node_TypeCast:
		return nameOr(n.TypeCast.Arg, lastName(n.TypeCast.TypeName.Names))
	case *pg.Node_CaseExpr:
		return nameOr(n.CaseExpr.Defresult, "case")
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			name = "nullif"
		}
	case *pg.Node_CoalesceExpr:
		name = "coalesce"
	case *pg.Node_MinMaxExpr:
		name = strings.ToLower(strings.TrimPrefix(n.MinMaxExpr.Op.String(), "IS_"))
	case *pg.Node_SqlvalueFunction:
		name = strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(n.SqlvalueFunction.Op.String(), "SVFOP_"), "_N"))
	case *pg.Node_GroupingFunc:
		name = "grouping"
	case *pg.Node_AArrayExpr:
		name = "array"
	case *pg.Node_RowExpr:
		name = "row"
	case *pg.Node_SubLink:
		name = subqueryName(n.SubLink)
	}
	return name, name == ""
}

func nameOr(node *pg.Node, otherwise string) (name string, weak bool) {
	if name, weak = columnName(node); weak {
		name = otherwise
	}
	return name, weak
}

func lastName(parts []*pg.Node) (name string) {
	for _, part := range parts {
		if s := part.GetString_(); s != nil {
			name = s.Sval
		}
	}
	return name
}

func subqueryName(link *pg.SubLink) string {
	query := link.Subselect.GetSelectStmt()
	for query.GetLarg() != nil {
		query = query.Larg
	}
	switch {
	case link.SubLinkType == pg.SubLinkType_EXISTS_SUBLINK:
		return "exists"
	case link.SubLinkType == pg.SubLinkType_ARRAY_SUBLINK:
		return "array"
	case link.SubLinkType != pg.SubLinkType_EXPR_SUBLINK || len(query.GetTargetList()) == 0:
		return ""
	}
	target := query.TargetList[0].GetResTarget()
	if target.Name != "" {
		return target.Name
	}
	return ColumnName(target.Val)
}
