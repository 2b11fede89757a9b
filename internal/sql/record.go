package sql

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/builtin"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// Each level of a record doubles the quotes in its text form, and can multiply its fields.
const maxRecordDepth, maxRecordFields = 12, 10_000

// fitsRecord reports whether a type is within some levels, and takes its fields from a budget.
func fitsRecord(t sqltype.Type, levels int, budget *int) bool {
	if t.Kind.IsArray() {
		levels--
	}
	if *budget--; t.Kind.Element() != sqltype.Record {
		return levels >= 0 && *budget >= 0
	}
	return levels > 0 && !slices.ContainsFunc(t.Def.Fields, func(f sqltype.Field) bool { return !fitsRecord(f.Type, levels-1, budget) }) && *budget >= 0
}

// Record makes a row of values whose types are known.
func Record(names []string, values []*expr.Expr) (*expr.Expr, *sqlstate.Error) {
	fields := make([]sqltype.Field, len(values))
	for i, value := range values {
		fields[i] = sqltype.Field{Name: names[i], Type: value.Type}
	}
	t, budget := sqltype.RecordOf(fields), maxRecordFields+1
	if !fitsRecord(t, maxRecordDepth, &budget) {
		return nil, sqlstate.StatementTooComplex.Errorf("a row value may have at most %d levels and %d fields", maxRecordDepth, maxRecordFields)
	}
	return expr.Apply(builtin.MakeRecord, t, values...), nil
}

// record is ROW(...).
func (b *Binder) record(values []*expr.Expr) (*expr.Expr, error) {
	values, err := convert(values, b.Resolve)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(values))
	for i := range names {
		names[i] = fmt.Sprint("f", i+1)
	}
	record, tooLarge := Record(names, values)
	if tooLarge != nil {
		return nil, tooLarge
	}
	return record, nil
}

// Fields returns the fields of a record.
func Fields(record *expr.Expr) []*expr.Expr {
	if record.Func == builtin.MakeRecord {
		return slices.Clone(record.Args)
	}
	fields := make([]*expr.Expr, len(record.Type.Def.Fields))
	for i, f := range record.Type.Def.Fields {
		fields[i] = expr.Apply(builtin.Field, f.Type, record, integer(i))
	}
	return fields
}

// fieldNamed selects a field. A nil name stands for *.
func fieldNamed(record *expr.Expr, name *pg.String) (*expr.Expr, error) {
	switch {
	case name == nil:
		return nil, sqlstate.Unsupported("expanding a value with .*")
	case record.Type.Kind == sqltype.Opaque:
		return nil, sqlstate.Unsupported("selecting a field of type %s", record.Type)
	case record.Type.Kind != sqltype.Record:
		return nil, sqlstate.WrongObjectType.Errorf("column notation .%s applied to type %s, which is not a composite type", name.Sval, record.Type)
	}
	at := slices.IndexFunc(record.Type.Def.Fields, func(f sqltype.Field) bool { return f.Name == name.Sval })
	if at < 0 {
		return nil, sqlstate.UndefinedColumn.Errorf("could not identify column %q in record data type", name.Sval)
	}
	return Fields(record)[at], nil
}

// fields binds the fields of a row constructor, or any other expression as a row of one.
func (b *Binder) fields(node *pg.Node, scope Scope) (fields []*expr.Expr, _ error) {
	row := node.GetRowExpr()
	if row == nil {
		return b.bindAll([]*pg.Node{node}, scope)
	}
	args, err := b.bindAll(row.Args, scope)
	for i, arg := range args {
		if parts := row.Args[i].GetColumnRef().GetFields(); arg.Type.Kind == sqltype.Record && len(parts) > 0 && parts[len(parts)-1].GetAStar() != nil {
			fields = append(fields, Fields(arg)...)
		} else {
			fields = append(fields, arg)
		}
	}
	return fields, err
}

// areAlike reports whether values of one type are values of the other, but for modifiers and the names of fields.
func areAlike(a, b sqltype.Type) bool {
	if a.Kind != b.Kind || a.OID() != b.OID() {
		return false
	}
	return a.Def == nil || slices.EqualFunc(a.Def.Fields, b.Def.Fields, func(a, b sqltype.Field) bool { return areAlike(a.Type, b.Type) })
}

// sharedFields returns a type for the records of two, if their fields differ only in their modifiers.
func sharedFields(a, b sqltype.Type) (sqltype.Type, bool) {
	if !areAlike(a, b) {
		return a, false
	}
	fields := slices.Clone(a.Def.Fields)
	for i, other := range b.Def.Fields {
		if fields[i].Type.Mod = sqltype.NoMod; fields[i].Name != other.Name {
			return a, false
		}
	}
	a.Def = sqltype.RecordOf(fields).Def
	return a, true
}
