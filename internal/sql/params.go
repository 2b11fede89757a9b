package sql

import (
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"
	pgquery "github.com/wasilibs/go-pgquery"
)

// NamedParams returns the numbers of the parameters in a statement that Parse has accepted.
func NamedParams(text string) map[int]bool {
	scanned, _ := pgquery.Scan(text) // It has been scanned before.
	named := map[int]bool{}
	for _, token := range scanned.GetTokens() {
		if token.Token == pg.Token_PARAM {
			number, _ := strconv.Atoi(text[token.Start+1 : token.End]) // The binder refuses one that is too large.
			named[number] = true
		}
	}
	return named
}
