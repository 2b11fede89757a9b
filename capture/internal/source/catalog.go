package source

import (
	"context"
	"fmt"
	"maps"

	"github.com/jackc/pgx/v5"

	"daybreak/internal/sqltype"
)

// firstUserOID is the lowest OID of an object that initdb did not make.
const firstUserOID = 16384

// firstSoundMinor has, for each major version that MissesPublishing at first, the minor version that does not.
var firstSoundMinor = map[int]int{14: 18, 15: 13, 16: 9, 17: 5}

// Catalog is the source's tables in one snapshot.
type Catalog struct {
	Role, Database string
	Collation      sqltype.Collation
	// Version is the server's major version.
	Version int
	// MissesPublishing says that the server, on decoding a write that is older than the table's publishing, goes on
	// to drop the table's later changes.
	MissesPublishing bool
	Publication      Publication
	// Tables holds every table of a user's schema, ordered by name.
	Tables []*Table
	Views  []View
	// Taken is a probe in the same snapshot.
	Taken Probe

	watchedRelations, watchedTypes []uint32
	probeQuery                     string
}

const databaseQuery = `
select current_user, datname, to_jsonb(d), current_setting('server_version_num')::int from pg_database d where datname = current_database()`

// IdentityIndex finds the index i that is the replica identity of the pg_class row c, as the server does.
const IdentityIndex = `i.indrelid = c.oid and i.indisvalid and i.indimmediate
	and case c.relreplident when 'd' then i.indisprimary when 'i' then i.indisreplident else false end`

const tablesQuery = `
select c.oid, n.nspname, c.relname, c.relkind::text, c.relpersistence::text, c.relreplident::text, c.relfilenode, c.relnatts,
	concat((select xmin from pg_type where oid = c.reltype), ' ', n.xmin, array(select xmin::text from pg_inherits where inhrelid = c.oid order by 1)),
	greatest(c.reltuples, 0)::int8, c.relpages * current_setting('block_size')::int8,
	array(select inhparent from pg_inherits where inhrelid = c.oid and not inhdetachpending),
	exists(select from pg_depend where classid = 'pg_class'::regclass and objid = c.oid and deptype = 'e'),
	(i.indkey::int2[])[0:i.indnkeyatts - 1], k.conkey, coalesce(k.oid, 0),
	coalesce(r.oid, 0)::int8, coalesce(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs') is not null,
	pg_get_userbyid(c.relowner), pg_has_role(c.relowner, 'usage'),
	coalesce(has_schema_privilege(n.oid, 'usage') and has_table_privilege(c.oid, 'select'), false),
	c.relrowsecurity and row_security_active(c.oid)
from pg_class c
join pg_namespace n on n.oid = c.relnamespace
left join pg_index i on ` + IdentityIndex + `
left join pg_constraint k on k.conrelid = c.oid and k.contype = 'p' and not k.condeferrable
left join pg_publication_rel r on r.prrelid = c.oid and r.prpubid = (select oid from pg_publication where pubname = $1)
where c.relkind in ('r', 'p', 'f') and c.relpersistence <> 't' and n.nspname not like 'pg\_%' and n.nspname <> 'information_schema'
order by n.nspname, c.relname`

// Collation 100 is the database's. $2 says that the publication sends stored generated columns. Printing an expression
// waits for any migration of its table, so $3 has those that were printed before.
const columnsQuery = `
select a.attrelid, a.attnum, a.xmin, a.attname, a.atttypid, a.atttypmod,
	case when a.attcollation not in (0, 100) then (select to_jsonb(l) from pg_collation l where l.oid = a.attcollation) end,
	coalesce(g.version, ''),
	case when g.version is null then '' else coalesce($3::jsonb ->> g.version, pg_get_expr(g.adbin, a.attrelid), 'NULL') end,
	a.attgenerated = 's' and $2,
	case when a.atthasmissing then array_to_string(a.attmissingval, '') end
from pg_attribute a left join lateral (
	select adbin, concat(d.oid, '.', d.xmin, array(select xmin from pg_attribute where attrelid = adrelid and attnum > 0 order by attnum))
	from pg_attrdef d where adrelid = a.attrelid and adnum = a.attnum and a.attgenerated <> ''
) g (adbin, version) on true
where a.attrelid = any($1) and a.attnum > 0 and not a.attisdropped
order by a.attrelid, a.attnum`

// Printed has the expressions of generated columns, by the versions of the rows that they were printed from.
type Printed map[string]string

// Printed returns the expressions of some of the tables.
func (c *Catalog) Printed(include func(*Table) bool) Printed {
	printed := Printed{}
	for _, t := range c.Tables {
		if include(t) {
			maps.Copy(printed, t.printed)
		}
	}
	return printed
}

// ReadCatalog reads the tables, and the details of those that are selected. printed, which may be nil, is from earlier.
func ReadCatalog(ctx context.Context, conn *pgx.Conn, publication string, selection Selection, omit Omit, printed Printed) (*Catalog, error) {
	c := &Catalog{watchedRelations: []uint32{}, watchedTypes: []uint32{}}
	err := pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(pgx.Tx) error {
		var database locale
		var version int
		err := conn.QueryRow(ctx, databaseQuery).Scan(&c.Role, &c.Database, &database, &version)
		if err != nil {
			return err
		}
		c.Collation, c.Version = database.collation(), version/10000
		c.MissesPublishing = version%10000 < firstSoundMinor[c.Version]
		if err := c.readPublication(ctx, conn, publication); err != nil {
			return err
		}
		if err := c.readTables(ctx, conn, publication); err != nil {
			return err
		}
		if err := c.readMembers(ctx, conn); err != nil {
			return err
		}
		if err := c.readColumns(ctx, conn, selection, omit, printed); err != nil {
			return err
		}
		if err := c.readViews(ctx, conn, selection); err != nil {
			return err
		}
		if err := c.readDetails(ctx, conn); err != nil {
			return err
		}
		c.probeQuery = c.probeSQL()
		c.Taken, err = c.Probe(ctx, conn)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading the source's catalog: %w", err)
	}
	return c, nil
}

func (c *Catalog) readTables(ctx context.Context, conn *pgx.Conn, publication string) (err error) {
	byOID, parents := map[uint32]*Table{}, map[*Table][]uint32{}
	rows, _ := conn.Query(ctx, tablesQuery, publication)
	c.Tables, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (*Table, error) {
		t := &Table{Collation: c.Collation, printed: Printed{}}
		var oids []uint32
		err := row.Scan(&t.OID, &t.Schema, &t.Name, &t.kind, &t.persistence, &t.identity, &t.Stamp.File, &t.Stamp.Numbered, &t.placed,
			&t.EstimatedRows, &t.EstimatedBytes, &oids, &t.ofExtension,
			&t.identityKey, &t.primaryKey, &t.keyConstraint, &t.Stamp.Membership, &t.Filtered,
			&t.owner, &t.owned, &t.readable, &t.guarded)
		byOID[t.OID], parents[t], t.Partitioned = t, oids, t.kind == "p"
		return t, err
	})
	for _, t := range c.Tables {
		for _, oid := range parents[t] {
			if parent := byOID[oid]; parent != nil {
				t.parents, parent.children = append(t.parents, parent), append(parent.children, t)
			}
		}
	}
	return err
}

func (c *Catalog) readColumns(ctx context.Context, conn *pgx.Conn, selection Selection, omit Omit, printed Printed) error {
	selected := map[uint32]*Table{}
	for _, t := range c.Tables {
		if t.Selected = selection.has(t); t.Selected {
			selected[t.OID], c.watchedRelations = t, append(c.watchedRelations, t.OID)
		}
	}
	rows, _ := conn.Query(ctx, columnsQuery, c.watchedRelations, c.Publication.sendsGenerated, printed)
	typeOIDs, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (uint32, error) {
		var oid uint32
		var column Column
		var own locale
		var version string
		var isSent bool
		err := row.Scan(&oid, &column.number, &column.xmin, &column.Name, &column.DeclaredType, &column.DeclaredMod, &own,
			&version, &column.Generated, &isSent, &column.Missing)
		if err != nil {
			return 0, err
		}
		if version != "" {
			selected[oid].printed[version] = column.Generated
		}
		if !isSent {
			column.Computed = column.Generated
		}
		if column.Type.Collation = c.Collation; own != nil {
			column.Type.Collation, column.nondeterministic = own.collation(), own["collisdeterministic"] == false
		}
		selected[oid].Columns = append(selected[oid].Columns, column)
		return column.DeclaredType, nil
	})
	if err != nil {
		return err
	}
	types, err := c.readTypes(ctx, conn, typeOIDs)
	if err != nil {
		return err
	}
	labels, err := c.readLabels(ctx, conn)
	if err != nil {
		return err
	}
	for _, t := range selected {
		for i := range t.Columns {
			column := &t.Columns[i]
			column.labels, column.alterable = labels[types.underlying(column.DeclaredType)], types.alterable(column.DeclaredType)
			collation := column.Type.Collation
			if column.Type, column.Wire = types.resolve(column.DeclaredType, column.DeclaredMod); column.Type.Kind.IsCollatable() {
				column.Type.Collation = collation
			} else if column.Type.Kind.Element() == sqltype.JSONB {
				column.Type.Collation = c.Collation
			}
		}
		t.omit(omit, c.Version)
		t.finish(types, c.Version)
	}
	return nil
}
