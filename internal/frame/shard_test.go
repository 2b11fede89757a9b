package frame

import (
	"testing"

	"github.com/zeebo/xxh3"

	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

func TestEqualValuesShareTheDocumentedPartition(t *testing.T) {
	numeric := func(text string) *vec.Vector { return vec.Of(sqltype.Numeric.Type(), vec.NumericText(text)) }
	text := func(kind sqltype.Kind, s string) *vec.Vector { return vec.Of(kind.Type(), vec.Value{Text: s}) }
	for hashed, vectors := range map[string][]*vec.Vector{
		"\x64\x00\x00\x00\x00\x00\x00\x00": {
			vec.Of(sqltype.Int2.Type(), vec.Value{Int: 100}), vec.Of(sqltype.Int8.Type(), vec.Value{Int: 100}),
			numeric("100"), numeric("100.00"), numeric("100.0000000000000000000000"),
			vec.Of(sqltype.Numeric.Type(), vec.NumericText("100.0"), vec.NumericText("NaN")),
			vec.Of(sqltype.Numeric.Type(), vec.NumericText("100"), vec.NumericText("0.125")),
		},
		"-1.5":                    {numeric("-1.5"), numeric("-1.500"), numeric("-1.5000000000000000000000")},
		"10000000000000000000000": {numeric("10000000000000000000000"), numeric("10000000000000000000000.00")},
		"NaN":                     {numeric("NaN")},
		"ab":                      {text(sqltype.Text, "ab"), text(sqltype.Varchar, "ab"), text(sqltype.Bpchar, "ab   "), text(sqltype.Bytea, "ab")},
		"ab ":                     {text(sqltype.Bytea, "ab ")},
	} {
		for i, v := range vectors {
			if got, want := PartitionOf(v, 0, 1000), 1+int(xxh3.HashString(hashed)%1000); got != want {
				t.Errorf("value %d of %q is on partition %d, want %d", i, hashed, got, want)
			}
		}
	}
	if got := PartitionOf(vec.Of(sqltype.Text.Type(), vec.Null), 0, 1000); got != 1 {
		t.Errorf("NULL is on partition %d", got)
	}
}
