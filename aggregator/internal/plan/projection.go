package plan

import "daybreak/internal/expr"

// Projection collects the expressions that an operator needs as columns.
type Projection struct {
	Plan *Plan
	// First is the lowest number of a column that the operator's input can have. Lower ones are an outer query's.
	First int
	Defs  []Def
}

// Column returns the number of a column that holds e. What an earlier column has computed is not computed again.
func (p *Projection) Column(e *expr.Expr) int {
	for _, def := range p.Defs {
		if def.Expr.Equal(e) && !e.IsVolatile() {
			return def.Column
		}
		if len(def.Expr.Args) > 0 && !Covers(nil, def.Expr) && !def.Expr.IsVolatile() {
			e = e.Replace(func(part *expr.Expr) *expr.Expr {
				if part.Equal(def.Expr) {
					return expr.Column(def.Column, part.Type)
				}
				return nil
			})
		}
	}
	if e.Op == expr.OpColumn && e.Index >= p.First && p.Plan.Types[e.Index] == e.Type {
		return e.Index
	}
	column := p.Plan.NewColumn(e.Type).Index
	p.Defs = append(p.Defs, Def{column, e})
	return column
}

// key is Column for a join's key, whose type may differ from the column's in ways that equality ignores.
func (p *Projection) key(e *expr.Expr) int {
	if e.Op == expr.OpColumn {
		return e.Index
	}
	return p.Column(e)
}

// Columns is Column for each expression.
func (p *Projection) Columns(exprs ...*expr.Expr) (columns []int) {
	for _, e := range exprs {
		columns = append(columns, p.Column(e))
	}
	return columns
}
