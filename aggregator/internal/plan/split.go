package plan

import (
	"cmp"
	"slices"

	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/sqlstate"
)

// A plan over sharded tables is split into parts, each a bound plan that reads earlier ones as tables. The split
// depends on no table's rows, so every node that binds a statement under the same catalog comes to the same.

// Place is where a table's rows are.
type Place uint8

// The node is the one that a statement is put to.
const (
	Everywhere Place = iota // The node and each shard have them all.
	AtNode                  // Only the node has them.
	AtShards                // Each shard has a share.
)

// Placement is a Place, and for AtShards, the rule that gives each row its shard.
type Placement struct {
	Place      Place
	Partitions int
	// Keys lists the columns from each of which frame.PartitionOf tells it.
	Keys []int
	// IsDealt says that a view stays on the shards only thanks to deal. The node merges it for a plan that needs that.
	IsDealt bool
}

// Placements has that of each table.
type Placements func(frame.TableID) Placement

// Division is a plan that is split into parts. Top is the last, which the node runs.
type Division struct {
	Top   *Plan
	Parts []*Part
}

// Part is run either by the node, or by each of some shards. Its rows are all of theirs.
type Part struct {
	*Plan
	// ID is that under which later parts read it.
	ID         frame.TableID
	AtShards   bool
	Partitions []int
}

// firstPartID is above the IDs of the source's tables, and below those of the aggregator's own.
const firstPartID = 1 << 61

// Part returns the one that has an ID, or nil.
func (s *Division) Part(id frame.TableID) *Part {
	if at := id - firstPartID; at < frame.TableID(len(s.Parts)) {
		return s.Parts[at]
	}
	return nil
}

// splitter turns an optimized tree back into bound ones. The first error sticks, and they are then worthless.
type splitter struct {
	*optimizer
	placements Placements
	// folder is nil for a view. For a query it makes constants of what only the node's session knows.
	folder *optimizer
	parts  []*Part
	// reads has the nodes that read a part and do nothing else.
	reads  map[Node]bool
	shared map[*Subplan]placed
	// recursions are those whose step is being placed.
	recursions []*Work
	// See splitting for these.
	mayDeal, hasDealt bool
}

func (p *Plan) splitter(env *expr.Env, placements Placements) *splitter {
	s := &splitter{optimizer: p.optimizer(env, nil), placements: placements, reads: map[Node]bool{}, shared: map[*Subplan]placed{}}
	s.isPortable = true
	s.optimize(p.Root)
	return s
}

// Split divides a query between the node and the shards, or refuses it if it would need a shuffle.
func (p *Plan) Split(env *expr.Env, placements Placements) (*Division, error) {
	return splitting(p, env, placements, func(s *splitter) *Division {
		s.folder = p.optimizer(env, new(Estimator))
		split := s.finish(s.gather(s.place(s.plan.Root)).whole)
		s.err = cmp.Or(s.folder.err, s.err)
		return split
	})
}

func (s *splitter) isForView() bool { return s.folder == nil }

func (s *splitter) finish(top Node) *Division {
	for _, part := range s.parts {
		part.Plan = s.plan.rooted(part.Root, part.Result)
	}
	split := &Division{s.plan.rooted(top, s.plan.Result), s.parts}
	split.Top.Columns = s.plan.Columns
	return split
}

// rooted returns a bound plan for another tree over the same columns.
func (p *Plan) rooted(root Node, result []int) *Plan {
	p = new(*p)
	p.Root, p.Result, p.Columns, p.Tables, p.Types, p.isNested = root, result, nil, nil, slices.Clip(p.Types), true
	for _, column := range result {
		p.Columns = append(p.Columns, frame.Column{Type: p.Types[column]})
	}
	Walk(root, func(n Node) {
		if scan, ok := n.(*Scan); ok && !slices.Contains(p.Tables, scan.Table) {
			p.Tables = append(p.Tables, scan.Table)
		}
	})
	return p
}

// cut makes a part of some columns of a node, and returns the node that reads it.
func (s *splitter) cut(part *Part, n Node, columns []int) Node {
	if len(columns) == 0 { // Rows cannot travel without any.
		columns = []int{s.plan.NewColumn(Bigint(0).Type).Index}
		return hiding(s.cut(part, ProjectOnly(n, []Def{{columns[0], Bigint(0)}}), columns), nil)
	}
	part.Plan, part.ID = &Plan{Root: n, Result: columns}, firstPartID+frame.TableID(len(s.parts))
	s.parts = append(s.parts, part)
	scan := &Scan{Table: part.ID, Name: part.name(), First: len(s.plan.Types)}
	var defs []Def
	for i, column := range columns {
		read := s.plan.NewColumn(s.plan.Types[column])
		if scan.Out = append(scan.Out, read.Index); slices.Index(columns, column) == i {
			defs = append(defs, Def{column, read})
		}
	}
	reader := ProjectOnly(scan, defs)
	s.reads[reader] = true
	return reader
}

// hiding returns a node that yields only some of another's columns, also once it is optimized.
func hiding(n Node, columns []int) Node {
	if len(Without(n.Columns(), columns)) == 0 {
		return n
	}
	return &Project{Output: Output{columns}, Input: n}
}

// gather brings all of a node's rows to the node that was asked.
func (s *splitter) gather(p placed) placed {
	if p.spread == nil {
		return p
	}
	all := s.cut(&Part{AtShards: true, Partitions: p.partitions}, p.spread, Merged(p.spread.Columns()))
	if p.whole != nil {
		all = &Union{OutputOf(all), []Node{all, p.whole}}
	}
	return placed{whole: all, isLocal: true, isUnsteady: p.isUnsteady, origin: p.origin}
}

// settle has the node compute, once, the rows that a shard could not, or that might differ a second time. They can then
// be read anywhere, and a join knows their number.
func (s *splitter) settle(p placed) placed {
	if p.whole == nil || !p.isLocal && !p.isUnsteady || s.isInRecursion(p.whole) {
		return p
	}
	if !s.isSettled(p.whole) {
		p.whole = s.cut(new(Part), p.whole, Merged(p.whole.Columns()))
	}
	p.isLocal, p.isUnsteady = true, p.isUnsteady && p.spread != nil
	return p
}

func (s *splitter) isSettled(n Node) bool {
	return s.reads[n] && !s.parts[n.(*Project).Input.(*Scan).Table-firstPartID].AtShards
}

func (s *splitter) isInRecursion(n Node) bool {
	return slices.ContainsFunc(s.recursions, func(work *Work) bool { return ReadsWork(n, work) })
}

// beside returns settled rows for joining to those of the shards. What only the node has is sent to them.
func (s *splitter) beside(p, spread placed) Node {
	switch {
	case s.isInRecursion(p.whole):
		s.refuse("each round of a recursion is joined to %s", spread.origin)
	case p.isLocal && s.isForView():
		s.refuse("rows that are merged from all shards are joined to %s, and would have to go back to the shards at each change", spread.origin)
	}
	return p.whole
}

func (s *splitter) refuse(reason string, args ...any) { s.fail(NeedsShuffle(reason, args...)) }

// NeedsShuffle is the error for what would move rows between shards.
func NeedsShuffle(reason string, args ...any) error {
	return sqlstate.FeatureNotSupported.Errorf("this would need a shuffle between shards, which is not supported: "+reason, args...).
		WithHint("Join and partition by the shard column, or look rows up by it. Otherwise run the query in ClickHouse, which daybreak sink keeps current.")
}
