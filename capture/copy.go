package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"daybreak/capture/internal/rows"
	"daybreak/capture/internal/source"
	"daybreak/internal/frame"
	"daybreak/internal/vec"
)

// partPages is the size of the parts in which a table is copied.
const partPages = 2048

var (
	// missingObject are the SQLSTATEs of a schema, table or column that has gone since the catalog was read.
	missingObject = []string{"3F000", "42P01", "42703"}
	// badRowClasses are those of errors that another try would meet again: in data, rights, limits and storage.
	badRowClasses = []string{"22", "42", "54", "XX"}
)

// tableCopy copies one table in a snapshot of its own, so that it is locked only while it is read.
//
// The table is already published. The copy waits out the transactions that wrote to it before that, locks it, and has
// the loop take its snapshot. From then on the loop keeps the changes that the snapshot does not see.
type tableCopy struct {
	*session
	table *table
	// def is the copy's own: the loop replaces the table's.
	def   *source.Table
	tally tally
	// write is not cancelled with the copy, which would fail the whole epoch.
	write func(frame.Entry) error
	// shared names the snapshot for other connections. pages is the table's size in it, and taken how many are spoken for.
	shared          string
	pages, pageSize int64
	taken           atomic.Int64
}

// startCopies copies tables in the background, the largest first.
func (s *session) startCopies(ctx context.Context, defs []*source.Table) error {
	slices.SortStableFunc(defs, func(a, b *source.Table) int { return cmp.Compare(b.EstimatedBytes, a.EstimatedBytes) })
	outgoing, turn := s.outgoing(), make(chan struct{})
	close(turn)
	for _, def := range defs {
		shape := &frame.Table{ID: s.writer.NewTableID(), Columns: def.Shape(), Key: def.ShapeKey(), Shard: def.Shard}
		shape.Names, shape.Supersedes = def.Names(), outgoing[[2]string{def.Schema, def.Name}]
		t := &table{shape: shape, def: def, stamp: &def.Stamp, lineage: lineage(def)}
		var err error
		if t.changes, err = rows.NewChanges(t.shape.ID, def); err != nil {
			return err
		}
		s.tables[def.OID] = t
		s.unfinished++
		c := &tableCopy{session: s, table: t, def: def, tally: s.progress.add(def),
			write: func(e frame.Entry) error { return s.writer.Write(ctx, e) }}
		copyCtx, stop := context.WithCancel(ctx)
		mine, next := turn, make(chan struct{})
		t.stop, turn = stop, next
		s.group.Go(func() error {
			defer stop()
			<-mine
			conn, err := s.pool.Acquire(copyCtx)
			if close(next); err == nil {
				err = c.run(copyCtx, conn)
			}
			return c.conclude(ctx, err)
		})
	}
	return nil
}

func (c *tableCopy) run(ctx context.Context, conn *pgxpool.Conn) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	defer hold(ctx, conn)()
	if err := c.awaitWriters(ctx, conn.Conn()); err != nil {
		return err
	}
	// The lock comes first: after a rewrite or a TRUNCATE, an older snapshot would see an empty table.
	locked := c.reportWait(ctx, "the copy of "+c.def.String()+" waits for a lock", conn.Conn().PgConn().PID())
	_, err := conn.Exec(ctx, beginCopy+"; lock table only "+c.def.SQL()+" in access share mode")
	if locked(); err != nil {
		return err
	}
	c.group.Go(func() error {
		lookOut(ctx, c.lookout, c.def.OID, end)
		return nil
	})
	if err := c.read(ctx, conn); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// read copies the table, which conn has locked.
func (c *tableCopy) read(ctx context.Context, conn *pgxpool.Conn) error {
	if err := c.call(ctx, func() error { return c.takeSnapshot(ctx, conn.Conn()) }); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	hiring, enough := context.WithCancel(ctx)
	for range min(copyConnections-1, (c.pages-1)/partPages) {
		group.Go(func() error { return c.help(ctx, hiring) })
	}
	group.Go(func() error {
		defer enough()
		return c.copyParts(ctx, conn.Conn())
	})
	return group.Wait()
}

const beginCopy = "begin isolation level repeatable read read only"

const writers = locks + theirActivity + " where mode = 'RowExclusiveLock'"

// awaitWriters waits for the transactions that may have written to the table before it was published. Those writes
// would be in neither the snapshot nor the stream.
func (c *tableCopy) awaitWriters(ctx context.Context, conn *pgx.Conn) error {
	var older []string
	if err := conn.QueryRow(ctx, "select array(select virtualtransaction from "+writers+")", c.def.OID).Scan(&older); err != nil || len(older) == 0 {
		return err
	}
	return c.await(ctx, "the copy of "+c.def.String()+" waits for older transactions to end", func() (blockers string, err error) {
		// A transaction that is prepared keeps its locks, but may go by another name.
		err = conn.QueryRow(ctx, describeProcesses+writers+" and (virtualtransaction = any($2) or w.pid is null)",
			c.def.OID, older).Scan(&blockers)
		return blockers, err
	})
}

// takeSnapshot runs in the loop, so that the snapshot sees every change that the loop has passed over.
func (c *tableCopy) takeSnapshot(ctx context.Context, conn *pgx.Conn) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if len(c.unseen) > 0 {
		if _, err := c.glance(ctx); err != nil {
			return err
		}
	}
	snapshot := new(source.Snapshot)
	var oid uint32
	var names []string
	err := conn.QueryRow(ctx, `select pg_current_snapshot()::text, pg_export_snapshot(), r::oid, pg_relation_size(r) / size, size,
			array(select attname::text from pg_attribute where attrelid = r and attnum = any($2) order by attnum)
		from (select $1::text::regclass, current_setting('block_size')::int8) given (r, size)`,
		c.def.SQL(), c.def.Numbers()).Scan(snapshot, &c.shared, &oid, &c.pages, &c.pageSize, &names)
	if err != nil {
		return err
	}
	// A copy goes by names, and is written before any check. It must not read a hidden column under another's name.
	if oid != c.def.OID || !slices.EqualFunc(names, c.def.Columns, func(name string, c source.Column) bool { return name == c.Name }) {
		return rows.ErrOtherShape
	}
	c.table.phase, c.table.snapshot = copying, snapshot
	c.tally.update(func(a *Amounts) { a.EstimatedBytes = c.pages * c.pageSize })
	return c.write(c.table.shape)
}

// help copies parts over another connection, if one comes free while there are parts left.
func (c *tableCopy) help(ctx, hiring context.Context) error {
	conn, err := c.pool.Acquire(hiring)
	if err != nil {
		return nil
	}
	defer hold(ctx, conn)()
	// To queue behind a migration that waits for the first connection would be a deadlock that the server cannot see.
	_, err = conn.Exec(ctx, fmt.Sprintf("%s; set transaction snapshot '%s'; lock table only %s in access share mode nowait",
		beginCopy, c.shared, c.def.SQL()))
	if err != nil {
		return nil
	}
	return c.copyParts(ctx, conn.Conn())
}

func (c *tableCopy) copyParts(ctx context.Context, conn *pgx.Conn) error {
	out := rows.NewCopy(c.def, func(b *vec.Batch) error {
		c.tally.update(func(a *Amounts) { a.Rows += int64(b.Len) })
		return c.write(&frame.CopyRows{Table: c.table.shape.ID, Rows: b})
	})
	for {
		end := c.taken.Add(partPages)
		first := end - partPages
		if first >= c.pages {
			return out.Flush()
		}
		if _, err := conn.PgConn().CopyTo(ctx, out, out.Statement(first, end)); err != nil {
			return err
		}
		c.tally.update(func(a *Amounts) { a.Bytes += (min(end, c.pages) - first) * c.pageSize })
	}
}

// conclude tells the loop how the copy went. It returns the errors that end the session.
func (c *tableCopy) conclude(ctx context.Context, err error) error {
	c.tally.update(func(a *Amounts) { a.Done = true })
	return c.call(ctx, func() error {
		t, code := c.table, sqlState(err)
		_, isRules := errors.AsType[rows.RuleError](err)
		switch {
		case !c.follows(t):
		case err == nil:
			t.phase, t.copyEnd, t.unnamed = copied, c.barriers.takeInTime(c.copySpacing()/4), []frame.TableID{t.shape.ID}
			return c.write(&frame.CopyEnd{Table: t.shape.ID})
		case errors.Is(err, errGaveWay):
			c.Logger.Warn("a copy gave way to a migration, and begins again after it", "table", c.def.String())
			c.discard(t)
			c.stale, c.due = true, true
		case errors.Is(err, rows.ErrOtherShape) || slices.Contains(missingObject, code):
			c.fail(t, rows.ErrOtherShape)
		case isRules || errors.Is(err, rows.ErrUnreadable) || code != "" && slices.Contains(badRowClasses, code[:2]):
			c.fail(t, err)
		default:
			return fmt.Errorf("copying %s: %w", c.def, err)
		}
		if t.phase == copying { // Only now is it certain that no more rows will be written.
			c.discarded, c.outdated = append(c.discarded, t.shape.ID), true
		}
		return nil
	})
}
