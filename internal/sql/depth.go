package sql

import (
	pg "github.com/sqlc-dev/oliphant"

	"daybreak/internal/sqlstate"
)

// maxDepth bounds the depth of a parse tree, through which the parser and all that follows it recurse. It is therefore
// estimated first, from the tokens.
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

func checkDepth(tokens []*pg.ScanToken) error {
	open, previous := []group{{}}, pg.Token_NUL
	for _, scan := range tokens {
		token, top := scan.Token, &open[len(open)-1]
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
