// Package frame defines what travels in the change log, and its bytes.
package frame

import (
	"fmt"

	"daybreak/internal/vec"
)

// LSN is a position in the source's write-ahead log.
type LSN uint64

func (l LSN) String() string { return fmt.Sprintf("%X/%X", uint32(l>>32), uint32(l)) }

// Entry is one of *Table, *CopyRows, *CopyEnd, *Changes, *Catalog, Extents and *Mark.
//
// A table's life is: its Table, any number of CopyRows, a CopyEnd, and then a Catalog that refers to it, until one
// no longer does. Its Changes may come any time after its Table, and apply after its CopyEnd. A table that no
// vouched Catalog has referred to is abandoned when its epoch ends, or when a vouched Catalog discards it.
type Entry interface{ entry() }

func (*Table) entry()    {}
func (*CopyRows) entry() {}
func (*CopyEnd) entry()  {}
func (*Changes) entry()  {}
func (*Catalog) entry()  {}
func (Extents) entry()   {}
func (*Mark) entry()     {}

// RowsOf returns the table of CopyRows or Changes, and false for any other entry.
func RowsOf(entry Entry) (TableID, bool) {
	switch entry := entry.(type) {
	case *CopyRows:
		return entry.Table, true
	case *Changes:
		return entry.Table, true
	}
	return 0, false
}

// CopyRows is a part of a table's copy. The parts have no order.
type CopyRows struct {
	Table TableID
	Rows  *vec.Batch
}

// CopyEnd follows the last part of a table's copy.
type CopyEnd struct {
	Table TableID
}

// Op is what a row of Changes does.
type Op uint8

// Columns that an operation does not need are NULL.
const (
	Insert   Op = 'I' // Adds the row.
	Update   Op = 'U' // Replaces the row that has the same key or, directly after a Before, the row which that names.
	Before   Op = 'B' // Names a row by its key, for the Update that follows in the same Changes.
	Delete   Op = 'D' // Removes the row with this key.
	Truncate Op = 'T' // Removes every row.
)

// Changes is what a run of transactions did to one table, in order. Every slice has an element for each row.
type Changes struct {
	Table TableID
	Ops   []Op
	// LSNs are those of the commit records, and Ordinals count the changes within a transaction.
	LSNs     []LSN
	Ordinals []uint64
	// Times are those of the commits, as timestamptz.
	Times []int64
	// Rows has all of the table's columns.
	Rows *vec.Batch
	// Unchanged is empty, or has for each column either nothing or a flag for each row. A flag says that an Update
	// kept a large value that the source did not send.
	Unchanged [][]bool
}

// Extents stands on partition 0 for the entries of the other partitions' frames, up to a count of each.
type Extents []Extent

// Extent says that the first Frames frames of an epoch on a partition are durable. Frame n is not before Start + n.
type Extent struct {
	Partition int
	Start     int64
	Frames    uint64
}

// MaxPartitions is the most that a table is spread over.
const MaxPartitions = 1024

// Mark vouches for every entry of its epoch that precedes it: together they are the source's state at LSN.
type Mark struct {
	// Generation rises when the source's history breaks, so that LSNs before and after cannot be compared.
	Generation uint32
	// LSN is past every commit record that the mark vouches for, and not past the start of any other.
	LSN LSN
	// Last is the commit record of the last transaction that the source had sent, by which capture knows it again.
	Last LSN
	// Time is the source's clock, as a timestamptz, at which this state was current.
	Time int64
	// Barriers answers requests: everything committed before they were made is vouched for.
	Barriers []Barrier
}

// Barrier identifies a reader's request to be told when it has caught up. Its answer covers lower numbers too.
type Barrier struct {
	Reader, Number uint64
}
