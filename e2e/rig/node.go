package rig

import "path/filepath"

// Node returns a pipeline whose Aggregate stage is a new node of a group, on p's log. It is not started. All nodes keep
// their checkpoints under p's Data.
func (p *Pipeline) Node(group string) *Pipeline {
	return &Pipeline{
		Binary: p.Binary, Source: p.Source, Data: p.Data, Log: p.Log, ClickHouse: p.ClickHouse,
		Env:            []string{"DAYBREAK_CLUSTER_SECRET=a secret that only the tests' nodes share"},
		AggregateFlags: []string{"--cluster", group, "--cluster-listen", "127.0.0.1:0", "--checkpoints", filepath.Join(p.Data, "shared")},
	}
}
