package builtin

import (
	"daybreak/internal/codec"
	"daybreak/internal/expr"
	"daybreak/internal/kernel"
	"daybreak/internal/sqlstate"
	"daybreak/internal/vec"
)

// These are the constructs that make arrays and records, and take them apart.
var (
	// MakeArray is ARRAY[...], of elements or of arrays.
	MakeArray = named("ARRAY", seeingNulls(withFailures(fallible(makeArray), func(call *expr.Expr) bool {
		return len(call.Args) > 0 && call.Args[0].Type.Kind.IsArray()
	})))
	// Subscript takes an array and its subscripts.
	Subscript = named("subscript", expr.Func{New: newSubscript})
	// NoneNull is true if none of its arguments is NULL.
	NoneNull = named("none_null", seeingNulls(stateless(noneNull, nil)))
	// Slice takes an array, and two bounds for each of its first dimensions.
	Slice = named("slice", total(slice))
	// MakeRecord is ROW(...).
	MakeRecord = named("ROW", seeingNulls(total(func(r *row) vec.Value {
		out := r.buffer()
		for arg := range r.Args {
			out = vec.PackField(out, r.kind(arg), r.value(arg))
		}
		return r.built(out)
	})))
	// Field takes a record and the number of a field, counted from 0.
	Field = named("field", total(func(r *row) vec.Value {
		for i, x := range vec.Fields(r.Args[0].Type.Def.Fields, r.text(0)) {
			if i == int(r.int(1)) {
				return x
			}
		}
		return vec.Null
	}))
)

func noneNull(c *expr.Call) error {
	out := c.Out.ResetInts(c.Type, c.Len)
	kernel.Fill(out, 1)
	for _, arg := range c.Args {
		for i, isNull := range vec.Raw(arg.Nulls) {
			out[i] &^= int64(isNull)
		}
	}
	return nil
}

func named(name string, f expr.Func) *expr.Func {
	f.Name = name
	return &f
}

func withFailures(f expr.Func, canFail func(*expr.Expr) bool) expr.Func {
	f.CanFail = canFail
	return f
}

// Stacked returns the shape of n arrays of a shape, as one.
func Stacked(n int, each vec.Shape) (vec.Shape, error) {
	if each.Rank == vec.MaxDimensions {
		return each, codec.ErrDimensions
	}
	shape := vec.Line(n)
	shape.Rank += each.Rank
	copy(shape.Lengths[1:], each.Lengths[:])
	copy(shape.Lower[1:], each.Lower[:])
	return shape, nil
}

func makeArray(r *row) (vec.Value, error) {
	elements := r.items()
	if len(r.Args) == 0 || !r.kind(0).IsArray() {
		for arg := range r.Args {
			elements = append(elements, r.value(arg))
		}
		return r.line(elements), nil
	}
	for arg := range r.Args {
		if r.array(arg).Shape != r.array(0).Shape {
			return vec.Null, sqlstate.ArraySubscriptError.Errorf("multidimensional arrays must have array expressions with matching dimensions")
		}
		elements = r.array(arg).AppendTo(elements)
	}
	shape, err := Stacked(len(r.Args), r.array(0).Shape)
	return r.packed(shape, elements), err
}

func subscript(r *row) vec.Value {
	a, place := r.array(0), int64(0)
	if a.Rank != len(r.Args)-1 {
		return vec.Null
	}
	for d := range a.Rank {
		i := r.int(d+1) - int64(a.Lower[d])
		if i < 0 || i >= int64(a.Lengths[d]) {
			return vec.Null
		}
		place = place*int64(a.Lengths[d]) + i
	}
	return a.At(int(place))
}

func slice(r *row) vec.Value {
	a, given := r.array(0), len(r.Args)/2
	if given > a.Rank {
		return r.line(nil)
	}
	// part has offsets into a for its lower bounds.
	part := vec.Shape{Rank: a.Rank, Lengths: a.Lengths}
	for d := range given {
		first, last := max(r.int(2*d+1)-int64(a.Lower[d]), 0), min(r.int(2*d+2)-int64(a.Lower[d]), int64(a.Lengths[d])-1)
		if first > last {
			return r.line(nil)
		}
		part.Lower[d], part.Lengths[d] = int32(first), int32(last-first+1)
	}
	elements := r.items()
	for place, x := range a.All() {
		isInside := true
		for d := a.Rank - 1; d >= 0; d-- {
			i := int32(place)%a.Lengths[d] - part.Lower[d]
			isInside, place = isInside && 0 <= i && i < part.Lengths[d], place/int(a.Lengths[d])
		}
		if isInside {
			elements = append(elements, x)
		}
	}
	return r.packed(fromOne(part), elements)
}

// elementwise lifts a cast to arrays.
func elementwise(f *expr.Func) *expr.Func {
	ofElement := func(call *expr.Expr) *expr.Expr {
		return expr.Apply(f, call.Type.Element(), expr.Column(0, call.Args[0].Type.Element()))
	}
	return asCast(expr.Func{
		Varies:  f.Varies,
		CanFail: func(call *expr.Expr) bool { return ofElement(call).CanFail() },
		New: func(call *expr.Expr) expr.Kernel {
			e, r, env := ofElement(call), new(row), new(expr.Env)
			program, elements := expr.Compile(e, env), vec.NewBatch(e.Args[0].Type)
			return func(c *expr.Call) error {
				*env = *c.Env
				return r.each(c, func(r *row) (vec.Value, error) {
					a, results := r.array(0), r.items()
					elements.Reset()
					elements.Len = appendElements(elements.Cols[0], a)
					cast, err := program.Eval(elements)
					for i := 0; i < elements.Len && err == nil; i++ {
						results = append(results, cast.Peek(i))
					}
					return r.packed(a.Shape, results), err
				})
			}
		},
	})
}

func appendElements(v *vec.Vector, a vec.Array) (n int) {
	for _, x := range a.All() {
		v.AppendValue(x)
	}
	return a.Len()
}

func (r registry) addEnums() {
	r.add("enum_range(enum) _enum", seeingNulls(total(func(r *row) vec.Value {
		labels := r.items()
		for _, label := range r.Type.Def.Labels {
			labels = append(labels, textValue(label))
		}
		return r.line(labels)
	})))
}
