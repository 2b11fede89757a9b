package sql

import (
	pg "github.com/pganalyze/pg_query_go/v6"
	pgquery "github.com/wasilibs/go-pgquery"

	"daybreak/internal/sqlstate"
)

// maxDepth bounds the depth of a parse tree. A few thousand levels overflow the parser's stack, and that spoils
// every later parse in the process, so the depth is estimated first, from the tokens.
const maxDepth = 1000

// group is the tokens between two brackets, or between CASE and END. Commas and the like divide it into items,
// which lie side by side in the tree. Within an item, any operator or keyword may add a level.
type group struct {
	isCase bool
	// chained counts the set operations and joins, which add a level across items.
	chained int
	// operators and inner describe the present item, and deepest those before it.
	operators, inner, deepest int
	// betweens counts the BETWEENs whose AND is still to come.
	betweens int
}

func (g *group) depth() int { return 1 + g.chained + max(g.deepest, g.operators+g.inner) }

func (g *group) endItem() {
	g.deepest, g.operators, g.inner = max(g.deepest, g.operators+g.inner), 0, 0
}

func (g *group) add(token pg.Token) {
	switch token {
	case pg.Token_IDENT, pg.Token_ICONST, pg.Token_FCONST, pg.Token_SCONST, pg.Token_PARAM, pg.Token_ASCII_46:
	case pg.Token_UNION, pg.Token_INTERSECT, pg.Token_EXCEPT, pg.Token_JOIN:
		g.chained++
		g.endItem()
	case pg.Token_ASCII_44, pg.Token_OR, pg.Token_WHEN:
		g.endItem()
	case pg.Token_ASCII_59:
		*g = group{}
	case pg.Token_BETWEEN:
		g.betweens++
		g.operators++
	case pg.Token_AND:
		if g.betweens == 0 {
			g.endItem()
		}
		g.betweens = max(g.betweens-1, 0)
	default:
		g.operators++
	}
}

func checkDepth(text string) error {
	if len(text) < maxDepth {
		return nil
	}
	scanned, err := pgquery.Scan(text)
	if err != nil {
		return parserError(text, err)
	}
	open, previous := []group{{}}, pg.Token_NUL
	for _, scan := range scanned.Tokens {
		token, top := scan.Token, &open[len(open)-1]
		if token == pg.Token_SQL_COMMENT || token == pg.Token_C_COMMENT {
			continue
		}
		if scan.KeywordKind != pg.KeywordKind_NO_KEYWORD && (previous == pg.Token_ASCII_46 || previous == pg.Token_AS) {
			token = pg.Token_IDENT
		}
		switch previous = token; {
		case token == pg.Token_ASCII_40 || token == pg.Token_ASCII_91 || token == pg.Token_CASE:
			open = append(open, group{isCase: token == pg.Token_CASE})
		case len(open) > 1 && (token == pg.Token_ASCII_41 || token == pg.Token_ASCII_93 || token == pg.Token_END_P && top.isCase):
			open = open[:len(open)-1]
			open[len(open)-1].inner = max(open[len(open)-1].inner, top.depth())
		default:
			top.add(token)
		}
		if len(open)+open[len(open)-1].depth() > maxDepth {
			return sqlstate.StatementTooComplex.Errorf("the statement is nested more than %d levels deep", maxDepth).
				WithHint("Shorten its chains of operators, joins and subqueries.").At(scan.Start)
		}
	}
	return nil
}
