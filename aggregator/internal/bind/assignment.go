package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/plan"
	"daybreak/aggregator/internal/window"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// assign notes that the statement names a column to give it a value, and returns its place.
func (c *changing) assign(target *pg.ResTarget) (int, error) {
	at := slices.IndexFunc(c.Relation.Columns, func(column frame.Column) bool { return column.Name == target.Name })
	switch {
	case at < 0:
		return 0, sqlstate.UndefinedColumn.Errorf("column %q of relation %q does not exist", target.Name, c.Relation.Name.Relation).At(target.Location)
	case len(target.Indirection) > 0:
		return 0, sqlstate.Unsupported("assigning to a part of a column").At(target.Location)
	case slices.Contains(c.Assigned, at) && c.Verb == "INSERT":
		return 0, sqlstate.DuplicateColumn.Errorf("column %q specified more than once", target.Name).At(target.Location)
	case slices.Contains(c.Assigned, at):
		return 0, sqlstate.SyntaxError.Errorf("multiple assignments to same column %q", target.Name)
	}
	c.Assigned = append(c.Assigned, at)
	return at, nil
}

func (c *changing) details(at int) frame.ColumnDetails {
	return c.Relation.Details.Columns[c.Relation.Columns[at].Name]
}

// given binds the value that a statement has for a column, which may be DEFAULT.
func (c *changing) given(at int, node *pg.Node, in scope) (*expr.Expr, error) {
	if node.GetSetToDefault() != nil {
		return c.byDefault(at)
	}
	value, err := c.scope.binder.scalars.Bind(node, in)
	if err != nil {
		return nil, err
	}
	return c.fitted(at, value)
}

func (c *changing) fitted(at int, value *expr.Expr) (*expr.Expr, error) {
	if d := c.details(at); d.Generated != "" || d.Identity == "a" && !c.overridesIdentity {
		return nil, sqlstate.GeneratedAlways.Errorf("column %q can only be given its DEFAULT", c.Relation.Columns[at].Name)
	}
	return c.cast(at, value)
}

func (c *changing) cast(at int, value *expr.Expr) (*expr.Expr, error) {
	column := c.Relation.Columns[at]
	fitted, err := c.scope.binder.scalars.Cast(value, column.Type, sql.Assignment)
	if err != nil && sqlstate.From(err).Code == sqlstate.CannotCoerce {
		return nil, sqlstate.DatatypeMismatch.Errorf("column %q is of type %s but expression is of type %s", column.Name, column.Type, value.Type)
	} else if err != nil {
		return nil, err
	}
	fitted = new(*fitted)
	fitted.Type = column.Type // Whatever collation the value had.
	return fitted, nil
}

// byDefault leaves a generated column, and one that counts, NULL for complete to fill in.
func (c *changing) byDefault(at int) (*expr.Expr, error) {
	d := c.details(at)
	switch text := cmp.Or(d.Default, d.DomainDefault); {
	case d.Identity != "" || strings.HasPrefix(text, "nextval("):
		c.counted[at] = expr.Bool(true)
	case text != "" && d.Generated == "":
		return c.declared(at, text, c.scope.binder.inner(nil).in("DEFAULT expressions"))
	}
	return plan.Null(c.Relation.Columns[at].Type), nil
}

// declared binds an expression that the source has for a column.
func (c *changing) declared(at int, text string, in scope) (value *expr.Expr, err error) {
	statements, err := sql.Parse("select " + text)
	if err == nil {
		value, err = c.scope.binder.scalars.Bind(statements[0].Stmt.GetSelectStmt().TargetList[0].GetResTarget().Val, in)
	}
	if err != nil {
		return nil, sqlstate.Unsupported("computing %s for column %q", text, c.Relation.Columns[at].Name).WithHint("The cause: %s.", sqlstate.From(err).Message)
	}
	return c.cast(at, value)
}

func (c *changing) update(assignments []*pg.Node) error {
	for _, node := range assignments {
		target := node.GetResTarget()
		at, err := c.assign(target)
		if err != nil {
			return err
		}
		value := target.Val
		if several := value.GetMultiAssignRef(); several != nil && several.Source.GetRowExpr() == nil {
			return sqlstate.Unsupported("assigning several columns from a subquery").At(target.Location)
		} else if several != nil && len(several.Source.GetRowExpr().Args) != int(several.Ncolumns) {
			return sqlstate.SyntaxError.Errorf("number of columns does not match number of values").At(target.Location)
		} else if several != nil {
			value = several.Source.GetRowExpr().Args[several.Colno-1]
		}
		if c.fields[at].value, err = c.given(at, value, c.scope.in("UPDATE")); err != nil {
			return err
		}
	}
	return nil
}

// complete makes a column of each value, fills in those that count or are generated, and refuses a NULL that must not be.
func (c *changing) complete() (err error) {
	c.materialize()
	err = c.checkHeirs()
	for at := 0; at < len(c.fields) && err == nil; at++ {
		if c.counted[at] != nil {
			err = c.count(at)
		}
	}
	if err != nil {
		return err
	}
	row := c.scope.binder.inner(nil).in("a generated column")
	row.namespace = &namespace{fields: slices.Clone(c.fields)}
	for at, column := range c.Relation.Columns {
		d, value := c.details(at), &c.fields[at].value
		if d.Generated != "" {
			if *value, err = c.declared(at, d.Default, row); err != nil {
				return err
			}
			c.Assigned = plan.Merged(c.Assigned, []int{at})
		}
		if d.NotNull && slices.Contains(c.Assigned, at) {
			violation := sqlstate.NotNullViolation.Errorf("null value in column %q of relation %q violates not-null constraint", column.Name, c.Relation.Name.Relation)
			*value = unless(expr.Predicate(expr.OpIsNull, *value), *value, raising(violation))
		}
	}
	c.materialize()
	return nil
}

// checkHeirs refuses to give rows to a partition or an heir that generates a column in a way of its own.
func (c *changing) checkHeirs() error {
	if c.Verb == "INSERT" && len(c.Relation.Own) > 0 {
		return nil
	}
	for _, r := range c.scope.binder.Catalog.Tables() {
		for name, d := range r.Details.Columns {
			if d.Generated != "" && d.Default != c.Relation.Details.Columns[name].Default && catalog.CountShared(r.Own, c.Parts) > 0 {
				return sqlstate.Unsupported("computing the generated column %q of %s for a change to %s", name, r.Name, c.Relation.Name).
					WithHint("Make the change in %s itself.", r.Name)
			}
		}
	}
	return nil
}

func (c *changing) materialize() {
	var defs []plan.Def
	c.fields, defs = c.scope.binder.newFields(c.fields)
	c.node = c.scope.binder.project(c.node, defs)
}

// count stands in for a sequence, whose state only the source has, with the numbers after the column's greatest.
func (c *changing) count(at int) error {
	b, r, value := c.scope.binder, c.Relation, &c.fields[at].value
	greatest, err := c.declared(at, fmt.Sprintf("(select coalesce(max(%s), 0) from %s)",
		pgx.Identifier{r.Columns[at].Name}.Sanitize(), pgx.Identifier{r.Name.Schema, r.Name.Relation}.Sanitize()), c.scope.in("DEFAULT expressions"))
	if err != nil {
		return err
	}
	number, isCounted := b.plan.NewColumn(sqltype.Int8.Type()), b.plan.NewColumn(sqltype.Bool.Type())
	soFar := window.Frame{Unit: window.Rows, Start: window.Bound{Unbounded: true, Direction: -1}}
	numbering := window.Call{Call: aggfn.Call{Func: aggfn.Count, Filter: []int{isCounted.Index}, Result: number.Index}, Frame: soFar}
	c.node = plan.NewProject(c.node, []plan.Def{{Column: isCounted.Index, Expr: c.counted[at]}})
	c.node = &plan.Window{Output: plan.Output{Out: plan.Merged(c.node.Columns(), []int{number.Index})}, Input: c.node, Spec: window.Spec{Calls: []window.Call{numbering}}}
	next, err := b.scalars.Operator("+", greatest, number)
	if err == nil {
		next, err = c.cast(at, next)
	}
	if err == nil {
		*value = &expr.Expr{Op: expr.OpCase, Type: next.Type, Args: []*expr.Expr{isCounted, next, *value}}
		c.materialize()
	}
	return err
}
