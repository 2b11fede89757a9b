package engine

import (
	"cmp"
	"errors"
	"slices"

	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/pgcatalog"
	"daybreak/aggregator/internal/store"
	"daybreak/internal/frame"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// systemTable is a table of the schema daybreak. Its rows are made from a state when a query reads them.
type systemTable struct {
	name    string
	columns []frame.Column
	rows    func(*State) [][]vec.Value
}

// firstSystemID is above the IDs of the source's tables, and below those of views.
const firstSystemID = 1 << 62

var systemTables = []systemTable{
	{"tables", slices.Concat(columnsOf(sqltype.Text, "schema", "name", "state"), columnsOf(sqltype.Int8, "rows", "bytes"),
		columnsOf(sqltype.Text, "problem", "remedy", "rules"), columnsOf(sqltype.Array|sqltype.Text, "absent_columns")), (*State).describeTables},
	{"views", viewColumns, (*State).describeViews},
	{"functions", functionColumns, (*State).describeFunctions},
	{"progress", slices.Concat(columnsOf(sqltype.LSN, "lsn"), columnsOf(sqltype.TimestampTZ, "source_time"),
		columnsOf(sqltype.Float8, "lag_seconds"), columnsOf(sqltype.Text, "cause"), columnsOf(sqltype.Bool, "is_replay")), (*State).describeProgress},
	{"activity", activityColumns, (*State).describeActivity},
	{"shards", shardColumns, (*State).describeShards},
}

func columnsOf(kind sqltype.Kind, names ...string) (columns []frame.Column) {
	for _, name := range names {
		columns = append(columns, frame.Column{Name: name, Type: kind.Type()})
	}
	return columns
}

// textValue is NULL for "".
func textValue(s string) vec.Value { return vec.Value{Text: s, Null: s == ""} }

func systemRelations() (relations []*catalog.Relation) {
	for i, t := range systemTables {
		relations = append(relations, &catalog.Relation{Name: catalog.Name{Schema: "daybreak", Relation: t.name}, Columns: t.columns,
			Own: []catalog.Part{catalog.Whole(firstSystemID+frame.TableID(i), len(t.columns))}})
	}
	return relations
}

// snapshots returns what a query that reads the given tables finds under each ID.
func (s *State) snapshots(ids []frame.TableID) func(frame.TableID) *store.Snapshot {
	var made map[frame.TableID]*store.Snapshot
	for i, t := range systemTables {
		if id := firstSystemID + frame.TableID(i); slices.Contains(ids, id) {
			if made == nil {
				made = map[frame.TableID]*store.Snapshot{}
			}
			made[id] = t.snapshot(s)
		}
	}
	return func(id frame.TableID) *store.Snapshot {
		if snapshot := made[id]; snapshot != nil {
			return snapshot
		} else if pgcatalog.Holds(id) {
			return s.objects().Snapshot(id)
		}
		return s.snapshot(id)
	}
}

func (t systemTable) snapshot(s *State) *store.Snapshot {
	types := (&frame.Table{Columns: t.columns}).Types()
	batch := vec.NewBatch(types...)
	for _, row := range t.rows(s) {
		if s.hides(t.columns, row) {
			continue
		}
		for i, value := range row {
			batch.Cols[i].AppendValue(value)
		}
		batch.Len++
	}
	return store.Fixed(types, batch)
}

// describeTables counts a table's own rows, without those of its partitions or heirs.
func (s *State) describeTables() (rows [][]vec.Value) {
	for _, r := range s.catalog.Tables() {
		state, problem, fault, count, size := "live", r.Problem, error(nil), 0, 0
		for _, part := range slices.Concat(r.Own, r.Descendants) {
			fault = cmp.Or(fault, s.tables[part.Table].err)
		}
		switch {
		case errors.Is(problem, catalog.ErrNotReady):
			state, problem = "copying", nil
		case s.engine.sinkOnly.is(fault):
			state = "sink only"
		case problem == nil && errors.Is(fault, errNotLoaded):
			state = notLoaded
		case fault != nil:
			state = "failed"
		case problem != nil:
			state = "left out"
		case len(r.Own) > 0:
			own := s.snapshot(r.Own[0].Table)
			count, size = own.Rows, own.Size()+own.IndexSize()
		}
		why := new(sqlstate.Error)
		if problem != nil {
			why = sqlstate.From(problem)
		}
		isUnknown := state != "live" || len(r.Own) > 0 && s.views.isSpread(r.Own[0].Table)
		rows = append(rows, []vec.Value{textValue(r.Name.Schema), textValue(r.Name.Relation), textValue(state),
			{Int: int64(count), Null: isUnknown}, {Int: int64(size), Null: isUnknown}, textValue(why.Message), textValue(why.Hint),
			textValue(r.Rules), absentNames(r)})
	}
	return rows
}

func absentNames(r *catalog.Relation) vec.Value {
	var names []vec.Value
	for _, c := range r.Absent {
		names = append(names, textValue(c.Name))
	}
	return vec.Value{Text: string(vec.PackArray(nil, sqltype.Text, vec.Line(len(names)), names))}
}

func (s *State) describeProgress() [][]vec.Value {
	const noticeable = 10 // Seconds.
	age, cause := s.Staleness()
	if age.Seconds() < noticeable {
		cause = ""
	}
	var isReplay vec.Value
	if s.engine.replay != nil {
		isReplay.Int = 1
	}
	return [][]vec.Value{{vec.LSNValue(uint64(s.mark.LSN)), {Int: s.mark.Time}, vec.FloatValue(max(age, 0).Seconds()), textValue(cause), isReplay}}
}
