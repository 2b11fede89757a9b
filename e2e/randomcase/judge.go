package randomcase

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"daybreak/e2e/rig"
)

// Tally counts what a Judge has compared.
type Tally struct {
	// Queries were compared both ways at every step, and Changed counts those whose answer moved meanwhile.
	Queries, Changed int
	// Reports counts those that have no view of their own, and Reused those of them that were answered from a view.
	Reports, Reused int
	// Unjudged counts the other queries, which PostgreSQL refused or took too long over.
	Unjudged int
	// The rest count PostgreSQL's answers.
	WithRows, Empty, Errors int
	// Refused counts the queries that shards would need a shuffle for, and Unviewed those that only their view would.
	Refused, Unviewed int
}

// Add adds another tally to t.
func (t *Tally) Add(o Tally) {
	*t = Tally{t.Queries + o.Queries, t.Changed + o.Changed, t.Reports + o.Reports, t.Reused + o.Reused,
		t.Unjudged + o.Unjudged, t.WithRows + o.WithRows, t.Empty + o.Empty, t.Errors + o.Errors, t.Refused + o.Refused, t.Unviewed + o.Unviewed}
}

// Outcome is what came of a case.
type Outcome struct {
	Tally
	// Judged has the text of the queries that Tally.Queries counts.
	Judged   []string
	Failures []Failure
}

// Failure is a case of one query, which ends where daybreak and PostgreSQL differ.
type Failure struct {
	Case       Case
	Difference error
}

// Judge runs cases of one schema.
type Judge struct {
	pipeline *rig.Pipeline
	postgres *pgconn.PgConn
	// daybreak is nil while it is not running.
	daybreak *pgconn.PgConn
	// isSharded says that it is a node, and missing lists the case's views that it has refused.
	isSharded bool
	missing   []string
}

// NewJudge creates the schema in the pipeline's source. The judge starts the pipeline when it needs it.
func NewJudge(ctx context.Context, p *rig.Pipeline, postgres *pgconn.PgConn, s *Schema) (*Judge, error) {
	// Two of PostgreSQL's plans give wrong answers. A max found by an index fails under WITH TIES with "more than one
	// row", and Memoize reuses the rows of a lateral subquery that selects a column of the outer row.
	const settings = "set jit = off; set max_parallel_workers_per_gather = 0; set enable_indexscan = off; set enable_memoize = off;"
	return &Judge{pipeline: p, postgres: postgres}, rig.Exec(ctx, postgres, settings+s.SQL)
}

// AskNode has the judge put its questions to a running node of a cluster. That may refuse what needs a shuffle, and is never killed.
func (j *Judge) AskNode(node *pgconn.PgConn) { j.daybreak, j.isSharded = node, true }

// isRefusal reports whether a node has refused a statement, or a view that it reads. That name then means the
// source's materialized view, which cannot be read.
func (j *Judge) isRefusal(a rig.Answer) bool {
	return j.isSharded && a.Err != nil && (a.Err.Code == "0A000" && strings.Contains(a.Err.Message, "shuffle") ||
		a.Err.Code == "55000" && slices.ContainsFunc(j.missing, func(view string) bool { return strings.Contains(a.Err.Message, view) }))
}

func (j *Judge) createViews(ctx context.Context, views []view) error {
	j.missing = nil
	for _, v := range views {
		switch answer, err := rig.Ask(ctx, j.daybreak, v.create()); {
		case err != nil:
			return err
		case j.isRefusal(answer):
			j.missing = append(j.missing, v.name)
		case answer.Err != nil:
			return fmt.Errorf("%s: %w", v.create(), answer.Err)
		}
	}
	return nil
}

// change runs statements on the source, and waits until daybreak has their effects.
func (j *Judge) change(ctx context.Context, statements ...string) (err error) {
	if err := rig.Exec(ctx, j.postgres, "set statement_timeout = 0;"+strings.Join(statements, "\n")+"; set statement_timeout = '500ms'"); err != nil {
		return err
	}
	if j.daybreak == nil {
		if err := j.pipeline.Start(ctx, rig.Run); err != nil {
			return err
		}
		if j.daybreak, err = j.pipeline.Connect(ctx, rig.Latest); err != nil {
			return err
		}
	}
	return rig.Exec(ctx, j.daybreak, "set daybreak.consistency = strict; select from large union all select from p union all select from q union all select from r union all select from s limit 0; set daybreak.consistency = latest")
}

// trial is a query under comparison.
type trial struct {
	query
	view    string
	last    rig.Answer
	changed bool
	// hasNoView says that its view was refused.
	hasNoView bool
}

// Run compares the queries of a case, ad hoc and as views. It returns an error if it could not.
func (j *Judge) Run(ctx context.Context, c Case) (o Outcome, err error) {
	views := several(len(c.views), func(i int) string { return c.views[i].create() + ";" })
	reset := "deallocate all; drop materialized view if exists view0, view1, view2, summary; truncate large, p, q, r, s;"
	if err := j.change(ctx, slices.Concat([]string{reset}, c.rows, views)...); err != nil {
		return o, err
	}
	if err := j.createViews(ctx, c.views); err != nil {
		return o, err
	}
	trials := several(len(c.queries), func(i int) *trial { return &trial{query: c.queries[i], view: fmt.Sprint("watched", i)} })
	names := append(each(trials, func(t *trial) string { return t.view }), "view0", "view1", "view2", "summary")
	for taken := 0; ; taken++ {
		sofar := c
		sofar.steps = c.steps[:taken]
		if trials, err = j.compare(ctx, sofar, trials, &o); err != nil {
			return o, err
		}
		if taken == len(c.steps) || len(trials) == 0 {
			break
		}
		if c.steps[taken].killed && !j.isSharded {
			j.daybreak.Close(ctx)
			if j.daybreak, err = nil, j.pipeline.Kill(); err != nil {
				return o, err
			}
		}
		if err := j.change(ctx, append(slices.Clip(c.steps[taken].transactions), c.refresh())...); err != nil {
			return o, err
		}
	}
	for _, t := range trials {
		o.Queries, o.Judged = o.Queries+1, append(o.Judged, t.sql)
		if t.changed {
			o.Changed++
		}
		if t.isReport {
			plan, err := rig.Ask(ctx, j.daybreak, "explain "+t.sql)
			if err != nil {
				return o, err
			}
			if o.Reports++; slices.ContainsFunc(plan.Rows, func(line []string) bool { return strings.Contains(line[0], "Answered from") }) {
				o.Reused++
			}
		}
	}
	return o, rig.Exec(ctx, j.daybreak, "drop materialized view if exists "+commas(names))
}

// compare checks the trials at the end of a case, and returns those that can go on.
func (j *Judge) compare(ctx context.Context, c Case, trials []*trial, o *Outcome) ([]*trial, error) {
	first := len(c.steps) == 0
	// A prepared statement spares PostgreSQL the planning, which is most of its work.
	want, err := askEach(ctx, j.postgres, trials, first,
		func(t *trial) string { return "prepare " + t.view + " as " + t.sql }, func(t *trial) string { return "execute " + t.view })
	if err != nil {
		return nil, err
	}
	var judged []*trial
	for i, t := range trials {
		switch e := want[i].Err; {
		case e == nil && len(want[i].Rows) == 0:
			o.Empty++
		case e == nil:
			o.WithRows++
		case e.Code == "57014" || e.Code == "0A000":
			o.Unjudged++
			continue
		case strings.HasPrefix(e.Code, "42"):
			return nil, fmt.Errorf("the query itself is invalid: %w: %s", e, t.sql)
		default:
			o.Errors++
		}
		t.changed = t.changed || !first && want[i].Equal(t.last, false) != nil
		t.last, judged = want[i], append(judged, t)
	}
	viewed := slices.DeleteFunc(slices.Clone(judged), func(t *trial) bool { return t.isReport || t.hasNoView })
	kept, err := askEach(ctx, j.daybreak, viewed, first,
		func(t *trial) string { return "create materialized view " + t.view + " as " + t.sql }, func(t *trial) string { return "select * from " + t.view })
	if err != nil {
		return nil, err
	}
	texts := each(judged, func(t *trial) string { return t.sql })
	answers, err := rig.AskAll(ctx, j.daybreak, slices.Concat([]string{"set daybreak.use_views = off"}, texts, []string{"reset daybreak.use_views"}, texts))
	if err != nil {
		return nil, err
	}
	adHoc, reusing := answers[1:], answers[2+len(texts):]
	trials = nil
	for i, t := range judged {
		c.queries = []query{t.query}
		at := slices.Index(viewed, t)
		if first && j.isRefusal(adHoc[i]) {
			o.Refused++
			continue
		} else if first && at >= 0 && j.isRefusal(kept[at]) {
			o.Unviewed, t.hasNoView, at = o.Unviewed+1, true, -1
		}
		if err := adHoc[i].Equal(t.last, rig.IsOrdered(t.sql)); err != nil {
			o.Failures = append(o.Failures, Failure{c, fmt.Errorf("ad hoc: %s\n%w", t.sql, err)})
		} else if at >= 0 && kept[at].Equal(t.last, false) != nil {
			o.Failures = append(o.Failures, Failure{c, fmt.Errorf("view: %s\n%w", t.sql, kept[at].Equal(t.last, false))})
		} else if err := reusing[i].Equal(t.last, rig.IsOrdered(t.sql)); err != nil {
			o.Failures = append(o.Failures, Failure{c, fmt.Errorf("ad hoc, using views: %s\n%w", t.sql, err)})
		} else {
			trials = append(trials, t)
		}
	}
	return trials, nil
}

// askEach reads each trial, having first defined it if asked to. A definition's error stands for the answer.
func askEach(ctx context.Context, conn *pgconn.PgConn, trials []*trial, first bool, define, read func(*trial) string) ([]rig.Answer, error) {
	statements := each(trials, read)
	if first {
		statements = append(each(trials, define), statements...)
	}
	answers, err := rig.AskAll(ctx, conn, statements)
	if err != nil {
		return nil, err
	}
	defined, answers := answers[:len(answers)-len(trials)], answers[len(answers)-len(trials):]
	for i, definition := range defined {
		if definition.Err != nil {
			answers[i] = definition
		}
	}
	return answers, nil
}

func each(trials []*trial, text func(*trial) string) []string {
	return several(len(trials), func(i int) string { return text(trials[i]) })
}
