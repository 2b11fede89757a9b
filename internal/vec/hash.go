package vec

import (
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"

	"daybreak/internal/jsondoc"
	"daybreak/internal/sqltype"
)

const nullKey = 0x6e756c6c6e756c6c

// Hash returns a hash of each of n rows, reusing the buffer hashes. Rows that are Equal hash alike, whatever their form.
func Hash(hashes []uint64, columns []*Vector, n int) []uint64 {
	hashes = Resize(hashes, n)
	clear(hashes)
	for _, v := range columns {
		if v.Form == Ints && !v.isNumeric() && len(v.Nulls) == 0 {
			for i, x := range v.Ints[:n] {
				hashes[i] = mix(hashes[i], uint64(x))
			}
			continue
		}
		if v.Form == Dict && len(v.Nulls) == 0 && v.Dict.Len() <= min(n/2, fewEntries) {
			mixEntries(hashes, v)
			continue
		}
		if u, ok := uuidsOf(v); ok {
			u.mixInto(hashes)
			continue
		}
		if v.Warm(); isBytewise(v.Type.Kind) && len(v.Nulls) == 0 {
			for i := range hashes {
				if b := v.Bytes(i); isTwoWords(b) { // This is stringKey, which is too large to be inlined.
					hashes[i] = mix(hashes[i], wordsKey(b))
				} else {
					hashes[i] = mix(hashes[i], xxh3.Hash(b))
				}
			}
			continue
		}
		for i := range hashes {
			hashes[i] = mix(hashes[i], v.hashKey(i))
		}
	}
	return hashes
}

const fewEntries = 256

// mixEntries hashes each entry of a small dictionary once, when a row first has it.
func mixEntries(hashes []uint64, v *Vector) {
	var keys [fewEntries]uint64
	for i, code := range v.Ints[:len(hashes)] {
		if keys[code] == 0 {
			keys[code] = v.hashKey(i)
		}
		hashes[i] = mix(hashes[i], keys[code])
	}
}

func mix(hash, key uint64) uint64 {
	high, low := bits.Mul64(hash^key^0x2d358dccaa6c78a5, 0x9e3779b97f4a7c15)
	return (high ^ low) * 0x8bb84b93962eacc9
}

// isTwoWords reports whether a value is its first and its last word, which may overlap. Such a one is hashed
// and compared without a call.
func isTwoWords(b []byte) bool { return uint(len(b)-8) <= 8 }

func firstWord(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }

func lastWord(b []byte) uint64 { return binary.LittleEndian.Uint64(b[len(b)-8:]) }

func wordsKey(b []byte) uint64 { return mix(0, firstWord(b)) + uint64(len(b)) ^ lastWord(b) }

func stringKey(b []byte) uint64 {
	if isTwoWords(b) {
		return wordsKey(b)
	}
	return xxh3.Hash(b)
}

func (v *Vector) hashKey(i int) uint64 {
	switch {
	case v.IsNull(i):
		return nullKey
	case v.isNumeric():
		return numericKey(v.Value(i))
	case v.Form == Ints:
		return uint64(v.Ints[i])
	case v.Form == Floats:
		return floatKey(v.Floats[i])
	default:
		return bytesKey(&v.Type, v.Bytes(i))
	}
}

func numericKey(x Value) uint64 {
	if x = x.trimmed(); x.Text != "" {
		return xxh3.HashString(x.Text)
	}
	return uint64(x.Int) + uint64(x.Scale)<<56
}

func bytesKey(t *sqltype.Type, b []byte) (key uint64) {
	switch {
	case t.Kind == sqltype.Bpchar:
		return stringKey(Unpadded(b))
	case t.Kind == sqltype.Interval:
		days, micros := sqltype.SpanOf(b).Length()
		return uint64(days*sqltype.MicrosPerDay + micros)
	case t.Kind != sqltype.JSONB && t.Kind != sqltype.Record && !t.Kind.IsArray():
		return stringKey(b)
	case t.Kind == sqltype.JSONB:
		for piece := range jsondoc.Significant(View(b)) {
			key = mix(key, xxh3.HashString(piece))
		}
	case t.Kind == sqltype.Record:
		for i, x := range Fields(t.Def.Fields, View(b)) {
			key = mix(key, valueKey(t.Def.Fields[i].Type, x))
		}
	default:
		for _, x := range ArrayOf(t.Kind, View(b)).All() {
			key = mix(key, valueKey(t.Element(), x))
		}
	}
	return key
}

func valueKey(t sqltype.Type, x Value) uint64 {
	switch form := FormOf(t.Kind); {
	case x.Null:
		return nullKey
	case t.Kind == sqltype.Numeric:
		return numericKey(x)
	case form == Ints:
		return uint64(x.Int)
	case form == Floats:
		return floatKey(x.Float())
	default:
		return bytesKey(&t, BytesOf(x.Text))
	}
}
