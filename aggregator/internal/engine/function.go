package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"daybreak/aggregator/internal/bind"
	"daybreak/aggregator/internal/catalog"
	"daybreak/aggregator/internal/exec"
	"daybreak/internal/sqlstate"
)

// functionError is why a function cannot be defined.
type functionError struct {
	function *catalog.Function
	error
}

func (e functionError) Unwrap() error { return e.error }

// draftFunction returns the function for a statement. It still lacks its types, and perhaps its schema.
func draftFunction(text string, scope Scope) (catalog.Function, *catalog.Declaration, error) {
	f := catalog.Function{Statement: text, SearchPath: scope.SearchPath, TimeZone: scope.Zone.String(), Declared: catalog.DeclareOnce(text)}
	declared, err := f.Declared()
	if err != nil {
		return f, nil, err
	}
	if f.Name = declared.Name; f.Name.Schema != "" && catalog.IsSystem(f.Name) {
		return f, nil, sqlstate.Unsupported("creating a function in the schema %s", f.Name.Schema)
	}
	return f, declared, bind.CheckName(declared)
}

// identify returns a draft with all of its signature, and its link.
func (s *State) identify(f catalog.Function, declared *catalog.Declaration) (_ *catalog.Function, err error) {
	types := make([]*pg.TypeName, len(declared.Inputs))
	for i, p := range declared.Inputs {
		types[i] = p.ArgType
	}
	if f.Inputs, err = bind.TypeNames(types, bind.Context{Catalog: s.catalog, SearchPath: f.SearchPath}); err != nil {
		return nil, err
	}
	return &f, cmp.Or(s.qualify(&f.Name, f.SearchPath), s.engine.linkDraft(&f, declared))
}

func (e *Engine) createFunction(ctx context.Context, text string, scope Scope) (Outcome, error) {
	written, declared, err := draftFunction(text, scope)
	if err != nil {
		return Outcome{}, err
	}
	if declared.Language == catalog.Remote {
		written.Edition = rand.Text()
	}
	_, err = e.change(ctx, func(s *State) (d definition, err error) {
		f, err := s.identify(written, declared)
		if err != nil {
			return d, err
		}
		if old := s.views.schema.function(f.Signature()); old != nil {
			err = checkReplacement(old, f, declared)
		}
		return definition{PutFunctions: []*catalog.Function{f}}, err
	})
	return Outcome{Tag: "CREATE " + strings.ToUpper(written.Kind())}, err
}

// checkReplacement applies PostgreSQL's rules, but for that on the result, whose type is not known yet.
func checkReplacement(old, f *catalog.Function, declared *catalog.Declaration) error {
	was, err := old.Declared()
	switch {
	case err != nil:
		return err
	case !declared.Replaces:
		return sqlstate.DuplicateFunction.Errorf("function %q already exists with same argument types", f.Name.Relation)
	case old.Kind() != f.Kind():
		return sqlstate.WrongObjectType.Errorf("cannot change routine kind")
	case declared.Required() > was.Required():
		return cannotChange(old, "cannot remove parameter defaults from existing function")
	}
	for i, p := range was.Inputs {
		if p.Name != "" && p.Name != declared.Inputs[i].Name {
			return cannotChange(old, fmt.Sprintf("cannot change name of input parameter %q", p.Name))
		}
	}
	return nil
}

func cannotChange(old *catalog.Function, message string) error {
	return sqlstate.InvalidFunctionDefinition.Errorf("%s", message).WithHint("Use DROP %s %s first.", strings.ToUpper(old.Kind()), old.Signature())
}

// checkFunctions binds a trial's new functions, and returns the Result of each.
func (t *trial) checkFunctions(before *schema) (results []string, _ error) {
	for _, f := range t.functions {
		checked, err := check(f, t.layout.catalog)
		isRival := func(other *catalog.Function) bool {
			return other.Name.Relation == f.Name.Relation && other.Kind() != f.Kind()
		}
		// A file says what is to be, so it may replace a function with any other.
		if old := before.function(f.Signature()); err == nil && old != nil && !f.FromFile && old.Result != checked.Result {
			err = cannotChange(old, "cannot change return type of existing function")
		} else if slices.ContainsFunc(t.layout.schema.functions, isRival) {
			err = sqlstate.Unsupported("giving a function and an aggregate the same name")
		}
		if err != nil {
			return nil, functionError{f, err}
		}
		results = append(results, checked.Result)
	}
	return results, nil
}

func check(f *catalog.Function, names *catalog.Catalog) (checked bind.Checked, err error) {
	err = exec.Guard(func() (err error) {
		checked, err = bind.Check(f, names)
		return err
	})
	return checked, err
}

// function returns nil if none has the signature.
func (s *schema) function(signature string) *catalog.Function {
	if at := slices.IndexFunc(s.functions, func(f *catalog.Function) bool { return f.Signature() == signature }); at >= 0 {
		return s.functions[at]
	}
	return nil
}

func functionsAfter(functions []*catalog.Function, d definition) []*catalog.Function {
	gone := slices.Clone(d.DropFunctions)
	for _, f := range d.PutFunctions {
		gone = append(gone, f.Signature())
	}
	if len(gone) == 0 {
		return functions
	}
	kept := slices.DeleteFunc(slices.Clone(functions), func(f *catalog.Function) bool { return slices.Contains(gone, f.Signature()) })
	return slices.SortedFunc(slices.Values(append(kept, d.PutFunctions...)), func(a, b *catalog.Function) int {
		return strings.Compare(a.Signature(), b.Signature())
	})
}

// callable returns the functions that a view's own statement can mean.
func (c *creation) callable(all []*catalog.Function) []*catalog.Function {
	if c.isDraft {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(f *catalog.Function) bool { return !slices.Contains(c.Calls, f.Signature()) })
}

// meaningOf is the same for functions whose statements differ only in spacing, comments, letter case and OR REPLACE.
func meaningOf(f *catalog.Function) string {
	text := f.Statement
	if declared, err := f.Declared(); err == nil {
		tree := proto.CloneOf(declared.Tree)
		if create := tree.GetCreateFunctionStmt(); create != nil {
			create.Replace = false
		} else {
			tree.GetDefineStmt().Replace = false
		}
		if sum, err := digest(tree); err == nil {
			text = string(sum[:])
		}
	}
	return fmt.Sprintf("%q %q %q %q %v", f.Signature(), text, f.SearchPath, f.TimeZone, f.Link)
}
