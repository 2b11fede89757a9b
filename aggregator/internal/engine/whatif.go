package engine

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/bind"
	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/hashtab"
	"daybreak/aggregator/internal/plan"
	"daybreak/aggregator/internal/store"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// IsChange reports whether a statement is an INSERT, UPDATE or DELETE.
func IsChange(stmt *pg.Node) bool { return bind.IsChange(stmt) }

// PrepareChange is Prepare for one of those. Its columns are those of RETURNING.
func (e *Engine) PrepareChange(ctx context.Context, stmt *pg.Node, params []sqltype.Type, scope Scope) (*Query, error) {
	return e.prepare(ctx, &Query{change: stmt, scope: scope, params: params})
}

// Changed is what came of a change.
type Changed struct {
	Verb string
	// State is the variant in which it has been made. Nothing else knows of it.
	State *State
	// Rows has one for each that was changed, with the columns of RETURNING.
	Rows *vec.Batch
}

// Change runs a statement from PrepareChange on a state.
func (q *Query) Change(ctx context.Context, at *State, env expr.Env) (*Changed, error) {
	at, env.Catalog = at.seenBy(q.scope.Grant), at.viewer(q.scope, env.User)
	p, err := q.planFor(at)
	if err != nil {
		return nil, err
	} else if !slices.Equal(p.Columns, q.columns) {
		return nil, errResultChanged
	}
	if at, err = at.loaded(ctx, tablesOf(p.Change.Parts)); err != nil {
		return nil, err
	}
	rows, meter := vec.NewBatch(sqltype.Pick(p.Types, p.Result)...), q.engine.newMeter()
	if err := at.run(ctx, p, env, func(b *vec.Batch) error {
		rows.AppendAll(b)
		return meter.Take(b)
	}); err != nil {
		return nil, at.censor(err, p.Relations...)
	}
	parts, ids, values, returned := p.Change.Split(rows)
	result := &Changed{p.Change.Verb, at, returned}
	if rows.Len == 0 {
		return result, nil
	}
	result.State, err = at.changed(p.Change, parts.Ints, ids, values)
	return result, err
}

// changed returns the variant in which row i of values replaces the row ids[i] of part parts[i].
func (s *State) changed(c *plan.Change, parts []int64, ids *vec.Vector, values *vec.Batch) (*State, error) {
	byPart := make([][]int32, len(c.Parts))
	for i, part := range parts {
		byPart[part] = append(byPart[part], int32(i))
	}
	isStray := s.mayMoveRows(c)
	tables, added := map[frame.TableID]*store.Snapshot{}, make([]*vec.Batch, len(c.Parts))
	for i, part := range c.Parts {
		old := s.snapshot(part.Table)
		var gone []store.RowID
		for _, row := range byPart[i] {
			if !ids.IsNull(int(row)) {
				gone = append(gone, store.RowID(ids.Ints[row]))
			}
		}
		if added[i] = vec.NewBatch(old.Types()...); c.Verb != "DELETE" {
			fill(added[i], part, values, byPart[i], old, gone)
		}
		if len(byPart[i]) > 0 || isStray {
			tables[part.Table] = old.Without(gone)
		}
	}
	if err := s.checkKeys(c, tables, added); err != nil {
		return nil, err
	}
	for i, part := range c.Parts {
		if added[i].Len > 0 {
			var err error
			if tables[part.Table], err = tables[part.Table].With(added[i]); err != nil {
				return nil, err
			}
		}
	}
	variant := s.with(tables, s.mark)
	if variant.isWhatIf = true; isStray {
		variant.strays = append(slices.Clip(s.strays), c.Relation)
	}
	return variant, nil
}

// fill gives a part's new rows their values. An heir's own columns stay as the old rows had them.
func fill(rows *vec.Batch, part catalog.Part, values *vec.Batch, picked []int32, old *store.Snapshot, gone []store.RowID) {
	rows.Len = len(picked)
	for position, v := range rows.Cols {
		if at := slices.Index(part.Positions, position); at >= 0 {
			v.AppendRows(values.Cols[at], picked)
			continue
		}
		for old.Fetch(v, position, gone); v.Len() < rows.Len; {
			v.AppendNull()
		}
	}
}

// checkKeys refuses new rows whose primary key is taken. It spans partitions, but not heirs.
func (s *State) checkKeys(c *plan.Change, tables map[frame.TableID]*store.Snapshot, added []*vec.Batch) error {
	r, parts := c.Relation, c.Parts
	if len(plan.Common(r.PrimaryKey, c.Assigned)) == 0 {
		return nil
	} else if len(r.Own) > 0 {
		parts = parts[:1]
	}
	positions := func(part catalog.Part) (key []int) {
		for _, at := range r.PrimaryKey {
			key = append(key, part.Positions[at])
		}
		return key
	}
	keys, rows := hashtab.NewGroups(sqltype.Pick((&frame.Table{Columns: r.Columns}).Types(), r.PrimaryKey)...), 0
	for i, part := range parts {
		if rows += added[i].Len; added[i].Len > 0 {
			keys.Assign(new(hashtab.Assignment), added[i].Pick(nil, positions(part)), added[i].Len)
		}
	}
	isTaken := func(part catalog.Part) bool {
		kept := tables[part.Table]
		if kept == nil {
			kept = s.snapshot(part.Table)
		}
		return kept.HasAny(positions(part), keys.Keys)
	}
	if keys.Keys.Len < rows || slices.ContainsFunc(parts, isTaken) {
		return sqlstate.UniqueViolation.Errorf("duplicate key value violates the primary key of %q", r.Name)
	}
	return nil
}

// mayMoveRows reports whether a change could put rows in other partitions than here, where their bounds are not applied.
func (s *State) mayMoveRows(c *plan.Change) bool {
	// What names no column is an expression, or one that a transform has renamed.
	mayChange := func(name string) bool {
		at := slices.IndexFunc(c.Relation.Columns, func(column frame.Column) bool { return column.Name == strings.Trim(name, `"`) })
		return at < 0 || slices.Contains(c.Assigned, at)
	}
	choosesAnew := func(r *catalog.Relation) bool {
		_, key, isPartitioned := strings.Cut(strings.TrimSuffix(r.Details.PartitionKey, ")"), "(")
		return isPartitioned && catalog.CountShared(r.Descendants, c.Parts) > 0 && slices.ContainsFunc(strings.Split(key, ", "), mayChange)
	}
	return len(c.Relation.Own) == 0 && (c.Verb == "INSERT" || c.Verb == "UPDATE" && slices.ContainsFunc(s.catalog.Tables(), choosesAnew))
}

// checkStrays refuses to read some partitions without the others, if rows may be in the wrong ones.
func (s *State) checkStrays(p *plan.Plan) error {
	for _, parent := range s.strays {
		for _, r := range p.Relations {
			shared := catalog.CountShared(slices.Concat(r.Own, r.Descendants), parent.Descendants)
			if 0 < shared && shared < len(parent.Descendants) {
				return sqlstate.Unsupported("reading the partition %s after a what-if has added or moved rows of %s", r.Name, parent.Name).
					WithHint("Read the partitioned table, or make the change in the partition itself.")
			}
		}
	}
	return nil
}
