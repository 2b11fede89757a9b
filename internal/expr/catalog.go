package expr

import "daybreak/internal/sqltype"

// Catalog answers the functions that ask about the database's objects, as one session sees them.
// A class of objects is told by the kind that refers to them, such as sqltype.RegClass.
type Catalog interface {
	// Find returns the OID of what a name means.
	Find(class sqltype.Kind, name string) (uint32, error)
	// Name returns an object's name, with its schema unless it is visible without.
	Name(class sqltype.Kind, oid uint32) (name string, visible, ok bool)
	// FormatType spells a type with its modifier, if one is given.
	FormatType(oid uint32, mod *int32) string
	// Fact returns a text about an object, or about one of its columns, counted from 1.
	Fact(fact Fact, oid uint32, column int) (text string, ok bool)
	// Shorten takes out of an expression the schemas that the search path makes needless.
	Shorten(expression string) string
	// Size returns what a relation holds of its own, or -1 for both if that is on the shards of a cluster.
	Size(oid uint32) (rows, bytes int64)
	// Ancestors returns a partition or a partitioned table, and then all that it is a partition of.
	Ancestors(oid uint32) []uint32
	// Schemas returns those of the search path that exist.
	Schemas() []string
}

// WholeDatabase stands for all relations together, in a question of size.
const WholeDatabase = 1

// Fact is something that can be asked of an object.
type Fact uint8

// Each is the answer of one of PostgreSQL's functions, such as pg_get_viewdef.
const (
	Comment Fact = iota
	ViewDefinition
	IndexDefinition
	ConstraintDefinition
	PartitionKey
	FunctionArguments
	FunctionResult
)
