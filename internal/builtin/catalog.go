package builtin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"daybreak/internal/expr"
	"daybreak/internal/sqlstate"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// encodings are in the order of their numbers.
var encodings = strings.Fields(`SQL_ASCII EUC_JP EUC_CN EUC_KR EUC_TW EUC_JIS_2004 UTF8 MULE_INTERNAL LATIN1 LATIN2 LATIN3 LATIN4 LATIN5 LATIN6 LATIN7
	LATIN8 LATIN9 LATIN10 WIN1256 WIN1258 WIN866 WIN874 KOI8R WIN1251 WIN1252 ISO_8859_5 ISO_8859_6 ISO_8859_7 ISO_8859_8
	WIN1250 WIN1253 WIN1254 WIN1255 WIN1257 KOI8U SJIS BIG5 GBK UHC GB18030 JOHAB SHIFT_JIS_2004`)

func (r registry) addCatalog() {
	r.addNames()
	r.addFacts()
	r.addSizes()
	r.add("pg_encoding_to_char(int4) name", total(func(r *row) vec.Value {
		if number := int(r.int(0)); 0 <= number && number < len(encodings) {
			return textValue(encodings[number])
		}
		return textValue("")
	}))
	r.add("current_schemas(bool) _name", asking(func(r *row) (vec.Value, error) {
		schemas := r.Env.Catalog.Schemas()
		if r.int(0) != 0 && !slices.Contains(schemas, "pg_catalog") {
			schemas = append([]string{"pg_catalog"}, schemas...)
		}
		return r.strings(schemas), nil
	}))
}

func (r registry) addNames() {
	r.add(each(references, "to_T(text) T"), asking(func(r *row) (vec.Value, error) {
		oid, err := r.identify(0, r.Type.Kind)
		if err != nil && sqlstate.From(err).Code == sqlstate.SyntaxError {
			return vec.Null, err
		}
		return orNull(r.reference(r.Type.Kind, oid), err == nil), nil
	}))
	for name, class := range map[string]sqltype.Kind{"table": sqltype.RegClass, "type": sqltype.RegType, "function": sqltype.RegProc} {
		r.add("pg_"+name+"_is_visible(oid) bool", asking(func(r *row) (vec.Value, error) {
			_, visible, ok := r.Env.Catalog.Name(class, r.oid(0))
			return orNull(boolValue(visible), ok), nil
		}))
	}
	r.add("pg_collation_is_visible(oid) bool", varying(total(func(*row) vec.Value { return boolValue(true) }))) // All are in pg_catalog.
	r.add("pg_get_userbyid(oid) name", asking(func(r *row) (vec.Value, error) {
		if name, _, ok := r.Env.Catalog.Name(sqltype.RegRole, r.oid(0)); ok {
			parts, _ := SplitName(name)
			return textValue(parts[0]), nil
		}
		return textValue(fmt.Sprintf("unknown (OID=%d)", r.oid(0))), nil
	}))
	r.add("format_type(oid, int4) text", seeingNulls(asking(func(r *row) (vec.Value, error) {
		var mod *int32
		if !r.isNull(1) {
			mod = new(int32(r.int(1)))
		}
		return orNull(textValue(r.Env.Catalog.FormatType(r.oid(0), mod)), !r.isNull(0)), nil
	})))
}

func (r registry) addFacts() {
	for signatures, fact := range map[string]expr.Fact{
		"obj_description(oid) text; obj_description(oid, name) text; col_description(oid, int4) text": expr.Comment,

		each("oid text", "pg_get_viewdef(T) text; pg_get_viewdef(T, bool) text"): expr.ViewDefinition,
		"pg_get_indexdef(oid) text; pg_get_indexdef(oid, int4, bool) text":       expr.IndexDefinition,
		"pg_get_constraintdef(oid) text; pg_get_constraintdef(oid, bool) text":   expr.ConstraintDefinition,
		"pg_get_partkeydef(oid) text":                                            expr.PartitionKey,
		"pg_get_function_arguments|pg_get_function_identity_arguments(oid) text": expr.FunctionArguments,
		"pg_get_function_result(oid) text":                                       expr.FunctionResult,
	} {
		r.add(signatures, asking(func(r *row) (vec.Value, error) {
			oid, err := r.identify(0, sqltype.RegClass)
			column := 0
			if len(r.Args) > 1 && r.kind(1) == sqltype.Int4 {
				column = int(r.int(1))
			}
			text, ok := r.Env.Catalog.Fact(fact, oid, column)
			return orNull(textValue(text), ok), err
		}))
	}
	// Where PostgreSQL's catalog has a parse tree, this one has the expression's text.
	r.add("pg_get_expr(text, oid) text; pg_get_expr(text, oid, bool) text", asking(func(r *row) (vec.Value, error) {
		text := r.Env.Catalog.Shorten(r.text(0))
		if isPretty := len(r.Args) > 2 && r.int(2) != 0; isPretty && isBracketed(text) {
			text = text[1 : len(text)-1]
		}
		return textValue(text), nil
	}))
	// These describe what daybreak has none of, and so give what PostgreSQL's do for an OID that is not in use.
	r.add(`pg_get_triggerdef|pg_get_ruledef(oid) text; pg_get_triggerdef|pg_get_ruledef(oid, bool) text; shobj_description(oid, name) text;
		pg_get_statisticsobjdef_columns|pg_get_partition_constraintdef|pg_get_function_sqlbody|pg_tablespace_location(oid) text;
		pg_get_serial_sequence(text, text) text; pg_relation_is_publishable(regclass) bool`, varying(total(func(*row) vec.Value { return vec.Null })))
}

// isBracketed reports whether an expression's first character is a bracket that its last closes.
func isBracketed(text string) bool {
	depth, quote := 0, rune(0)
	for i, c := range text {
		switch {
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '\'' || c == '"':
			quote = c
		case c == '(':
			depth++
		case c == ')':
			depth--
		}
		if depth == 0 {
			return i > 0 && i == len(text)-1
		}
	}
	return false
}

func (r registry) addSizes() {
	size := func(of func(rows, bytes int64) int64) expr.Func {
		return asking(func(r *row) (vec.Value, error) {
			oid, err := r.identify(0, sqltype.RegClass)
			_, _, ok := r.Env.Catalog.Name(sqltype.RegClass, oid)
			n := of(r.Env.Catalog.Size(oid))
			return orNull(intValue(n), ok && n >= 0), err
		})
	}
	r.add("pg_relation_size|pg_table_size|pg_total_relation_size(regclass) int8", size(func(_, bytes int64) int64 { return bytes }))
	r.add("pg_indexes_size(regclass) int8", size(func(_, _ int64) int64 { return 0 })) // A table's size includes them.
	r.add("pg_stat_get_live_tuples(oid) int8", size(func(rows, _ int64) int64 { return rows }))
	r.add("pg_database_size(name) int8; pg_database_size(oid) int8", asking(func(r *row) (vec.Value, error) {
		_, bytes := r.Env.Catalog.Size(expr.WholeDatabase)
		return orNull(intValue(bytes), bytes >= 0), nil
	}))
	r.add("pg_size_pretty(int8) text", total(func(r *row) vec.Value { return textValue(prettySize(r.int(0))) }))
}

// prettySize uses the first unit in which the number is below 10,240.
func prettySize(size int64) string {
	const limit = 10 << 10
	if -limit < size && size < limit {
		return fmt.Sprint(size, " bytes")
	}
	halves, units := size/512, []string{"kB", "MB", "GB", "TB", "PB"}
	for len(units) > 1 && max(halves, -halves) >= 2*limit-1 {
		halves, units = halves/1024, units[1:]
	}
	return fmt.Sprint(halves-halves/2, " ", units[0])
}

func (s setRegistry) addCatalog() {
	s.add("information_schema._pg_expandarray(anyarray) _record", SetFunc{Names: []string{"x", "n"}, Kinds: []sqltype.Kind{Compatible, sqltype.Int4},
		Func: total(func(r *row) vec.Value {
			pairs := r.items()
			for i, x := range r.array(0).All() {
				pair := vec.PackField(vec.PackField(nil, r.kind(0).Element(), x), sqltype.Int4, intValue(i+1))
				pairs = append(pairs, textValue(vec.View(pair)))
			}
			return r.line(pairs)
		})})
	s.add("pg_get_keywords() _record", SetFunc{Names: []string{"word", "catcode"}, Kinds: []sqltype.Kind{sqltype.Text, sqltype.Char},
		Func: total(func(r *row) vec.Value {
			pairs := r.items()
			for _, word := range slices.Sorted(maps.Keys(keywords())) {
				pair := vec.PackField(vec.PackField(nil, sqltype.Text, textValue(word)), sqltype.Char, textValue(keywords()[word]))
				pairs = append(pairs, textValue(vec.View(pair)))
			}
			return r.line(pairs)
		})})
	s.add("pg_available_extensions() _record", SetFunc{Names: []string{"name", "default_version", "comment"},
		Kinds: []sqltype.Kind{sqltype.Name, sqltype.Text, sqltype.Text}, Func: total(func(r *row) vec.Value { return r.line(nil) })})
	s.add("pg_partition_ancestors(regclass) _regclass", SetFunc{Names: []string{"relid"}, Func: asking(func(r *row) (vec.Value, error) {
		ancestors := r.items()
		for _, oid := range r.Env.Catalog.Ancestors(sqltype.ReferenceOf(r.bytes(0)).OID) {
			ancestors = append(ancestors, textValue(strings.Clone(r.reference(sqltype.RegClass, oid).Text)))
		}
		return r.line(ancestors), nil
	})})
}
