package builtin

import (
	"math"
	"math/big"
	"strconv"

	"daybreak/internal/expr"
	"daybreak/internal/numeric"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

func (r registry) addIntegers() {
	r.add(each(integers, "&(T, T) T"), total(func(r *row) vec.Value { return intValue(r.int(0) & r.int(1)) }))
	r.add(each(integers, "|(T, T) T"), total(func(r *row) vec.Value { return intValue(r.int(0) | r.int(1)) }))
	r.add(each(integers, "#(T, T) T"), total(func(r *row) vec.Value { return intValue(r.int(0) ^ r.int(1)) }))
	r.add(each(integers, "~(T) T"), total(func(r *row) vec.Value { return intValue(^r.int(0)) }))
	r.add(each(integers, ">>(T, int4) T"), total(func(r *row) vec.Value { return intValue(r.int(0) >> r.shift()) }))
	r.add(each(integers, "<<(T, int4) T"), total(func(r *row) vec.Value {
		unused := 63 - valueBits(r.Type.Kind)
		return intValue(r.int(0) << r.shift() << unused >> unused)
	}))
	r.add(each(integers, "abs(T) T; @(T) T"), fallible(func(r *row) (vec.Value, error) {
		return r.integer(max(r.int(0), -r.int(0)), r.int(0) != math.MinInt64)
	}))
	r.add(each("int4 int8", "gcd(T, T) T"), viaNumeric(numeric.GCD))
	r.add(each("int4 int8", "lcm(T, T) T"), viaNumeric(numeric.LCM))
	r.add(each("int4 int8", "to_hex(T) text"), total(func(r *row) vec.Value {
		return r.built(strconv.AppendUint(r.buffer(), uint64(r.int(0))&(2<<valueBits(r.kind(0))-1), 16))
	}))
	r.add("factorial(int8) numeric", fallible(func(r *row) (vec.Value, error) {
		const largest = 32177
		if r.int(0) < 0 || r.int(0) > largest {
			return vec.Null, sqlstate.NumericValueOutOfRange.Errorf("factorial needs an argument from 0 to %d", largest)
		}
		return vec.NumericText(new(big.Int).MulRange(1, r.int(0)).String()), nil
	}))
	r.add("-(pg_lsn, pg_lsn) numeric; pg_wal_lsn_diff(pg_lsn, pg_lsn) numeric", fallible(func(r *row) (vec.Value, error) {
		return numeric.Sub(r.position(0), r.position(1))
	}))
	r.addShift("pg_lsn", "numeric", "pg_lsn", shiftPosition)
}

// shift is the distance of a bit shift, which wraps around as the processor's does.
func (r *row) shift() int64 {
	if r.Type.Kind == sqltype.Int8 {
		return r.int(1) & 63
	}
	return r.int(1) & 31
}

func viaNumeric(f func(x, y vec.Value) (vec.Value, error)) expr.Func {
	return fallible(func(r *row) (vec.Value, error) {
		x, err := f(intValue(r.int(0)), intValue(r.int(1)))
		return r.integer(x.Int, err == nil && x.Text == "")
	})
}

// position returns a pg_lsn as a numeric.
func (r *row) position(arg int) vec.Value {
	return vec.NumericText(strconv.FormatUint(r.value(arg).LSN(), 10))
}

func shiftPosition(r *row, x, by int, sign int64) (vec.Value, error) {
	distance, _ := numeric.Mul(r.numeric(by), intValue(sign))
	if !numeric.IsFinite(distance) {
		return vec.Null, sqlstate.FeatureNotSupported.Errorf("cannot move a pg_lsn by %s", distance.Text)
	}
	sum, err := numeric.Add(r.position(x), distance)
	if err != nil {
		return vec.Null, err
	}
	sum, _ = numeric.Round(sum, 0)
	position, err := strconv.ParseUint(numeric.Text(sum), 10, 64)
	if err != nil {
		return vec.Null, sqlstate.InvalidParameterValue.Errorf("pg_lsn out of range")
	}
	return vec.LSNValue(position), nil
}
