package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"daybreak/aggregator/internal/aggfn"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/sqltype"
)

// placed is a node's rows, as one or two bound nodes that have them between them.
type placed struct {
	// spread, unless nil, is run by each shard. Every row of it stems from one of that shard's own, so none comes twice.
	spread Node
	// keys are the columns of spread that tell a row's shard.
	keys map[int]shardKey
	// partitions lists those that can have any rows. isFew says that they are looked up by their keys.
	partitions []int
	isFew      bool
	// origin names a sharded table that they come from.
	origin string

	// whole, unless nil, is run once. isLocal says that only the node can do that.
	whole   Node
	isLocal bool
	// nulls are columns that an outer join has left NULL in all its rows.
	nulls []int
	// isUnsteady says that running either again might give other rows.
	isUnsteady bool
}

// shardKey describes a column whose value tells the shard.
type shardKey struct {
	// rule is the same for two columns whose equal values are on the same shard.
	rule string
	// isPadded says that an outer join may have put NULLs in it, on any shard.
	isPadded bool
}

func plainKey(partitions int) shardKey { return shardKey{rule: strconv.Itoa(partitions)} }

// each applies an operator that treats every row by itself.
func (p placed) each(operator func(Node) Node) placed {
	if p.spread != nil {
		p.spread = operator(p.spread)
	}
	if p.whole != nil {
		p.whole = operator(p.whole)
	}
	return p
}

func (p placed) isMixed() bool { return p.spread != nil && p.whole != nil }

// apart returns the two kinds of rows that a mixed one has.
func (p placed) apart() (spread, whole placed) {
	spread = p
	spread.whole, spread.isLocal, spread.nulls = nil, false, nil
	return spread, placed{whole: p.whole, isLocal: p.isLocal, nulls: p.nulls}
}

// keepsTogether reports whether the rows that agree in some columns are all in one place.
func (p placed) keepsTogether(columns []int) bool {
	return p.spread == nil || p.whole == nil && slices.ContainsFunc(columns, func(column int) bool {
		key, ok := p.keys[column]
		return ok && !key.isPadded
	})
}

// only hides all columns but some. Elsewhere in the tree their numbers may stand for other rows' values.
func (p placed) only(columns []int) placed {
	p.keys, p.nulls = maps.Clone(p.keys), Common(p.nulls, columns)
	maps.DeleteFunc(p.keys, func(column int, _ shardKey) bool { return !slices.Contains(columns, column) })
	return p.each(func(n Node) Node { return hiding(n, columns) })
}

// place decides where a node of a portable tree runs.
func (s *splitter) place(n Node) placed {
	if s.isForView() {
		s.breakTies(n)
	} else if len(s.plan.Varying) > 0 {
		for _, slot := range ExprSlots(n) {
			*slot = s.folder.fold(*slot)
		}
	}
	p := s.placeOperator(n)
	p.isUnsteady = p.isUnsteady || !s.isForView() && isUnsteady(n)
	return p.only(n.Columns())
}

// isUnsteady reports whether a node may make different rows of the same input. In a view breakTies sees that none does.
func isUnsteady(node Node) bool {
	switch n := node.(type) {
	case *Limit:
		return n.Ties == CutTies
	case *Window:
		return true
	case *Aggregate:
		return slices.ContainsFunc(n.Calls, func(call aggfn.Call) bool { return call.Func.Lists })
	default:
		return slices.ContainsFunc(ExprSlots(n), func(e **expr.Expr) bool { return (*e).IsVolatile() })
	}
}

func (s *splitter) placeOperator(node Node) placed {
	rowByRow := func(input Node) Node { return over(node, input) }
	switch n := node.(type) {
	case *Scan:
		return s.placeScan(n)
	case *Filter:
		return s.place(n.Input).each(func(input Node) Node { return NewFilter(input, n.Conds...) })
	case *Barrier:
		return s.place(n.Input).each(func(input Node) Node { return &Barrier{OutputOf(input), input} })
	case *Project:
		return s.defining(s.place(n.Input).each(rowByRow), n.Defs)
	case *Expand:
		return s.place(n.Input).each(rowByRow)
	case *Sort:
		if s.isForView() {
			return s.place(n.Input)
		}
		return s.gather(s.place(n.Input)).each(rowByRow)
	case *Union:
		return united(n.Out, s.placeAll(n.Inputs)...)
	case *Join:
		return s.placeJoin(s.placeAll(n.Inputs), n.Classes, n.Conds)
	case *Outer:
		return s.placeOuter(n, s.settle(s.place(n.Left)), s.settle(s.place(n.Right)))
	case *Aggregate:
		return s.placeAggregate(n, s.place(n.Input))
	case *Limit:
		return s.placeLimit(n, s.place(n.Input))
	case *Window:
		return s.placeWindow(n, s.place(n.Input))
	case *Shared:
		return s.placeShared(n.Subplan)
	case *Recursive:
		return s.placeRecursion(n)
	default:
		return placed{whole: n}
	}
}

func (s *splitter) placeAll(nodes []Node) (all []placed) {
	for _, n := range nodes {
		all = append(all, s.place(n))
	}
	return all
}

func (s *splitter) placeScan(n *Scan) placed {
	rows, at := NewFilter(&Scan{Output{With(n.Out, n.Conds...)}, n.Table, n.Name, n.First, nil}, n.Conds...), s.placements(n.Table)
	if at.Place != AtShards || at.IsDealt && !s.mayDeal {
		return placed{whole: rows, isLocal: at.Place != Everywhere}
	}
	s.hasDealt = s.hasDealt || at.IsDealt
	p := placed{spread: rows, keys: map[int]shardKey{}, partitions: allPartitions(at.Partitions), origin: n.Name}
	for _, position := range at.Keys {
		p.keys[n.First+position] = plainKey(at.Partitions)
		p.origin = fmt.Sprintf("%s (sharded by %s)", n.Name, s.plan.Names[n.First+position])
	}
	for _, cond := range n.Conds {
		column, values := AllowedValues(cond)
		if _, isKey := p.keys[column]; values == nil || !isKey || !frame.ShardsAlike(s.plan.Types[column], values.Type) {
			continue
		}
		var holding []int
		for row := range values.Len() {
			holding = append(holding, frame.PartitionOf(values, row, at.Partitions))
		}
		p.partitions, p.isFew = Common(p.partitions, holding), true
	}
	return p
}

func allPartitions(n int) (all []int) {
	for partition := 1; partition <= n; partition++ {
		all = append(all, partition)
	}
	return all
}

// defining adds the keys and the NULLs that are among some new columns.
func (s *splitter) defining(p placed, defs []Def) placed {
	p.keys = maps.Clone(p.keys)
	for _, def := range defs {
		if isNullWith(def.Expr, p.nulls) {
			p.nulls = Merged(p.nulls, []int{def.Column})
		} else {
			p.nulls = Without(p.nulls, []int{def.Column})
		}
		if key, ok := s.keyOf(def.Expr, p.keys); ok && (def.Expr.Op != expr.OpColumn || frame.ShardsAlike(s.plan.Types[def.Expr.Index], s.plan.Types[def.Column])) {
			p.keys[def.Column] = key
		} else {
			delete(p.keys, def.Column)
		}
	}
	return p
}

// keyOf knows the expressions whose value still tells the shard: casts that lose nothing, and a subquery's identity.
func (s *splitter) keyOf(e *expr.Expr, keys map[int]shardKey) (key shardKey, ok bool) {
	switch {
	case e.Op == expr.OpColumn:
		key, ok = keys[e.Index]
	case e.Func == identityFunc:
		for i, arg := range e.Args {
			if key, ok := s.keyOf(arg, keys); ok && !key.isPadded {
				return shardKey{rule: fmt.Sprintf("%s in %d of %d", key.rule, i, len(e.Args))}, true
			}
		}
	case e.Op == expr.OpCall && e.Func.Notation == expr.Cast && len(e.Args) == 1 && e.Type.Mod == sqltype.NoMod:
		if from, to := e.Args[0].Type, e.Type; frame.ShardsAlike(from, to) && (from.Kind.IsInteger() || to.Kind == sqltype.Text || to.Kind == sqltype.Varchar) {
			return s.keyOf(e.Args[0], keys)
		}
	}
	return key, ok
}

// united puts rows end to end.
func united(columns []int, inputs ...placed) (all placed) {
	var spread, whole []Node
	for _, p := range inputs {
		p = p.only(columns)
		if all.isUnsteady = all.isUnsteady || p.isUnsteady; p.whole != nil {
			if whole = append(whole, p.whole); len(whole) == 1 {
				all.nulls = p.nulls
			}
			all.isLocal, all.nulls = all.isLocal || p.isLocal, Common(all.nulls, p.nulls)
		}
		if p.spread == nil {
			continue
		}
		if spread = append(spread, p.spread); len(spread) == 1 {
			all.keys, all.isFew = p.keys, true
		}
		for column, key := range all.keys {
			if other := p.keys[column]; other.rule == key.rule {
				all.keys[column] = shardKey{key.rule, key.isPadded || other.isPadded}
			} else {
				delete(all.keys, column)
			}
		}
		all.partitions, all.isFew, all.origin = Merged(all.partitions, p.partitions), all.isFew && p.isFew, cmp.Or(all.origin, p.origin)
	}
	if len(spread) > 0 {
		all.spread = &Union{Output{columns}, spread}
	}
	if len(whole) > 0 || len(spread) == 0 {
		all.whole = &Union{Output{columns}, whole}
	}
	return all.each(func(n Node) Node {
		if inputs := Inputs(n); len(inputs) == 1 {
			return inputs[0]
		}
		return n
	})
}

// placeShared sees to it that all readers find the same rows, in whichever part they are.
func (s *splitter) placeShared(subplan *Subplan) placed {
	p, ok := s.shared[subplan]
	if !ok {
		if p = s.place(subplan.Root); p.isUnsteady {
			p = s.gather(p)
		}
		p = s.settle(p).each(func(n Node) Node {
			if s.reads[n] {
				return n
			}
			return &Shared{OutputOf(n), &Subplan{n}}
		})
		s.shared[subplan] = p
	}
	return p
}

func (s *splitter) placeRecursion(n *Recursive) placed {
	base := s.gather(s.place(n.Base))
	s.recursions = append(s.recursions, n.Work)
	step := s.gather(s.place(n.Step))
	s.recursions = s.recursions[:len(s.recursions)-1]
	rows := &Recursive{Output{n.Work.Columns}, base.whole, step.whole, n.Work, n.Distinct}
	return placed{whole: rows, isLocal: base.isLocal || step.isLocal, isUnsteady: base.isUnsteady || step.isUnsteady}
}
