package sink

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/ch-go"

	"daybreak/internal/digest"
	"daybreak/internal/frame"
	"daybreak/internal/sqltype"
)

// table is one of the log's tables, and the stored table that has its rows. Its exported fields are saved.
type table struct {
	Stored  string
	Names   frame.Names
	Columns []*column
	// Key lists the columns that identify a row, if any do. Sort lists those that the user has it sorted by.
	Key, Sort []int
	// Copy is the ID of the copy that it stems from.
	Copy frame.TableID
	// Part, unless 0, is the ID with which its history last went on in another stored table.
	Part frame.TableID `json:",omitempty"`
	// Dropped lists the stored columns that are no longer the source's.
	Dropped []string `json:",omitempty"`
	// Lacking says that its rows cannot be had from the log. It takes no changes, and a new copy is asked for.
	Lacking bool `json:",omitempty"`

	// history is nil unless its changes are kept.
	history *history
	// exists says that Stored has been created. reached is then the highest version that it had, or nil if that is not known.
	exists  bool
	reached *version
	// pending are the rows that await the next write, and unchanged has, by their numbers, the columns that they lack.
	pending   *block
	unchanged map[int][]int
	encoders  []encoder
	// isDraft says that it is to take over from another, and has only the row with the values of the added columns.
	isDraft bool
	// copiedRows counts those of its copy.
	copiedRows uint64
}

// newColumns names the stored columns after the table that brings them, so that no name is used twice.
func newColumns(shape *frame.Table) (columns []*column) {
	for i, c := range shape.Columns {
		stored := fmt.Sprint("_", i)
		if shape.From != nil {
			stored = fmt.Sprintf("_%x_%d", shape.ID, i)
		}
		columns = append(columns, &column{Column: frame.Column{Name: c.Name, Type: c.Type}, Stored: stored, InKey: slices.Contains(shape.Key, i)})
	}
	return columns
}

func (t *table) find(name string) int {
	return slices.IndexFunc(t.Columns, func(c *column) bool { return c.Name == name })
}

// sortBy returns the numbers of the named columns that the table has.
func (t *table) sortBy(names []string) (columns []int) {
	for _, name := range names {
		if c := t.find(name); c >= 0 && !slices.Contains(columns, c) {
			columns = append(columns, c)
		}
	}
	return columns
}

// identity lists the columns by which a change names a row.
func (t *table) identity() (columns []int) {
	if len(t.Key) > 0 {
		return t.Key
	}
	for c := range t.Columns {
		columns = append(columns, c)
	}
	return columns
}

// canMove reports whether a row's place in the stored table depends on more than its key.
func (t *table) canMove() bool {
	return len(t.Key) == 0 || slices.ContainsFunc(t.Sort, func(c int) bool { return !slices.Contains(t.Key, c) })
}

// fieldNames returns those of some columns, once each.
func (t *table) fieldNames(columns []int) (names []string) {
	for _, c := range columns {
		for _, f := range t.Columns[c].fields() {
			if !slices.Contains(names, f.name) {
				names = append(names, f.name)
			}
		}
	}
	return names
}

// order is the stored table's sorting key, under which a later version replaces an earlier.
func (t *table) order() []string {
	order := t.fieldNames(slices.Concat(t.Sort, t.Key))
	if len(t.Key) == 0 {
		order = append(order, "_id")
	}
	return order
}

func (t *table) fields() []field {
	fields := []field{{"_op", byteType}, {"_version", versionType}}
	if len(t.Key) == 0 {
		fields = append(fields, field{"_id", versionType})
	}
	return append(fields, fieldsOf(t.Columns)...)
}

func fieldsOf(columns []*column) (fields []field) {
	for _, c := range columns {
		fields = append(fields, c.fields()...)
	}
	return fields
}

func declare(fields []field) (declarations []string) {
	for _, f := range fields {
		declarations = append(declarations, f.name+" "+f.String())
	}
	return declarations
}

func (t *table) create(ctx context.Context, db *server) error {
	if t.exists {
		return nil
	}
	declarations := append(declare(t.fields()), "INDEX by_version _version TYPE minmax")
	if len(t.Key) > 0 && t.canMove() {
		// Rows are looked up by their key, which does not lead the order.
		if c := t.Columns[t.Key[0]]; c.Type.Kind.IsInteger() || c.Type.Kind.IsText() || c.Type.Kind == sqltype.UUID {
			declarations = append(declarations, "INDEX by_key "+c.Stored+" TYPE bloom_filter(0.001) GRANULARITY 1")
		}
	}
	err := db.exec(ctx, db.createTable(t.Stored, declarations, t.order()))
	t.exists = err == nil
	return err
}

// renew gives the table an empty stored one, of a name that no earlier attempt can have used.
func (t *table) renew() {
	t.Stored, t.Dropped, t.exists, t.reached = storedPrefix+digest.Hex(rand.Text()), nil, false, new(version)
}

// resort moves the rows, inside ClickHouse, to a stored table with another order. None may be pending.
func (t *table) resort(ctx context.Context, db *server, sort []int) error {
	old := t.Stored
	t.renew()
	t.Sort, t.reached = sort, nil
	if err := t.create(ctx, db); err != nil {
		return err
	}
	var names []string
	for _, f := range t.fields() {
		names = append(names, f.name)
	}
	move := fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s FINAL", db.qualified(t.Stored), strings.Join(names, ", "), db.qualified(old))
	return db.run(ctx, ch.Query{Body: move}, 24*time.Hour) // An insert may report no progress.
}

// recheck finds out whether the values that did not fit are still there.
func (t *table) recheck(ctx context.Context, db *server) error {
	for _, c := range t.Columns {
		if c.Unfit {
			found, err := db.texts(ctx, 1, fmt.Sprintf("SELECT '' FROM %s FINAL WHERE %s AND %s NOT IN ('', '%s') LIMIT 1", db.qualified(t.Stored), isLive, c.shadow(), nullArray))
			if err != nil {
				return err
			}
			c.Unfit = len(found) > 0
		}
	}
	return nil
}
