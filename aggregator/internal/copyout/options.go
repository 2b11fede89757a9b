// Package copyout writes rows in the formats of COPY TO: text, CSV and binary.
package copyout

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"daybreak/internal/sqlstate"
)

// Format is the value of COPY's option FORMAT.
type Format string

// The formats are those of PostgreSQL's manual.
const (
	Text   Format = "text"
	CSV    Format = "csv"
	Binary Format = "binary"
)

// Options are those of a COPY TO.
type Options struct {
	Format                   Format
	Header                   bool
	Delimiter, Quote, Escape byte
	Null                     string
	// ForceQuote names the columns whose values are always quoted, and ForceQuoteAll stands for all of them.
	ForceQuote    []string
	ForceQuoteAll bool
}

// Defaults returns a format's options when no others are given.
func Defaults(format Format) Options {
	if format == CSV {
		return Options{Format: CSV, Delimiter: ',', Quote: '"', Escape: '"'}
	}
	return Options{Format: format, Delimiter: '\t', Null: `\N`}
}

// Parse reads and checks a statement's options.
func Parse(nodes []*pg.Node) (Options, error) {
	given := map[string]*pg.DefElem{}
	for _, node := range nodes {
		option := node.GetDefElem()
		if given[option.Defname] != nil {
			return Options{}, sqlstate.SyntaxError.Errorf("conflicting or redundant options").At(option.Location)
		}
		given[option.Defname] = option
	}
	o := Defaults(Text)
	if option := given["format"]; option != nil {
		if o = Defaults(Format(argument(option))); o.Format != Text && o.Format != CSV && o.Format != Binary {
			return o, sqlstate.InvalidParameterValue.Errorf("COPY format %q not recognized", o.Format).At(option.Location)
		}
	}
	for _, node := range nodes {
		if err := o.set(node.GetDefElem()); err != nil {
			return o, err
		}
	}
	if given["escape"] == nil {
		o.Escape = o.Quote
	}
	return o, o.check()
}

func argument(option *pg.DefElem) string {
	switch arg := option.Arg; {
	case arg == nil:
		return "true"
	case arg.GetBoolean() != nil:
		return strconv.FormatBool(arg.GetBoolean().Boolval)
	case arg.GetInteger() != nil:
		return strconv.Itoa(int(arg.GetInteger().Ival))
	default:
		return arg.GetString_().GetSval()
	}
}

func (o *Options) set(option *pg.DefElem) error {
	name, value := option.Defname, argument(option)
	switch {
	case o.Format == Binary && (name == "delimiter" || name == "null"):
		return sqlstate.SyntaxError.Errorf("cannot specify %s in BINARY mode", strings.ToUpper(name))
	case o.Format != CSV && (name == "quote" || name == "escape" || name == "force_quote"):
		return sqlstate.FeatureNotSupported.Errorf("COPY %s requires CSV mode", strings.ToUpper(name))
	}
	switch name {
	case "format":
	case "header":
		var known bool
		if o.Header, known = booleans[strings.ToLower(value)]; !known {
			return sqlstate.SyntaxError.Errorf("header requires a Boolean value")
		}
	case "null":
		o.Null = value
	case "delimiter", "quote", "escape":
		if len(value) != 1 {
			return sqlstate.FeatureNotSupported.Errorf("COPY %s must be a single one-byte character", name)
		}
		*map[string]*byte{"delimiter": &o.Delimiter, "quote": &o.Quote, "escape": &o.Escape}[name] = value[0]
	case "force_quote":
		o.ForceQuoteAll = option.Arg.GetAStar() != nil
		for _, column := range option.Arg.GetList().GetItems() {
			o.ForceQuote = append(o.ForceQuote, column.GetString_().GetSval())
		}
	case "encoding":
		if !strings.EqualFold(strings.ReplaceAll(value, "-", ""), "UTF8") {
			return sqlstate.Unsupported("COPY in the encoding %q", value).WithHint("daybreak writes only UTF8.")
		}
	case "force_not_null", "force_null", "freeze", "default", "on_error", "log_verbosity":
		return sqlstate.FeatureNotSupported.Errorf("COPY %s cannot be used with COPY TO", strings.ToUpper(name))
	default:
		return sqlstate.SyntaxError.Errorf("option %q not recognized", name).At(option.Location)
	}
	return nil
}

var booleans = map[string]bool{"true": true, "on": true, "1": true, "false": false, "off": false, "0": false}

// check refuses options whose output could not be read back.
func (o *Options) check() error {
	switch delimiter, invalid := string(o.Delimiter), sqlstate.InvalidParameterValue; {
	case o.Format == Binary && o.Header:
		return sqlstate.FeatureNotSupported.Errorf("cannot specify HEADER in BINARY mode")
	case strings.ContainsAny(delimiter+o.Null, "\r\n"):
		return invalid.Errorf("COPY delimiter and null representation cannot use newline or carriage return")
	case o.Format == Text && strings.Contains(`\.abcdefghijklmnopqrstuvwxyz0123456789`, delimiter):
		return invalid.Errorf("COPY delimiter cannot be %q", delimiter)
	case o.Format == CSV && o.Delimiter == o.Quote:
		return invalid.Errorf("COPY delimiter and quote must be different")
	case strings.Contains(o.Null, delimiter) || o.Format == CSV && strings.Contains(o.Null, string(o.Quote)):
		return invalid.Errorf("COPY delimiter and quote characters must not appear in the NULL specification")
	default:
		return nil
	}
}
