package expr

import (
	"daybreak/internal/kernel"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// choice is CASE or COALESCE: it shares the rows out among its arms, and merges their results.
type choice struct {
	expr  *Expr
	arms  []arm
	parts []part

	// taken holds the parts' rows, one part after another.
	open, taken, order []int32
	picked             []vec.Vector
	pool, out, whole   vec.Vector
}

// part is the results for some of the rows.
type part struct {
	rows   []int32
	values *vec.Vector
}

func newChoice(e *Expr, env *Env) *choice { return &choice{expr: e, arms: newArms(e.Args, env)} }

func (c *choice) eval(b *vec.Batch) (*vec.Vector, error) {
	room := b.Len + kernel.Slack
	c.open, c.taken, c.parts = EveryRow(vec.Resize(c.open, room), b.Len), vec.Resize(c.taken, room)[:0], c.parts[:0]
	last, step, take := len(c.arms)-1, 2, c.takeWhen
	if c.expr.Op == OpCoalesce {
		step, take = 1, c.takeNotNull
	}
	for a := 0; a < last && len(c.open) > 0; a += step {
		v, err := c.arms[a].evalRows(b, c.open)
		if err == nil && len(c.open) == b.Len && len(v.Nulls) == 0 {
			if all, isDecided, err := c.takeAll(a, v, b); isDecided {
				return all, err
			}
		}
		if err == nil {
			err = take(a, v, b)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := c.addPart(&c.arms[last], b, c.open); err != nil {
		return nil, err
	}
	c.merge(b.Len)
	return &c.out, nil
}

// takeAll yields one arm's results as they are, if every row takes that arm. v is its first vector, which has no NULL.
func (c *choice) takeAll(a int, v *vec.Vector, b *vec.Batch) (_ *vec.Vector, isDecided bool, err error) {
	if c.expr.Op == OpCase {
		if least, _ := kernel.Bounds(v.Ints); least == 0 {
			return nil, false, nil
		}
		if v, err = c.arms[a+1].eval(b); err != nil {
			return nil, true, err
		}
	}
	c.whole.Slice(v, 0, b.Len)
	c.whole.Type = c.expr.Type
	return &c.whole, true, nil
}

func (c *choice) addPart(a *arm, b *vec.Batch, rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	v, err := a.evalRows(b, rows)
	c.parts = append(c.parts, part{rows, v})
	return err
}

// split takes from the open rows those for which chosen holds, and returns them.
func (c *choice) split(chosen func(i int) int64) []int32 {
	open, taken := c.open, c.taken[len(c.taken):cap(c.taken)]
	var nOpen, nTaken int64
	for i, row := range open {
		take := chosen(i)
		open[nOpen], taken[nTaken] = row, row
		nOpen, nTaken = nOpen+1-take, nTaken+take
	}
	c.open, c.taken = open[:nOpen], c.taken[:len(c.taken)+int(nTaken)]
	return taken[:nTaken]
}

func (c *choice) takeWhen(a int, condition *vec.Vector, b *vec.Batch) error {
	if len(c.open) == b.Len && len(condition.Nulls) == 0 {
		c.taken, c.open = kernel.SelectWithin(c.taken, condition.Ints, 1, 0), kernel.SelectWithin(c.open, condition.Ints, 0, 0)
		return c.addPart(&c.arms[a+1], b, c.taken)
	}
	rows := c.split(func(i int) int64 { return condition.Ints[i] & bit(!condition.IsNull(i)) })
	return c.addPart(&c.arms[a+1], b, rows)
}

func (c *choice) takeNotNull(a int, v *vec.Vector, _ *vec.Batch) error {
	if len(v.Nulls) > 0 {
		if c.picked == nil {
			c.picked = make([]vec.Vector, len(c.arms))
		}
		c.order = EveryRow(c.order, len(c.open))
		c.picked[a].Gather(v, vec.DropNulls(c.order, v.Nulls))
	}
	rows := c.split(func(i int) int64 { return bit(!v.IsNull(i)) })
	if len(v.Nulls) > 0 {
		v = &c.picked[a]
	}
	if len(rows) > 0 {
		c.parts = append(c.parts, part{rows, v})
	}
	return nil
}

func (c *choice) merge(n int) {
	if c.mergeInts(n) {
		return
	}
	c.pool.Reset(c.expr.Type)
	c.order = vec.Resize(c.order, n)
	for _, p := range c.parts {
		start, v := c.pool.Len(), p.values
		// A constant string stays one entry.
		if v.Form == vec.Dict && v.Type.Kind.IsText() && len(v.Nulls) == 0 && v.Dict.Len() < len(p.rows) {
			for i, row := range p.rows {
				c.order[row] = int32(start) + int32(v.Ints[i])
			}
			c.pool.AppendAll(v.Dict)
			continue
		}
		for i, row := range p.rows {
			c.order[row] = int32(start + i)
		}
		c.pool.AppendAll(v)
	}
	c.out.Gather(&c.pool, c.order)
}

// mergeInts puts the parts straight in their places, if they are integers that fit at one scale.
func (c *choice) mergeInts(n int) bool {
	var scale uint8
	for _, p := range c.parts {
		if p.values.Form != vec.Ints {
			return false
		}
		scale = max(scale, p.values.Scale)
	}
	mixed := false
	for _, p := range c.parts {
		v := p.values
		if v.Scale < scale && v.Magnitude()+kernel.Magnitude(vec.Pow10[scale-v.Scale:][:1]) >= 63 {
			return false
		}
		mixed = mixed || v.Scale < scale || len(v.Scales) > 0
	}
	out := c.out.ResetInts(c.expr.Type, n)
	if c.out.Scale = scale; mixed && c.expr.Type.Kind == sqltype.Numeric {
		c.out.Scales = vec.Resize(c.out.Scales, n)
	}
	for _, p := range c.parts {
		v, factor := p.values, vec.Pow10[scale-p.values.Scale]
		for i, row := range p.rows {
			out[row] = v.Ints[i] * factor
		}
		if len(v.Nulls) > 0 {
			scatter(spellNulls(&c.out), p.rows, v.Nulls)
		}
		if len(v.Scales) > 0 {
			scatter(c.out.Scales, p.rows, v.Scales)
		} else if mixed {
			for _, row := range p.rows {
				c.out.Scales[row] = v.Scale
			}
		}
	}
	return true
}

func scatter[T any](dst []T, rows []int32, src []T) {
	for i, row := range rows {
		dst[row] = src[i]
	}
}
