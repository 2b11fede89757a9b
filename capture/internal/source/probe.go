package source

import (
	"context"
	"encoding/binary"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"daybreak/internal/frame"
)

// Probe is a look at the source, taken before a mark.
type Probe struct {
	Snapshot Snapshot
	// Fingerprint changes with anything that a Catalog was read from, even if the change was undone again.
	Fingerprint int64
	// Flushed was the end of the durable WAL when the source's clock read Time.
	Flushed frame.LSN
	Time    int64
	// Cost is how long the source took for it.
	Cost time.Duration
}

// probeSQL hashes the xmins of catalog rows. Every change to a row gives it a new one, while VACUUM and ANALYZE
// write in place and do not. Catalogs with nothing to watch are left out, since opening one costs more than reading it.
func (c *Catalog) probeSQL() string {
	rows := []string{
		"pg_class where oid >= 16384 and relkind in ('r', 'p', 'f', 'v', 'm') and relpersistence <> 't'",
		`pg_namespace where nspname not like 'pg\_%'`,
		"pg_attribute where attrelid = any($1) and attnum > 0",
		"pg_index where indrelid >= 16384 and indrelid = any($1)",
		"pg_constraint where conrelid >= 16384 and conrelid = any($1) and contype in ('p', 'u', 'f')",
		"pg_description where objoid >= 16384",
		"pg_inherits", "pg_publication", "pg_publication_rel", "pg_auth_members",
	}
	if c.Version >= 15 {
		rows = append(rows, "pg_publication_namespace")
	}
	if len(c.Views) > 0 {
		rows = append(rows, "pg_rewrite where ev_class = any($1)")
	}
	if len(c.watchedTypes) > 0 {
		rows = append(rows, "pg_type where oid = any($2)", "pg_enum where enumtypid = any($2)")
	}
	return `select pg_current_snapshot()::text, hash_array_extended(array(select xmin from ` + strings.Join(rows, " union all select xmin from ") + `),
		(select (rolsuper::int + 2 * rolbypassrls::int + 4 * cardinality($2::oid[]))::int8 from pg_roles where rolname = current_user)),
		(pg_current_wal_flush_lsn() - '0/0')::int8, timestamptz_send(statement_timestamp()), clock_timestamp() - statement_timestamp()`
}

// Probe tells whether the catalog is still as it was read.
func (c *Catalog) Probe(ctx context.Context, conn *pgx.Conn) (Probe, error) {
	var p Probe
	var clock []byte
	err := conn.QueryRow(ctx, c.probeQuery, c.watchedRelations, c.watchedTypes).Scan(&p.Snapshot, &p.Fingerprint, &p.Flushed, &clock, &p.Cost)
	if err == nil {
		p.Time = int64(binary.BigEndian.Uint64(clock))
	}
	return p, err
}
