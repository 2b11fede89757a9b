package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"daybreak/aggregator/internal/catalog"
	"daybreak/changelog"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
)

const definitionVersion = 3

// definition is a record of the log's stream of definitions, whose order decides for every reader what views exist.
type definition struct {
	Version int `json:"version"`
	// ID lets the sender recognise it.
	ID string `json:"id"`
	// Revision is that of the schema which it changes. If another record has come first, it is void.
	Revision int64          `json:"revision"`
	Drop     []catalog.Name `json:"drop,omitempty"`
	// Put adds views, or replaces those of their names.
	Put []*creation `json:"put,omitempty"`
	// DropFunctions has signatures, and PutFunctions adds functions or replaces those with theirs.
	DropFunctions []string            `json:"drop_functions,omitempty"`
	PutFunctions  []*catalog.Function `json:"put_functions,omitempty"`
	Module        *modulePart         `json:"module,omitempty"`
}

func (d *definition) isEmpty() bool {
	return len(d.Drop)+len(d.Put)+len(d.DropFunctions)+len(d.PutFunctions) == 0
}

// creation is a CREATE MATERIALIZED VIEW, with the settings that it was written under. It is immutable.
type creation struct {
	Name       catalog.Name `json:"name"`
	Statement  string       `json:"statement"`
	SearchPath []string     `json:"search_path"`
	TimeZone   string       `json:"time_zone"`
	// Grant is its author's, which holds for whatever its names come to mean.
	Grant catalog.Grant `json:"grant,omitempty"`
	// Reads has the views defined here that it reads. All its other names are the source's.
	Reads []reference `json:"reads,omitempty"`
	// Calls has the signatures of the defined functions that it calls. It does not see overloads that came later.
	Calls    []string `json:"calls,omitempty"`
	FromFile bool     `json:"from_file,omitempty"`

	// isDraft says that it is not in the log yet, and that binding it is to find its Reads and Calls.
	isDraft bool
	parsed  func() (*viewQuery, error)
}

// reference lets a view be renamed under its readers: As is the name that it had when their statement was written.
type reference struct {
	As   catalog.Name `json:"as"`
	View catalog.Name `json:"view"`
}

func (c *creation) reads(name catalog.Name) bool {
	return slices.ContainsFunc(c.Reads, func(r reference) bool { return r.View == name })
}

// schema is the views and functions that some records define. It is immutable.
type schema struct {
	// revision counts those records.
	revision int64
	views    map[catalog.Name]*creation
	inOrder  []*creation
	// functions are in the order of their signatures.
	functions []*catalog.Function
}

func (s *schema) after(d definition) *schema {
	next := &schema{s.revision + 1, make(map[catalog.Name]*creation, len(s.views)+len(d.Put)), s.sorted(), functionsAfter(s.functions, d)}
	maps.Copy(next.views, s.views)
	for _, name := range d.Drop {
		next.drop(name)
	}
	for _, c := range d.Put {
		next.drop(c.Name)
		next.views[c.Name], next.inOrder = c, slices.Insert(next.inOrder, next.place(c.Name), c)
	}
	return next
}

func (s *schema) drop(name catalog.Name) {
	if s.views[name] != nil {
		delete(s.views, name)
		s.inOrder = slices.Delete(s.inOrder, s.place(name), s.place(name)+1)
	}
}

// place returns where a name is in inOrder, or would be.
func (s *schema) place(name catalog.Name) int {
	at, _ := slices.BinarySearchFunc(s.inOrder, name, func(c *creation, name catalog.Name) int {
		return cmp.Or(strings.Compare(c.Name.Schema, name.Schema), strings.Compare(c.Name.Relation, name.Relation))
	})
	return at
}

// sorted returns the views by name.
func (s *schema) sorted() []*creation { return slices.Clone(s.inOrder) }

// readers returns the views that are defined on one, whether or not they can be read at present.
func (s *schema) readers(name catalog.Name) []*creation {
	return slices.DeleteFunc(s.sorted(), func(c *creation) bool { return !c.reads(name) })
}

func (e *Engine) readDefinitions(ctx context.Context, definitions chan<- definition) error {
	return e.log.Definitions().Read(ctx, 0, func(offset int64, record []byte) error {
		var d definition
		if changelog.IsOrigin(record) {
			d = definition{Version: definitionVersion, Revision: -1} // It is counted, and void.
		} else if err := json.Unmarshal(record, &d); err != nil {
			return fmt.Errorf("definition %d in the log is damaged: %w", offset, err)
		}
		if d.Version != definitionVersion {
			return fmt.Errorf("definition %d in the log has format version %d, and this daybreak reads version %d", offset, d.Version, definitionVersion)
		}
		for _, c := range d.Put {
			c.parsed = parseOnce(c.Statement)
		}
		for _, f := range d.PutFunctions {
			f.Declared = catalog.DeclareOnce(f.Statement)
			e.link(f)
		}
		if d.Module != nil {
			e.modules.note(d.Module, offset)
		}
		select {
		case definitions <- d:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// viewQuery is what a CREATE MATERIALIZED VIEW says of the view's rows.
type viewQuery struct {
	stmt    *pg.SelectStmt
	columns []*pg.Node
	// digest is the same for statements that differ only in spacing, comments and letter case.
	digest [sha256.Size]byte
}

func parseOnce(statement string) func() (*viewQuery, error) {
	return sync.OnceValues(func() (*viewQuery, error) {
		statements, err := sql.Parse(statement)
		if err != nil {
			return nil, err
		}
		create := statements[0].Stmt.GetCreateTableAsStmt()
		if create.Into.SkipData {
			return nil, errNoData
		}
		q := &viewQuery{stmt: create.Query.GetSelectStmt(), columns: create.Into.ColNames}
		q.digest, err = digest(&pg.List{Items: append(slices.Clip(q.columns), create.Query)})
		return q, err
	})
}

var errNoData = sqlstate.Unsupported("WITH NO DATA").WithHint("A view here is always current.")

// digest hashes a parse tree without its locations.
func digest(tree proto.Message) ([sha256.Size]byte, error) {
	bytes, err := proto.MarshalOptions{Deterministic: true}.Marshal(sql.WithoutLocations(tree))
	return sha256.Sum256(bytes), err
}
