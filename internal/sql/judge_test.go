package sql_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/codec"
	"daybreak/internal/expr"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/testenv"
	"daybreak/internal/vec"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// zone has summer time, so that local days differ in length.
var zone = func() *time.Location {
	location, err := time.LoadLocation("America/New_York")
	if err != nil {
		panic(err)
	}
	return location
}()

// judge is a session on the real PostgreSQL.
type judge struct {
	*pgconn.PgConn
	t     *testing.T
	major int
}

func newJudge(t *testing.T) *judge {
	conn, err := pgconn.Connect(t.Context(), testenv.Database(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close(t.Context()) })
	j := &judge{PgConn: conn, t: t}
	j.rows("SET timezone = '" + zone.String() + "'")
	j.major, _ = strconv.Atoi(j.rows("SELECT current_setting('server_version_num')::int / 10000")[0][0])
	return j
}

func (j *judge) rows(query string, params ...string) (rows [][]string) {
	j.t.Helper()
	values := make([][]byte, len(params))
	for i, param := range params {
		values[i] = []byte(param)
	}
	result := j.ExecParams(j.t.Context(), query, values, nil, nil, nil).Read()
	if result.Err != nil {
		j.t.Fatalf("%s: %v", query, result.Err)
	}
	for _, row := range result.Rows {
		texts := make([]string, len(row))
		for i, value := range row {
			if texts[i] = string(value); value == nil {
				texts[i] = "NULL"
			}
		}
		rows = append(rows, texts)
	}
	return rows
}

// describe returns the heading of a query's one column, or its error.
func (j *judge) describe(query string) string {
	description, err := j.Prepare(j.t.Context(), "", query, nil)
	if err != nil {
		return failure(err)
	}
	field := description.Fields[0]
	return heading(field.Name, field.DataTypeOID, field.TypeModifier, description.ParamOIDs)
}

func heading(name string, oid uint32, mod int32, params []uint32) string {
	return fmt.Sprintf("%s: type %d, typmod %d, parameters %v", name, oid, mod, params)
}

func failure(err error) string {
	if fault, ok := errors.AsType[*pgconn.PgError](err); ok {
		return "ERROR " + fault.Code
	}
	return "ERROR " + string(sqlstate.From(err).Code)
}

const unsupported = "ERROR " + string(sqlstate.FeatureNotSupported)

// columns is a scope of named columns.
type columns struct {
	names []string
	types []sqltype.Type
}

func (c *columns) add(name string, t sqltype.Type) {
	c.names, c.types = append(c.names, name), append(c.types, t)
}

func (c *columns) Column(ref *pg.ColumnRef) (*expr.Expr, error) {
	at := slices.Index(c.names, ref.Fields[0].GetString_().GetSval())
	if at < 0 {
		return nil, sqlstate.UndefinedColumn.Errorf("no such column")
	}
	return expr.Column(at, c.types[at]), nil
}

func (*columns) Special(*pg.Node) (*expr.Expr, error) { return nil, nil }

// bind returns an expression as the column of a query, with its heading.
func (c *columns) bind(text string) (*expr.Expr, string, error) {
	statements, err := sql.Parse("SELECT " + text)
	if err != nil {
		return nil, failure(err), err
	}
	node, binder := statements[0].Stmt.GetSelectStmt().TargetList[0].GetResTarget().Val, sql.Binder{Zone: zone}
	e, err := binder.Bind(node, c)
	if err == nil {
		e, err = binder.Resolve(e)
	}
	if err != nil {
		return nil, failure(err), err
	}
	params := make([]uint32, len(binder.Params))
	for i, t := range binder.Params {
		params[i] = t.OID()
	}
	return e, heading(sql.ColumnName(node), e.Type.OID(), e.Type.Mod, params), nil
}

func textOf(v *vec.Vector, row int) string {
	if v.IsNull(row) {
		return "NULL"
	}
	return string(codec.TextEncoder(v.Type, zone)(nil, v, row))
}

func lines(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return line == "" || strings.HasPrefix(line, "--") })
}
