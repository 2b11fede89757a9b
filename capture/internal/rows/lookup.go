package rows

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"daybreak/capture/internal/pgoutput"
	"daybreak/capture/internal/source"
)

// MayMoveInPart reports whether a message is an update that may take its row to another shard, and lacks large values.
// With anyKey, any change of the row's key counts as a move.
func (c *Changes) MayMoveInPart(m *pgoutput.Message, described *pgoutput.Relation, anyKey bool) bool {
	t := c.table
	if t.Shard.Partitions < 2 || m.Kind != pgoutput.Update || len(m.Old) == 0 || t.Whole() || !c.understands(described) ||
		len(m.Old) != len(described.Columns) || len(m.New) != len(m.Old) {
		return false
	}
	moves, lacks := false, false
	for i := range c.sent {
		column := &c.sent[i]
		moves = moves || column.key && (anyKey || t.Plan != nil || column.index == t.Shard.Column) && column.isChangedBy(m)
		lacks = lacks || column.isUnsent(m)
	}
	return moves && lacks
}

func (c *sentColumn) isChangedBy(m *pgoutput.Message) bool {
	was, is := c.in(m.Old), c.in(m.New)
	return is.Format != pgoutput.Unchanged && (is.Format != was.Format || !bytes.Equal(was.Data, is.Data))
}

func (c *sentColumn) isUnsent(m *pgoutput.Message) bool {
	return c.in(m.New).Format == pgoutput.Unchanged && c.in(m.Old).Format == pgoutput.Null
}

// lookupLimits keep a migration or a slow plan from holding up the stream.
const lookupLimits = "select set_config('lock_timeout', '50ms', true), set_config('statement_timeout', '5s', true)"

// Complete reads from the source the values that such an update lacks, and puts them into it. That works only while
// the row is as the transaction xid left it, and the columns have the names that the catalog had for them.
//
// They are those that the transaction left under the key. If it went on to change them, they come a change early. If it
// gave the key to another row, they are that one's, until the change that takes the key away is completed too.
func (c *Changes) Complete(ctx context.Context, conn *pgconn.PgConn, m *pgoutput.Message, xid uint32) error {
	var unsent []*pgoutput.Value
	var list []string
	var values [][]byte
	var types []uint32
	var formats []int16
	conditions := []string{"xmin = $1::xid", "tableoid = " + fmt.Sprint(c.table.OID)}
	bind := func(value pgoutput.Value, oid uint32) string {
		format := int16(0)
		if value.Format == pgoutput.Binary {
			format = 1
		}
		values, types, formats = append(values, value.Data), append(types, oid), append(formats, format)
		return "$" + strconv.Itoa(len(values))
	}
	text := func(s string) string { return bind(pgoutput.Value{Data: []byte(s)}, 0) }
	text(fmt.Sprint(xid))
	numbers := c.table.Numbers()
	for i := range c.sent {
		column := &c.sent[i]
		name, value := c.table.Columns[column.index].Name, column.in(m.New)
		switch {
		case column.isUnsent(m):
			unsent, list = append(unsent, value), append(list, source.Quote(name))
		case column.key && column.position != source.Absent:
			if value.Format == pgoutput.Unchanged {
				value = column.in(m.Old)
			}
			conditions = append(conditions, source.Quote(name)+" = "+bind(*value, c.described.Columns[column.position].Type))
		default:
			continue
		}
		conditions = append(conditions, fmt.Sprintf("(select attname = %s::name from pg_attribute where attrelid = %d and attnum = %d)",
			text(name), c.table.OID, numbers[column.index]))
	}
	var batch pgconn.Batch
	batch.ExecParams(lookupLimits, nil, nil, nil, nil)
	batch.ExecParams(fmt.Sprintf("select %s from only %s where %s", strings.Join(list, ", "), c.table.SQL(), strings.Join(conditions, " and ")),
		values, types, formats, nil)
	results, err := conn.ExecBatch(ctx, &batch).ReadAll()
	if err != nil || len(results[1].Rows) != 1 {
		return err
	}
	for i, data := range results[1].Rows[0] {
		if *unsent[i] = (pgoutput.Value{Format: pgoutput.Text, Data: data}); data == nil {
			unsent[i].Format = pgoutput.Null
		}
	}
	return nil
}
