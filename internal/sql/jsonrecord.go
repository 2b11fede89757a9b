package sql

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/builtin"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// ObjectsCall binds a function that has a column definition list, which is json_to_record or one of its kin.
// The call yields JSON objects, and DefinedRecord makes the columns of each.
func (b *Binder) ObjectsCall(call *pg.FuncCall, scope Scope) (*expr.SetCall, error) {
	if call == nil {
		return nil, sqlstate.Unsupported("a column definition list for this expression")
	}
	name := builtinName(call.Funcname)
	from, to, _ := strings.Cut(name, "_to_")
	if from != "json" && from != "jsonb" || to != "record" && to != "recordset" {
		return nil, sqlstate.Unsupported("a column definition list for %s", name).At(call.Location)
	}
	args, err := b.bindAll(call.Args, scope)
	if err != nil {
		return nil, err
	}
	kind := sqltype.ByName(from)
	if len(args) != 1 || args[0].Type.Kind != kind && args[0].Type.Kind != sqltype.Unknown {
		return nil, sqlstate.UndefinedFunction.Errorf("function %s does not exist", signature(name, args)).WithHint(addCasts).At(call.Location)
	}
	document, err := b.toKind(args[0], kind)
	if err != nil {
		return nil, err
	}
	elements, array := from+"_array_elements", document
	if to == "record" {
		elements, array = "unnest", expr.Apply(builtin.MakeArray, document.Type.Array(), document)
	}
	objects, err := b.setCall(elements, []*expr.Expr{array})
	if err == nil {
		objects.Name = name
	}
	return objects, err
}

// DefinedRecord reads the members of a JSON object as the columns of a definition list.
func (b *Binder) DefinedRecord(object *expr.Expr, definitions []*pg.Node) (*expr.Expr, error) {
	var names []string
	values, err := convert(definitions, func(node *pg.Node) (*expr.Expr, error) {
		column := node.GetColumnDef()
		t, err := b.TypeNamed(column.TypeName)
		switch {
		case err != nil:
			return nil, sqlstate.From(err).At(column.TypeName.Location)
		case t.Kind.IsArray() || column.CollClause != nil:
			return nil, sqlstate.Unsupported("an array or a collation in a column definition list").At(column.Location)
		case slices.Contains(names, column.Colname):
			return nil, sqlstate.DuplicateColumn.Errorf("column name %q specified more than once", column.Colname)
		}
		names = append(names, column.Colname)
		text, plain := b.typeOf(sqltype.Text), t
		plain.Mod = sqltype.NoMod
		asJSON := expr.Bool(t.Kind == sqltype.JSON || t.Kind == sqltype.JSONB)
		value, err := b.Cast(expr.Apply(builtin.Member, text, object, expr.Const(vec.Value{Text: column.Colname}, text), asJSON), plain, Explicit)
		if err != nil {
			return nil, err
		}
		return b.Cast(value, t, Assignment)
	})
	if err != nil {
		return nil, err
	}
	record, tooLarge := Record(names, values)
	if tooLarge != nil {
		return nil, tooLarge
	}
	return record, nil
}
