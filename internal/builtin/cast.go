package builtin

import (
	"bytes"
	"math"
	"strings"
	"sync"
	"unicode/utf8"

	"daybreak/internal/codec"
	"daybreak/internal/expr"
	"daybreak/internal/kernel"
	"daybreak/internal/numeric"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// Coercion says how freely a value may change its type.
type Coercion int

// Each allows what those before it do.
const (
	Implicit Coercion = iota
	Assignment
	Explicit
)

type cast struct {
	expr.Func
	needs Coercion
}

type castTable [2 * sqltype.Array][2 * sqltype.Array]*cast

var casts = sync.OnceValue(func() *castTable {
	t := new(castTable)
	t.addTextCasts()
	t.addNumberCasts()
	t.addTimeCasts()
	t.addJSONCasts()
	t.addCatalogCasts()
	t.addArrayCasts()
	return t
})

// Cast returns the conversion between two different kinds, or nil if how allows none. It applies no typmod.
func Cast(from, to sqltype.Kind, how Coercion) *expr.Func {
	if c := casts()[from][to]; c != nil && c.needs <= how {
		return &c.Func
	}
	return nil
}

// Relabel changes a value's typmod or collation and nothing else. Collate does so for a COLLATE clause, and
// Imply hides those in its argument.
var Relabel, Collate, Imply = asCast(stateless(relabel, nil)), asCast(stateless(relabel, nil)), asCast(stateless(relabel, nil))

func asCast(f expr.Func) *expr.Func {
	f.Name, f.Notation = "cast", expr.Cast
	return &f
}

func relabel(c *expr.Call) error {
	c.Out.Slice(c.Args[0], 0, c.Len)
	c.Out.Type = c.Type
	return nil
}

// add registers a cast from each of some types to each of others, in place of any earlier one.
func (t *castTable) add(from, to string, needs Coercion, f expr.Func) {
	for source := range strings.FieldsSeq(from) {
		for target := range strings.FieldsSeq(to) {
			t[kindNamed(source)][kindNamed(target)] = &cast{*asCast(f), needs}
		}
	}
}

func (t *castTable) addNumberCasts() {
	narrow := fallible(func(r *row) (vec.Value, error) { return r.integer(r.int(0), true) })
	t.add("int4 int8", "int2 int4", Assignment, narrow)
	t.add("int2", "int4 int8", Implicit, widening(sqltype.Int2))
	t.add("int4", "int8", Implicit, widening(sqltype.Int4))
	for _, k := range []sqltype.Kind{sqltype.Int2, sqltype.Int4, sqltype.Int8} {
		t.add(k.Name(), "numeric", Implicit, widening(k))
	}
	t.add("int4", "bool", Explicit, total(func(r *row) vec.Value { return boolValue(r.int(0) != 0) }))
	t.add("bool", "int4", Explicit, stateless(relabel, nil))
	t.add(integers, floats, Implicit, stateless(integersToFloats, nil))
	t.add("float4", "float8", Implicit, stateless(relabel, nil))
	t.add("float8", "float4", Assignment, fallible(func(r *row) (vec.Value, error) {
		single := float64(float32(r.float(0)))
		return vec.FloatValue(single), floatError('*', r.float(0), 1, single)
	}))
	t.add(floats, integers, Assignment, fallible(func(r *row) (vec.Value, error) {
		f := math.RoundToEven(r.float(0))
		return r.integer(int64(f), fitsInt64(f))
	}))
	t.add("float4", "numeric", Assignment, total(func(r *row) vec.Value { return numeric.FromFloat(r.float(0), 6) }))
	t.add("float8", "numeric", Assignment, total(func(r *row) vec.Value { return numeric.FromFloat(r.float(0), 15) }))
	t.add("numeric", floats, Implicit, fallible(func(r *row) (vec.Value, error) {
		f, ok := numeric.Float(r.numeric(0), 8*int(r.Type.Size()))
		if !ok {
			return vec.Null, sqlstate.NumericValueOutOfRange.Errorf("%q is out of range for type %s", numeric.Text(r.numeric(0)), r.Type)
		}
		return vec.FloatValue(f), nil
	}))
	t.add("numeric", integers, Assignment, fallible(func(r *row) (vec.Value, error) {
		x, err := numeric.Round(r.numeric(0), 0)
		if !numeric.IsFinite(x) {
			return vec.Null, sqlstate.FeatureNotSupported.Errorf("cannot convert %s to %s", x.Text, r.Type)
		}
		return r.integer(x.Int, err == nil && x.Text == "")
	}))
}

func (t *castTable) addArrayCasts() {
	for from := range sqltype.Kinds {
		for to, c := range t[from][:sqltype.Kinds] {
			if c != nil {
				t[sqltype.Array|from][int(sqltype.Array)+to] = &cast{*elementwise(&c.Func), c.needs}
			}
		}
	}
}

// widening is the cast of an integer to a type that holds it just the same.
func widening(from sqltype.Kind) expr.Func {
	f := stateless(relabel, nil)
	f.Floor = func(bound vec.Value) (floor vec.Value, exact, ok bool) {
		floor, err := numeric.Floor(bound)
		return floor, numeric.Trim(bound) == floor, err == nil && floor.Text == "" && fits(floor.Int, from)
	}
	return f
}

func integersToFloats(c *expr.Call) error {
	out, single := c.Out.ResetFloats(c.Type, c.Len), c.Type.Kind == sqltype.Float4
	ints := c.Args[0].Ints[:len(out)]
	if least, greatest := kernel.Bounds(ints); least == greatest && !single {
		kernel.Fill(out, float64(least))
		return nil
	}
	for i, x := range ints {
		if out[i] = float64(x); single {
			out[i] = float64(float32(x))
		}
	}
	return nil
}

func (t *castTable) addTextCasts() {
	const anyText, maxName = "text varchar bpchar name", 63
	for other := sqltype.Bool; other < sqltype.Kinds; other++ {
		for text := sqltype.Text; text <= sqltype.Name; text++ {
			for _, kind := range []sqltype.Kind{other, sqltype.Array | other} {
				t[kind][text] = &cast{*asCast(expr.Func{New: output}), Assignment}
				t[text][kind] = &cast{*asCast(expr.Func{New: input, CanFail: always}), Explicit}
			}
		}
	}
	t.add("bool", "text varchar bpchar", Assignment, total(func(r *row) vec.Value {
		return textValue([]string{"false", "true"}[r.int(0)])
	}))
	t.add("text varchar", "text varchar bpchar", Implicit, stateless(relabel, nil))
	t.add("name", "text", Implicit, stateless(relabel, nil))
	t.add("name", "varchar bpchar", Assignment, stateless(relabel, nil))
	t.add("bpchar", "text varchar", Implicit, total(func(r *row) vec.Value { return textValue(vec.View(vec.Unpadded(r.bytes(0)))) }))
	t.add(anyText, "name", Implicit, total(func(r *row) vec.Value {
		name := clip(r.bytes(0), maxName)
		if r.kind(0) == sqltype.Bpchar {
			name = vec.Unpadded(name)
		}
		return textValue(vec.View(name))
	}))
}

// clip returns as many whole characters as fit in n bytes.
func clip(b []byte, n int) []byte {
	if len(b) <= n {
		return b
	}
	for n > 0 && !utf8.RuneStart(b[n]) {
		n--
	}
	return b[:n]
}

// input is the cast from text by a type's input function.
func input(*expr.Expr) expr.Kernel {
	return func(c *expr.Call) error {
		c.Out.Reset(c.Type)
		decode := codec.TextDecoder(c.Type, c.Env.Zone)
		for i := range c.Len {
			if c.IsNull(i) {
				c.Out.AppendNull()
			} else if err := decode(c.Out, c.Args[0].Bytes(i)); err != nil {
				return err
			}
		}
		return nil
	}
}

// output is the cast to text by a type's output function.
func output(*expr.Expr) expr.Kernel {
	const inetOID = 869
	r := new(row)
	return func(c *expr.Call) error {
		arg := c.Args[0]
		encode := codec.TextEncoder(arg.Type, c.Env.Zone)
		return r.each(c, func(r *row) (vec.Value, error) {
			text := encode(r.buffer(), arg, r.i)
			switch {
			case c.Type.Kind == sqltype.Name:
				text = clip(text, int(c.Type.Size())-1)
			case arg.Type.OID() != inetOID || bytes.Contains(text, []byte("/")):
			case bytes.Contains(text, []byte(":")): // Unlike its output, the cast of an inet always shows the mask.
				text = append(text, "/128"...)
			default:
				text = append(text, "/32"...)
			}
			return r.built(text), nil
		})
	}
}
