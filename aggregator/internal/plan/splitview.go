package plan

import (
	"slices"

	"daybreak/internal/expr"
	"daybreak/internal/frame"
)

// SplitView is a view over sharded tables. Each shard keeps the rows of the parts that are its own to run.
type SplitView struct {
	*Division
	// Kept yields those of all such parts, for one table. It lists all the view's Tables, since the view depends on them all.
	Kept *Plan
	// Placement is AtShards if that table is a share of the view itself. Otherwise the node merges it from the parts.
	Placement Placement
	// starts has the first column of each part in the table. If it has several parts, a last column tells them apart.
	starts map[*Part]int
}

// SplitView is Split for a view.
func (p *Plan) SplitView(env *expr.Env, placements Placements) (*SplitView, error) {
	return splitting(p, env, placements, func(s *splitter) *SplitView { return s.view(p) })
}

func (s *splitter) view(p *Plan) *SplitView {
	v, rows := &SplitView{Placement: Placement{Place: AtNode}, starts: map[*Part]int{}}, s.place(s.plan.Root)
	if rows.whole == nil && len(p.Result) > 0 && len(rows.partitions) > 0 {
		v.Placement = Placement{Place: AtShards, Partitions: slices.Max(rows.partitions), IsDealt: s.hasDealt}
		for position, column := range p.Result {
			if rows.keys[column] == plainKey(v.Placement.Partitions) {
				v.Placement.Keys = append(v.Placement.Keys, position)
			}
		}
		v.Division = s.finish(s.cut(&Part{AtShards: true, Partitions: rows.partitions}, rows.spread, p.Result))
	} else {
		v.Division = s.finish(s.gather(rows).whole)
	}
	if s.err == nil {
		v.Kept = new(*v.keep(s.plan))
		v.Kept.Tables = p.Tables
	}
	return v
}

// keep puts the shards' parts end to end, each in columns of its own.
func (v *SplitView) keep(p *Plan) *Plan {
	parts := slices.DeleteFunc(slices.Clone(v.Parts), func(part *Part) bool { return !part.AtShards })
	if len(parts) == 1 {
		v.starts[parts[0]] = 0
		return parts[0].Plan
	}
	all := &Union{}
	for _, part := range parts {
		v.starts[part] = len(all.Out)
		for _, column := range part.Result {
			all.Out = append(all.Out, p.NewColumn(p.Types[column]).Index)
		}
	}
	all.Out = append(all.Out, p.NewColumn(Bigint(0).Type).Index)
	for _, part := range parts {
		defs := make([]Def, len(all.Out))
		for i, column := range all.Out {
			defs[i] = Def{column, Null(p.Types[column])}
		}
		for i, column := range part.Result {
			defs[v.starts[part]+i].Expr = expr.Column(column, p.Types[column])
		}
		defs[len(defs)-1].Expr = Bigint(int64(part.ID))
		all.Inputs = append(all.Inputs, ProjectOnly(part.Root, defs))
	}
	return p.rooted(all, all.Out)
}

// Reading returns the plan that finds a part's rows in the table that is kept.
func (v *SplitView) Reading(part *Part, table frame.TableID) *Plan {
	p, scan := new(Plan), &Scan{Table: table}
	for _, column := range v.Kept.Columns {
		scan.Out = append(scan.Out, p.NewColumn(column.Type).Index)
	}
	var conds []*expr.Expr
	if id := Bigint(int64(part.ID)); len(v.starts) > 1 {
		conds = append(conds, expr.Predicate(expr.OpEq, expr.Column(len(scan.Out)-1, id.Type), id))
	}
	return p.rooted(NewFilter(scan, conds...), scan.Out[v.starts[part]:][:len(part.Result)])
}
