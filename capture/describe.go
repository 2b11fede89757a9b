package capture

import (
	"encoding/json"

	"daybreak/capture/internal/source"
	"daybreak/internal/frame"
)

// describe returns the catalog for the log. It names only tables that are live.
func (s *session) describe() *frame.Catalog {
	catalog := &frame.Catalog{Database: s.catalog.Database, Collation: s.catalog.Collation, Partitions: s.Partitions, Discarded: s.discarded}
	saved := state{Version: stateVersion, Publication: s.publication, Meanings: s.holdback.remembered(),
		Fingerprint: s.catalog.Taken.Fingerprint, Tables: map[uint32]tableState{}, Rules: s.rules, Omitted: map[uint32][]omission{},
		ShardRules: s.shardRules(), Sharded: s.sharded}
	for _, def := range s.catalog.Tables {
		if def.Selected {
			catalog.Relations = append(catalog.Relations, s.relation(def))
		}
		if len(def.Absent) > 0 {
			saved.Omitted[def.OID] = s.omitted[def.OID]
		}
		if t := s.tables[def.OID]; t != nil && t.phase == live {
			kept := tableState{ID: t.shape.ID, Stamp: t.def.Stamp, Lineage: t.lineage}
			if s.passed < t.settled {
				kept.Since = t.since
			}
			saved.Tables[def.OID] = kept
		}
	}
	saved.Printed = s.catalog.Printed(func(def *source.Table) bool { return !def.Private() })
	s.describeViews(catalog)
	s.holdback.veil(catalog, s.vouched)
	catalog.State, _ = json.Marshal(saved) // Numbers and strings cannot fail.
	return catalog
}

// relation describes a table together with its partitions and heirs. It is as usable as the least of them.
func (s *session) relation(def *source.Table) frame.Relation {
	r := def.Relation()
	for _, member := range def.Family() {
		obstacle := s.obstacles[member.OID]
		if !member.Selected {
			obstacle = source.Obstacle{Problem: "it is excluded", Remedy: "change --tables or --exclude-tables to include it"}
		}
		switch t := s.tables[member.OID]; {
		case obstacle.Problem != "" && r.Problem == "":
			if r.Problem, r.Remedy = obstacle.Problem, obstacle.Remedy; member != def {
				r.Problem = "its rows include those of " + member.String() + ", and " + r.Problem
			}
		case obstacle.Problem != "" || member.Partitioned:
		case t == nil || t.phase != live:
			r.Copying = true
		case member == def:
			r.Own = t.shape.ID
		default:
			r.Descendants = append(r.Descendants, t.shape.ID)
		}
	}
	s.describeShards(def, &r)
	r.Copying = r.Copying && r.Problem == ""
	return r
}
