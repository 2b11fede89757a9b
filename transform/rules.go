// Package transform changes tables on their way to the log, by rules: it drops, masks, hashes and renames columns,
// filters rows and computes columns. docs/transform.md is its manual, and package rewrite its contract.
//
// It fails closed. Of a table that hides anything only the columns that are named pass, and where it is in doubt
// which column or table a rule means, nothing does.
package transform

import (
	"errors"
	"fmt"
	"slices"

	"daybreak/internal/digest"
	"daybreak/internal/pattern"
)

// Rules implements rewrite.Rules. It is read from YAML, and the zero value has none.
type Rules struct {
	rules []*rule
	key   []byte
}

// rule is what the file says of the tables that one pattern names.
type rule struct {
	tables pattern.Pattern
	// keep is nil if it was not given. keepRest says that it has "*".
	keep     []string
	keepRest bool
	drop     []string
	hash     []string
	// mask has an expression for each column, rename a name, and compute an expression for each new column.
	mask, rename, compute []pair
	filter                string
}

type pair struct{ name, text string }

func lookUp(pairs []pair, name string) (text string, found bool) {
	if i := slices.IndexFunc(pairs, func(p pair) bool { return p.name == name }); i >= 0 {
		return pairs[i].text, true
	}
	return "", false
}

func namesOf(pairs []pair) (names []string) {
	for _, p := range pairs {
		names = append(names, p.name)
	}
	return names
}

// Names implements rewrite.Rules.
func (rs *Rules) Names() (names []string) {
	for _, r := range rs.rules {
		names = append(names, r.tables.Text)
	}
	return names
}

// shortestKey keeps a key from being found by trying, with a value and its hash in hand.
const shortestKey = 16

// ErrNoKey says that a rule hashes, and that SetKey was given nothing.
var ErrNoKey = errors.New("a rule hashes columns, which needs a key")

// SetKey gives the secret for hashes, which may be empty if no rule needs it. It must precede any Plan.
func (rs *Rules) SetKey(key []byte) error {
	switch {
	case len(key) == 0 && slices.ContainsFunc(rs.rules, func(r *rule) bool { return len(r.hash) > 0 }):
		return ErrNoKey
	case len(key) > 0 && len(key) < shortestKey:
		return fmt.Errorf("the hash key must have at least %d bytes", shortestKey)
	}
	rs.key = key
	return nil
}

// hidden lists the columns that the rule hides by name.
func (r *rule) hidden() []string { return slices.Concat(r.drop, namesOf(r.mask), r.hash) }

// hidesColumns reports whether some column, now or later, might not pass as it is.
func (r *rule) hidesColumns() bool { return len(r.hidden()) > 0 || r.keep != nil && !r.keepRest }

func (r *rule) isPrivate() bool { return r.hidesColumns() || r.filter != "" }

// action is what a rule does with a column.
type action string

const (
	kept     action = "keep"
	dropped  action = "drop"
	masked   action = "mask"
	hashed   action = "hash"
	withheld action = "withhold"
)

func (r *rule) action(column string) action {
	_, isMasked := lookUp(r.mask, column)
	switch {
	case slices.Contains(r.drop, column):
		return dropped
	case isMasked:
		return masked
	case slices.Contains(r.hash, column):
		return hashed
	case r.keepRest || !r.hidesColumns() || slices.Contains(r.keep, column):
		return kept
	}
	return withheld
}

// digest stands for what the rule says, in whatever order that does not matter.
func (r *rule) digest() uint64 {
	set := func(names []string) []string { return slices.Sorted(slices.Values(names)) }
	joined := func(pairs []pair) (texts []string) {
		for _, p := range pairs {
			texts = append(texts, p.name+"\x00"+p.text)
		}
		return texts
	}
	return digest.Of(set(r.keep), r.keepRest, set(r.drop), set(r.hash), set(joined(r.mask)), set(joined(r.rename)), joined(r.compute), r.filter)
}
