package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/catalog"
	"daybreak/internal/calendar"
	"daybreak/internal/expr"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// routine is a function that a user has defined, with its types resolved.
type routine struct {
	function *catalog.Function
	*catalog.Declaration
	inputs []sqltype.Type
	// outputs are its OUT parameters. If there are several, the result is a record of them.
	outputs []sqltype.Field
	result  sqltype.Type
	// inputNames and resultName spell the types.
	inputNames []string
	resultName string
}

// asWritten has the binder read names and literals as they were meant in a function's statement, until leave is called.
func (b *binder) asWritten(f *catalog.Function) (leave func(), err error) {
	zone, err := calendar.NamedZone(f.TimeZone)
	if err != nil {
		return nil, err
	}
	context, outerZone, types := b.Context, b.scalars.Zone, b.scalars.Types
	b.Catalog, b.SearchPath, b.scalars.Zone = cmp.Or(b.Everything, b.Catalog), f.SearchPath, zone
	b.scalars.Types = b.Scalars().Types
	return func() { b.Context, b.scalars.Zone, b.scalars.Types = context, outerZone, types }, nil
}

func (b *binder) routine(f *catalog.Function) (r *routine, err error) {
	if r = b.routines[f]; r != nil {
		return r, nil
	}
	r = &routine{function: f}
	if r.Declaration, err = f.Declared(); err != nil {
		return nil, err
	}
	leave, err := b.asWritten(f)
	if err != nil {
		return nil, err
	}
	defer leave()
	for _, p := range r.Inputs {
		t, name, err := b.declaredType(p.ArgType)
		if err != nil {
			return nil, err
		}
		r.inputs, r.inputNames = append(r.inputs, t), append(r.inputNames, name)
	}
	if err := b.resolveResult(r); err != nil {
		return nil, err
	}
	if b.routines == nil {
		b.routines = map[*catalog.Function]*routine{}
	}
	b.routines[f] = r
	return r, nil
}

func (b *binder) resolveResult(r *routine) (err error) {
	if r.Aggregate != nil {
		return nil
	}
	var columns []string
	for i, p := range r.Outputs {
		if r.result, r.resultName, err = b.declaredType(p.ArgType); err != nil {
			return err
		}
		r.outputs = append(r.outputs, sqltype.Field{Name: cmp.Or(p.Name, fmt.Sprint("column", i+1)), Type: r.result})
		columns = append(columns, r.outputs[i].Name+" "+r.resultName)
	}
	if len(r.outputs) == 0 {
		r.result, r.resultName, err = b.declaredType(r.Returns)
	}
	isOpen := sql.IsPolymorphic(r.result) || slices.ContainsFunc(r.outputs, func(f sqltype.Field) bool { return sql.IsPolymorphic(f.Type) })
	switch {
	case err != nil:
		return err
	case isOpen && !r.isPolymorphic():
		return sqlstate.InvalidFunctionDefinition.Errorf("cannot determine result data type").WithHint("A polymorphic result needs a polymorphic argument.")
	case len(r.outputs) > 0 && r.IsSet && r.Outputs[0].Mode == pg.FunctionParameterMode_FUNC_PARAM_TABLE:
		r.resultName = "TABLE(" + strings.Join(columns, ", ") + ")"
		return nil
	case len(r.outputs) > 0 && r.Returns != nil:
		if err := b.checkReturns(r); err != nil {
			return err
		}
	}
	if len(r.outputs) > 1 {
		r.resultName = "record(" + strings.Join(columns, ", ") + ")"
	}
	if r.IsSet {
		r.resultName = "SETOF " + r.resultName
	}
	return nil
}

// checkReturns sees that RETURNS agrees with the OUT parameters.
func (b *binder) checkReturns(r *routine) error {
	want, have := "record", catalog.NameIn(r.Returns.Names).Relation
	if len(r.outputs) == 1 {
		var err error
		if _, have, err = b.declaredType(r.Returns); err != nil {
			return err
		}
		want = r.resultName
	}
	if want != have {
		return sqlstate.InvalidFunctionDefinition.Errorf("function result type must be %s because of OUT parameters", want)
	}
	return nil
}

func (r *routine) isPolymorphic() bool { return slices.ContainsFunc(r.inputs, sql.IsPolymorphic) }

// declaredType also knows the row type of each relation, and column%TYPE.
func (b *binder) declaredType(name *pg.TypeName) (sqltype.Type, string, error) {
	parts := name.Names
	if name.PctType {
		parts = parts[:len(parts)-1]
	} else if t, spelled, err := b.scalars.DeclaredType(name); err == nil || sqlstate.From(err).Code != sqlstate.UndefinedObject ||
		b.Catalog.Find(catalog.NameIn(parts), b.SearchPath) == nil {
		return t, spelled, err
	}
	relation := catalog.NameIn(parts)
	r := b.Catalog.Find(relation, b.SearchPath)
	if r == nil {
		return sqltype.Type{}, "", sqlstate.UndefinedTable.Errorf("relation %q does not exist", relation).At(name.Location)
	}
	var fields []sqltype.Field
	for _, column := range r.Columns {
		if name.PctType && column.Name == catalog.NameIn(name.Names).Relation {
			return unconstrained(column.Type), column.Type.String(), nil
		}
		fields = append(fields, sqltype.Field{Name: column.Name, Type: column.Type})
	}
	t, spelled := sqltype.RecordOf(fields), strings.TrimPrefix(r.Name.String(), "public.")
	switch {
	case name.PctType:
		return t, "", sqlstate.UndefinedColumn.Errorf("column %q of relation %q does not exist", catalog.NameIn(name.Names).Relation, relation).At(name.Location)
	case len(name.ArrayBounds) > 0:
		return t.Array(), spelled + "[]", nil
	default:
		return t, spelled, nil
	}
}

// TypeNames spells types as a Function's Inputs do.
func TypeNames(types []*pg.TypeName, context Context) (names []string, _ error) {
	b := newBinder(context)
	for _, t := range types {
		_, name, err := b.declaredType(t)
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}

// Checked is what binding a function by itself has shown.
type Checked struct {
	// Result is that of the Function.
	Result string
	// Relations and Functions are all that it uses.
	Relations []*catalog.Relation
	Functions []*catalog.Function
}

// Check finds the faults of a function that no arguments are needed for. As in PostgreSQL, the body of a polymorphic
// one is looked at only when it is called.
func Check(f *catalog.Function, names *catalog.Catalog) (Checked, error) {
	b := newBinder(Context{Catalog: names, SearchPath: f.SearchPath})
	r, err := b.routine(f)
	if err != nil {
		return Checked{}, err
	}
	leave, err := b.asWritten(f)
	if err != nil {
		return Checked{}, err
	}
	defer leave()
	if f.Outside != nil {
		if err := r.checkOutside(); err != nil {
			return Checked{}, err
		}
	}
	if r.isPolymorphic() {
		return Checked{Result: cmp.Or(r.resultName, "anyelement")}, nil
	}
	call := &invocation{routine: r, actual: func(t sqltype.Type) sqltype.Type { return t }}
	for i, t := range r.inputs {
		if _, err := b.defaultOf(r, i); err != nil {
			return Checked{}, err
		}
		call.args = append(call.args, b.plan.NewColumn(t))
	}
	checked := Checked{Result: r.resultName}
	if r.Aggregate != nil {
		checked.Result, err = b.checkAggregate(call)
	} else if f.Outside == nil {
		_, err = b.body(call, call.args)
	}
	checked.Relations, checked.Functions = b.plan.Relations, b.plan.Functions
	return checked, err
}

// defaultOf returns the default of an input, or nil.
func (b *binder) defaultOf(r *routine, input int) (*expr.Expr, error) {
	node := r.Inputs[input].Defexpr
	if node == nil {
		return nil, nil
	}
	leave, err := b.enter(r)
	if err != nil {
		return nil, err
	}
	defer leave()
	e, err := b.scalars.Bind(node, defaultScope{b.inner(nil).in("DEFAULT expressions")})
	if err != nil || sql.IsPolymorphic(r.inputs[input]) {
		return e, err
	}
	return b.scalars.Cast(e, r.inputs[input], sql.Assignment)
}

type defaultScope struct{ scope }

// Special implements sql.Scope.
func (s defaultScope) Special(node *pg.Node) (*expr.Expr, error) {
	if node.GetSubLink() != nil {
		return nil, sqlstate.FeatureNotSupported.Errorf("cannot use subquery in DEFAULT expression")
	}
	return s.scope.Special(node)
}

// CheckName refuses a name that would always be taken for one of PostgreSQL's aggregates or window functions.
func CheckName(d *catalog.Declaration) error {
	if name := d.Name.Relation; windowFunctions[name] != nil || isOrderedSet(name) && d.Aggregate != nil || aggregates[name] != nil && d.Aggregate == nil {
		return sqlstate.Unsupported("this use of the name %s, which is that of a built-in aggregate or window function,", name)
	}
	return nil
}
