package vec

import (
	"bytes"
	"cmp"
	"math"

	"github.com/cockroachdb/apd/v3"

	"daybreak/internal/jsondoc"
	"daybreak/internal/kernel"
	"daybreak/internal/sqltype"
)

// Compare orders row i of a and row j of b by the type of a. Neither may be NULL.
func Compare(a *Vector, i int, b *Vector, j int) int {
	switch {
	case a.Form == Ints && b.Form == Ints && a.Scale == b.Scale:
		return cmp.Compare(a.Ints[i], b.Ints[j])
	case a.isNumeric():
		return compareNumerics(a.Value(i), b.Value(j))
	case a.Form == Floats:
		return CompareFloats(a.Floats[i], b.Floats[j])
	default:
		return CompareBytes(&a.Type, a.Bytes(i), b.Bytes(j))
	}
}

// CompareValues orders two values of a type. Neither may be NULL.
func CompareValues(t *sqltype.Type, a, b Value) int {
	switch form := FormOf(t.Kind); {
	case t.Kind == sqltype.Numeric:
		return compareNumerics(a, b)
	case form == Ints:
		return cmp.Compare(a.Int, b.Int)
	case form == Floats:
		return CompareFloats(a.Float(), b.Float())
	default:
		return CompareBytes(t, BytesOf(a.Text), BytesOf(b.Text))
	}
}

// CompareFloats orders floats as PostgreSQL does: NaN equals itself and follows everything else.
func CompareFloats(a, b float64) int { return cmp.Compare(-b, -a) }

// CompareBytes orders two values of a type whose natural form is Bytes.
func CompareBytes(t *sqltype.Type, a, b []byte) int {
	switch t.Kind {
	case sqltype.Bpchar:
		return t.Collation.Compare(Unpadded(a), Unpadded(b))
	case sqltype.Interval:
		return sqltype.SpanOf(a).Compare(sqltype.SpanOf(b))
	case sqltype.TimeTZ:
		return sqltype.ZonedTimeOf(a).Compare(sqltype.ZonedTimeOf(b))
	case sqltype.Char: // What is not ASCII is spelled in octal.
		return cmp.Or(cmp.Compare(len(a), len(b)), bytes.Compare(a, b))
	case sqltype.Enum:
		return t.Def.CompareLabels(a, b)
	case sqltype.JSONB:
		return jsondoc.Compare(View(a), View(b), t.Collation)
	case sqltype.Record:
		return compareRecords(t.Def.Fields, View(a), View(b))
	}
	if t.Kind.IsArray() {
		return compareArrays(t.Element(), View(a), View(b))
	}
	return t.Collation.Compare(a, b)
}

// Unpadded returns a character(n) without its trailing spaces.
func Unpadded(b []byte) []byte {
	for len(b) >= 8 && string(b[len(b)-8:]) == "        " {
		b = b[:len(b)-8]
	}
	return bytes.TrimRight(b, " ")
}

func compareNumerics(a, b Value) int {
	if a.Text == "" && b.Text == "" {
		scale := max(a.Scale, b.Scale)
		x, fits := kernel.MulExact(a.Int, Pow10[scale-a.Scale])
		y, alsoFits := kernel.MulExact(b.Int, Pow10[scale-b.Scale])
		if fits && alsoFits {
			return cmp.Compare(x, y)
		}
	}
	switch {
	case a == b:
		return 0
	case a.Text == "NaN":
		return 1
	case b.Text == "NaN":
		return -1
	}
	var x, y apd.Decimal
	return a.Decimal(&x).Cmp(b.Decimal(&y))
}

// Equal reports whether row i of a is not distinct from row j of b: they are equal, or both NULL.
func Equal(a *Vector, i int, b *Vector, j int) bool {
	if aNull, bNull := a.IsNull(i), b.IsNull(j); aNull || bNull {
		return aNull == bNull
	}
	switch {
	case a.Type.Kind == sqltype.Bpchar:
		x, y := a.Bytes(i), b.Bytes(j)
		return bytes.Equal(x, y) || bytes.Equal(Unpadded(x), Unpadded(y))
	case isBytewise(a.Type.Kind):
		return bytes.Equal(a.Bytes(i), b.Bytes(j))
	default:
		return Compare(a, i, b, j) == 0
	}
}

// isBytewise reports whether a kind's values are equal just when their bytes are.
func isBytewise(k sqltype.Kind) bool {
	return k == sqltype.Text || k == sqltype.UUID || k == sqltype.Varchar || k == sqltype.Name || k == sqltype.Enum || k == sqltype.Bytea
}

// EqualRows is Equal for each column of a and the same one of b.
func EqualRows(a []*Vector, i int, b []*Vector, j int) bool {
	for c, v := range a {
		if !Equal(v, i, b[c], j) {
			return false
		}
	}
	return true
}

// ArePlain reports whether two vectors have no NULLs, and are equal where their Ints are.
func ArePlain(a, b *Vector) bool {
	return a.Form == Ints && b.Form == Ints && a.Scale == b.Scale && len(a.Nulls)+len(b.Nulls)+len(a.Scales)+len(b.Scales) == 0
}

// Identical reports whether row i of a and row j of b print the same.
func Identical(a *Vector, i int, b *Vector, j int) bool {
	if aNull, bNull := a.IsNull(i), b.IsNull(j); aNull || bNull {
		return aNull == bNull
	}
	if FormOf(a.Type.Kind) == Bytes {
		return bytes.Equal(a.Bytes(i), b.Bytes(j))
	}
	return a.Value(i) == b.Value(j)
}

// floatKey returns the same bits for floats that are equal.
func floatKey(f float64) uint64 {
	if math.IsNaN(f) {
		return math.MaxUint64
	}
	return math.Float64bits(f + 0) // Adding zero turns -0 into 0.
}
