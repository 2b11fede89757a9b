package engine

import (
	"slices"

	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Placement is a row of daybreak.shards: a partition on a node, or one that is on none.
type Placement struct {
	Partition          int
	Group, Node, State string
	// Local is nil unless the node is this one.
	Local *Condition
}

var shardColumns = slices.Concat(columnsOf(sqltype.Int4, "partition"), columnsOf(sqltype.Text, "cluster", "node", "state"),
	columnsOf(sqltype.Int8, "rows", "bytes"), columnsOf(sqltype.Float8, "lag_seconds"))

func (s *State) describeShards() (rows [][]vec.Value) {
	if s.engine.placements == nil {
		return nil
	}
	for _, p := range s.engine.placements() {
		figures := []vec.Value{vec.Null, vec.Null, vec.Null}
		if c := p.Local; c != nil && c.IsCurrent {
			figures = []vec.Value{{Int: c.Rows}, {Int: c.Bytes}, vec.FloatValue(max(c.Lag, 0).Seconds())}
		}
		rows = append(rows, append([]vec.Value{{Int: int64(p.Partition)}, textValue(p.Group), textValue(p.Node), textValue(p.State)}, figures...))
	}
	return rows
}
