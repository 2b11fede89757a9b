// Package sql parses statements, and binds their scalar expressions by PostgreSQL's rules.
package sql

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"
	pgquery "github.com/wasilibs/go-pgquery"
	"github.com/wasilibs/go-pgquery/parser"

	"daybreak/internal/sqlstate"
)

// MaxText is the length in bytes of the longest text that Parse accepts.
const MaxText = 1 << 20

const byteOrderMark = "\ufeff"

// Warm starts loading the parser, which takes about a second, in the background. That is the price of its being
// PostgreSQL's own, from version 17.
func Warm() {
	go func() { _, _ = Parse("SELECT") }()
}

// Parse returns the statements of a text. Their locations, and an error's Position, count its bytes.
func Parse(text string) ([]*pg.RawStmt, error) {
	switch {
	case len(text) > MaxText:
		return nil, sqlstate.ProgramLimitExceeded.Errorf("the statement is %d bytes long, and the limit is %d", len(text), MaxText).
			WithHint("Pass long values as parameters.")
	case !utf8.ValidString(text) || strings.Contains(text, "\x00"):
		return nil, sqlstate.CharacterNotInRepertoire.Errorf(`invalid byte sequence for encoding "UTF8"`)
	}
	if rest, ok := strings.CutPrefix(text, byteOrderMark); ok {
		text = strings.Repeat(" ", len(byteOrderMark)) + rest
	}
	if err := checkDepth(text); err != nil {
		return nil, err
	}
	tree, err := pgquery.Parse(text)
	if err != nil {
		return nil, parserError(text, err)
	}
	return tree.Stmts, nil
}

// Tokens returns those of a text that Parse has accepted, less its comments.
func Tokens(text string) []*pg.ScanToken {
	scanned, _ := pgquery.Scan(text) // It has been scanned before.
	return slices.DeleteFunc(scanned.GetTokens(), func(t *pg.ScanToken) bool {
		return t.Token == pg.Token_SQL_COMMENT || t.Token == pg.Token_C_COMMENT
	})
}

// FirstToken returns where a statement that Parse has accepted begins, after its spaces and comments.
func FirstToken(text string) int {
	if tokens := Tokens(text); len(tokens) > 0 {
		return int(tokens[0].Start)
	}
	return 0
}

// parserError supplies the SQLSTATE, which the parser leaves out, and counts the position in bytes.
func parserError(text string, err error) error {
	fault, ok := errors.AsType[*parser.Error](err)
	if !ok {
		return err
	}
	code := sqlstate.SyntaxError
	switch message, _, _ := strings.Cut(fault.Message, " at or near "); {
	case strings.Contains(message, "implemented") || strings.Contains(message, "supported"):
		code = sqlstate.FeatureNotSupported
	case strings.HasPrefix(message, "invalid byte sequence"):
		code = sqlstate.CharacterNotInRepertoire
	case strings.HasPrefix(message, "precision for type float"):
		code = sqlstate.InvalidParameterValue
	}
	described := code.Errorf("%s", fault.Message)
	if fault.Cursorpos > 0 {
		characters := []rune(text)
		described.Position = len(string(characters[:min(fault.Cursorpos-1, len(characters))])) + 1
	}
	return described
}
