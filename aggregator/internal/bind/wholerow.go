package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// wholeRow returns the row of the entry of FROM that has this name, here or in a query around.
func (s scope) wholeRow(qualifier []string) (*expr.Expr, *sqlstate.Error) {
	it, err := s.entry(qualifier)
	if err != nil {
		return nil, err
	}
	return it.row()
}

func (s scope) entry(qualifier []string) (*item, *sqlstate.Error) {
	if len(qualifier) == 0 {
		return nil, sqlstate.SyntaxError.Errorf("* is not allowed here")
	}
	it, err := s.item(qualifier)
	if err != nil && err.Code == sqlstate.UndefinedTable && s.outer != nil {
		return s.outer.entry(qualifier)
	}
	return it, err
}

// asOwnType returns the row in t.*::name if t is the relation of that name, and otherwise nil. That is how the source
// spells a view's column that is a whole row. Any other row would need its fields cast.
func (s scope) asOwnType(cast *pg.TypeCast) *expr.Expr {
	ref, to := cast.Arg.GetColumnRef(), cast.TypeName
	if ref == nil || len(to.ArrayBounds) > 0 || len(to.Typmods) > 0 || len(to.Names) > 2 {
		return nil
	}
	qualifier, column := splitReference(ref)
	if column != "" {
		return nil
	}
	parts := append([]string{""}, names(to.Names)...)
	name := catalog.Name{Schema: parts[len(parts)-2], Relation: parts[len(parts)-1]}
	it, err := s.entry(qualifier)
	isBuiltin := name.Schema == "" && sqltype.ByName(name.Relation) != sqltype.Opaque // Those come first on any search path.
	if err != nil || it.relation == nil || isBuiltin {
		return nil
	}
	if r := s.binder.Catalog.Find(name, s.binder.SearchPath); r == nil || r.Name != it.relation.Name {
		return nil
	}
	// The type knows nothing of the columns' aliases.
	own := *it
	own.fields = slices.Clone(it.fields)
	for i, c := range it.relation.Columns {
		own.fields[i].name = c.Name
	}
	row, _ := own.row()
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
