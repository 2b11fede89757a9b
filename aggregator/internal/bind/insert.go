package bind

import (
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
)

func (c *changing) insert(stmt *pg.InsertStmt) error {
	switch {
	case stmt.OnConflictClause != nil:
		return sqlstate.Unsupported("ON CONFLICT").At(stmt.OnConflictClause.Location)
	case stmt.Override == pg.OverridingKind_OVERRIDING_USER_VALUE:
		return sqlstate.Unsupported("OVERRIDING USER VALUE")
	}
	c.overridesIdentity = stmt.Override == pg.OverridingKind_OVERRIDING_SYSTEM_VALUE
	for _, node := range stmt.Cols {
		if _, err := c.assign(node.GetResTarget()); err != nil {
			return err
		}
	}
	rows, err := c.newRows(stmt.SelectStmt.GetSelectStmt(), len(stmt.Cols) > 0)
	if err != nil {
		return err
	}
	c.node, c.fields = rows.node, make([]field, len(c.Relation.Columns))
	for at, column := range c.Relation.Columns {
		if c.fields[at].name = column.Name; slices.Contains(c.Assigned, at) {
			c.fields[at].value = rows.fields[slices.Index(c.Assigned, at)].value
		} else if c.fields[at].value, err = c.byDefault(at); err != nil {
			return err
		} else {
			c.Assigned = append(c.Assigned, at)
		}
	}
	return nil
}

// newRows returns a value for each column that is assigned. In a plain VALUES each takes its type from its column.
func (c *changing) newRows(query *pg.SelectStmt, areNamed bool) (rows relation, err error) {
	b := c.scope.binder
	switch {
	case query == nil:
		return relation{node: &plan.OneRow{}}, nil
	case len(query.ValuesLists) == 0 || query.WithClause != nil || len(query.SortClause) > 0 || query.LimitCount != nil || query.LimitOffset != nil:
		if rows, err = b.untypedQuery(query, &c.scope); err == nil {
			err = c.expect(len(rows.fields), areNamed)
		}
		for i := 0; i < len(rows.fields) && err == nil; i++ {
			rows.fields[i].value, err = c.fitted(c.Assigned[i], rows.fields[i].value)
		}
		return rows, err
	}
	lists := make([]relation, len(query.ValuesLists))
	for i, list := range query.ValuesLists {
		items := list.GetList().Items
		err := c.expect(len(items), areNamed || i > 0)
		for j := 0; j < len(items) && err == nil; j++ {
			var value *expr.Expr
			value, err = c.given(c.Assigned[j], items[j], c.scope.in("VALUES"))
			lists[i].fields = append(lists[i].fields, field{value: value})
		}
		if err != nil {
			return rows, err
		}
		lists[i].node = b.attach(&plan.OneRow{}, values(lists[i].fields)...)
	}
	counted := slices.Sorted(maps.Keys(c.counted))
	for i, list := range query.ValuesLists {
		for _, at := range counted {
			isDefault := list.GetList().Items[slices.Index(c.Assigned, at)].GetSetToDefault() != nil
			lists[i].fields = append(lists[i].fields, field{value: expr.Bool(isDefault)})
		}
	}
	rows.fields, _ = b.newFields(lists[0].fields)
	rows.node = union(rows.fields, lists)
	for i, at := range counted {
		c.counted[at] = rows.fields[len(c.Assigned)+i].value
	}
	return rows, nil
}

// expect checks a number of values. If the columns are not known yet, they are the first so many.
func (c *changing) expect(values int, areKnown bool) error {
	for at := 0; at < min(values, len(c.Relation.Columns)) && !areKnown; at++ {
		c.Assigned = append(c.Assigned, at)
	}
	switch {
	case values > len(c.Assigned):
		return sqlstate.SyntaxError.Errorf("INSERT has more expressions than target columns")
	case values < len(c.Assigned):
		return sqlstate.SyntaxError.Errorf("INSERT has more target columns than expressions")
	default:
		return nil
	}
}
