package plan

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"daybreak/internal/expr"
)

func (p *Part) name() string { return fmt.Sprint("part ", p.ID-firstPartID+1) }

// Digest tells whether two nodes have come to the same part.
func (p *Part) Digest() uint64 {
	return xxh3.HashString(fmt.Sprint(p.Result, p.explain(func(n Node) string { return fmt.Sprint(n.Columns()) })))
}

// Explain describes each part, and then the top. Joins are in no order, since each shard chooses its own.
func (s *Division) Explain(env *expr.Env) ([]string, error) {
	e := &explanation{names: map[int]string{}, remark: func(Node) string { return "" }}
	for _, part := range s.Parts {
		where := "on this node"
		if part.AtShards {
			where = list("on the shards of partitions ", ", ", part.Partitions, strconv.Itoa)
		}
		switch {
		case part.AtShards && len(part.Partitions) == 0:
			where = "on no shard"
		case len(part.Partitions) == 1:
			where = fmt.Sprint("on the shard of partition ", part.Partitions[0])
		}
		if err := s.explain(e, "P"+part.name()[1:]+", "+where+":", part.Plan, env); err != nil {
			return nil, err
		}
	}
	err := s.explain(e, "Result, on this node:", s.Top, env)
	for i, line := range e.lines {
		e.lines[i] = strings.TrimSuffix(line, "  ()")
	}
	return e.lines, err
}

func (s *Division) explain(e *explanation, title string, p *Plan, env *expr.Env) error {
	tidy := p.splitter(env, nil)
	if tidy.err != nil {
		return tidy.err
	}
	// A part's columns go by their own names, so the step that renumbers them is not shown.
	skipRenaming := func(slot *Node) {
		if renaming, ok := (*slot).(*Project); ok {
			if scan, ok := renaming.Input.(*Scan); ok && s.Part(scan.Table) != nil {
				for i, column := range s.Part(scan.Table).Result {
					e.names[scan.First+i] = e.name(column)
				}
				*slot = scan
			}
		}
	}
	e.plan, e.subplans, e.lines = tidy.plan, nil, append(e.lines, title)
	skipRenaming(&e.plan.Root)
	Walk(e.plan.Root, func(n Node) {
		for _, slot := range InputSlots(n) {
			skipRenaming(slot)
		}
	})
	e.tree(1)
	return nil
}
