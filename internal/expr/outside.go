package expr

import (
	"context"

	"daybreak/internal/vec"
)

// Outsider computes a function outside the evaluator. It may be slow, and nothing makes it answer the same twice.
type Outsider func(ctx context.Context, c *Call) error

// CallOut is how the owner of an Env has such a call made: under its context, or from memory.
type CallOut func(f *Func, c *Call) error

// CallOutUnder makes each call under a context.
func CallOutUnder(ctx context.Context) CallOut {
	return func(f *Func, c *Call) error { return f.Outsider(ctx, c) }
}

// Outside returns the function that an Outsider computes. If it is strict, that is not given the rows with a NULL.
func Outside(name string, origin any, compute Outsider, isStrict, isVolatile bool) *Func {
	f := &Func{Name: name, Origin: origin, Outsider: compute, CallsOut: true, SeesNulls: !isStrict, Varies: isVolatile, Volatile: isVolatile}
	f.CanFail, f.New = func(*Expr) bool { return true }, func(*Expr) Kernel {
		var some Subcall
		var rows []int32
		return func(c *Call) error {
			callOut := c.Env.CallOut
			if callOut == nil {
				callOut = CallOutUnder(context.Background())
			}
			if len(c.Nulls) == 0 {
				return callOut(f, c)
			}
			rows = vec.DropNulls(EveryRow(rows, c.Len), c.Nulls)
			results := some.Of(c, rows).Out
			if len(rows) > 0 {
				if err := callOut(f, &some.call); err != nil {
					return err
				}
			}
			c.Out.Reset(c.Type)
			for i, next := 0, 0; i < c.Len; i++ {
				if c.Nulls[i] {
					c.Out.AppendNull()
				} else {
					c.Out.AppendRow(results, next)
					next++
				}
			}
			return nil
		}
	}
	return f
}

// Subcall holds the buffers of a call on some of another's rows.
type Subcall struct {
	call Call
	args vec.Batch
	out  vec.Vector
}

// Of returns that call, which is valid until the next.
func (s *Subcall) Of(c *Call, rows []int32) *Call {
	for i, arg := range c.Args {
		v := s.args.Column(i)
		v.Gather(arg, rows)
		v.Nulls = dropIfNone(v.Nulls)
	}
	s.call = Call{Type: c.Type, Env: c.Env, Len: len(rows), Args: s.args.Cols[:len(c.Args)], Out: &s.out}
	return &s.call
}

// CallsOut reports whether an expression has a function that is computed outside the evaluator.
func (e *Expr) CallsOut() bool {
	return e.Any(func(e *Expr) bool { return e.Op == OpCall && e.Func.CallsOut })
}
