package engine

import (
	"bytes"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"daybreak/aggregator/internal/bind"
	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/exec"
	"daybreak/aggregator/internal/plan"
	"daybreak/internal/calendar"
	"daybreak/internal/expr"
	"daybreak/internal/frame"
	"daybreak/internal/point"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

const requestVersion = 1

// request asks a shard for its rows of one part of a query or a view. It carries no plan: the shard makes the same.
type request struct {
	Version int
	Moment  Moment
	// It has one of Query, View and Locate, which asks for no rows but for a mark.
	Locate *point.Point `json:",omitempty"`
	Query  *sentQuery   `json:",omitempty"`
	View   *viewName    `json:",omitempty"`
	Part   frame.TableID
	Digest uint64
	// Given has the rows of the node's parts that this one reads, as bodies of the log's format.
	Given map[frame.TableID][][]byte `json:",omitempty"`
}

// sentQuery is a statement, and all that its plan depends on.
type sentQuery struct {
	Tree       []byte
	ParamTypes []sqltype.Type
	SearchPath []string
	Grant      catalog.Grant
	// Views are those that stand in for parts of it, the best first.
	Views []viewName
	// It was bound in BoundZone, and runs in Zone.
	BoundZone, Zone string

	Params                 []sentValue
	User, Database, Schema string
	Process                uint32
	// Settings has those that it names, with nil for one that does not exist.
	Settings map[string]*string
}

// sentValue is a vec.Value, whose text need not be UTF-8.
type sentValue struct {
	Int   int64
	Bytes []byte
	Scale uint8
	Null  bool
}

func (q *Query) sent(p *plan.Plan, at *State, env expr.Env) (*sentQuery, error) {
	tree, err := proto.Marshal(q.stmt)
	b := q.bind(at)
	sent := &sentQuery{
		Tree: tree, ParamTypes: b.params, SearchPath: q.scope.SearchPath, Grant: q.scope.Grant, BoundZone: q.scope.Zone.String(), Zone: env.Zone.String(),
		User: env.User, Database: env.Database, Schema: env.Schema, Process: env.Process, Settings: map[string]*string{},
	}
	for _, x := range env.Params {
		sent.Params = append(sent.Params, sentValue{x.Int, []byte(x.Text), x.Scale, x.Null})
	}
	for i := 0; len(p.Reused) > 0 && i < len(b.offered()); i++ {
		if r := b.offered()[i].Relation; slices.Contains(p.Reused, r) {
			sent.Views = append(sent.Views, viewName{r.Name, at.views.views[viewKey{name: r.Name}].relationOrNil() != r})
		}
	}
	return sent, err
}

// split comes to the same as Query.split has on the node. It calls stray if a row names a setting that was not sent.
func (q *sentQuery) split(at *State, stray func()) (*plan.Division, expr.Env, error) {
	stmt, scope := new(pg.SelectStmt), Scope{SearchPath: q.SearchPath, Grant: q.Grant}
	env := expr.Env{User: q.User, Database: q.Database, Schema: q.Schema, Process: q.Process, Catalog: at.viewer(scope, q.User)}
	for _, x := range q.Params {
		env.Params = append(env.Params, vec.Value{Int: x.Int, Text: string(x.Bytes), Scale: x.Scale, Null: x.Null})
	}
	err := proto.Unmarshal(q.Tree, stmt)
	if err == nil {
		env.Zone, err = calendar.NamedZone(q.Zone)
	}
	if err == nil {
		scope.Zone, err = calendar.NamedZone(q.BoundZone)
	}
	if err != nil {
		return nil, env, err
	}
	context := scope.context(at.catalog, q.ParamTypes)
	if len(q.Views) > 0 {
		context.Views = func() (views []bind.View) {
			for _, name := range q.Views {
				if v := at.views.named(name); v != nil {
					views = append(views, v.offer())
				}
			}
			return views
		}
	}
	p, err := bind.Query(stmt, context)
	if err != nil {
		return nil, env, err
	}
	env.Setting = func(name string) (string, bool) {
		value, isSent := q.Settings[name]
		if value != nil {
			return *value, true
		} else if !isSent {
			stray()
		}
		return "", false
	}
	planning := at.timed(env)
	split, err := p.Split(&planning, at.views.placement)
	return split, env, err
}

// named returns nil unless the view is bound.
func (l *layout) named(name viewName) *view {
	if v := l.views[viewKey{name.Name, name.IsTakenOver}]; v != nil && v.instance != nil {
		return v
	}
	return nil
}

// bodyBytes is about the most that is gathered for one body.
const bodyBytes = 512 << 10

// sendRows encodes rows as those of a table, and hands over the bodies. Small batches are gathered first.
func sendRows(table frame.TableID, produce func(exec.Sink) error, send func(body []byte) error) error {
	var encoder frame.Encoder
	var waiting vec.Batch
	weight := 0
	flush := func() error {
		bodies, err := encoder.Encode(&frame.CopyRows{Table: table, Rows: &waiting})
		for i := 0; i < len(bodies) && err == nil; i++ {
			err = send(bytes.Clone(bodies[i]))
		}
		waiting.Reset()
		weight = 0
		return err
	}
	err := produce(func(b *vec.Batch) error {
		for i, v := range b.Cols {
			if weight += v.Weight(); i == len(waiting.Cols) {
				waiting.Cols = append(waiting.Cols, vec.New(v.Type))
			}
		}
		if waiting.AppendAll(b); weight < bodyBytes {
			return nil
		}
		return flush()
	})
	if err != nil || waiting.Len == 0 {
		return err
	}
	return flush()
}

// takeRows decodes the bodies that sendRows has made of a part's rows.
func takeRows(part *plan.Part, emit exec.Sink, bodies ...[]byte) (err error) {
	shapes := map[frame.TableID]*frame.Table{part.ID: {ID: part.ID, Columns: part.Columns}}
	var some vec.Batch
	for i := 0; i < len(bodies) && err == nil; i++ {
		err = frame.Decode(bodies[i], shapes, func(entry frame.Entry) (err error) {
			all := entry.(*frame.CopyRows).Rows
			for start := 0; start < all.Len && err == nil; start += vec.BatchSize {
				some.Slice(all, start, min(start+vec.BatchSize, all.Len))
				err = emit(&some)
			}
			return err
		})
	}
	return err
}
