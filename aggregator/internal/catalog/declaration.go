package catalog

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
)

// Declaration is what the statement of a Function says. Its names and types are not resolved.
type Declaration struct {
	Tree     *pg.Node
	Name     Name
	Replaces bool
	// Outputs are the OUT parameters, or the columns of RETURNS TABLE. Returns counts only if there are none.
	Inputs, Outputs []*pg.FunctionParameter
	Returns         *pg.TypeName
	IsSet, IsStrict bool
	Language        string
	// Volatility is "immutable", "stable" or "volatile".
	Volatility string

	// Query is the body of a function in SQL. IsStandard says that it was not written as a string.
	Query      *pg.SelectStmt
	IsStandard bool
	// SearchPath is that of a SET clause, or nil.
	SearchPath []string
	// Strings are those after AS.
	Strings []string

	Aggregate *Aggregate
}

// maxInputs is PostgreSQL's limit.
const maxInputs = 100

// IsDeclaration reports whether a statement is a CREATE FUNCTION or CREATE AGGREGATE.
func IsDeclaration(node *pg.Node) bool {
	f := node.GetCreateFunctionStmt()
	return f != nil && !f.IsProcedure || node.GetDefineStmt().GetKind() == pg.ObjectType_OBJECT_AGGREGATE
}

// DeclareOnce returns the Declared of a Function with this statement.
func DeclareOnce(statement string) func() (*Declaration, error) {
	return sync.OnceValues(func() (*Declaration, error) {
		statements, err := sql.Parse(statement)
		if err != nil {
			return nil, err
		}
		d := &Declaration{Tree: statements[0].Stmt}
		if create := d.Tree.GetCreateFunctionStmt(); create != nil {
			return d, d.readFunction(create)
		}
		return d, d.readAggregate(d.Tree.GetDefineStmt())
	})
}

// NameIn returns the name that a list of identifiers spells.
func NameIn(parts []*pg.Node) (name Name) {
	for _, part := range parts {
		name = Name{Schema: name.Relation, Relation: part.GetString_().GetSval()}
	}
	return name
}

func invalid(format string, args ...any) *sqlstate.Error {
	return sqlstate.InvalidFunctionDefinition.Errorf(format, args...)
}

func (d *Declaration) readFunction(create *pg.CreateFunctionStmt) error {
	d.Name, d.Replaces, d.Returns, d.IsSet = NameIn(create.Funcname), create.Replace, create.ReturnType, create.ReturnType.GetSetof()
	if err := cmp.Or(d.readParameters(create.Parameters), d.readOptions(create.Options)); err != nil {
		return err
	}
	if d.IsStandard = create.SqlBody != nil; d.IsStandard && d.Language == "" {
		d.Language = "sql"
	}
	switch {
	case d.Language == "":
		return invalid("no language specified")
	case d.Returns == nil && len(d.Outputs) == 0:
		return invalid("function result type must be specified")
	case d.IsStandard && d.Strings != nil:
		return invalid("duplicate function body specified")
	case !d.IsStandard && d.Strings == nil:
		return invalid("no function body specified")
	case d.IsStandard && d.Language != "sql":
		return invalid("inline SQL function body only valid for language SQL")
	case d.Language == Wasm || d.Language == Remote:
		return nil
	case d.Language != "sql":
		return sqlstate.Unsupported("language %s", d.Language).WithHint("The languages are sql, wasm and remote.")
	default:
		return d.readBody(create.SqlBody)
	}
}

func (d *Declaration) readParameters(nodes []*pg.Node) error {
	for _, node := range nodes {
		p := node.GetFunctionParameter()
		isOutput := p.Mode == pg.FunctionParameterMode_FUNC_PARAM_OUT || p.Mode == pg.FunctionParameterMode_FUNC_PARAM_TABLE
		var lists []*[]*pg.FunctionParameter
		switch {
		case p.Mode == pg.FunctionParameterMode_FUNC_PARAM_VARIADIC:
			return sqlstate.Unsupported("VARIADIC").WithHint("Take an array.")
		case p.ArgType.Setof:
			return invalid("functions cannot accept set arguments")
		case isOutput && p.Defexpr != nil:
			return invalid("only input parameters can have default values")
		case isOutput:
			lists = append(lists, &d.Outputs)
		case p.Defexpr == nil && d.Required() < len(d.Inputs):
			return invalid("input parameters after one with a default value must also have defaults")
		case p.Mode == pg.FunctionParameterMode_FUNC_PARAM_INOUT:
			lists = append(lists, &d.Inputs, &d.Outputs)
		default:
			lists = append(lists, &d.Inputs)
		}
		for _, list := range lists {
			if p.Name != "" && slices.ContainsFunc(*list, func(other *pg.FunctionParameter) bool { return other.Name == p.Name }) {
				return invalid("parameter name %q used more than once", p.Name)
			}
			*list = append(*list, p)
		}
		if len(d.Inputs) > maxInputs {
			return sqlstate.TooManyArguments.Errorf("functions cannot have more than %d arguments", maxInputs)
		}
	}
	return nil
}

// Required counts the inputs that have no default.
func (d *Declaration) Required() int {
	if at := slices.IndexFunc(d.Inputs, func(p *pg.FunctionParameter) bool { return p.Defexpr != nil }); at >= 0 {
		return at
	}
	return len(d.Inputs)
}

// readOptions passes over those that only guide PostgreSQL's planner or concern its roles.
func (d *Declaration) readOptions(options []*pg.Node) error {
	d.Volatility = "volatile"
	seen := map[string]bool{}
	for _, node := range options {
		option := node.GetDefElem()
		if seen[option.Defname] && option.Defname != "set" {
			return sqlstate.SyntaxError.Errorf("conflicting or redundant options").At(option.Location)
		}
		switch seen[option.Defname] = true; option.Defname {
		case "language":
			d.Language = option.Arg.GetString_().GetSval()
		case "volatility":
			d.Volatility = option.Arg.GetString_().GetSval()
		case "strict":
			d.IsStrict = option.Arg.GetBoolean().GetBoolval()
		case "as":
			for _, item := range option.Arg.GetList().GetItems() {
				d.Strings = append(d.Strings, item.GetString_().GetSval())
			}
		case "set":
			set := option.Arg.GetVariableSetStmt()
			if set.Name != "search_path" || set.Kind != pg.VariableSetKind_VAR_SET_VALUE {
				return sqlstate.Unsupported("a SET clause other than SET search_path TO").At(option.Location)
			}
			for _, schema := range set.Args {
				d.SearchPath = append(d.SearchPath, schema.GetAConst().GetSval().GetSval())
			}
		case "window", "transform", "support":
			return sqlstate.Unsupported("%s in CREATE FUNCTION", strings.ToUpper(option.Defname)).At(option.Location)
		}
	}
	return nil
}

func (d *Declaration) readBody(standard *pg.Node) error {
	statements := []*pg.Node{standard}
	switch {
	case standard.GetList() != nil:
		statements = standard.GetList().Items[0].GetList().GetItems()
	case len(d.Strings) > 1:
		return invalid(`only one AS item needed for language "sql"`)
	case standard == nil:
		parsed, err := sql.Parse(d.Strings[0])
		if err != nil {
			unplaced := *sqlstate.From(err)
			unplaced.Position = 0
			return &unplaced
		}
		statements = nil
		for _, statement := range parsed {
			statements = append(statements, statement.Stmt)
		}
	}
	if len(statements) == 0 {
		return invalid("return type mismatch in a function whose body is empty")
	}
	if d.Query = statements[0].GetSelectStmt(); statements[0].GetReturnStmt() != nil {
		target := pg.MakeResTargetNodeWithVal(statements[0].GetReturnStmt().Returnval, -1)
		d.Query = &pg.SelectStmt{TargetList: []*pg.Node{target}, Op: pg.SetOperation_SETOP_NONE}
	}
	if len(statements) > 1 || d.Query == nil {
		return sqlstate.Unsupported("a function whose body is not one SELECT or RETURN")
	}
	return nil
}
