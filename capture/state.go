package capture

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"daybreak/capture/internal/source"
	"daybreak/changelog"
	"daybreak/internal/frame"
	"daybreak/internal/rewrite"
)

const stateVersion = 1

// state travels in the log's catalog as JSON. With the mark it is all that a later session needs to carry on.
type state struct {
	Version     int
	Publication string
	Fingerprint int64
	// Tables holds those that the catalog names, by their OIDs.
	Tables map[uint32]tableState
	// Meanings are the holdback's.
	Meanings map[string]uint64
	// Printed lacks the tables that are private.
	Printed source.Printed        `json:",omitempty"`
	Rules   ruleState             `json:",omitzero"`
	Omitted map[uint32][]omission `json:",omitempty"`
	// ShardRules are those that were given, and Sharded what they have done to each table.
	ShardRules []string               `json:",omitempty"`
	Sharded    map[uint32]shardMemory `json:",omitempty"`
}

type tableState struct {
	ID      frame.TableID
	Stamp   source.Stamp
	Lineage *rewrite.Lineage `json:",omitempty"`
	// Since, unless nil, is an older stamp that the stream has yet to leave behind.
	Since *source.Stamp `json:",omitempty"`
}

// readState returns nil for a log that has no catalog yet.
func readState(catalog *frame.Catalog) (*state, error) {
	if catalog == nil {
		return nil, nil
	}
	s := new(state)
	if err := json.Unmarshal(catalog.State, s); err != nil || s.Version != stateVersion {
		return nil, lacking(Lack{
			fmt.Sprintf("the log was not written by this version of capture, which reads only state of version %d", stateVersion),
			"run the daybreak that wrote it, or " + useAnotherLog})
	}
	return s, nil
}

// recall takes up what the log remembers that bears on reading the source's catalog. saved may be nil.
func (s *session) recall(saved *state) {
	if saved == nil {
		return
	}
	printed := source.Printed{}
	maps.Copy(printed, s.printed)
	maps.Copy(printed, saved.Printed)
	s.rules, s.sharded, s.omitted, s.printed = saved.Rules, saved.Sharded, saved.Omitted, printed
}

// peek returns what the log holds at the first start, if anything. To open it for writing would depose its rightful writer.
func (s *session) peek(ctx context.Context) (*state, *changelog.Origin, error) {
	if s.reached || s.log == nil {
		return nil, nil, nil
	}
	last, err := changelog.Peek(ctx, s.log)
	if err != nil {
		return nil, nil, err
	}
	saved, err := readState(last.Catalog)
	if err != nil {
		return nil, nil, err
	}
	origin, err := changelog.ReadOrigin(ctx, s.log)
	return saved, origin, err
}
