package transform

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"daybreak/internal/digest"
	"daybreak/internal/frame"
	"daybreak/internal/rewrite"
)

// refusal is why a table may not pass, and what would change that.
type refusal struct{ problem, remedy string }

// find returns the rule for a table, which is nil if it may pass without one.
func (rs *Rules) find(t rewrite.Table, memory *rewrite.Memory) (*rule, *refusal) {
	var found *rule
	for _, r := range rs.rules {
		if !t.Names.Match(r.tables) {
			continue
		}
		if found != nil {
			return nil, &refusal{fmt.Sprintf("the transform rules of both %s and %s apply to it", found.tables.Text, r.tables.Text),
				"leave one of them; the rules of a table apply to its partitions and heirs too"}
		}
		found = r
	}
	ownRules := fmt.Sprintf(`give %s rules of its own, if only keep: "*", or leave it out with --exclude-tables`, t.Names[0])
	switch {
	case memory.Rule == "":
	case found == nil:
		return nil, &refusal{fmt.Sprintf("it was under the transform rules of %s, and is now under none", memory.Rule), ownRules}
	case found.tables.Text != memory.Rule && found.digest() != memory.Digest && slices.Contains(rs.Names(), memory.Rule):
		return nil, &refusal{fmt.Sprintf("it was under the transform rules of %s, and is now under those of %s", memory.Rule, found.tables.Text),
			"give it the rules that it had, which can be changed after that, or leave it out with --exclude-tables"}
	}
	if found != nil {
		memory.Likeness = ""
	} else if memory.Likeness = cmp.Or(memory.Likeness, rs.likeness(t)); memory.Likeness != "" {
		return nil, &refusal{memory.Likeness + ", so it may hold what the transform rules hide", ownRules}
	}
	return found, nil
}

func lacks(t rewrite.Table, name string) bool {
	return place(t, name) < 0 && !slices.ContainsFunc(t.Absent, func(c frame.AbsentColumn) bool { return c.Name == name })
}

// place returns the index of a column, or -1.
func place(t rewrite.Table, name string) int {
	return slices.IndexFunc(t.Columns, func(c rewrite.Column) bool { return c.Name == name })
}

// checkNames refuses a rule that names what the table lacks, or that leaves open which columns pass.
func (b *builder) checkNames() *refusal {
	r := b.rule
	for _, name := range slices.Concat(r.hidden(), r.keep, namesOf(r.rename)) {
		if lacks(b.table, name) {
			return &refusal{fmt.Sprintf("its transform rules name the column %q, which it does not have", name),
				"correct the rules of " + r.tables.Text + "; names are unquoted, and in the column's own case"}
		}
	}
	if r.keep != nil || !r.hidesColumns() {
		return nil
	}
	var others []string
	for _, c := range b.table.Columns {
		if r.action(c.Name) == withheld && hiddenInput(c, r.hidden()) == "" {
			others = append(others, inYAML(c.Name))
		}
	}
	return &refusal{"its transform rules hide some columns, and do not say which may pass",
		fmt.Sprintf("add to the rules of %s: keep: [%s]", r.tables.Text, strings.Join(others, ", "))}
}

var (
	plainName  = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)
	identifier = regexp.MustCompile(`'[^']*'|"(?:[^"]|"")*"|[\pL_][\pL\pN_$]*`)
)

func inYAML(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return fmt.Sprintf("%q", name)
}

// hiddenInput returns one of some columns from which the source generates another, or "". It goes by the words of the
// expression, which daybreak's SQL may not be able to bind.
func hiddenInput(c rewrite.Column, hidden []string) string {
	for _, word := range identifier.FindAllString(c.Generated, -1) {
		if word[0] == '"' {
			word = strings.ReplaceAll(word[1:len(word)-1], `""`, `"`)
		}
		if slices.Contains(hidden, word) {
			return word
		}
	}
	return ""
}

// treatment stands for all that the rule does to hide a column of this name, or to hide rows by it. It is 0 for nothing.
func (b *builder) treatment(name string) uint64 {
	action, filters := b.rule.action(name), b.filter != nil && slices.Contains(b.filter.inputs, place(b.table, name))
	if action == kept && !filters {
		return 0
	}
	mask, _ := lookUp(b.rule.mask, name)
	return digest.Of(action, strings.ReplaceAll(mask, name, ""), filters)
}

// derived is the treatment of a column that is withheld for having been generated from a hidden one. Its values still
// tell of that after its expression is dropped.
const derived = 1

// pin refuses a table in which a hidden column has got another name, unless the rules have since caught up with that.
// Otherwise it sets what to remember.
func (b *builder) pin(earlier []rewrite.Pin) *refusal {
	var hidden []string
	for _, c := range b.table.Columns {
		if b.rule.action(c.Name) != kept {
			hidden = append(hidden, c.Name)
		}
	}
	for _, c := range b.table.Columns {
		var was rewrite.Pin
		if at := slices.IndexFunc(earlier, func(p rewrite.Pin) bool { return p.Number == c.Number }); at >= 0 {
			was = earlier[at]
		}
		now, action, input := b.treatment(c.Name), b.rule.action(c.Name), hiddenInput(c, hidden)
		// The rules are behind if they say of the old name what they did, or still hide that and let the new one pass.
		isBehind := b.treatment(was.Name) == was.Treatment || action == kept && slices.Contains(b.rule.hidden(), was.Name)
		switch isListed := slices.Contains(b.rule.keep, c.Name); {
		case was.Treatment > derived && now != was.Treatment && isBehind && action != dropped:
			return &refusal{fmt.Sprintf("its column %q, which the transform rules hid or filtered by, is now named %q", was.Name, c.Name),
				fmt.Sprintf("rename it back, or give %q the rule that %q had, or drop; that can be changed after a start", c.Name, was.Name)}
		case isListed && input != "":
			return &refusal{fmt.Sprintf("its column %q is generated from %q, which the transform rules hide", c.Name, input),
				"take it out of keep; to give away what it does, drop it and write its expression under compute"}
		case action == kept && !isListed && (input != "" || was.Treatment == derived && len(hidden) > 0):
			now = derived
		}
		if now != 0 {
			b.pins = append(b.pins, rewrite.Pin{Number: c.Number, Name: c.Name, Treatment: now})
		}
	}
	return nil
}

func (b *builder) isDerived(c rewrite.Column) bool {
	return slices.Contains(b.pins, rewrite.Pin{Number: c.Number, Name: c.Name, Treatment: derived})
}
