package sql

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"golang.org/x/text/language"

	"daybreak/internal/builtin"
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// typeOf returns a kind's type without a typmod, and with its default collation.
func (b *Binder) typeOf(k sqltype.Kind) sqltype.Type {
	t := k.Type()
	if k.Element() == sqltype.Name {
		t.Collation = sqltype.C
	} else if k.IsCollatable() || k.Element() == sqltype.JSONB {
		t.Collation = b.Collation
	}
	return t
}

// isCollated reports whether a COLLATE clause gave e its collation.
func isCollated(e *expr.Expr) bool {
	return e.Type.Kind.IsCollatable() && e.Func != builtin.Imply && (e.Func == builtin.Collate || slices.ContainsFunc(e.Args, isCollated))
}

// strength ranks the claims to a collation.
type strength int

const (
	unclaimed strength = iota
	byDefault
	byColumn
	byClause
)

// collation returns the collation with the strongest claim among exprs, or otherwise if none is text.
// If two differ and are equally strong, conflict says how strong.
func (b *Binder) collation(otherwise sqltype.Collation, exprs ...*expr.Expr) (chosen sqltype.Collation, conflict strength) {
	chosen, strongest := otherwise, unclaimed
	for _, e := range exprs {
		claim := byDefault
		switch {
		case !e.Type.Kind.IsCollatable():
			continue
		case isCollated(e):
			claim = byClause
		case e.Type.Collation != b.Collation:
			claim = byColumn
		}
		if claim > strongest {
			chosen, strongest, conflict = e.Type.Collation, claim, unclaimed
		} else if claim == strongest && e.Type.Collation != chosen {
			conflict = claim
		}
	}
	return chosen, conflict
}

// sharedCollation is collation with its conflicts as errors. One between columns is an error only if the collation is needed.
func (b *Binder) sharedCollation(otherwise sqltype.Collation, needed bool, exprs []*expr.Expr) (sqltype.Collation, error) {
	switch chosen, conflict := b.collation(otherwise, exprs...); {
	case conflict == byClause:
		return chosen, sqlstate.CollationMismatch.Errorf("collation mismatch between explicit collations")
	case conflict == byColumn && needed:
		return chosen, sqlstate.IndeterminateCollation.Errorf("could not determine which collation to use").
			WithHint("Use the COLLATE clause to set the collation explicitly.")
	default:
		return chosen, nil
	}
}

func withCollation(e *expr.Expr, collation sqltype.Collation) *expr.Expr {
	t := e.Type
	if t.Kind.IsCollatable() {
		t.Collation = collation
	}
	return relabel(e, t)
}

// Implied gives e, as if it were a column, the collation of a call with some arguments, or else its type's default.
func (b *Binder) Implied(e *expr.Expr, args ...*expr.Expr) (*expr.Expr, error) {
	t, byType := e.Type, b.typeOf(e.Type.Kind).Collation
	collation, err := b.sharedCollation(byType, false, args)
	if !t.Kind.IsCollatable() {
		return e, err
	}
	if _, conflict := b.collation(byType, args...); conflict != unclaimed {
		collation = byType
	}
	if t.Collation = collation; isCollated(e) {
		return expr.Apply(builtin.Imply, t, e), err
	}
	return relabel(e, t), err
}

// AsResult makes e, whose collation is Implied by some arguments, claim it as strongly as they do.
func AsResult(e *expr.Expr, args []*expr.Expr) *expr.Expr {
	if e.Type.Kind.IsCollatable() && slices.ContainsFunc(args, isCollated) {
		return expr.Apply(builtin.Collate, e.Type, e)
	}
	return e
}

func (b *Binder) collate(clause *pg.CollateClause, scope Scope) (*expr.Expr, error) {
	e, err := b.Bind(clause.Arg, scope)
	if err != nil {
		return nil, err
	}
	if e, err = b.Resolve(e); err != nil {
		return nil, err
	}
	t := e.Type
	if isOpaque(t.Kind) {
		return nil, sqlstate.Unsupported("COLLATE on type %s", t)
	}
	if !t.Kind.IsCollatable() {
		return nil, sqlstate.DatatypeMismatch.Errorf("collations are not supported by type %s", t)
	}
	t.Collation, err = b.collationNamed(builtinName(clause.Collname))
	return expr.Apply(builtin.Collate, t, e), err
}

// collationNamed knows PostgreSQL's own collations, and those that initdb names after the locales of libc and ICU.
func (b *Binder) collationNamed(name string) (sqltype.Collation, error) {
	switch name {
	case "default":
		return b.Collation, nil
	case "C", "POSIX", "ucs_basic":
		return sqltype.C, nil
	case "C.utf8", "C.UTF-8", "pg_c_utf8":
		return sqltype.CodePoint, nil
	case "unicode":
		return "und", nil
	}
	locale, isICU := strings.CutSuffix(name, "-x-icu")
	locale = strings.TrimSuffix(strings.TrimSuffix(locale, ".utf8"), ".UTF-8")
	if tag, err := language.Parse(locale); err == nil && (isICU || strings.Contains(locale, "_")) {
		return sqltype.Collation(tag.String()), nil
	}
	return "", sqlstate.Unsupported("collation %q", name)
}
