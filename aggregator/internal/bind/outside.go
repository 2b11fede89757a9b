package bind

import (
	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
)

// callOut returns the value of a function that is not written in SQL.
func (call *invocation) callOut() *expr.Expr {
	f := expr.Outside(call.Name.Relation, call.function, call.function.Outside.Call, call.IsStrict, call.Volatility == "volatile")
	return expr.Apply(f, call.resultType(), call.args...)
}

// checkOutside refuses what such a function cannot take or return.
func (r *routine) checkOutside() error {
	switch {
	case r.IsSet || len(r.outputs) > 1:
		return sqlstate.Unsupported("a function in language %s that returns a set or a record", r.Language)
	case r.isPolymorphic():
		return sqlstate.Unsupported("a polymorphic function in language %s", r.Language)
	}
	for _, t := range append([]sqltype.Type{r.result}, r.inputs...) {
		if !r.function.Outside.Accepts(t) {
			return sqlstate.Unsupported("type %s in language %s", t, r.Language).WithHint("Convert the value in a function in SQL that calls this one.")
		}
	}
	return nil
}
