package capture

import (
	"context"
	"errors"
	"slices"

	"daybreak/capture/internal/source"
	"daybreak/changelog"
)

// Examination is what capture would find if it were started now.
type Examination struct {
	// Lacks would keep it from starting, and LeftOut are the tables and columns that it would not follow.
	Lacks, LeftOut []Lack
	// Tables counts those that it would follow, and DataBytes estimates their size in the aggregator.
	Tables    int
	DataBytes int64
	// Sharded names those of them that it would spread, each with its column.
	Sharded []string
	// Slot is nil if the source could not be examined that far.
	Slot *Slot
}

// Examine checks the source as Run does, and changes nothing. log is nil if there is none yet.
func Examine(ctx context.Context, config Config, log changelog.Log) (e Examination, err error) {
	note := func(err error) error {
		if failure, ok := errors.AsType[*PreflightError](err); ok {
			e.Lacks, err = failure.Lacks, nil
		}
		return err
	}
	err = note(visit(ctx, config, func(s *session, denied error) (err error) {
		s.log = log
		if err := note(s.preflight(ctx, denied)); err != nil || s.catalog == nil {
			return err
		}
		var followed []*source.Table
		for _, def := range s.catalog.Tables {
			if s.wants(def) {
				if followed = append(followed, def); def.ShardColumn() != "" {
					e.Sharded = append(e.Sharded, def.String()+" by "+def.ShardColumn())
				}
				for _, c := range def.Relation().Absent {
					e.LeftOut = append(e.LeftOut, Lack{def.String() + ": column " + source.Quote(c.Name) + ": " + c.Problem, c.Remedy})
				}
			} else if def.Selected && !def.Partitioned {
				o := s.obstacle(def)
				if lack := (Lack{def.String() + ": " + o.Problem, o.Remedy}); !slices.Contains(e.Lacks, lack) {
					e.LeftOut = append(e.LeftOut, lack)
				}
			}
		}
		e.Tables = len(followed)
		if e.DataBytes, _, err = s.estimateMemory(ctx, followed); err != nil {
			return err
		}
		e.Slot, err = s.describeSlot(ctx)
		return err
	}))
	return e, err
}
