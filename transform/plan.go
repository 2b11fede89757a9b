package transform

import (
	"cmp"
	"fmt"
	"slices"

	"daybreak/internal/digest"
	"daybreak/internal/frame"
	"daybreak/internal/rewrite"
	"daybreak/internal/sqltype"
)

// builder makes the plan of one rule for one table. Its runners only read it.
type builder struct {
	rule  *rule
	table rewrite.Table
	key   []byte

	filter  *formula
	pins    []rewrite.Pin
	outputs []output
	plan    rewrite.Plan
}

// output is a column of the result: the formula's value, or else the column from, as it is or hashed.
type output struct {
	name    string
	from    int
	hashes  bool
	formula *formula
}

func (o *output) inputs() []int {
	if o.formula != nil {
		return o.formula.inputs
	}
	return []int{o.from}
}

// Plan implements rewrite.Rules.
func (rs *Rules) Plan(t rewrite.Table, memory *rewrite.Memory) *rewrite.Plan {
	r, refused := rs.find(t, memory)
	if r == nil && refused == nil {
		return nil
	}
	b := &builder{rule: r, table: t, key: rs.key}
	if refused == nil {
		refused = b.build(memory)
	}
	if refused != nil {
		return &rewrite.Plan{Problem: refused.problem, Remedy: refused.remedy, Private: true}
	}
	return &b.plan
}

func (b *builder) build(memory *rewrite.Memory) (refused *refusal) {
	r := b.rule
	if r.isPrivate() { // Also a table that is refused must not get away by another name.
		memory.Rule, memory.Digest = r.tables.Text, r.digest()
	}
	if refused = b.checkNames(); refused != nil {
		return refused
	}
	if r.filter != "" {
		if b.filter, refused = b.bind("filter", r.filter, sqltype.Bool.Type()); refused != nil {
			return refused
		}
		if b.filter.expr.Type.Kind != sqltype.Bool {
			return b.faulty("its filter is of type %s, not boolean", b.filter.expr.Type)
		}
	}
	if refused = b.pin(memory.Pins); refused != nil {
		return refused
	}
	memory.Pins = b.pins
	for _, step := range []func() *refusal{b.chooseColumns, b.addComputed, b.chooseKey, b.checkCarried} {
		if refused = step(); refused != nil {
			return refused
		}
	}
	if !r.isPrivate() {
		*memory = rewrite.Memory{}
	}
	b.trace()
	b.plan.Private, b.plan.New = r.isPrivate(), b.newRunner
	return nil
}

func (b *builder) faulty(format string, args ...any) *refusal {
	return &refusal{fmt.Sprintf(format, args...), "correct the transform rules of " + b.rule.tables.Text}
}

// chooseColumns decides on each of the table's columns.
func (b *builder) chooseColumns() *refusal {
	r := b.rule
	b.plan.Absent = slices.Clone(b.table.Absent)
	for i, c := range b.table.Columns {
		name, _ := lookUp(r.rename, c.Name)
		o, action := output{name: cmp.Or(name, c.Name), from: i}, r.action(c.Name)
		var refused *refusal
		switch {
		case action == dropped:
			b.leaveOut(c.Name, "the transform rules drop it", "take it out of drop")
			continue
		case b.isDerived(c):
			b.leaveOut(c.Name, "it is generated from a column that the transform rules hide", "write its expression under compute")
			continue
		case action == withheld:
			b.leaveOut(c.Name, "the transform rules do not allow it", "add it to keep, mask or hash")
			continue
		case action == hashed && len(b.key) == 0:
			return &refusal{ErrNoKey.Error(), "give one"}
		case action == hashed:
			o.hashes = true
		case action == masked:
			text, _ := lookUp(r.mask, c.Name)
			o.formula, refused = b.bind("mask of "+c.Name, text, maskType(c.Type))
		}
		if refused = cmp.Or(refused, b.add(o)); refused != nil {
			return refused
		}
	}
	return nil
}

// maskType is that of a constant in a column's place. It is never an enum, whose type lists its values.
func maskType(t sqltype.Type) sqltype.Type {
	if t.Kind.IsDefined() {
		return sqltype.Text.Type()
	}
	return t.Kind.Type()
}

func (b *builder) leaveOut(name, problem, remedy string) {
	b.plan.Absent = append(b.plan.Absent, frame.AbsentColumn{Name: name, Problem: problem, Remedy: remedy + ", in the rules of " + b.rule.tables.Text})
}

func (b *builder) addComputed() *refusal {
	for _, c := range b.rule.compute {
		f, refused := b.bind("computed column "+c.name, c.text, sqltype.Text.Type())
		if refused == nil {
			refused = b.add(output{name: c.name, from: -1, formula: f})
		}
		if refused != nil {
			return refused
		}
	}
	b.plan.Absent = slices.DeleteFunc(b.plan.Absent, func(c frame.AbsentColumn) bool { return b.has(c.Name) })
	return nil
}

func (b *builder) has(name string) bool {
	return slices.ContainsFunc(b.outputs, func(o output) bool { return o.name == name })
}

func (b *builder) add(o output) *refusal {
	if b.has(o.name) {
		return b.faulty("its transform rules give it two columns named %q", o.name)
	}
	column, origin := frame.Column{Name: o.name}, -1
	switch {
	case o.formula != nil:
		column.Type = o.formula.expr.Type
	case o.hashes:
		column.Type = sqltype.Type{Kind: sqltype.Text, Mod: sqltype.NoMod, Collation: b.table.Collation}
	default:
		column.Type, origin = b.table.Columns[o.from].Type, o.from
	}
	b.outputs, b.plan.Columns, b.plan.Origins = append(b.outputs, o), append(b.plan.Columns, column), append(b.plan.Origins, origin)
	return nil
}

// trace sets the lineage. Columns go by their numbers, so that one which is dropped and added again is another.
func (b *builder) trace() {
	sources := func(columns []int, typed bool) (parts []string) {
		for _, i := range columns {
			c := b.table.Columns[i]
			if parts = append(parts, fmt.Sprint(c.Number)); typed {
				parts = append(parts, fmt.Sprint(c.Name, c.Type.OID(), c.Type.Mod, c.Type.Collation))
			}
		}
		return parts
	}
	var filtered []string
	if b.filter != nil {
		filtered = sources(b.filter.inputs, true)
	}
	var key string
	if len(b.rule.hash) > 0 {
		key = newHasher(b.key).identity()
	}
	lineage := &b.plan.Lineage
	lineage.Rows = digest.Of(b.rule.digest(), key, filtered, len(b.plan.Key))
	for _, o := range b.outputs {
		if o.formula != nil {
			lineage.Columns = append(lineage.Columns, digest.Of(o.formula.label, sources(o.inputs(), true)))
		} else {
			lineage.Columns = append(lineage.Columns, digest.Of(o.hashes, sources(o.inputs(), false)))
		}
	}
	for _, c := range b.table.Columns {
		lineage.Numbered = max(lineage.Numbered, c.Number)
	}
}
