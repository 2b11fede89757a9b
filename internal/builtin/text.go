package builtin

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf8"

	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// maxResult bounds the bytes of a string that a function multiplies out of a shorter one.
const maxResult = 64 << 20

var errTooLong = sqlstate.ProgramLimitExceeded.Errorf("the result would be longer than %d bytes", maxResult)

// The functions in this file that also take a bytea count its bytes where they count the characters of a text.

func (r registry) addText() {
	const both = "text bytea"
	r.add("length|char_length|character_length(text) int4; length(bytea) int4", total(func(r *row) vec.Value { return intValue(r.length(r.text(0))) }))
	r.add("length|char_length|character_length(bpchar) int4", total(func(r *row) vec.Value { return intValue(utf8.RuneCount(vec.Unpadded(r.bytes(0)))) }))
	r.add(each("text bpchar bytea", "octet_length(T) int4"), total(func(r *row) vec.Value { return intValue(len(r.bytes(0))) }))
	r.add(each(both, "bit_length(T) int4"), total(func(r *row) vec.Value { return intValue(8 * len(r.bytes(0))) }))
	r.add(each(both, "||(T, T) T"), total(func(r *row) vec.Value { return r.built(append(append(r.buffer(), r.bytes(0)...), r.bytes(1)...)) }))
	r.add(each(both, "position(T, T) int4")+"; strpos(text, text) int4", total(func(r *row) vec.Value {
		if before, _, found := strings.Cut(r.text(0), r.text(1)); found {
			return intValue(r.length(before) + 1)
		}
		return intValue(0)
	}))
	r.add("starts_with(text, text) bool; ^@(text, text) bool", total(func(r *row) vec.Value { return boolValue(strings.HasPrefix(r.text(0), r.text(1))) }))
	r.add(each(both, "substr|substring(T, int4) T"), total(func(r *row) vec.Value { return textValue(r.after(r.int(1) - 1)) }))
	r.add(each(both, "substr|substring(T, int4, int4) T"), substring())
	r.add(each(both, "overlay(T, T, int4) T; overlay(T, T, int4, int4) T"), fallible(overlay))
	r.add("left(text, int4) text", total(func(r *row) vec.Value {
		if r.int(1) < 0 {
			return textValue(r.before(r.length(r.text(0)) + r.int(1)))
		}
		return textValue(r.before(r.int(1)))
	}))
	r.add("right(text, int4) text", total(func(r *row) vec.Value {
		if r.int(1) < 0 {
			return textValue(r.after(int64(-int32(r.int(1)))))
		}
		return textValue(r.after(r.length(r.text(0)) - r.int(1)))
	}))
	for name, ends := range map[string][2]bool{"ltrim": {true, false}, "rtrim": {false, true}, "btrim": {true, true}} {
		r.add(name+"(text) text;"+each(both, name+"(T, T) T"), total(func(r *row) vec.Value { return trim(r, ends[0], ends[1]) }))
	}
	r.add("lpad(text, int4) text; lpad(text, int4, text) text", fallible(func(r *row) (vec.Value, error) { return pad(r, true) }))
	r.add("rpad(text, int4) text; rpad(text, int4, text) text", fallible(func(r *row) (vec.Value, error) { return pad(r, false) }))
	r.add("repeat(text, int4) text", fallible(func(r *row) (vec.Value, error) {
		if int64(len(r.bytes(0)))*r.int(1) > maxResult {
			return vec.Null, errTooLong
		}
		return textValue(strings.Repeat(r.text(0), int(max(r.int(1), 0)))), nil
	}))
	r.add("replace(text, text, text) text", fallible(replace))
	r.add("translate(text, text, text) text", total(translate))
	r.add("split_part(text, text, int4) text", fallible(splitPart))
	r.add("reverse(text) text", total(func(r *row) vec.Value {
		characters := []rune(r.text(0))
		slices.Reverse(characters)
		return textValue(string(characters))
	}))
	r.add("ascii(text) int4", total(func(r *row) vec.Value {
		c, width := utf8.DecodeRune(r.bytes(0))
		return intValue(c * int32(min(width, 1)))
	}))
	r.add("chr(int4) text", fallible(func(r *row) (vec.Value, error) {
		switch c := rune(r.int(0)); {
		case c < 0:
			return vec.Null, sqlstate.InvalidParameterValue.Errorf("character number must be positive")
		case c == 0 || !utf8.ValidRune(c):
			return vec.Null, sqlstate.ProgramLimitExceeded.Errorf("requested character not valid for encoding: %d", c)
		default:
			return r.built(utf8.AppendRune(r.buffer(), c)), nil
		}
	}))
}

func (r *row) isBinary() bool { return r.kind(0) == sqltype.Bytea }

func (r *row) length(s string) int64 {
	if r.isBinary() {
		return int64(len(s))
	}
	plain := asciiPrefix(s)
	return int64(plain + utf8.RuneCountInString(s[plain:]))
}

func (r *row) split(s string, n int64) (head, rest string) {
	if r.isBinary() {
		n = min(max(n, 0), int64(len(s)))
		return s[:n], s[n:]
	}
	return splitAt(s, n)
}

// before returns the first n characters of the first argument, and after the rest.
func (r *row) before(n int64) string {
	head, _ := r.split(r.text(0), n)
	return head
}

func (r *row) after(n int64) string { return r.text(0)[len(r.before(n)):] }

var errNegativeLength = sqlstate.SubstringError.Errorf("negative substring length not allowed")

func substring() expr.Func {
	f := fallible(func(r *row) (vec.Value, error) {
		if r.int(2) < 0 {
			return vec.Null, errNegativeLength
		}
		_, rest := r.split(r.before(r.int(1)-1+r.int(2)), r.int(1)-1)
		return textValue(rest), nil
	})
	f.CanFail = func(call *expr.Expr) bool { return call.Args[2].Op != expr.OpConst || call.Args[2].Value.Int < 0 }
	return f
}

func overlay(r *row) (vec.Value, error) {
	start, length := r.int(2), r.length(r.text(1))
	if len(r.Args) > 3 {
		length = r.int(3)
	}
	switch {
	case start <= 0:
		return vec.Null, errNegativeLength
	case !fits(start+length, sqltype.Int4):
		return vec.Null, outOfRange(sqltype.Int4.Type())
	}
	return r.built(append(append(append(r.buffer(), r.before(start-1)...), r.text(1)...), r.after(start-1+length)...)), nil
}

// textOr returns an optional argument.
func (r *row) textOr(arg int, otherwise string) string {
	if arg < len(r.Args) {
		return r.text(arg)
	}
	return otherwise
}

func trim(r *row, left, right bool) vec.Value {
	s, set := r.text(0), r.textOr(1, " ")
	if r.isBinary() {
		for left && s != "" && strings.Contains(set, s[:1]) {
			s = s[1:]
		}
		for right && s != "" && strings.Contains(set, s[len(s)-1:]) {
			s = s[:len(s)-1]
		}
		return textValue(s)
	}
	if left {
		s = strings.TrimLeft(s, set)
	}
	if right {
		s = strings.TrimRight(s, set)
	}
	return textValue(s)
}

func pad(r *row, left bool) (vec.Value, error) {
	s, fill := r.before(r.int(1)), r.textOr(2, " ")
	lacking := r.int(1) - r.length(s)
	switch {
	case lacking <= 0 || fill == "":
		return textValue(s), nil
	case lacking*utf8.UTFMax > maxResult:
		return vec.Null, errTooLong
	}
	out := r.buffer()
	if !left {
		out = append(out, s...)
	}
	for ; lacking > 0; lacking -= r.length(fill) {
		fill, _ = splitAt(fill, lacking)
		out = append(out, fill...)
	}
	if left {
		out = append(out, s...)
	}
	return r.built(out), nil
}

func replace(r *row) (vec.Value, error) {
	s, old, replacement := r.text(0), r.text(1), r.text(2)
	switch {
	case old == "":
		return textValue(s), nil
	case strings.Count(s, old)*(len(replacement)-len(old)) > maxResult:
		return vec.Null, errTooLong
	default:
		return textValue(strings.ReplaceAll(s, old, replacement)), nil
	}
}

func translate(r *row) vec.Value {
	out, from := r.buffer(), r.text(1)
	for _, c := range r.text(0) {
		if at := strings.IndexRune(from, c); at < 0 {
			out = utf8.AppendRune(out, c)
		} else {
			_, rest := splitAt(r.text(2), r.length(from[:at]))
			replacement, _ := splitAt(rest, 1)
			out = append(out, replacement...)
		}
	}
	return r.built(out)
}

func splitPart(r *row) (vec.Value, error) {
	s, separator, n := r.text(0), r.text(1), r.int(2)
	switch {
	case n == 0:
		return vec.Null, sqlstate.InvalidParameterValue.Errorf("field position must not be zero")
	case separator == "" && n*n == 1:
		return textValue(s), nil
	case separator == "":
		return textValue(""), nil
	case n < 0:
		n += int64(strings.Count(s, separator)) + 2
	}
	for field := range strings.SplitSeq(s, separator) {
		if n--; n == 0 {
			return textValue(field), nil
		}
	}
	return textValue(""), nil
}

// asciiPrefix returns the number of bytes before the first that is not ASCII.
func asciiPrefix(s string) (n int) {
	for b := vec.BytesOf(s); len(b) >= 8 && binary.LittleEndian.Uint64(b)&0x8080808080808080 == 0; b = b[8:] {
		n += 8
	}
	for n < len(s) && s[n] < utf8.RuneSelf {
		n++
	}
	return n
}
