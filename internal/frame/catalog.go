package frame

import "daybreak/internal/sqltype"

// TableID names one copy of one of the source's tables. A new copy gets an ID that the log has never used.
type TableID uint64

// Table is the shape of the rows that travel under an ID. It never changes.
type Table struct {
	ID      TableID
	Columns []Column
	// Key lists the columns that identify a row in updates and deletes. Without one the table is a multiset,
	// and all columns do.
	Key []int
	// Shard says which partitions have its rows. Each Before and Delete has a value in that column.
	Shard Sharding `json:",omitzero"`
	// From, unless nil, says that it starts with the rows of another table, and replaces that.
	From *Derivation `json:",omitempty"`
	// Supersedes, unless 0, is the older copy that it is made to replace. A reader short of memory may drop that early.
	Supersedes TableID `json:",omitempty"`
	// Names are those of a copy as it begins, since no catalog has it until it ends.
	Names Names `json:",omitempty"`
}

// Derivation follows a change of columns without a copy. In place of one the table has a single row, with the values
// that the added columns have in all the old table's rows. It takes effect with the first catalog that names it, or a
// table that stems from it, after the last changes to the old table.
type Derivation struct {
	Table TableID
	// Kept has for each column the old table's that it continues, or -1 if it was added.
	Kept []int
}

// Types returns the type of each column.
func (t *Table) Types() []sqltype.Type {
	types := make([]sqltype.Type, len(t.Columns))
	for i, column := range t.Columns {
		types[i] = column.Type
	}
	return types
}

// Column is a column of a table or relation.
type Column struct {
	Name string
	Type sqltype.Type
}

// Catalog is what the source's names mean at a mark.
type Catalog struct {
	// Database is the source's name, and Collation its default.
	Database  string
	Collation sqltype.Collation
	// Partitions is the number of those, after partition 0, that every sharded relation is spread over.
	Partitions int `json:",omitempty"`
	// Relations may not be changed by a reader.
	Relations []Relation
	// Views are the source's own. TimeZone is its default, and is known if one of them is materialized.
	Views    []View `json:",omitempty"`
	TimeZone string `json:",omitempty"`
	// Discarded lists the tables whose copies were given up since the last catalog. None will ever refer to them.
	Discarded []TableID
	// State is what capture needs to resume. It means nothing to a reader.
	State []byte
}

// View is one of the source's views. Its rows do not travel.
type View struct {
	Schema, Name string
	Materialized bool
	// Columns have only the kinds of their types.
	Columns []Column
	// Definition is its query, with every relation's schema. It is empty while a lock keeps it from being read.
	Definition string
	// Unfollowed names a relation that it reads and that is left out, if there is one.
	Unfollowed string
	// Reads names the relations in its query, as schema.name.
	Reads []string `json:",omitempty"`
	// Transformed names a relation that it reads and that transform rules have changed. It then has no Definition.
	Transformed string `json:",omitempty"`
	// Stamp tells capture whether the definition still holds.
	Stamp   string
	Details Details `json:",omitzero"`
}

// Relation is something that a query can name.
type Relation struct {
	Schema, Name string
	Columns      []Column
	// PrimaryKey lists the columns of its primary key, on which the others depend in a GROUP BY.
	PrimaryKey []int
	// Absent lists the columns that it has on the source and not here.
	Absent  []AbsentColumn `json:",omitempty"`
	Details Details        `json:",omitzero"`
	// Rules, unless empty, stands for the transform rules that have made it what it is.
	Rules string `json:",omitempty"`
	// ShardedBy names the column by which all its rows, its descendants' too, are spread. If it is empty, none are.
	ShardedBy string `json:",omitempty"`
	// Own holds the relation's own rows. It is 0 for a partitioned table, which has none.
	Own TableID
	// Descendants hold the rows of its partitions or heirs, at any depth. Their columns match by name.
	Descendants []TableID
	// Copying says that its first copy is not complete. A statement on it waits.
	Copying bool
	// Problem says why it is not followed, and Remedy what would change that. A statement on it fails.
	Problem, Remedy string
}

// AbsentColumn says why a column is not followed, and what would change that. A statement that names it fails.
type AbsentColumn struct{ Name, Problem, Remedy string }

// Unreadable returns the relation without its rows, for a reason.
func (r Relation) Unreadable(problem, remedy string) Relation {
	r.Own, r.Descendants, r.ShardedBy, r.Copying, r.Problem, r.Remedy = 0, nil, "", false, problem, remedy
	return r
}
