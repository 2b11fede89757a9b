// Package pgcatalog describes what daybreak holds as PostgreSQL would: in the tables and views of pg_catalog and
// information_schema, and through the functions that ask about objects. Queries read them like any others.
package pgcatalog

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/catalog"
	"daybreak/internal/codec"
	"daybreak/internal/frame"
	"daybreak/internal/sql"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

var (
	//go:embed pg_catalog.sql
	catalogScript string
	//go:embed information_schema.sql
	standardScript string
)

const systemSchema = "pg_catalog"

// firstID is above the IDs of the schema daybreak's tables, and below those of views.
const firstID frame.TableID = 1<<62 + 1<<32

// declared is one of the relations in the scripts.
type declared struct {
	catalog.Relation
	// oid is PostgreSQL's, if clients know it by heart.
	oid uint32
	// defaults has a value for each column of a table.
	defaults []vec.Value
}

type declarations struct {
	// all has a table at its ID less firstID.
	all    []*declared
	byName map[catalog.Name]*declared
}

// schema reads the scripts, in which a fault is a bug.
var schema = sync.OnceValue(func() declarations {
	s, script := declarations{byName: map[catalog.Name]*declared{}}, catalogScript+standardScript
	for _, statement := range must(sql.Parse(script)) {
		var d *declared
		if create := statement.Stmt.GetCreateStmt(); create != nil {
			d = declareTable(create, firstID+frame.TableID(len(s.all)))
		} else {
			d = declareView(statement.Stmt.GetViewStmt(), script[statement.StmtLocation:][:statement.StmtLen])
		}
		if d.Name.Schema == "" {
			d.Name.Schema = systemSchema
		}
		s.all, s.byName[d.Name] = append(s.all, d), d
	}
	return s
})

func must[T any](value T, err error) T {
	if err != nil {
		panic("pgcatalog: " + err.Error())
	}
	return value
}

// Find returns the relation of pg_catalog or information_schema that a name means, or nil.
func Find(name catalog.Name) *catalog.Relation {
	if name.Schema == "" {
		name.Schema = systemSchema
	}
	if d := schema().byName[name]; d != nil {
		return &d.Relation
	}
	return nil
}

// Holds reports whether an ID is that of one of the catalog's tables.
func Holds(id frame.TableID) bool { return id>>32 == firstID>>32 }

func declareTable(create *pg.CreateStmt, id frame.TableID) *declared {
	d, binder := &declared{}, sql.Binder{Collation: sqltype.C}
	for _, element := range create.TableElts {
		column := element.GetColumnDef()
		t := must(binder.TypeNamed(column.TypeName))
		d.Columns, d.defaults = append(d.Columns, frame.Column{Name: column.Colname, Type: t}), append(d.defaults, defaultOf(column, t))
	}
	d.Name, d.Own = catalog.Name{Relation: create.Relation.Relname}, []catalog.Part{catalog.Whole(id, len(d.Columns))}
	for _, option := range create.Options {
		d.oid = uint32(option.GetDefElem().Arg.GetInteger().Ival)
	}
	return d
}

func defaultOf(column *pg.ColumnDef, t sqltype.Type) vec.Value {
	switch {
	case len(column.Constraints) > 0:
	case t.Kind.IsReference():
		return valueOf(t.Kind, sqltype.Reference{Name: "-"})
	case t.Kind.IsArray() || t.Kind.IsVector() || slices.Contains([]sqltype.Kind{sqltype.Text, sqltype.TimestampTZ}, t.Kind):
		return vec.Null
	default:
		return vec.Value{}
	}
	constant := column.Constraints[0].GetConstraint().RawExpr.GetAConst()
	text, v := constant.GetSval().GetSval(), vec.New(t)
	if constant.Isnull {
		return vec.Null
	} else if constant.GetIval() != nil {
		text = strconv.Itoa(int(constant.GetIval().Ival))
	}
	return must(v, codec.TextDecoder(t, time.UTC)(v, []byte(text))).Value(0)
}

// declareView leaves the types of the columns to be found by binding the query.
func declareView(create *pg.ViewStmt, statement string) *declared {
	d := &declared{}
	d.Name, d.IsView = catalog.Name{Schema: create.View.Schemaname, Relation: create.View.Relname}, true
	d.Source = &catalog.SourceView{View: &frame.View{Definition: QueryOf(statement)},
		Query: func() (*pg.SelectStmt, error) { return create.Query.GetSelectStmt(), nil }}
	for _, alias := range create.Aliases {
		d.Columns = append(d.Columns, frame.Column{Name: alias.GetString_().Sval})
	}
	return d
}

// QueryOf returns the query of a statement that creates a view, in the form of pg_get_viewdef.
func QueryOf(statement string) string {
	tokens := sql.Tokens(statement)
	tokens = tokens[slices.IndexFunc(tokens, func(t *pg.ScanToken) bool { return t.Token == pg.Token_AS })+1:]
	if n := len(tokens); n > 2 && tokens[n-2].Token == pg.Token_WITH && tokens[n-1].Token == pg.Token_DATA_P {
		tokens = tokens[:n-2]
	}
	return " " + strings.TrimSuffix(statement[tokens[0].Start:tokens[len(tokens)-1].End], ";") + ";"
}
