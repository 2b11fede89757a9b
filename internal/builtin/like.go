package builtin

import (
	"strings"
	"unicode/utf8"

	"daybreak/internal/expr"
	"daybreak/internal/kernel"
	"daybreak/internal/sqlstate"
	"daybreak/internal/vec"
)

const patternSubjects = "text bpchar name"

func (r registry) addLike() {
	r.add(each(patternSubjects, "~~(T, text) bool")+"; ~~(bytea, bytea) bool", like(true, false))
	r.add(each(patternSubjects, "!~~(T, text) bool")+"; !~~(bytea, bytea) bool", like(false, false))
	r.add(each(patternSubjects, "~~*(T, text) bool"), collating(like(true, true)))
	r.add(each(patternSubjects, "!~~*(T, text) bool"), collating(like(false, true)))
	r.add("like_escape(text, text) text; like_escape(bytea, bytea) bytea", fallible(likeEscape))
}

var (
	errLongEscape = sqlstate.InvalidEscapeSequence.Errorf("invalid escape string").WithHint("Escape string must be empty or one character.")
	errLoneEscape = sqlstate.InvalidEscapeSequence.Errorf("LIKE pattern must not end with escape character")
)

// likePattern is the runs between a pattern's percent signs. The first is anchored at the start, the last at the end.
type likePattern struct {
	runs []likeRun
	// dangling says that the pattern ends in an escape, which is an error for a subject that gets that far.
	dangling bool
	binary   bool
}

// likeRun is literal texts, with an underscore between each two.
type likeRun []string

func parseLike(pattern string, binary bool) *likePattern {
	p := &likePattern{binary: binary}
	var run likeRun
	var literal []byte
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '%':
			p.runs, run, literal = append(p.runs, append(run, string(literal))), nil, nil
		case c == '_':
			run, literal = append(run, string(literal)), nil
		case c != '\\':
			literal = append(literal, c)
		case i+1 == len(pattern):
			// Any further character of the subject would be compared with the missing one.
			p.dangling = true
			p.runs, run, literal = append(p.runs, append(run, string(literal), "")), nil, nil
		default:
			i++
			literal = append(literal, pattern[i])
		}
	}
	p.runs = append(p.runs, append(run, string(literal)))
	return p
}

// width returns the length of the first character of s, which is not empty.
func (p *likePattern) width(s string) int {
	if p.binary {
		return 1
	}
	_, n := utf8.DecodeRuneInString(s)
	return n
}

// cut removes a run from the start of s.
func (p *likePattern) cut(s string, run likeRun) (rest string, ok bool) {
	for i, literal := range run {
		if i > 0 {
			if s == "" {
				return "", false
			}
			s = s[p.width(s):]
		}
		if s, ok = strings.CutPrefix(s, literal); !ok {
			return "", false
		}
	}
	return s, true
}

// find returns what follows the first match of a run, or the match that ends s.
func (p *likePattern) find(s string, run likeRun, atEnd bool) (rest string, ok bool) {
	if atEnd && len(run) == 1 {
		return "", strings.HasSuffix(s, run[0])
	}
	for at := strings.Index(s, run[0]); at >= 0; at = strings.Index(s, run[0]) {
		s = s[at:]
		if rest, ok = p.cut(s, run); ok && (!atEnd || rest == "") {
			return rest, true
		}
		if s == "" {
			break
		}
		s = s[p.width(s):]
	}
	return "", false
}

func (p *likePattern) matches(s string) bool {
	if len(p.runs) == 2 && len(p.runs[0])+len(p.runs[1]) == 2 { // It asks only for a prefix and a suffix.
		rest, ok := strings.CutPrefix(s, p.runs[0][0])
		return ok && strings.HasSuffix(rest, p.runs[1][0])
	}
	s, ok := p.cut(s, p.runs[0])
	for i := 1; ok && i < len(p.runs); i++ {
		s, ok = p.find(s, p.runs[i], i == len(p.runs)-1)
	}
	return ok && s == ""
}

// longestInner returns the longest text that a match has anywhere but at its ends, where a look is cheap anyway.
func (p *likePattern) longestInner() (longest string) {
	for i := 1; i < len(p.runs)-1; i++ {
		for _, literal := range p.runs[i] {
			if len(literal) > len(longest) {
				longest = literal
			}
		}
	}
	return longest
}

func like(wanted, foldCase bool) expr.Func {
	canFail := func(call *expr.Expr) bool {
		return call.Args[1].Op != expr.OpConst || strings.HasSuffix(call.Args[1].Value.Text, `\`)
	}
	return expr.Func{CanFail: canFail, New: func(call *expr.Expr) expr.Kernel {
		var r row
		var sieve sieve
		subjectType, fixed := call.Args[0].Type, call.Args[1].Op == expr.OpConst
		parse := func(pattern string) (*likePattern, error) {
			if foldCase {
				pattern = string(appendLower(nil, pattern, subjectType.Collation))
			}
			return parseLike(pattern, !subjectType.Kind.IsText()), nil
		}
		return func(c *expr.Call) error {
			var p *likePattern
			out, subjects, patterns := c.Out.ResetInts(c.Type, c.Len), c.Args[0], c.Args[1]
			var possible []bool
			if fixed && !foldCase && c.Len >= 64 && !patterns.IsNull(0) {
				p, _ = remembered(&r, vec.View(patterns.Bytes(0)), parse)
				if start := p.runs[0][0]; start != "" {
					possible = sieve.siftStarts(subjects, start)
				} else {
					possible = sieve.sift(subjects, p.longestInner())
				}
			}
			kernel.Fill(out, boolValue(!wanted).Int)
			for i := range out {
				if possible != nil && !possible[i] || c.IsNull(i) {
					continue
				}
				if p == nil || !fixed {
					p, _ = remembered(&r, vec.View(patterns.Bytes(i)), parse)
				}
				subject := vec.View(subjects.Bytes(i))
				if foldCase {
					subject = r.built(appendLower(r.buffer(), subject, subjectType.Collation)).Text
				}
				matches := p.matches(subject)
				if matches && p.dangling {
					return errLoneEscape
				}
				out[i] = boolValue(matches == wanted).Int
			}
			return nil
		}
	}}
}

// likeEscape rewrites a pattern so that its escape character is the backslash.
func likeEscape(r *row) (vec.Value, error) {
	pattern, escape, out := r.text(0), r.text(1), r.buffer()
	if len(escape) > 1 && (!r.Type.Kind.IsText() || utf8.RuneCountInString(escape) > 1) {
		return vec.Null, errLongEscape
	}
	for escaped := false; pattern != ""; {
		if rest, ok := strings.CutPrefix(pattern, escape); ok && escape != "" && !escaped {
			out, pattern, escaped = append(out, '\\'), rest, true
			continue
		}
		if pattern[0] == '\\' && !escaped {
			out = append(out, '\\')
		}
		out, pattern, escaped = append(out, pattern[0]), pattern[1:], false
	}
	return r.built(out), nil
}
