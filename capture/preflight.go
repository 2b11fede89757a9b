package capture

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"

	"daybreak/capture/internal/source"
	"daybreak/changelog"
)

const oldestVersion = 14

// server is what the preflight reads of the source's settings.
type server struct {
	Version                   int
	Standby                   bool
	Role, Database            string
	DatabaseOID               uint32
	Replicates, Creates       bool
	WALLevel                  string
	UnboundedWAL              bool
	Slots, UsedSlots, Senders int
	Standbys, Application     string
	// ServiceRole is the role through which a managed service grants replication, or empty.
	ServiceRole string
}

const serverQuery = `
select current_setting('server_version_num')::int / 10000, pg_is_in_recovery(), current_user, datname, d.oid,
	rolreplication or rolsuper, has_database_privilege(d.oid, 'create'),
	current_setting('wal_level'), current_setting('max_slot_wal_keep_size', true) is not distinct from '-1',
	current_setting('max_replication_slots')::int, (select count(*) from pg_replication_slots), current_setting('max_wal_senders')::int,
	current_setting('synchronous_standby_names'), current_setting('application_name'),
	coalesce(to_regrole('rds_replication')::text, '')
from pg_database d, pg_roles where datname = current_database() and rolname = current_user`

// preflight changes nothing, and fails with all that the source lacks. denied is why there is no replication connection.
func (s *session) preflight(ctx context.Context, denied error) error {
	rows, _ := s.conn.Query(ctx, serverQuery)
	v, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[server])
	switch {
	case err != nil:
		return err
	case v.Version < oldestVersion:
		return lacking(Lack{fmt.Sprintf("the source is PostgreSQL %d", v.Version), fmt.Sprintf("upgrade it to %d or later", oldestVersion)})
	case v.Standby:
		return lacking(Lack{"the source is a standby", "point --source at the primary"})
	}
	s.slot, s.origin = slotName(s.Name, v.Database), changelog.Origin{Database: v.DatabaseOID, Name: v.Database}
	found, err := readSlot(ctx, s.conn, s.slot)
	if err != nil {
		return err
	}
	saved, origin, err := s.peek(ctx)
	if err != nil {
		return err
	}
	s.recall(saved)
	if err := s.readCatalog(ctx); err != nil {
		return err
	}
	if denied != nil && found != nil && transient(denied) {
		return denied // Our own last walsender may be the one too many.
	}
	lacks := slices.Concat(v.replicationLacks(denied), s.slotLacks(v, found))
	fresh := found == nil || !found.Ours
	if denied == nil {
		system, err := s.stream.Identify(ctx)
		if err != nil {
			return err
		}
		s.origin.System = system.SystemID
		lacks = append(lacks, s.foreignLog(origin)...)
	}
	if s.reached {
		return lacking(append(lacks, s.publicationLacks(v, fresh)...)...)
	}
	fresh = fresh || saved == nil
	ofTables, err := s.tableLacks(ctx, fresh)
	if err != nil {
		return err
	}
	return lacking(slices.Concat(lacks, s.publicationLacks(v, fresh), ofTables, s.ruleLacks(), s.shardLacks(saved))...)
}

func (s *session) publicationLacks(v server, fresh bool) (lacks []Lack) {
	switch p, name := s.catalog.Publication, source.Quote(s.slot); {
	case p.Borrowed && !p.Complete:
		lacks = append(lacks, Lack{"the publication " + s.slot + " leaves out some changes, or gives partitions their root's name",
			"ALTER PUBLICATION " + name + " SET (publish = 'insert, update, delete, truncate', publish_via_partition_root = false)"})
	case !p.Borrowed && !v.Creates && (fresh || p.ID == ""):
		lacks = append(lacks, Lack{"the role " + v.Role + " may not create a publication",
			fmt.Sprintf("GRANT CREATE ON DATABASE %s TO %s, or have the tables' owner run CREATE PUBLICATION %s FOR TABLE ...",
				source.Quote(v.Database), source.Quote(v.Role), name)})
	}
	return lacks
}

func (v server) replicationLacks(denied error) (lacks []Lack) {
	if v.WALLevel != "logical" {
		lacks = append(lacks, Lack{"wal_level is " + v.WALLevel, "ALTER SYSTEM SET wal_level = logical, then restart the server"})
	}
	// Managed services grant replication through roles of their own, so the attribute counts only after a refusal.
	unprivileged := denied != nil && !v.Replicates
	if unprivileged {
		remedy := "ALTER ROLE " + source.Quote(v.Role) + " REPLICATION"
		if v.ServiceRole != "" {
			remedy = "GRANT " + v.ServiceRole + " TO " + source.Quote(v.Role)
		}
		lacks = append(lacks, Lack{"the role " + v.Role + " may not replicate", remedy})
	}
	switch {
	case sqlState(denied) == tooManyConnections:
		lacks = append(lacks, Lack{fmt.Sprintf("no WAL sender is free: max_wal_senders is %d", v.Senders),
			fmt.Sprintf("ALTER SYSTEM SET max_wal_senders = %d, then restart the server", v.Senders+4)})
	case denied != nil && !unprivileged:
		lacks = append(lacks, Lack{"the source refuses a replication connection: " + denied.Error(),
			"point --source at the server itself, not at a pooler, and check pg_hba.conf"})
	}
	// As a synchronous standby, capture would wait to see commits that wait for it.
	if regexp.MustCompile(`(?i)(^|[(,"\s])(\*|` + regexp.QuoteMeta(v.Application) + `)($|[),"\s])`).MatchString(v.Standbys) {
		lacks = append(lacks, Lack{"synchronous_standby_names would make the source's commits wait for daybreak",
			"list only the real standbys there, by name"})
	}
	return lacks
}

func (s *session) slotLacks(v server, found *slot) (lacks []Lack) {
	if found != nil && !found.Ours {
		lacks = append(lacks, Lack{"the slot " + s.slot + " exists for another database or purpose", "choose another --name"})
	}
	if found == nil && v.UsedSlots >= v.Slots {
		lacks = append(lacks, Lack{fmt.Sprintf("no replication slot is free: max_replication_slots is %d", v.Slots),
			fmt.Sprintf("drop one that is not needed, or ALTER SYSTEM SET max_replication_slots = %d, then restart the server", v.Slots+4)})
	}
	if found == nil && v.UnboundedWAL && !s.AllowUnboundedWAL {
		lacks = append(lacks, Lack{"max_slot_wal_keep_size is unlimited, so a forgotten slot would fill the source's disk",
			"ALTER SYSTEM SET max_slot_wal_keep_size = '10GB' (or what the disk can spare); SELECT pg_reload_conf(); or pass --allow-unbounded-wal"})
	}
	return lacks
}

// tableLacks checks the choice of tables. Once there is a log to resume, a table that cannot be followed stops only itself.
func (s *session) tableLacks(ctx context.Context, fresh bool) (lacks []Lack, _ error) {
	for _, pattern := range s.selection.Unmatched(s.catalog) {
		if !fresh { // The table may have been dropped since.
			s.Logger.Warn("a pattern of --tables matches no table", "pattern", pattern)
			continue
		}
		lacks = append(lacks, Lack{fmt.Sprintf("--tables %q matches no table of the database %s", pattern, s.catalog.Database), patternRemedy})
	}
	if !fresh {
		return lacks, nil
	}
	var followed []*source.Table
	for _, def := range s.catalog.Tables {
		// The owner of a borrowed publication has chosen its tables.
		if def.Selected && !def.Partitioned && def.Obstacle.Problem == "" && (def.Published() || !s.catalog.Publication.Borrowed) {
			followed = append(followed, def)
			for _, missing := range s.catalog.MissingRights(def) {
				lacks = append(lacks, Lack{def.String() + ": " + missing.Problem, missing.Remedy})
			}
		}
	}
	if s.MemoryLimit == 0 {
		return lacks, nil
	}
	needed, largest, err := s.estimateMemory(ctx, followed)
	// The aggregator keeps the rest for views, queries and changes under way.
	if room := s.MemoryLimit / 8 * 5; needed > room {
		lacks = append(lacks, Lack{
			fmt.Sprintf("the tables need about %s of memory, and may take %s of the limit of %s",
				humanize.IBytes(uint64(needed)), humanize.IBytes(uint64(room)), humanize.IBytes(uint64(s.MemoryLimit))),
			"raise --memory-limit, leave some to ClickHouse with --sink-only, or follow fewer with --tables or --exclude-tables; the largest are " + largest})
	}
	return lacks, err
}
