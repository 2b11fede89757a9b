package sql

import (
	"strconv"

	pg "github.com/sqlc-dev/oliphant"
)

// NamedParams returns the numbers of the parameters in a statement that Parse has accepted.
func NamedParams(text string) map[int]bool {
	named := map[int]bool{}
	for _, token := range Tokens(text) {
		if token.Token == pg.Token_PARAM {
			number, _ := strconv.Atoi(text[token.Start+1 : token.End]) // The binder refuses one that is too large.
			named[number] = true
		}
	}
	return named
}
