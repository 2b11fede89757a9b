package capture

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"daybreak/capture/internal/source"
	"daybreak/internal/frame"
	"daybreak/internal/pattern"
)

// ShardRule spreads the tables that a pattern names, with their partitions and heirs, by a column.
type ShardRule struct {
	table pattern.Pattern
	// column is as the log names it, after any transform rules, or anyColumn.
	column string
}

// anyColumn stands for the first that a table can be sharded by.
const anyColumn = "*"

// ParseShardRule reads PATTERN=COLUMN.
func ParseShardRule(text string) (ShardRule, error) {
	table, column, _ := strings.Cut(text, "=")
	if table, column = strings.TrimSpace(table), strings.TrimSpace(column); table == "" || column == "" {
		return ShardRule{}, fmt.Errorf("%q is not a table and its column, as in orders=customer_id", text)
	}
	return ShardRule{pattern.Compile([]string{table})[0], column}, nil
}

func (r ShardRule) String() string { return r.table.Text + "=" + r.column }

// shardMemory keeps a table sharded as it is through renames, of itself or of its column, for as long as the rule is
// given. Otherwise a rename would send all its rows to every node.
type shardMemory struct {
	Rule string
	// Column is one of the table's ColumnIdentities.
	Column uint64
}

// shardTables gives the tables of a catalog that was just read their sharding. It follows applyRules.
func (s *session) shardTables() {
	memories := map[uint32]shardMemory{}
	for def, choice := range s.shardChoices() {
		memory := s.sharded[def.OID]
		if def.ShardBy(choice.column, s.Partitions); def.Shard.Partitions > 0 {
			memory = shardMemory{choice.rule, def.ColumnIdentities()[def.Shard.Column]}
		}
		if memory.Rule == choice.rule {
			memories[def.OID] = memory
		}
	}
	s.sharded = memories
}

// shardChoice is the rule that a table is under, and the present name of its column.
type shardChoice struct{ rule, column string }

// shardChoices has one for each selected table that is under a rule. Partitions and heirs go as their parent does.
func (s *session) shardChoices() map[*source.Table]shardChoice {
	choices := map[*source.Table]shardChoice{}
	for _, root := range s.catalog.Tables {
		if len(s.Shard) == 0 || !root.Selected || slices.ContainsFunc(root.Parents(), func(t *source.Table) bool { return t.Selected }) {
			continue
		}
		choice := s.chooseShards(root)
		for _, member := range root.Family() {
			if member.Selected && choice.rule != "" {
				choices[member] = choice
			}
		}
	}
	return choices
}

func (s *session) chooseShards(def *source.Table) shardChoice {
	memory := s.sharded[def.OID]
	for _, r := range s.Shard {
		column := r.columnOf(def)
		if r.String() == memory.Rule {
			now := slices.Index(def.ColumnIdentities(), memory.Column)
			if now >= 0 && (r.column != anyColumn || slices.Contains(def.ShardColumns(), def.Shape()[now].Name)) {
				column = def.Shape()[now].Name
			} else if r.column != anyColumn {
				column = r.column
			}
		}
		if column != "" {
			return shardChoice{r.String(), column}
		}
	}
	return shardChoice{}
}

// columnOf returns "" unless the rule applies. A pattern with * passes over the tables that lack the column.
func (r ShardRule) columnOf(def *source.Table) string {
	switch {
	case !def.Names().Match(r.table):
		return ""
	case r.column == anyColumn:
		return append(def.ShardColumns(), "")[0]
	case strings.Contains(r.table.Text, "*") && !def.HasColumn(r.column):
		return ""
	}
	return r.column
}

// shardLacks refuses a rule that shards nothing, and tables that cannot be sharded as asked. If the log has been
// written under the rule, a migration is the cause, and that stops only its table.
func (s *session) shardLacks(saved *state) (lacks []Lack) {
	known, used := map[string]bool{}, map[string]bool{}
	if saved != nil {
		for _, rule := range saved.ShardRules {
			known[rule] = true
		}
	}
	choices := s.shardChoices()
	for _, def := range s.catalog.Tables {
		rule := choices[def].rule
		// What keeps it from being followed at all is reported elsewhere.
		if used[rule] = true; !known[rule] && def.Unshardable.Problem != "" && s.obstacle(def) == def.Unshardable {
			lacks = append(lacks, Lack{def.String() + ": " + def.Unshardable.Problem, def.Unshardable.Remedy})
		}
	}
	for _, r := range s.Shard {
		// The one rule for every table may well come before any table does.
		if rule := r.String(); !known[rule] && !used[rule] && rule != "*="+anyColumn {
			lacks = append(lacks, Lack{fmt.Sprintf("--shard %q applies to no table that is followed", rule),
				"name a table that has that column, is no partition or heir of another, and is under no earlier rule: " + patternRemedy})
		}
	}
	return lacks
}

func (p *pipeline) shardRules() (rules []string) {
	for _, r := range p.Shard {
		rules = append(rules, r.String())
	}
	return rules
}

// describeShards says by which column a relation is sharded. One whose tables differ in that cannot be read: a shard
// would not know which of its rows the others have too.
func (s *session) describeShards(def *source.Table, r *frame.Relation) {
	var first *source.Table
	for _, member := range def.Family() {
		if !member.Selected || member.Partitioned && len(member.Family()) > 1 {
			continue
		}
		if first = cmp.Or(first, member); member.ShardColumn() != first.ShardColumn() && r.Problem == "" {
			*r = r.Unreadable(fmt.Sprintf("its rows include those of %s and %s, which are not sharded alike", first, member),
				"give all their parents the same column in --shard")
		}
	}
	if first == nil || first.ShardColumn() == "" || r.Problem != "" {
		return
	}
	if r.ShardedBy = first.ShardColumn(); !slices.ContainsFunc(r.Columns, func(c frame.Column) bool { return c.Name == r.ShardedBy }) {
		*r = r.Unreadable("its partitions or heirs do not agree in the column that it is sharded by", "give the transform rules to "+def.String())
	}
}
