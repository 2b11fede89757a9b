package expr

import (
	"daybreak/internal/kernel"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

func negate(c *Call) error {
	out := c.Out.ResetInts(c.Type, c.Len)
	kernel.Scale(out, c.Args[0].Ints, -1)
	kernel.Unpack(out, out, 1)
	return nil
}

func testNull(c *Call) error {
	out := c.Out.ResetInts(c.Type, c.Len)
	clear(out)
	for i, null := range c.Args[0].Nulls {
		out[i] = bit(null)
	}
	return nil
}

// junction is AND or OR. A row is settled by the first arm that has the decisive value, and reaches no later one.
type junction struct {
	arms     []arm
	canFail  []bool
	decisive int64

	open []int32
	out  vec.Vector
}

func newJunction(e *Expr, env *Env) *junction {
	j := &junction{arms: newArms(e.Args, env), canFail: make([]bool, len(e.Args)), decisive: bit(e.Op == OpOr)}
	for i, arg := range e.Args {
		j.canFail[i] = i > 0 && arg.CanFail()
	}
	return j
}

func (j *junction) eval(b *vec.Batch) (*vec.Vector, error) {
	// Until the end, out holds 1 for the rows that are settled, and its Nulls those that have met a NULL.
	settled := j.out.ResetInts(sqltype.Bool.Type(), b.Len)
	clear(settled)
	for a := range j.arms {
		step := j.evalAll
		if j.canFail[a] {
			step = j.evalOpen
		}
		if err := step(&j.arms[a], b); err != nil {
			return nil, err
		}
	}
	for i, null := range j.out.Nulls {
		j.out.Nulls[i] = bit(null)&^settled[i] != 0
	}
	if j.decisive == 0 {
		for i := range settled {
			settled[i] ^= 1
		}
	}
	return &j.out, nil
}

func (j *junction) evalAll(a *arm, b *vec.Batch) error {
	v, err := a.eval(b)
	if err != nil {
		return err
	}
	settled, decisive := j.out.Ints[:len(v.Ints)], j.decisive
	if len(v.Nulls) == 0 {
		for i, x := range v.Ints {
			settled[i] |= bit(x == decisive)
		}
		return nil
	}
	for i, x := range v.Ints {
		settled[i] |= bit(x == decisive) &^ bit(v.Nulls[i])
	}
	either(spellNulls(&j.out), v.Nulls)
	return nil
}

func (j *junction) evalOpen(a *arm, b *vec.Batch) error {
	j.open = vec.Resize(j.open, b.Len+kernel.Slack)
	open := selectWithin(j.open, j.out.Ints, window{})
	if len(open) == 0 {
		return nil
	}
	v, err := a.evalRows(b, open)
	if err != nil {
		return err
	}
	for i, row := range open {
		if v.IsNull(i) {
			spellNulls(&j.out)[row] = true
		} else {
			j.out.Ints[row] = bit(v.Ints[i] == j.decisive)
		}
	}
	return nil
}

// spellNulls gives v an entry in Nulls for each row, and returns them.
func spellNulls(v *vec.Vector) []bool {
	if len(v.Nulls) == 0 {
		v.Nulls = vec.Resize(v.Nulls, v.Len())
		clear(v.Nulls)
	}
	return v.Nulls
}
