package builtin

import (
	"unicode"
	"unicode/utf8"

	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

func (r registry) addLetterCase() {
	r.add("lower(text) text", collating(total(func(r *row) vec.Value { return r.built(appendLower(r.buffer(), r.text(0), r.Type.Collation)) })))
	r.add("upper(text) text", collating(total(func(r *row) vec.Value {
		return r.built(appendMapped(r.buffer(), r.text(0), r.Type.Collation, 'a', unicode.ToUpper))
	})))
	r.add("initcap(text) text", collating(total(func(r *row) vec.Value {
		out, inWord := r.buffer(), false
		for _, c := range r.text(0) {
			known := c < utf8.RuneSelf || r.Type.Collation != sqltype.C
			if known && inWord {
				c = unicode.ToLower(c)
			} else if known {
				c = unicode.ToUpper(c)
			}
			out, inWord = utf8.AppendRune(out, c), known && (unicode.IsLetter(c) || unicode.IsDigit(c))
		}
		return r.built(out)
	})))
}

func appendLower(dst []byte, s string, collation sqltype.Collation) []byte {
	return appendMapped(dst, s, collation, 'A', unicode.ToLower)
}

// appendMapped changes the letters of one case, which in ASCII are those from first on.
func appendMapped(dst []byte, s string, collation sqltype.Collation, first byte, change func(rune) rune) []byte {
	plain := s[:asciiPrefix(s)]
	dst = append(dst, plain...)
	letters := dst[len(dst)-len(plain):]
	for i, c := range letters {
		letters[i] = c ^ byte((uint(c-first)-26)>>8)&('a'-'A')
	}
	for _, c := range s[len(plain):] {
		if c < utf8.RuneSelf || collation != sqltype.C {
			c = change(c)
		}
		dst = utf8.AppendRune(dst, c)
	}
	return dst
}
