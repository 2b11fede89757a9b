package sql

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/sqltype"
)

// Literal is what looks like a number or a string in a text. Only the parser can tell whether it is one.
type Literal struct {
	Start, End int
	// Kind is the one that it would have: Unknown for a string.
	Kind sqltype.Kind
}

// Value returns the literal as a parameter's text.
func (l Literal) Value(text string) []byte {
	if l.Kind != sqltype.Unknown {
		return []byte(text[l.Start:l.End])
	}
	return append([]byte{}, bytes.ReplaceAll([]byte(text[l.Start+1:l.End-1]), []byte("''"), []byte("'"))...)
}

// maxShaped is the length beyond which a text is not worth a look for its literals.
const maxShaped = 4096

// Literals returns those of a text that has no parameters, and its shape, which has their kinds in their places.
func Literals(text string) (shape string, literals []Literal) {
	if len(text) > maxShaped || strings.ContainsAny(text, "$\x00") {
		return "", nil
	}
	shaped := make([]byte, 0, len(text))
	for at := 0; at < len(text); {
		l := Literal{Start: at}
		if l.End, l.Kind = nextWord(text, at); l.Kind == sqltype.Opaque {
			shaped = append(shaped, text[at:l.End]...)
		} else {
			shaped, literals = append(shaped, 0, byte(l.Kind)), append(literals, l)
		}
		at = l.End
	}
	return string(shaped), literals
}

// nextWord returns the end of a string, of a run of letters, digits and points, or else of one byte. What is no
// literal has the kind Opaque.
func nextWord(text string, start int) (end int, kind sqltype.Kind) {
	if text[start] == '\'' {
		for end = start; end < len(text) && text[end] == '\''; {
			length := strings.IndexByte(text[end+1:], '\'')
			if length < 0 {
				return len(text), sqltype.Opaque
			}
			end += length + 2
		}
		return end, sqltype.Unknown
	}
	digits, points := 0, 0
	for end = start; end < len(text); end++ {
		if c := text[end]; '0' <= c && c <= '9' {
			digits++
		} else if c == '.' {
			points++
		} else if c != '_' && c < 0x80 && (c|0x20 < 'a' || c|0x20 > 'z') {
			break
		}
	}
	if digits == 0 || points > 1 || digits+points < end-start {
		return max(end, start+1), sqltype.Opaque
	}
	switch x, err := strconv.ParseInt(text[start:end], 10, 64); {
	case err != nil:
		return end, sqltype.Numeric
	case x > math.MaxInt32:
		return end, sqltype.Int8
	default:
		return end, sqltype.Int4
	}
}

// WithParameters returns a text with a parameter for each of some literals, and where those are.
func WithParameters(text string, literals []Literal) (_ string, places []int) {
	general, rest := make([]byte, 0, len(text)+2*len(literals)), 0
	for i, l := range literals {
		general = append(general, text[rest:l.Start]...)
		places, rest = append(places, len(general)), l.End
		general = strconv.AppendInt(append(general, '$'), int64(i+1), 10)
	}
	return string(append(general, text[rest:]...)), places
}

// Compared returns where the constants and parameters begin that the WHERE of a SELECT compares columns with. A
// parameter means the same there as a constant, which is not so in a GROUP BY or a function's call.
func Compared(stmt *pg.Node) []int { return appendCompared(nil, stmt.GetSelectStmt().GetWhereClause()) }

func appendCompared(places []int, cond *pg.Node) []int {
	for _, arg := range cond.GetBoolExpr().GetArgs() {
		places = appendCompared(places, arg)
	}
	e := cond.GetAExpr()
	if e.GetLexpr().GetColumnRef() == nil {
		return places
	}
	switch e.Name[len(e.Name)-1].GetString_().GetSval() {
	case "=", "<>", "<", "<=", ">", ">=", "~~", "~~*", "BETWEEN":
		for _, operand := range append([]*pg.Node{e.Rexpr}, e.Rexpr.GetList().GetItems()...) {
			if operand.GetAConst() != nil || operand.GetParamRef() != nil {
				places = append(places, int(max(operand.GetAConst().GetLocation(), operand.GetParamRef().GetLocation())))
			}
		}
	}
	return places
}
