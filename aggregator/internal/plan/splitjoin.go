package plan

import (
	"maps"
	"slices"

	"daybreak/internal/expr"
	"daybreak/internal/sqltype"
)

// meets reports whether a row of p and one of other are on the same shard if some columns of the two are equal.
func (p placed) meets(other placed, columns []int) bool {
	return slices.ContainsFunc(columns, func(a int) bool {
		key, ok := p.keys[a]
		return ok && slices.ContainsFunc(columns, func(b int) bool { return other.keys[b].rule == key.rule })
	})
}

func (s *splitter) refuseJoin(a, b placed) {
	s.refuse("%s is joined to %s, and not by the shard columns of both", a.origin, b.origin)
}

// placeJoin places an inner join. It runs beside the data if its sharded inputs all meet there.
func (s *splitter) placeJoin(inputs []placed, classes [][]int, conds []*expr.Expr) placed {
	inputs = slices.Clone(inputs)
	for i := range inputs {
		inputs[i] = s.settle(inputs[i])
	}
	if at := slices.IndexFunc(inputs, placed.isMixed); at >= 0 && s.err == nil {
		s.step()
		others := slices.Clone(inputs)
		inputs[at], others[at] = inputs[at].apart()
		first := s.placeJoin(inputs, classes, conds)
		return united(first.columns(), first, s.placeJoin(others, classes, conds))
	}
	joined, isMet := meeting(inputs, classes)
	nodes := make([]Node, len(inputs))
	for i, in := range inputs {
		switch {
		case isMet[i]:
			nodes[i] = in.spread
		case joined.spread == nil:
			nodes[i], joined.isLocal = in.whole, joined.isLocal || in.isLocal
		default:
			if in.spread != nil && !in.isFew {
				s.refuseJoin(joined, in)
			}
			in = s.settle(s.gather(in))
			nodes[i] = s.beside(in, joined)
		}
		joined.isUnsteady = joined.isUnsteady || in.isUnsteady
	}
	var equalities []*expr.Expr
	for _, class := range classes {
		for _, column := range class[1:] {
			equalities = append(equalities, expr.Predicate(expr.OpEq, s.column(class[0]), s.column(column)))
		}
	}
	if rows := NewFilter(Cross(nodes...), append(equalities, conds...)...); joined.spread != nil {
		joined.spread = rows
	} else {
		joined.whole = rows
	}
	return joined
}

func (p placed) columns() []int {
	if p.spread != nil {
		return p.spread.Columns()
	}
	return p.whole.Columns()
}

// meeting takes a sharded input, if possible one with many rows, and flags it and those that meet it. It returns what
// they make together, but for the node.
func meeting(inputs []placed, classes [][]int) (joined placed, isMet []bool) {
	isMet = make([]bool, len(inputs))
	first := slices.IndexFunc(inputs, func(p placed) bool { return p.spread != nil && !p.isFew })
	if first < 0 {
		first = slices.IndexFunc(inputs, func(p placed) bool { return p.spread != nil })
	}
	if first < 0 {
		return joined, isMet
	}
	joined, isMet[first] = inputs[first], true
	joined.keys = maps.Clone(joined.keys)
	for range inputs {
		for i, in := range inputs {
			if !isMet[i] && slices.ContainsFunc(classes, func(class []int) bool { return joined.meets(in, class) }) {
				maps.Copy(joined.keys, in.keys)
				joined.partitions, joined.isFew, isMet[i] = Common(joined.partitions, in.partitions), joined.isFew || in.isFew, true
			}
		}
	}
	// What equals a key is one too, and is not NULL.
	for _, class := range classes {
		if at := slices.IndexFunc(class, func(column int) bool { return joined.keys[column].rule != "" }); at >= 0 {
			for _, column := range class {
				joined.keys[column] = shardKey{rule: joined.keys[class[at]].rule}
			}
		}
	}
	return joined, isMet
}

// placeOuter places a left join or a mark, whose sides are settled. Each left row is yielded by the one place that
// knows all its matches.
func (s *splitter) placeOuter(n *Outer, left, right placed) placed {
	var pairs Join
	var conds []*expr.Expr
	for i, key := range n.LeftKeys {
		pairs.equate(key, n.RightKeys[i])
		conds = append(conds, expr.Predicate(expr.OpEq, s.column(key), s.column(n.RightKeys[i])))
	}
	joinTo := func(right Node) placed {
		return left.each(func(left Node) Node {
			if n.Mark != NoColumn {
				return MarkApply(left, right, n.Mark, slices.Concat(conds, n.Conds)...)
			}
			return LeftApply(left, right, slices.Concat(conds, n.Conds)...)
		})
	}
	left.isUnsteady = left.isUnsteady || right.isUnsteady
	switch {
	case left.isMixed():
		spread, whole := left.apart()
		return united(n.Out, s.placeOuter(n, spread, right), s.placeOuter(n, whole, right))
	case len(Common(n.LeftKeys, left.nulls)) > 0: // Nothing can match.
		left.nulls = Merged(left.nulls, Without(right.columns(), left.columns()))
		return joinTo(&Union{Output: Output{right.columns()}})
	case right.spread == nil && left.spread == nil:
		left.isLocal = left.isLocal || right.isLocal
		return joinTo(right.whole)
	case right.spread == nil:
		return joinTo(s.beside(right, left))
	case right.whole == nil && slices.ContainsFunc(pairs.Classes, func(class []int) bool { return left.meets(right, class) }):
		left.keys = maps.Clone(left.keys)
		for column, key := range right.keys {
			left.keys[column] = shardKey{key.rule, true}
		}
		return joinTo(right.spread)
	case right.isFew:
		return s.placeOuter(n, left, s.settle(s.gather(right)))
	case left.spread == nil:
		if dealt, ok := s.deal(n, left, right); ok {
			return s.placeOuter(n, dealt, right)
		}
		left.isUnsteady = false
		return s.placeFromWhole(n, left, right, pairs.Classes)
	case left.isFew:
		return s.placeOuter(n, s.settle(s.gather(left)), right)
	default:
		s.refuseJoin(left, right)
		return joinTo(right.spread)
	}
}

// placeFromWhole is for a left side that every shard would yield. The shards yield only the matches. They also say
// which left rows have one, so that the node can mark or pad them.
func (s *splitter) placeFromWhole(n *Outer, left, right placed, classes [][]int) placed {
	matches := s.placeJoin([]placed{left, right}, classes, n.Conds)
	identity := expr.Apply(identityFunc, sqltype.Bytea.Type())
	for _, column := range Common(Reads(n), left.columns()) {
		identity.Args = append(identity.Args, s.column(column))
	}
	key := s.plan.NewColumn(identity.Type)
	identities := matches.each(func(n Node) Node { return ProjectOnly(n, []Def{{key.Index, identity}}) })
	matched := s.settle(s.placeAggregate(&Aggregate{Keys: []int{key.Index}}, identities))
	mark := func(column int) Node {
		return MarkApply(left.whole, matched.whole, column, expr.Predicate(expr.OpEq, identity, key))
	}
	if n.Mark != NoColumn {
		return placed{whole: mark(n.Mark), isLocal: true}
	}
	if right.isUnsteady || slices.ContainsFunc(n.Conds, (*expr.Expr).IsVolatile) {
		s.refuse("an unsharded table is left joined to a sample, a window or the first rows of %s", right.origin)
	}
	isMatched := s.plan.NewColumn(sqltype.Bool.Type())
	var nulls []Def
	for _, column := range right.columns() {
		nulls = append(nulls, Def{column, Null(s.plan.Types[column])})
	}
	unmatched := NewProject(NewFilter(mark(isMatched.Index), expr.Predicate(expr.OpNot, isMatched)), nulls)
	return united(n.Out, matches, placed{whole: unmatched, isLocal: true, nulls: Merged(left.nulls, right.columns())})
}
