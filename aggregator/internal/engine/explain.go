package engine

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/bind"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// PrepareExplain is Prepare for the EXPLAIN of a query, or of the CREATE MATERIALIZED VIEW for one.
func (e *Engine) PrepareExplain(ctx context.Context, stmt *pg.ExplainStmt, params []sqltype.Type, scope Scope) (*Query, error) {
	for _, option := range stmt.Options {
		if name := option.GetDefElem().Defname; name != "costs" && name != "verbose" {
			return nil, sqlstate.Unsupported("the option %s of EXPLAIN", name).At(option.GetDefElem().Location)
		}
	}
	query := stmt.Query.GetSelectStmt()
	if create := stmt.Query.GetCreateTableAsStmt(); create.GetObjtype() == pg.ObjectType_OBJECT_MATVIEW {
		query = create.Query.GetSelectStmt()
	}
	if query == nil {
		return nil, sqlstate.Unsupported("EXPLAIN of anything but SELECT and CREATE MATERIALIZED VIEW")
	}
	q, err := e.Prepare(ctx, query, params, scope)
	if err != nil {
		return nil, err
	}
	q.explains, q.columns = true, []frame.Column{{Name: "QUERY PLAN", Type: sqltype.Text.Type()}}
	return q, nil
}

// explain describes both ways of running a plan.
func (q *Query) explain(ctx context.Context, p *plan.Plan, at *State, env expr.Env, emit func(*vec.Batch) error) error {
	// Estimates come from the rows, also from those that a view leaves out.
	if err := at.checkReads(p, "in this plan"); err != nil {
		return err
	}
	direct, err := q.bind(at).direct()
	if err != nil {
		return err
	}
	if bind.Hidden(at.catalog, at.grant, p.Reused) != nil {
		p = direct
	}
	explain := at.explainLocal
	if at.needsShards(p) {
		explain = at.explainSplit
	}
	env = at.timed(env)
	asQuery, err := explain(ctx, p, &env)
	if err != nil && len(p.Reused) > 0 && at.needsShards(p) {
		p = direct
		asQuery, err = explain(ctx, p, &env)
	}
	if err != nil {
		return err
	}
	for _, view := range p.Reused {
		asQuery = append(asQuery, "Answered from the materialized view "+view.Name.String())
	}
	asView, err := at.explainView(direct, &env)
	if err != nil {
		asView = []string{err.Error()}
	}
	text := vec.New(sqltype.Text.Type())
	section := func(title string, lines []string) {
		text.AppendString(title)
		for _, line := range lines {
			text.AppendString("  " + line)
		}
	}
	section("As a query:", asQuery)
	section("As a view:", asView)
	return emit(&vec.Batch{Len: text.Len(), Cols: []*vec.Vector{text}})
}

func (s *State) explainLocal(ctx context.Context, p *plan.Plan, env *expr.Env) ([]string, error) {
	held, err := s.holding(ctx, p.Tables)
	if err != nil {
		return nil, s.censor(err, p.Relations...)
	}
	for _, id := range p.Tables {
		if r := held.tables[id]; r.err != nil && r.snapshot == nil { // A view that was given up has not even rows to plan by.
			return nil, s.censor(r.err, p.Relations...)
		}
	}
	tables := held.snapshots(p.Tables)
	run, err := p.ForRun(env, tables)
	if err != nil {
		return nil, err
	}
	return run.ExplainRun(&plan.Estimator{Tables: tables, Env: env}), nil
}

func (s *State) explainSplit(_ context.Context, p *plan.Plan, env *expr.Env) ([]string, error) {
	split, err := p.Split(env, s.views.placement)
	if err != nil {
		return nil, err
	}
	return split.Explain(env)
}

func (s *State) explainView(p *plan.Plan, env *expr.Env) ([]string, error) {
	view, err := p.ForView(env)
	if err != nil {
		return nil, err
	} else if !s.needsShards(p) {
		return view.ExplainView(), nil
	}
	split, err := p.SplitView(env, s.views.placement)
	if err != nil {
		return nil, err
	}
	lines, err := split.Explain(env)
	return append(lines, "The shards keep their parts current. This node runs its own when the view is read."), err
}
