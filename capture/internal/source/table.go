package source

import (
	"slices"

	"daybreak/internal/frame"
	"daybreak/internal/rewrite"
	"daybreak/internal/sqltype"
)

// Table is a table of the source. Only its names and relatives are filled in unless it is Selected.
type Table struct {
	OID          uint32
	Schema, Name string
	Selected     bool
	// Partitioned says that it has no rows of its own.
	Partitioned bool
	Columns     []Column
	// Absent are the generated columns that it is followed without. They are not among Columns.
	Absent []frame.AbsentColumn
	// Plan, unless nil, is what the transform rules make of it.
	Plan *rewrite.Plan
	// Shard is in terms of Shape. Unshardable says why it is zero though the table is to be sharded.
	Shard       frame.Sharding
	Unshardable Obstacle
	// Collation is the database's.
	Collation  sqltype.Collation
	PrimaryKey []int
	Details    frame.Details
	// Key identifies a row. It is empty for a multiset.
	Key []int
	// Filtered says that its entry in the publication hides rows or columns.
	Filtered bool
	// Obstacle keeps it from being published, whatever the role's rights.
	Obstacle Obstacle
	// EstimatedRows and EstimatedBytes are the planner's.
	EstimatedRows, EstimatedBytes int64
	Stamp                         Stamp

	// owned and readable are the role's rights, and guarded says that row-level security applies to the role.
	owned, readable, guarded bool
	owner                    string
	parents, children        []*Table
	ofExtension              bool
	kind, persistence        string
	identity                 string
	// placed lists the versions of the catalog's rows that hold its name and its parents.
	placed string
	// identityKey and primaryKey are attribute numbers. keyConstraint is the OID of the primary key.
	identityKey, primaryKey []int16
	keyConstraint           uint32
	printed                 Printed
}

// Column is a column of a table.
type Column struct {
	frame.Column
	Wire Wire
	// DeclaredType and DeclaredMod are those by which the stream describes it.
	DeclaredType uint32
	DeclaredMod  int32
	// Identity says that it is part of the replica identity.
	Identity bool
	// Generated is the expression of a generated column. Computed is the same, if the stream leaves the column out.
	Generated, Computed string
	// Missing is the text of its value in the rows that are older than it, or nil for NULL.
	Missing *string

	number int16
	xmin   uint32
	// labels are those of its type, if that is an enum.
	labels []label
	// alterable says that ALTER TYPE can change how its values print, and structure hashes how they do now.
	alterable bool
	structure uint64
	// nondeterministic says that its collation holds different strings to be equal.
	nondeterministic bool
}

// Obstacle says why a table is not followed, and what would change that. The zero value is none.
type Obstacle struct{ Problem, Remedy string }

func (t *Table) String() string { return t.Schema + "." + t.Name }

// SQL returns the table's quoted name.
func (t *Table) SQL() string { return Quote(t.Schema, t.Name) }

// Published reports whether the publication lists the table.
func (t *Table) Published() bool { return t.Stamp.Membership != 0 }

// Family returns the table, then each of its partitions and heirs, at any depth, once.
func (t *Table) Family() []*Table {
	family, listed := []*Table{t}, map[*Table]bool{}
	for i := 0; i < len(family); i++ {
		for _, child := range family[i].children {
			if !listed[child] {
				family, listed[child] = append(family, child), true
			}
		}
	}
	return family
}

// Names returns its own, and those of its ancestors.
func (t *Table) Names() frame.Names {
	names := frame.Names{{Schema: t.Schema, Name: t.Name}}
	for _, parent := range t.parents {
		names = append(names, parent.Names()...)
	}
	return names
}

// NeedsText reports whether the stream must be in text form to carry the table.
func (t *Table) NeedsText() bool {
	return slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Wire == TextOnly && c.Computed == "" })
}

// FullIdentity is the statement that makes the source send whole old rows.
func (t *Table) FullIdentity() string { return "ALTER TABLE " + t.SQL() + " REPLICA IDENTITY FULL" }

// positions turns attribute numbers into indexes of Columns.
func (t *Table) positions(numbers []int16) (positions []int) {
	for _, number := range numbers {
		positions = append(positions, slices.IndexFunc(t.Columns, func(c Column) bool { return c.number == number }))
	}
	return positions
}

// finish derives the keys, the obstacle and the stamp from what was read.
func (t *Table) finish(ts types, version int) {
	t.PrimaryKey, t.Key = t.positions(t.primaryKey), t.positions(t.identityKey)
	full := t.Whole()
	for i := range t.Columns {
		t.Columns[i].Identity = full || slices.Contains(t.Key, i)
	}
	if full && !slices.ContainsFunc(t.PrimaryKey, func(c int) bool { return t.Columns[c].Computed != "" }) {
		t.Key = t.PrimaryKey
	}
	t.Obstacle = t.obstacle(version)
	t.stamp(ts)
}

func (t *Table) obstacle(version int) Obstacle {
	exclude := "leave it out with --exclude-tables"
	switch {
	case t.Partitioned:
		return Obstacle{}
	case t.kind == "f":
		return Obstacle{"it is a foreign table, whose changes are not in the source's WAL", exclude}
	case t.persistence == "u":
		return Obstacle{"it is unlogged, so its changes are not in the source's WAL", "ALTER TABLE " + t.SQL() + " SET LOGGED"}
	case t.identity != "f" && len(t.Key) == 0 && len(t.PrimaryKey) > 0:
		return Obstacle{"its replica identity is not set to its primary key", "ALTER TABLE " + t.SQL() + " REPLICA IDENTITY DEFAULT"}
	case t.identity != "f" && len(t.Key) == 0:
		return Obstacle{"it has no usable replica identity, such as a primary key that is not deferrable", t.FullIdentity()}
	}
	for _, c := range t.Columns {
		switch {
		case c.nondeterministic:
			return Obstacle{"its column " + Quote(c.Name) + " has a nondeterministic collation, which is not supported", exclude}
		case c.Computed == "" || !c.Identity:
		case version >= 18: // Publishing it would make updates fail.
			return Obstacle{"its replica identity includes the virtual column " + Quote(c.Name),
				"give it a primary key, and ALTER TABLE " + t.SQL() + " REPLICA IDENTITY DEFAULT"}
		case t.identity != "f":
			return Obstacle{"its key includes the generated column " + Quote(c.Name) + ", which the source does not send", t.FullIdentity()}
		}
	}
	return Obstacle{}
}
