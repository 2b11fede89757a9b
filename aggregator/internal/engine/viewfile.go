package engine

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/catalog"
	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
)

// ViewFile is a file of statements that create views and functions, as it was when it was read.
type ViewFile struct {
	path, text string
	views      []fileView
	functions  []fileFunction
}

type fileView struct {
	*creation
	// start is where its statement begins in the text, and named where its name does.
	start, named int
}

var fileScope = Scope{SearchPath: []string{"public"}, Zone: time.UTC}

// ReadViewFile finds the faults that need no catalog.
func ReadViewFile(path string) (*ViewFile, error) {
	bytes, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// Line ends differ between checkouts of one file, and must not make its literals differ.
	f := &ViewFile{path: path, text: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(bytes), "\ufeff"))}
	statements, err := sql.Parse(f.text)
	if err != nil {
		return nil, f.fault(err, fileView{named: firstInvalid(f.text)})
	}
	for _, statement := range statements {
		if err := f.add(statement); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// firstInvalid returns where a text stops being one that the parser takes, or 0.
func firstInvalid(text string) int { return max(strings.IndexAny(text, "\x00\uFFFD"), 0) }

func (f *ViewFile) add(statement *pg.RawStmt) error {
	v := fileView{start: int(statement.StmtLocation)}
	text := f.text[v.start:]
	if statement.StmtLen > 0 {
		text = text[:statement.StmtLen]
	}
	if catalog.IsDeclaration(statement.Stmt) {
		v.named = v.start + sql.FirstToken(text)
		return f.addFunction(text, v)
	}
	create := statement.Stmt.GetCreateTableAsStmt()
	if create.GetObjtype() != pg.ObjectType_OBJECT_MATVIEW {
		v.named = v.start + sql.FirstToken(text)
		return f.fault(errors.New("the file can have only CREATE MATERIALIZED VIEW, FUNCTION and AGGREGATE statements"), v)
	}
	v.named = int(create.Into.Rel.Location)
	c, err := draft(create.Into.Rel, text, fileScope)
	if err != nil {
		return f.fault(err, v)
	}
	if v.creation, c.FromFile = &c, true; c.Name.Schema == "" {
		c.Name.Schema = fileScope.SearchPath[0]
	}
	if first := f.find(c.Name); first != nil {
		return f.fault(fmt.Errorf("materialized view %s is already defined on line %d", c.Name, f.line(first.named)), v)
	}
	f.views = append(f.views, v)
	return nil
}

func (f *ViewFile) find(name catalog.Name) *fileView {
	if at := slices.IndexFunc(f.views, func(v fileView) bool { return v.Name == name }); at >= 0 {
		return &f.views[at]
	}
	return nil
}

func (f *ViewFile) line(offset int) int {
	return 1 + strings.Count(f.text[:min(offset, len(f.text))], "\n")
}

// fault places an error in one of the file's statements.
func (f *ViewFile) fault(err error, in fileView) error {
	problem, offset := sqlstate.From(err), in.named
	if problem.Position > 0 {
		offset = in.start + problem.Position - 1
	}
	cause := slices.DeleteFunc([]string{problem.Message + ".", problem.Detail, problem.Hint}, func(s string) bool { return s == "" })
	return fmt.Errorf("%s:%d: %s", f.path, f.line(offset), strings.TrimSuffix(strings.Join(cause, " "), "."))
}

// explain places the error of a change that the file called for.
func (f *ViewFile) explain(err error) error {
	if failed, ok := errors.AsType[functionError](err); ok {
		declared, _ := failed.function.Declared() // It was read from the file.
		if at := slices.IndexFunc(f.functions, func(other fileFunction) bool { return other.declared == declared }); at >= 0 {
			return f.fault(failed.error, f.functions[at].place)
		}
	}
	failed, ok := errors.AsType[viewError](err)
	if !ok {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	if v := f.find(failed.view); v != nil {
		return f.fault(failed.error, *v)
	}
	return fmt.Errorf("%s: materialized view %s, which is not in the file, would fail: %w", f.path, failed.view, failed.error)
}

// edit returns the change that makes a state's views and functions those of the file.
func (f *ViewFile) edit(s *State) (d definition, err error) {
	defined := s.views.schema
	if err := f.editFunctions(s, &d); err != nil {
		return d, err
	}
	for _, c := range defined.sorted() {
		if !c.FromFile || f.find(c.Name) != nil {
			continue
		}
		d.Drop = append(d.Drop, c.Name)
	}
	for _, dependent := range s.dependents(&d) {
		if !dependent.fromFile && f.find(dependent.view) == nil {
			return d, dependent.refusal()
		}
	}
	for _, v := range f.views {
		switch old := defined.views[v.Name]; {
		case old == nil:
			err = s.checkFree(v.Name)
		case !old.FromFile && !old.means(v.creation):
			err = sqlstate.DuplicateTable.Errorf("materialized view %s was made by a statement, with another definition", v.Name).WithHint("Drop or rename it first.")
		case old.FromFile && old.means(v.creation) && !slices.ContainsFunc(old.Calls, func(call string) bool { return slices.Contains(d.DropFunctions, call) }) &&
			!slices.ContainsFunc(old.Reads, func(r reference) bool { return r.As != r.View || slices.Contains(d.Drop, r.View) }):
			continue
		}
		if err != nil {
			return d, viewError{v.Name, err}
		}
		d.Put = append(d.Put, v.creation)
	}
	return d, nil
}

// means reports whether two creations have the same query and column names.
func (c *creation) means(other *creation) bool {
	a, errA := c.parsed()
	b, errB := other.parsed()
	return errA == nil && errB == nil && a.digest == b.digest
}
