package plan

import (
	"crypto/sha256"
	"slices"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/internal/expr"
	"daybreak/internal/sqltype"
)

// domain is the different values that a subquery's references to the outer query take. It has them under the
// numbers of the outer columns, so the subquery's expressions need no change to read them from it.
type domain struct {
	*optimizer
	node  Node
	outer []int
	// key is a column that identifies the values, and columns has it and them.
	key     int
	columns []int
}

func (o *optimizer) newDomain(left Node, outer []int) *domain {
	d := &domain{optimizer: o, outer: outer, key: o.plan.NewColumn(sqltype.Bytea.Type()).Index}
	d.columns = Merged(outer, []int{d.key})
	values := NewAggregate(NewProject(left, []Def{{d.key, d.identity()}}), d.columns)
	shared := &Shared{values.Output, &Subplan{values}}
	d.node, o.readers[shared.Subplan] = shared, 2
	return d
}

// identity is the key of a row of the outer query. Unlike =, it tells 1.0 from 1.00, and matches NULL with NULL.
func (d *domain) identity() *expr.Expr {
	e := expr.Apply(identityFunc, sqltype.Bytea.Type())
	for _, column := range d.outer {
		e.Args = append(e.Args, d.column(column))
	}
	return e
}

// longestIdentity is where a hash takes over, since each row of the subquery carries one, as when it unnests an array.
const longestIdentity = 128

var identityFunc = &expr.Func{Name: "identity", SeesNulls: true, New: func(*expr.Expr) expr.Kernel {
	return func(c *expr.Call) error {
		c.Out.Reset(c.Type)
		for i := range c.Len {
			data := c.Out.Data
			for _, arg := range c.Args {
				data = arg.Peek(i).AppendIdentity(data)
			}
			if start := len(c.Out.Data); len(data)-start > longestIdentity {
				digest := sha256.Sum256(data[start:])
				data = append(data[:start], digest[:]...)
			}
			c.Out.EndBytes(data)
		}
		return nil
	}
}}

// hidden returns a node without the domain's columns, and the condition that joins it to rows that have the outer ones.
func (d *domain) hidden(n Node) (Node, *expr.Expr) {
	key := d.plan.NewColumn(sqltype.Bytea.Type())
	p := ProjectOnly(n, []Def{{key.Index, d.column(d.key)}})
	p.Out = append(Without(n.Columns(), d.columns), key.Index)
	return p, expr.Predicate(expr.OpEq, d.identity(), key)
}

func (d *domain) isReadBy(n Node) bool { return len(Common(d.Free(n), d.outer)) > 0 }

// push returns the rows of n for each of the domain's values, with those values.
func (d *domain) push(n Node) Node {
	d.step()
	if _, ok := n.(*OneRow); ok || d.err != nil {
		return d.node
	}
	if !d.isReadBy(n) {
		return Cross(d.node, n)
	}
	switch n := n.(type) {
	case *Sort:
		return d.push(n.Input)
	case *Filter, *Project, *Expand, *Apply:
		// The right side of an Apply finds the values in its left row.
		return over(n, d.push(Inputs(n)[0]), d.columns...)
	case *Join:
		first := slices.IndexFunc(n.Inputs, d.isReadBy)
		plain := []Node{d.push(n.Inputs[first])}
		var correlated []Node
		for _, input := range slices.Delete(slices.Clone(n.Inputs), first, first+1) {
			if d.isReadBy(input) {
				correlated = append(correlated, input)
			} else {
				plain = append(plain, input)
			}
		}
		for _, input := range correlated {
			plain[0] = InnerApply(plain[0], input)
		}
		return Cross(plain...)
	case *Union:
		u := &Union{Output: Output{Merged(n.Out, d.columns)}}
		for _, input := range n.Inputs {
			u.Inputs = append(u.Inputs, d.push(input))
		}
		return u
	case *Aggregate:
		if len(n.Keys) > 0 {
			return partitioned(n, d.push(n.Input), d.columns)
		}
		return d.zeroCounts(n, func(calls []aggfn.Call) Node {
			groups, cond := d.hidden(NewAggregate(d.push(n.Input), []int{d.key}, calls...))
			return LeftApply(d.node, groups, expr.Predicate(expr.OpEq, d.column(d.key), cond.Args[1]))
		})
	case *Limit, *Window:
		if limit, ok := n.(*Limit); !ok || Covers(nil, limit.Count) && Covers(nil, limit.Offset) {
			result := partitioned(n, d.push(Inputs(n)[0]), []int{d.key})
			result.SetColumns(Merged(result.Columns(), d.columns))
			return result
		}
	}
	d.fail(errCorrelated)
	return d.node
}
