package source

import (
	"fmt"
	"slices"
	"strings"

	"daybreak/internal/frame"
)

// Parents returns the tables that it is a partition or an heir of.
func (t *Table) Parents() []*Table { return t.parents }

func (t *Table) shapeColumn(name string) int {
	return slices.IndexFunc(t.Shape(), func(c frame.Column) bool { return c.Name == name })
}

// HasColumn reports whether it has a column of that name, before or after the transform rules.
func (t *Table) HasColumn(name string) bool {
	return t.shapeColumn(name) >= 0 || slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Name == name })
}

// ColumnIdentities has for each column of Shape a number that stays with it through renames.
func (t *Table) ColumnIdentities() (identities []uint64) {
	if t.Plan != nil {
		return t.Plan.Lineage.Columns
	}
	for _, c := range t.Columns {
		identities = append(identities, uint64(c.number))
	}
	return identities
}

// ShardColumns names those of Shape that it can be sharded by, its key's first. For a parent, all its family can.
func (t *Table) ShardColumns() (names []string) {
	shape, family := t.Shape(), t.Family()
	order := slices.Clone(t.ShapeKey())
	for i := range shape {
		order = append(order, i)
	}
	for _, i := range order {
		name := shape[i].Name
		if !slices.Contains(names, name) && !slices.ContainsFunc(family, func(member *Table) bool { return member.Selected && member.unshardable(name) != "" }) {
			names = append(names, name)
		}
	}
	return names
}

const outsideIdentity = "the source does not send its old value with a change, since it is not in the replica identity"

// unshardable says why a column of Shape cannot choose a row's partition, or returns "".
func (t *Table) unshardable(name string) string {
	switch at := t.shapeColumn(name); {
	case at < 0 && t.HasColumn(name):
		return "the transform rules drop or rename that column"
	case at < 0:
		return "it has no such column"
	case !frame.CanShardBy(t.Shape()[at].Type):
		return fmt.Sprintf("equal values of the type %s can have different bytes", t.Shape()[at].Type)
	case !t.Whole() && !t.Partitioned && !slices.Contains(t.ShapeKey(), at):
		return outsideIdentity
	}
	return ""
}

// ShardBy sets Shard, or else Unshardable.
func (t *Table) ShardBy(column string, partitions int) {
	why := t.unshardable(column)
	if why == "" {
		t.Shard = frame.Sharding{Column: t.shapeColumn(column), Partitions: partitions}
		return
	}
	remedy := "leave it out of --shard"
	if others := t.ShardColumns(); len(others) > 0 {
		remedy = "give --shard one of its columns " + strings.Join(others, ", ")
	}
	if why == outsideIdentity {
		remedy += "; or make a unique index with that column its replica identity; or " + t.FullIdentity()
	}
	t.Unshardable = Obstacle{fmt.Sprintf("it cannot be sharded by %s: %s", Quote(column), why), remedy}
}

// ShardColumn names the column that it is sharded by, or is empty.
func (t *Table) ShardColumn() string {
	if t.Shard.Partitions == 0 {
		return ""
	}
	return t.Shape()[t.Shard.Column].Name
}

// IsShardedOutsideKey reports whether a change can move a row to another partition and leave its key as it is.
func (t *Table) IsShardedOutsideKey() bool {
	return t.Shard.Partitions > 0 && len(t.ShapeKey()) > 0 && !slices.Contains(t.ShapeKey(), t.Shard.Column)
}
