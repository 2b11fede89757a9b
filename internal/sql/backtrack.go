package sql

import (
	"slices"

	pg "github.com/sqlc-dev/oliphant"

	"daybreak/internal/sqlstate"
)

// Where the grammar is ambiguous at a bracket, the parser tries one reading, and goes back for the other if that fails.

// maxReadings bounds the tokens that the parser may read, counting each time that it reads one. It is about a second's work.
const maxReadings = 8 * MaxText

func beginsQuery(t *pg.ScanToken) bool {
	return t.Token == pg.Token_SELECT || t.Token == pg.Token_WITH || t.Token == pg.Token_VALUES || t.Token == pg.Token_TABLE
}

// checkBacktracking refuses ambiguous brackets that are nested so deeply that their readings multiply beyond bounds.
func checkBacktracking(tokens []*pg.ScanToken) error {
	readings := []int{1} // for each open bracket
	total, inARow, previous := 0, 0, pg.Token_NUL
	for _, t := range tokens {
		top := len(readings) - 1
		switch {
		case t.Token == pg.Token_ASCII_40 && (previous == pg.Token_SUBSTRING || previous == pg.Token_OVERLAY || previous == pg.Token_JSON_OBJECT):
			readings = append(readings, 2*readings[top])
		case t.Token == pg.Token_ASCII_40:
			readings = append(readings, readings[top])
		case t.Token == pg.Token_ASCII_41 && top > 0:
			readings = readings[:top]
		case beginsQuery(t) && inARow > 0:
			readings[top] *= inARow // Each of those brackets may be the query's own.
		}
		if total += readings[len(readings)-1]; total > maxReadings {
			return sqlstate.StatementTooComplex.Errorf("the statement has too many levels of subqueries in double brackets, or of substring, overlay and json_object").
				WithHint("Move the inner ones into WITH.").At(t.Start)
		}
		if inARow++; t.Token != pg.Token_ASCII_40 {
			inARow = 0
		}
		previous = t.Token
	}
	return nil
}

// innermostFault finds where a fault really is. One anywhere in a subquery makes the parser go back and read that as an
// expression or a join, and so blame its beginning. At the start of a text there is no other reading.
func innermostFault(text string, tokens []*pg.ScanToken, fault *sqlstate.Error) error {
	for read := 0; read < maxReadings; read += len(tokens) {
		if tokens = subqueryAround(tokens, fault.Position-1); tokens == nil {
			break
		}
		start := int(tokens[0].Start)
		subquery := text[start:tokens[len(tokens)-1].End]
		_, err := pg.Parse(subquery)
		if err == nil {
			break
		}
		if fault = parserError(subquery, err); fault.Position > 0 {
			fault.Position += start
		}
	}
	return fault
}

// subqueryAround returns the tokens of the brackets just around an offset, if they hold a query and do not begin the text.
func subqueryAround(tokens []*pg.ScanToken, offset int) []*pg.ScanToken {
	start, _ := slices.BinarySearchFunc(tokens, offset, func(t *pg.ScanToken, offset int) int { return int(t.Start) - offset })
	end := start
	for open := 0; open < 1 && start > 0; open += opens(tokens[start]) {
		start--
	}
	for open := 1; open > 0 && end < len(tokens); end++ {
		open += opens(tokens[end])
	}
	if start == 0 || start+1 == end || !beginsQuery(tokens[start+1]) {
		return nil
	}
	return tokens[start:end]
}

// opens returns how many more brackets are open after a token.
func opens(t *pg.ScanToken) int {
	switch t.Token {
	case pg.Token_ASCII_40:
		return 1
	case pg.Token_ASCII_41:
		return -1
	}
	return 0
}
