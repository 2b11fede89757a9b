package catalog

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/sqlstate"
)

// Aggregate is the options of a CREATE AGGREGATE.
type Aggregate struct {
	// Moving is the implementation that can take rows out again. Its State is nil if there is none.
	Plain, Moving Implementation
}

// Implementation names the functions of an aggregate. All but Step may be nil.
type Implementation struct {
	State                         *pg.TypeName
	Initial                       *string
	Step, Combine, Inverse, Final []*pg.Node
	// FinalExtra says that Final also takes a NULL for each argument.
	FinalExtra bool
}

func (d *Declaration) readAggregate(define *pg.DefineStmt) error {
	d.Name, d.Replaces, d.Language, d.Volatility, d.Aggregate = NameIn(define.Defnames), define.Replace, "internal", "immutable", new(Aggregate)
	if define.Oldstyle {
		return sqlstate.Unsupported("the old syntax of CREATE AGGREGATE").WithHint("Give the arguments' types in brackets after the name.")
	}
	if define.Args[1].GetInteger().GetIval() >= 0 {
		return sqlstate.Unsupported("defining an ordered-set aggregate")
	}
	if err := d.readParameters(define.Args[0].GetList().GetItems()); err != nil {
		return err
	}
	for _, option := range define.Definition {
		if err := d.Aggregate.read(option.GetDefElem()); err != nil {
			return sqlstate.From(err).At(option.GetDefElem().Location)
		}
	}
	switch plain, moving := d.Aggregate.Plain, d.Aggregate.Moving; {
	case plain.State == nil:
		return invalid("aggregate stype must be specified")
	case plain.Step == nil:
		return invalid("aggregate sfunc must be specified")
	case moving.State != nil && (moving.Step == nil || moving.Inverse == nil):
		return invalid("aggregate msfunc and minvfunc must be specified when mstype is specified")
	case moving.State == nil && (moving.Step != nil || moving.Inverse != nil || moving.Final != nil || moving.Initial != nil):
		return invalid("aggregate msfunc, minvfunc, mfinalfunc and minitcond must not be specified without mstype")
	default:
		return nil
	}
}

func (a *Aggregate) read(option *pg.DefElem) error {
	text, typeName := optionText(option.Arg), option.Arg.GetTypeName()
	if typeName == nil {
		typeName = &pg.TypeName{Names: []*pg.Node{pg.MakeStrNode(text)}, Location: option.Location}
	}
	in, name := &a.Plain, option.Defname
	if rest, isMoving := strings.CutPrefix(name, "m"); isMoving {
		in, name = &a.Moving, rest
	}
	switch {
	case name == "finalfunc_extra":
		in.FinalExtra = option.Arg == nil || text == "true" || text == "on" || text == "1"
	case option.Defname == "hypothetical" || option.Defname == "serialfunc" || option.Defname == "deserialfunc":
		return sqlstate.Unsupported("%s in CREATE AGGREGATE", strings.ToUpper(name))
	case option.Arg == nil:
		return sqlstate.SyntaxError.Errorf("%s requires a parameter", option.Defname)
	case name == "stype":
		in.State = typeName
	case name == "initcond":
		in.Initial = &text
	case name == "sfunc":
		in.Step = typeName.Names
	case name == "finalfunc":
		in.Final = typeName.Names
	case option.Defname == "minvfunc":
		in.Inverse = typeName.Names
	case option.Defname == "combinefunc":
		in.Combine = typeName.Names
	case name != "sspace" && name != "finalfunc_modify" && name != "parallel" && name != "sortop":
		return sqlstate.SyntaxError.Errorf("aggregate attribute %q not recognized", option.Defname)
	}
	return nil
}

func optionText(arg *pg.Node) string {
	switch n := arg.GetNode().(type) {
	case *pg.Node_Integer:
		return strconv.Itoa(int(n.Integer.Ival))
	case *pg.Node_Float:
		return n.Float.Fval
	case *pg.Node_TypeName:
		return NameIn(n.TypeName.Names).String()
	default:
		return arg.GetString_().GetSval()
	}
}
