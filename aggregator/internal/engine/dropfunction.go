package engine

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/aggregator/internal/bind"
	"daybreak/aggregator/internal/catalog"
	"daybreak/internal/sqlstate"
)

var routineKinds = map[pg.ObjectType]string{
	pg.ObjectType_OBJECT_FUNCTION: "function", pg.ObjectType_OBJECT_AGGREGATE: "aggregate", pg.ObjectType_OBJECT_ROUTINE: "routine",
}

func (e *Engine) dropFunctions(ctx context.Context, stmt *pg.DropStmt, scope Scope) (outcome Outcome, err error) {
	kind := routineKinds[stmt.RemoveType]
	_, err = e.change(ctx, func(s *State) (d definition, err error) {
		outcome = Outcome{Tag: "DROP " + strings.ToUpper(kind)}
		for _, object := range stmt.Objects {
			switch f, err := s.findFunction(object.GetObjectWithArgs(), kind, scope); {
			case err == nil:
				d.DropFunctions = append(d.DropFunctions, f.Signature())
			case stmt.MissingOk && slices.Contains([]sqlstate.Code{sqlstate.UndefinedFunction, sqlstate.UndefinedObject}, sqlstate.From(err).Code):
				outcome.Notices = append(outcome.Notices, err.Error()+", skipping")
			default:
				return d, err
			}
		}
		return d, s.cascade(&d, stmt.Behavior, &outcome)
	})
	return outcome, err
}

func (s *State) findFunction(object *pg.ObjectWithArgs, kind string, scope Scope) (*catalog.Function, error) {
	var types []*pg.TypeName
	for _, arg := range object.Objargs {
		types = append(types, arg.GetTypeName())
	}
	inputs, err := bind.TypeNames(types, bind.Context{Catalog: s.catalog, SearchPath: scope.SearchPath})
	if err != nil {
		return nil, err
	}
	wanted := catalog.Function{Name: catalog.NameIn(object.Objname), Inputs: inputs}
	found := slices.DeleteFunc(s.catalog.FindFunctions(wanted.Name, scope.SearchPath), func(f *catalog.Function) bool {
		return !object.ArgsUnspecified && !slices.Equal(f.Inputs, inputs)
	})
	switch {
	case len(found) == 0:
		return nil, sqlstate.UndefinedFunction.Errorf("%s %s does not exist", kind, wanted.Signature())
	case len(found) > 1:
		return nil, sqlstate.AmbiguousFunction.Errorf("%s name %q is not unique", kind, wanted.Name).WithHint("Specify the argument list.")
	case kind != "routine" && kind != found[0].Kind():
		return nil, sqlstate.WrongObjectType.Errorf("%s is no %s", found[0].Signature(), kind).WithHint("Use DROP %s.", strings.ToUpper(found[0].Kind()))
	default:
		return found[0], nil
	}
}
