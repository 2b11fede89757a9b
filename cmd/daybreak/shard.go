package main

import (
	"errors"
	"fmt"

	"daybreak/capture"
	"daybreak/internal/frame"
)

// shardFlags say which tables are spread over the log's partitions.
type shardFlags struct {
	Shard      []string `placeholder:"PATTERN=COLUMN" help:"Tables to spread over --partitions, each by a column of its replica identity. The others go to every shard."`
	Partitions int      `placeholder:"N" help:"How many shards the tables of --shard have. Changing it copies them again."`
}

func (f shardFlags) shardRules() (rules []capture.ShardRule, _ error) {
	for _, text := range trimmed(f.Shard) {
		rule, err := capture.ParseShardRule(text)
		if err != nil {
			return nil, fmt.Errorf("--shard: %w", err)
		}
		rules = append(rules, rule)
	}
	switch {
	case len(rules) > 0 && (f.Partitions < 1 || f.Partitions > frame.MaxPartitions):
		return nil, fmt.Errorf("--shard needs --partitions, from 1 to %d: at least as many as there will be nodes", frame.MaxPartitions)
	case len(rules) == 0 && f.Partitions != 0:
		return nil, errors.New("--partitions needs --shard, which names the tables to spread, as in orders=customer_id")
	}
	return rules, nil
}
