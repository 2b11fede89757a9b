package sql_test

import (
	"errors"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"daybreak/internal/sql"
	"daybreak/internal/sqlstate"
)

func TestParseRefusesAndRecovers(t *testing.T) {
	const n = 5000
	repeat := func(s string) string { return strings.Repeat(s, n) }
	for name, c := range map[string]struct {
		text string
		want sqlstate.Code
	}{
		"NUL":          {"SELECT 1\x00 + 1", sqlstate.CharacterNotInRepertoire},
		"not UTF-8":    {"SELECT '\xff'", sqlstate.CharacterNotInRepertoire},
		"long":         {"SELECT 1" + strings.Repeat(" ", sql.MaxText), sqlstate.ProgramLimitExceeded},
		"operators":    {"SELECT 1" + repeat("+1"), sqlstate.StatementTooComplex},
		"keyword name": {"SELECT 1" + repeat("+t.and"), sqlstate.StatementTooComplex},
		"between":      {"SELECT 1" + repeat(" BETWEEN 1 AND 2 IS NULL"), sqlstate.StatementTooComplex},
		"subqueries":   {repeat("SELECT (") + "1" + repeat(")"), sqlstate.StatementTooComplex},
		"unions":       {"SELECT 1" + repeat(", 2 UNION SELECT 1"), sqlstate.StatementTooComplex},
		"joins":        {"SELECT FROM a" + repeat(" JOIN b ON x AND y"), sqlstate.StatementTooComplex},
		"cases":        {"SELECT " + repeat("CASE WHEN a THEN ") + "1" + repeat(" END"), sqlstate.StatementTooComplex},
		"left-deep":    {"SELECT " + strings.Repeat("(", 10) + "1" + strings.Repeat(strings.Repeat("+1", 500)+")", 10), sqlstate.StatementTooComplex},
	} {
		if _, err := sql.Parse(c.text); err == nil || sqlstate.From(err).Code != c.want {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
	}
	for _, text := range []string{
		"\ufeffSELECT 1", "SELECT 1" + strings.Repeat("+1", 990), "SELECT 1 IN (1" + repeat(", -2") + ")", "SELECT a = 1" + repeat(" OR a = 2"),
		strings.Repeat("SELECT (", 490) + "1" + strings.Repeat(")", 490), "SELECT CASE" + repeat(" WHEN a THEN 1") + " END",
		"SELECT operator, now() at, 1 IS NOT NULL IS TRUE FROM t GROUP BY operator",
	} {
		if statements, err := sql.Parse(text); err != nil || len(statements) != 1 {
			t.Errorf("%.30s: %v", text, err)
		}
	}
}

func TestSpacingLeavesNoTraceInATreeWithoutLocations(t *testing.T) {
	const text = "SELECT ARRAY [ 1 , 2 ] , f ( x => 1 ) OVER ( ORDER BY a ) FROM t JOIN u ON a IN ( 1 , 2 ) WHERE CASE WHEN b THEN c :: int END"
	narrow, err := sql.Parse(text)
	wide, wideErr := sql.Parse(strings.ReplaceAll(text, " ", " /**/ "))
	if err := errors.Join(err, wideErr); err != nil {
		t.Fatal(err)
	}
	if a, b := narrow[0].Stmt, wide[0].Stmt; proto.Equal(a, b) || !proto.Equal(sql.WithoutLocations(a), sql.WithoutLocations(b)) {
		t.Errorf("%v\n%v", sql.WithoutLocations(a), sql.WithoutLocations(b))
	}
}

func TestRepetitionIsBounded(t *testing.T) {
	_, _, err := new(columns).bind(strings.Repeat("nullif(", 60) + "1" + strings.Repeat(", 2)", 60))
	if err == nil || sqlstate.From(err).Code != sqlstate.StatementTooComplex {
		t.Fatalf("got %v", err)
	}
}
