package codec

import (
	"encoding/binary"
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"daybreak/internal/jsondoc"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// TextDecoder returns a type's input function, under PostgreSQL's default settings and in a time zone.
func TextDecoder(t sqltype.Type, zone *time.Location) Decoder {
	switch t.Kind {
	case sqltype.Bool:
		return parser(t, parseBool, (*vec.Vector).AppendInt)
	case sqltype.Int2, sqltype.Int4, sqltype.Int8:
		return parser(t, parseInteger, (*vec.Vector).AppendInt)
	case sqltype.Float4, sqltype.Float8:
		return parser(t, parseFloat, (*vec.Vector).AppendFloat)
	case sqltype.Numeric:
		return parseNumeric
	case sqltype.Name:
		return parseName
	case sqltype.Bytea:
		return parser(t, parseBytea, (*vec.Vector).AppendBytes)
	case sqltype.Date, sqltype.Time, sqltype.TimeTZ, sqltype.Timestamp, sqltype.TimestampTZ:
		return func(dst *vec.Vector, src []byte) error { return parseMoment(dst, string(src), t, zone) }
	case sqltype.Interval:
		return func(dst *vec.Vector, src []byte) error {
			span, err := ParseInterval(string(src), sqltype.NoMod)
			if err == nil {
				dst.EndBytes(span.Append(dst.Data))
			}
			return err
		}
	case sqltype.UUID:
		return parser(t, parseUUID, (*vec.Vector).AppendBytes)
	case sqltype.LSN:
		return parser(t, parseLSN, (*vec.Vector).AppendBytes)
	case sqltype.JSON:
		return parseJSON
	case sqltype.JSONB:
		return parseJSONB
	case sqltype.Enum:
		return func(dst *vec.Vector, src []byte) error {
			if !t.Def.HasLabel(src) {
				return sqlstate.InvalidTextRepresentation.Errorf(`invalid input value for enum %s: "%s"`, t, src)
			}
			return copyBytes(dst, src)
		}
	case sqltype.Record:
		return refusing(sqlstate.Unsupported("input of anonymous composite types"))
	case sqltype.Opaque:
		return opaqueParser(t)
	case sqltype.OID:
		return parser(t, parseOID, (*vec.Vector).AppendInt)
	case sqltype.Char:
		return parseChar
	case sqltype.Int2Vector, sqltype.OIDVector:
		return vectorParser(t)
	}
	if t.Kind.IsReference() {
		return refusing(sqlstate.Unsupported("input of type %s", t).WithHint("Send it as text, and cast that."))
	}
	if t.Kind.IsArray() {
		return ArrayTextDecoder(t, TextDecoder(t.Element(), zone))
	}
	return copyBytes
}

func parseJSON(dst *vec.Vector, src []byte) error {
	if err := jsondoc.Check(src); err != nil {
		return err
	}
	return copyBytes(dst, src)
}

func parseJSONB(dst *vec.Vector, src []byte) error {
	data, err := jsondoc.AppendCanonical(dst.Data, src)
	if err == nil {
		dst.EndBytes(data)
	}
	return err
}

func parser[T any](t sqltype.Type, parse func(string, sqltype.Type) (T, error), add func(*vec.Vector, T)) Decoder {
	return func(dst *vec.Vector, src []byte) error {
		x, err := parse(string(src), t)
		if err == nil {
			add(dst, x)
		}
		return err
	}
}

func invalidInput(t sqltype.Type, text string) error {
	return sqlstate.InvalidTextRepresentation.Errorf(`invalid input syntax for type %s: "%s"`, t, text)
}

const spaces = " \t\n\v\f\r"

func trimSpace(text string) string { return strings.Trim(text, spaces) }

func parseBool(text string, t sqltype.Type) (int64, error) {
	switch strings.ToLower(trimSpace(text)) {
	case "t", "tr", "tru", "true", "y", "ye", "yes", "on", "1":
		return 1, nil
	case "f", "fa", "fal", "fals", "false", "n", "no", "of", "off", "0":
		return 0, nil
	default:
		return 0, invalidInput(t, text)
	}
}

// parseName keeps the whole characters that fit a name.
func parseName(dst *vec.Vector, src []byte) error {
	end := min(len(src), int(sqltype.Name.Type().Size())-1)
	for 0 < end && end < len(src) && !utf8.RuneStart(src[end]) {
		end--
	}
	return copyBytes(dst, src[:end])
}

func parseBytea(text string, _ sqltype.Type) ([]byte, error) {
	value := make([]byte, 0, len(text))
	if digits, ok := strings.CutPrefix(text, `\x`); ok {
		for pairs := range strings.FieldsFuncSeq(digits, func(r rune) bool { return strings.ContainsRune(" \t\n\r", r) }) {
			var err error
			if value, err = hex.AppendDecode(value, []byte(pairs)); err != nil {
				return nil, sqlstate.InvalidParameterValue.Errorf("invalid hexadecimal data: expected pairs of digits")
			}
		}
		return value, nil
	}
	for {
		plain, escape, escaped := strings.Cut(text, `\`)
		if value = append(value, plain...); !escaped {
			return value, nil
		}
		if strings.HasPrefix(escape, `\`) {
			value, text = append(value, '\\'), escape[1:]
			continue
		}
		octet, err := strconv.ParseUint(escape[:min(len(escape), 3)], 8, 8)
		if err != nil || len(escape) < 3 {
			return nil, sqlstate.InvalidTextRepresentation.Errorf("invalid input syntax for type bytea")
		}
		value, text = append(value, byte(octet)), escape[3:]
	}
}

var uuidForm = regexp.MustCompile(`^([[:xdigit:]]{4}-?){7}[[:xdigit:]]{4}$`)

func parseUUID(text string, t sqltype.Type) ([]byte, error) {
	digits := text
	if strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") {
		digits = text[1 : len(text)-1]
	}
	if !uuidForm.MatchString(digits) {
		return nil, invalidInput(t, text)
	}
	return hex.DecodeString(strings.ReplaceAll(digits, "-", ""))
}

func parseLSN(text string, t sqltype.Type) ([]byte, error) {
	first, second, _ := strings.Cut(text, "/")
	high, highErr := strconv.ParseUint(first, 16, 32)
	low, lowErr := strconv.ParseUint(second, 16, 32)
	if highErr != nil || lowErr != nil || len(first) > 8 || len(second) > 8 {
		return nil, invalidInput(t, text)
	}
	return binary.BigEndian.AppendUint64(nil, high<<32|low), nil
}
