package engine

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/catalog"
)

// PrepareCopy prepares the query whose rows a COPY TO writes.
func (e *Engine) PrepareCopy(ctx context.Context, stmt *pg.CopyStmt, scope Scope) (*Query, error) {
	if stmt.Relation == nil {
		return e.Prepare(ctx, stmt.Query.GetSelectStmt(), nil, scope)
	}
	q, err := e.Prepare(ctx, selectColumns(stmt.Relation, true, []*pg.Node{pg.MakeAStarNode()}), nil, scope)
	if err != nil {
		return nil, err
	}
	r := q.prepared.Find(catalog.Name{Schema: stmt.Relation.Schemaname, Relation: stmt.Relation.Relname}, scope.SearchPath)
	columns := stmt.Attlist
	if len(columns) == 0 {
		for _, column := range r.Columns {
			if r.Details.Columns[column.Name].Generated == "" {
				columns = append(columns, pg.MakeStrNode(column.Name))
			}
		}
	}
	// A table is copied without its heirs. A partitioned one has no rows but theirs.
	return e.Prepare(ctx, selectColumns(stmt.Relation, len(r.Own) == 0, columns), nil, scope)
}

func selectColumns(from *pg.RangeVar, withHeirs bool, columns []*pg.Node) *pg.SelectStmt {
	table := &pg.RangeVar{Schemaname: from.Schemaname, Relname: from.Relname, Inh: withHeirs, Location: -1}
	stmt := &pg.SelectStmt{Op: pg.SetOperation_SETOP_NONE, FromClause: []*pg.Node{{Node: &pg.Node_RangeVar{RangeVar: table}}}}
	for _, column := range columns {
		stmt.TargetList = append(stmt.TargetList, pg.MakeResTargetNodeWithVal(pg.MakeColumnRefNode([]*pg.Node{column}, -1), -1))
	}
	return stmt
}
