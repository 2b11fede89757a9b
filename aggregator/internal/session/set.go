package session

import (
	"regexp"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/calendar"
	"daybreak/internal/codec"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// setVariable carries out SET and RESET.
func (s *Session) setVariable(statement *pg.VariableSetStmt, alone bool) (tag string, err error) {
	name, local := statement.Name, statement.IsLocal
	if (local || name == "TRANSACTION") && alone && s.status == Idle {
		s.notify(Warning, sqlstate.NoActiveSQLTransaction.Errorf("SET LOCAL and SET TRANSACTION can only be used in transaction blocks"))
	}
	switch statement.Kind {
	case pg.VariableSetKind_VAR_SET_VALUE:
		value, err := valueText(name, statement.Args)
		if err != nil {
			return "", err
		}
		return "SET", s.set(name, value, local)
	case pg.VariableSetKind_VAR_SET_DEFAULT:
		return "SET", s.set(name, s.initial.get(name), local)
	case pg.VariableSetKind_VAR_SET_CURRENT:
		return "SET", s.set(name, s.current.get(name), local)
	case pg.VariableSetKind_VAR_RESET:
		return "RESET", s.set(name, s.initial.get(name), false)
	case pg.VariableSetKind_VAR_RESET_ALL:
		for name := range s.current.values {
			if !isMode(name) && err == nil {
				err = s.set(name, s.initial.get(name), false)
			}
		}
		return "RESET", err
	}
	switch name {
	case "TRANSACTION":
		return "SET", s.setModes("", statement.Args, true)
	case "SESSION CHARACTERISTICS":
		return "SET", s.setModes("default_", statement.Args, local)
	default:
		return "", sqlstate.Unsupported("SET %s", name)
	}
}

var plainIdentifier = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// valueText joins the arguments of SET into the text that a startup parameter would have.
func valueText(name string, args []*pg.Node) (string, error) {
	isPath := strings.EqualFold(name, "search_path")
	if len(args) > 1 && !isPath && !strings.EqualFold(name, "datestyle") {
		return "", sqlstate.InvalidParameterValue.Errorf("SET %s takes only one argument", name)
	}
	items := make([]string, len(args))
	for i, arg := range args {
		switch items[i] = constantText(arg.GetAConst()); {
		case arg.GetTypeCast() != nil:
			return hoursEast(constantText(arg.GetTypeCast().Arg.GetAConst()))
		case arg.GetAConst() == nil:
			return "", sqlstate.SyntaxError.Errorf("SET takes constants, not parameters")
		case isPath && !plainIdentifier.MatchString(items[i]):
			items[i] = `"` + strings.ReplaceAll(items[i], `"`, `""`) + `"`
		}
	}
	return strings.Join(items, ", "), nil
}

// hoursEast reads the value of SET TIME ZONE INTERVAL.
func hoursEast(interval string) (string, error) {
	span, err := codec.ParseInterval(interval, sqltype.NoMod)
	if err == nil && (span.Months != 0 || span.Days != 0) {
		err = sqlstate.InvalidParameterValue.Errorf("a time zone's interval cannot have months or days")
	}
	return strconv.FormatFloat(float64(span.Micros)/calendar.Hour, 'f', -1, 64), err
}

func constantText(constant *pg.A_Const) string {
	switch {
	case constant.GetIval() != nil:
		return strconv.Itoa(int(constant.GetIval().Ival))
	case constant.GetFval() != nil:
		return constant.GetFval().Fval
	default:
		return constant.GetSval().GetSval()
	}
}
