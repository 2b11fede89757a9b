package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// wholeRow returns the row of the entry of FROM that has this name, here or in a query around.
func (s scope) wholeRow(qualifier []string) (*expr.Expr, *sqlstate.Error) {
	if len(qualifier) == 0 {
		return nil, sqlstate.SyntaxError.Errorf("* is not allowed here")
	}
	it, err := s.item(qualifier)
	switch {
	case err == nil:
		return it.row()
	case err.Code == sqlstate.UndefinedTable && s.outer != nil:
		return s.outer.wholeRow(qualifier)
	default:
		return nil, err
	}
}

// asOwnType returns the row in t.*::name, if it has the columns of the relation of that name, and otherwise nil.
// That is how the source spells a view's column that is a whole row.
func (s scope) asOwnType(cast *pg.TypeCast) *expr.Expr {
	ref := cast.Arg.GetColumnRef()
	if ref == nil || len(cast.TypeName.ArrayBounds) > 0 {
		return nil
	}
	qualifier, name := splitReference(ref)
	if name != "" {
		return nil
	}
	parts := append([]string{""}, names(cast.TypeName.Names)...)
	r := s.binder.Catalog.Find(catalog.Name{Schema: parts[len(parts)-2], Relation: parts[len(parts)-1]}, s.binder.SearchPath)
	row, err := s.wholeRow(qualifier)
	if r == nil || err != nil || row.Type.Kind != sqltype.Record ||
		!slices.EqualFunc(row.Type.Def.Fields, r.Columns, func(f sqltype.Field, c frame.Column) bool { return f.Name == c.Name }) {
		return nil
	}
	return row
}

func (it *item) row() (*expr.Expr, *sqlstate.Error) {
	if it.isScalar {
		return it.fields[0].value, nil
	}
	names := make([]string, len(it.fields))
	for i, f := range it.fields {
		names[i] = f.name
	}
	row, err := sql.Record(names, values(it.fields))
	if err != nil || it.present == nil {
		return row, err
	}
	return &expr.Expr{Op: expr.OpCase, Type: row.Type, Args: []*expr.Expr{it.present, row, plan.Null(row.Type)}}, nil
}

// resultFields returns what a function in FROM shows for a result: that, or the fields of a record.
func resultFields(name string, result *expr.Expr) (fields []field) {
	if result.Type.Kind != sqltype.Record {
		return []field{{name, result}}
	}
	for i, value := range sql.Fields(result) {
		fields = append(fields, field{result.Type.Def.Fields[i].Name, value})
	}
	return fields
}
