package builtin

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"daybreak/internal/calendar"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// timeKeywords are the patterns of to_char for dates and times, each before those that it begins with.
var timeKeywords = strings.Fields(`A.D. A.M. AD AM B.C. BC CC DAY DDD DD DY Day Dy D FF1 FF2 FF3 FF4 FF5 FF6 FX FM HH24 HH12 HH
	IDDD ID IW IYYY IYY IY I J MI MM MONTH MON MS Month Mon OF P.M. PM Q RM SSSSS SSSS SS TM TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y`)

// spanKeywords are those of them that suit an interval.
var spanKeywords = strings.Fields("DD HH24 HH12 HH MI MM MS SS SSSS SSSSS US YYYY FF1 FF2 FF3 FF4 FF5 FF6")

// templateItem is a keyword as it was written, or else literal text.
type templateItem struct {
	keyword, text string
	// unpadded is the prefix FM, and ordinal the suffix TH or th.
	unpadded bool
	ordinal  string
	// quoted says that literal text was in double quotes.
	quoted bool
}

// parseTemplate splits a template into keywords, in capitals or in small letters, and literal text.
func parseTemplate(template string, keywords []string) []templateItem {
	var items []templateItem
	for quoted := false; template != ""; {
		if template[0] == '"' {
			template, quoted = template[1:], !quoted
			continue
		}
		at := slices.IndexFunc(keywords, func(k string) bool {
			return !quoted && (strings.HasPrefix(template, k) || strings.HasPrefix(template, strings.ToLower(k)))
		})
		if len(template) > 1 && template[0] == '\\' && (quoted || template[1] == '"') {
			template = template[1:]
		}
		item := templateItem{quoted: quoted}
		if item.text, _ = splitAt(template, 1); at >= 0 {
			item.keyword, item.text = strings.ToUpper(keywords[at]), template[:len(keywords[at])]
		}
		items, template = append(items, item), template[len(item.text):]
	}
	return items
}

// parseTimeTemplate also joins the prefixes and suffixes to their keywords.
func parseTimeTemplate(template string) ([]templateItem, error) {
	var items []templateItem
	var previous templateItem
	for _, item := range parseTemplate(template, append([]string{"TH", "SP"}, timeKeywords...)) {
		switch item.keyword {
		case "TM":
			return nil, sqlstate.Unsupported("the prefix TM of to_char")
		case "FM", "FX":
		case "TH", "SP":
			if !slices.Contains([]string{"", "FM", "FX", "TH", "SP"}, previous.keyword) {
				items[len(items)-1].ordinal = item.text
			} else {
				items = append(items, templateItem{text: item.text})
			}
		default:
			item.unpadded = previous.keyword == "FM"
			items = append(items, item)
		}
		previous = item
	}
	return items, nil
}

// moment is what a template is filled in from. For an interval, only micros and span are set.
type moment struct {
	date, micros int64
	zone         string
	secondsEast  int
	span         *sqltype.Span
}

func (r *row) moment() (m moment, finite bool) {
	if r.kind(0) == sqltype.Interval {
		s := r.span(0)
		return moment{micros: s.Micros, span: &s}, spanInfinity(s) == 0
	}
	if calendar.IsInfinite(r.int(0)) {
		return m, false
	}
	if m.date, m.micros = calendar.Split(r.local(0)); r.kind(0) == sqltype.TimestampTZ {
		m.zone, m.secondsEast = calendar.ToTime(r.int(0)).In(r.Env.Zone).Zone()
	}
	return m, true
}

func timeToChar(r *row) (vec.Value, error) {
	items, err := remembered(r, r.text(1), parseTimeTemplate)
	m, finite := r.moment()
	if err != nil || !finite || r.text(1) == "" {
		return vec.Null, err
	}
	out := r.buffer()
	for _, item := range items {
		if m.span != nil && item.keyword != "" && !slices.Contains(spanKeywords, item.keyword) {
			return vec.Null, sqlstate.Unsupported("the pattern %s of to_char for an interval", item.text)
		}
		if n, digits := m.number(item.keyword); digits > 0 {
			out = item.appendNumber(out, n, digits)
		} else {
			out = append(out, m.words(item)...)
		}
	}
	return r.built(out), nil
}

func (item templateItem) appendNumber(out []byte, n int64, digits int) []byte {
	switch isFraction := item.keyword == "MS" || item.keyword == "US" || strings.HasPrefix(item.keyword, "FF"); {
	case isFraction:
	case item.unpadded:
		digits = 0
	case n < 0 && item.keyword != "DD":
		digits++
	}
	if item.keyword == "Y,YYY" {
		out, n, digits = fmt.Appendf(out, "%d,", n/1000), n%1000, 3
	}
	out = fmt.Appendf(out, "%0*d", digits, n)
	if !strings.EqualFold(item.ordinal, "th") {
		return out
	}
	suffix := "TH"
	if n = max(n, -n) % 100; n/10 != 1 && n%10 < 4 {
		suffix = []string{"TH", "ST", "ND", "RD"}[n%10]
	}
	return append(out, inCaseOf(item.ordinal, suffix)...)
}

// number returns the value of a keyword that stands for a number, and the digits it is padded to, or else 0 digits.
func (m moment) number(keyword string) (n int64, digits int) {
	field := func(u unit) int64 {
		if m.span != nil {
			return map[unit]int64{year: int64(m.span.Months / 12), month: int64(m.span.Months % 12), day: int64(m.span.Days)}[u]
		}
		return max(dateField(u, m.date), -dateField(u, m.date))
	}
	fraction := m.micros % calendar.Second
	switch keyword {
	case "HH24":
		return m.micros / calendar.Hour, 2
	case "HH", "HH12":
		if n = m.micros / calendar.Hour % 12; n == 0 {
			n = 12
		}
		return n, 2
	case "MI":
		return m.micros / calendar.Minute % 60, 2
	case "SS":
		return m.micros / calendar.Second % 60, 2
	case "SSSS", "SSSSS":
		return m.micros / calendar.Second, 1
	case "MS":
		return fraction / 1000, 3
	case "US":
		return fraction, 6
	case "FF1", "FF2", "FF3", "FF4", "FF5", "FF6":
		return fraction / vec.Pow10['6'-keyword[2]], int(keyword[2] - '0')
	case "YYYY", "Y,YYY":
		return field(year), 4
	case "YYY", "YY", "Y":
		return field(year) % vec.Pow10[len(keyword)], len(keyword)
	case "IYYY":
		return field(isoYear), 4
	case "IYY", "IY", "I":
		return field(isoYear) % vec.Pow10[len(keyword)], len(keyword)
	case "CC":
		return dateField(century, m.date), 2
	case "Q":
		return field(quarter), 1
	case "MM":
		return field(month), 2
	case "WW":
		return (field(dayOfYear) + 6) / 7, 2
	case "IW":
		return field(week), 2
	case "W":
		return (field(day) + 6) / 7, 1
	case "DDD":
		return field(dayOfYear), 3
	case "IDDD":
		return field(week)*7 - 7 + field(isoDayOfWeek), 3
	case "DD":
		return field(day), 2
	case "D":
		return field(dayOfWeek) + 1, 1
	case "ID":
		return field(isoDayOfWeek), 1
	case "J":
		return field(julian), 1
	default:
		return 0, 0
	}
}

var romanMonths = strings.Fields("I II III IV V VI VII VIII IX X XI XII")

func (m moment) words(item templateItem) string {
	either := func(second bool, words ...string) string {
		word := words[boolValue(second).Int]
		if strings.Contains(item.keyword, ".") {
			word = word[:1] + "." + word[1:] + "."
		}
		return word
	}
	sign, minutes := either(m.secondsEast < 0, "+", "-"), max(m.secondsEast, -m.secondsEast)/60
	var word string
	var width int
	switch item.keyword {
	case "AM", "PM", "A.M.", "P.M.":
		word = either(m.micros >= 12*calendar.Hour, "AM", "PM")
	case "AD", "BC", "A.D.", "B.C.":
		word = either(dateField(year, m.date) < 0, "AD", "BC")
	case "MONTH", "MON":
		word, width = time.Month(dateField(month, m.date)).String(), 9
	case "DAY", "DY":
		word, width = time.Weekday(dateField(dayOfWeek, m.date)).String(), 9
	case "RM":
		word, width = romanMonths[dateField(month, m.date)-1], 4
	case "TZ":
		word = m.zone
	case "TZH":
		return fmt.Sprintf("%s%02d", sign, minutes/60)
	case "TZM":
		return fmt.Sprintf("%02d", minutes%60)
	case "OF":
		word = fmt.Sprintf("%s%0*d", sign, 2-2*boolValue(item.unpadded).Int, minutes/60)
		if m.secondsEast%3600 != 0 {
			word += fmt.Sprintf(":%02d", minutes%60)
		}
	default:
		return item.text
	}
	if item.keyword == "MON" || item.keyword == "DY" {
		word, width = word[:3], 0
	} else if item.unpadded {
		width = 0
	}
	return fmt.Sprintf("%-*s", width, inCaseOf(item.text, word))
}

// inCaseOf puts a word in capitals or in small letters if the model is so.
func inCaseOf(model, word string) string {
	switch model {
	case strings.ToUpper(model):
		return strings.ToUpper(word)
	case strings.ToLower(model):
		return strings.ToLower(word)
	default:
		return word
	}
}
