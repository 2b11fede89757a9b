package frame

import (
	"errors"
	"slices"

	"daybreak/internal/vec"
)

// ErrMovedInPart refuses an update that takes a row to another partition without all its values.
var ErrMovedInPart = errors.New("an update moves a row to another shard, and the source left out a large value of it")

// Check fails unless the changes can be spread over the partitions.
func (s Sharding) Check(c *Changes) error {
	for column, flags := range c.Unchanged {
		for row := 0; row < len(flags) && s.Partitions > 0; row++ {
			if flags[row] && (column == s.Column || row > 0 && c.isBefore(row-1) && s.partition(c, row-1) != s.partition(c, row)) {
				return ErrMovedInPart
			}
		}
	}
	return nil
}

func (s Sharding) partition(c *Changes, row int) int {
	return PartitionOf(c.Rows.Cols[s.Column], row, s.Partitions)
}

// Spread is the CopyRows or Changes of a sharded table, by partition. The zero value is ready, and keeps its buffers.
type Spread struct {
	whole Changes
	// rows lists those of each partition, from 1.
	rows [][]int32
	part Changes
}

// Reset takes an entry, which must last as long as its parts are used.
func (s *Spread) Reset(entry Entry, by Sharding) error {
	switch entry := entry.(type) {
	case *CopyRows:
		s.whole = Changes{Table: entry.Table, Rows: entry.Rows}
	case *Changes:
		if err := entry.check(); err != nil {
			return err
		}
		s.whole = *entry
	}
	c := &s.whole
	if by.Column >= len(c.Rows.Cols) {
		return errors.New("rows lack the column that their table is sharded by")
	}
	if err := c.checkColumns(); err != nil {
		return err
	}
	if err := by.Check(c); err != nil {
		return err
	}
	s.rows = vec.Resize(s.rows, by.Partitions)
	for i := range s.rows {
		s.rows[i] = s.rows[i][:0]
	}
	for row := range c.Rows.Len {
		first, end := 0, by.Partitions
		if len(c.Ops) == 0 || c.Ops[row] != Truncate {
			end = by.partition(c, row)
			first = end - 1
		}
		for i := first; i < end; i++ {
			s.rows[i] = append(s.rows[i], int32(row))
		}
	}
	return nil
}

// Part returns what goes on a partition, or nil. It is valid until the next call. An update that moves its row is a
// Delete in one part and an Insert in another, and a Truncate is in all.
func (s *Spread) Part(partition int) Entry {
	if partition > len(s.rows) || len(s.rows[partition-1]) == 0 {
		return nil
	}
	rows, whole, part := s.rows[partition-1], &s.whole, &s.part
	if part.Rows == nil || len(part.Rows.Cols) != len(whole.Rows.Cols) {
		part.Rows = new(vec.Batch)
	}
	part.Table, part.Rows.Len = whole.Table, len(rows)
	for column, v := range whole.Rows.Cols {
		part.Rows.Column(column).Gather(v, rows)
	}
	if len(whole.Ops) == 0 {
		return &CopyRows{Table: part.Table, Rows: part.Rows}
	}
	part.Ops, part.LSNs = vec.AppendGathered(part.Ops[:0], whole.Ops, rows), vec.AppendGathered(part.LSNs[:0], whole.LSNs, rows)
	part.Ordinals, part.Times = vec.AppendGathered(part.Ordinals[:0], whole.Ordinals, rows), vec.AppendGathered(part.Times[:0], whole.Times, rows)
	part.Unchanged = slices.Clone(whole.Unchanged)
	for column, flags := range part.Unchanged {
		part.Unchanged[column] = vec.AppendGathered(nil, flags, rows)
	}
	for i, row := range rows {
		switch {
		case whole.isBefore(int(row)) && (i+1 == len(rows) || rows[i+1] != row+1):
			part.Ops[i] = Delete
		case row > 0 && whole.isBefore(int(row-1)) && (i == 0 || rows[i-1] != row-1):
			part.Ops[i] = Insert
		}
	}
	return part
}
