// Package sqltype is the one type system: PostgreSQL's types, and how their values are ordered.
package sqltype

import "slices"

// Kind is a type without its modifiers.
type Kind uint8

// The comments say how a vector holds each kind.
const (
	Unknown     Kind = iota // A literal or parameter not yet given a type: bytes.
	Bool                    // Integer, 0 or 1.
	Int2                    // Integer.
	Int4                    // Integer.
	Int8                    // Integer.
	Float4                  // Float, rounded to single precision.
	Float8                  // Float.
	Numeric                 // Scaled integer, or bytes: see package vec.
	Text                    // UTF-8 bytes.
	Varchar                 // UTF-8 bytes.
	Bpchar                  // UTF-8 bytes, with their padding.
	Name                    // UTF-8 bytes.
	Bytea                   // Bytes.
	Date                    // Integer: days since 2000-01-01. The extremes of int32 are the infinities.
	Time                    // Integer: microseconds since midnight.
	TimeTZ                  // The 12 bytes of ZonedTime.
	Timestamp               // Integer: microseconds since 2000-01-01. The extremes of int64 are the infinities.
	TimestampTZ             // As Timestamp, in UTC.
	Interval                // The 16 bytes of Span.
	UUID                    // 16 bytes.
	LSN                     // 8 bytes, big-endian: it has no sign, so as an integer it would not sort.
	JSON                    // Its text, as it was written.
	JSONB                   // Its text, as PostgreSQL prints it.
	OID                     // Integer, from 0 to 2³²-1.
	Char                    // The text form of a "char".
	Enum                    // The bytes of the label.
	Record                  // Packed bytes: see package vec.
	Opaque                  // Any other type, as the bytes of its text form.

	// Only the system catalog has the rest. A source's column of one of these types is Opaque.

	RegClass     // The bytes of a Reference.
	RegType      // As RegClass.
	RegProc      // As RegClass.
	RegNamespace // As RegClass.
	RegRole      // As RegClass.
	Int2Vector   // As an array of smallint, counted from 0.
	OIDVector    // As an array of oid, counted from 0.

	// Kinds counts those above.
	Kinds

	// Array, added to a kind, is the kind of its arrays. They are packed bytes: see package vec.
	Array Kind = 64
)

// Type is the type of a column or an expression. Types can be compared with ==.
// An array has the Mod, Collation and Def of its elements.
type Type struct {
	Kind Kind
	// Mod is PostgreSQL's typmod, or NoMod.
	Mod int32
	// Collation applies to the text kinds, and to the strings in a jsonb.
	Collation Collation
	// Def is set if the kind IsDefined. It comes from Define.
	Def *Definition
}

// NoMod is the Mod of an unconstrained type.
const NoMod = -1

var kinds = [...]struct {
	oid, arrayOID uint32
	size          int16
	name, sqlName string
}{
	Unknown:     {705, 0, -2, "unknown", "unknown"},
	Bool:        {16, 1000, 1, "bool", "boolean"},
	Int2:        {21, 1005, 2, "int2", "smallint"},
	Int4:        {23, 1007, 4, "int4", "integer"},
	Int8:        {20, 1016, 8, "int8", "bigint"},
	Float4:      {700, 1021, 4, "float4", "real"},
	Float8:      {701, 1022, 8, "float8", "double precision"},
	Numeric:     {1700, 1231, -1, "numeric", "numeric"},
	Text:        {25, 1009, -1, "text", "text"},
	Varchar:     {1043, 1015, -1, "varchar", "character varying"},
	Bpchar:      {1042, 1014, -1, "bpchar", "character"},
	Name:        {19, 1003, 64, "name", "name"},
	Bytea:       {17, 1001, -1, "bytea", "bytea"},
	Date:        {1082, 1182, 4, "date", "date"},
	Time:        {1083, 1183, 8, "time", "time without time zone"},
	TimeTZ:      {1266, 1270, 12, "timetz", "time with time zone"},
	Timestamp:   {1114, 1115, 8, "timestamp", "timestamp without time zone"},
	TimestampTZ: {1184, 1185, 8, "timestamptz", "timestamp with time zone"},
	Interval:    {1186, 1187, 16, "interval", "interval"},
	UUID:        {2950, 2951, 16, "uuid", "uuid"},
	LSN:         {3220, 3221, 8, "pg_lsn", "pg_lsn"},
	JSON:        {114, 199, -1, "json", "json"},
	JSONB:       {3802, 3807, -1, "jsonb", "jsonb"},
	OID:         {26, 1028, 4, "oid", "oid"},
	Char:        {18, 1002, 1, "char", `"char"`},
	Enum:        {0, 0, 4, "enum", ""},
	Record:      {0, 0, -1, "record", ""},
	Opaque:      {0, 0, -1, "opaque", ""},

	RegClass:     {2205, 2210, 4, "regclass", "regclass"},
	RegType:      {2206, 2211, 4, "regtype", "regtype"},
	RegProc:      {24, 1008, 4, "regproc", "regproc"},
	RegNamespace: {4089, 4090, 4, "regnamespace", "regnamespace"},
	RegRole:      {4096, 4097, 4, "regrole", "regrole"},
	Int2Vector:   {22, 1006, -1, "int2vector", "int2vector"},
	OIDVector:    {30, 1013, -1, "oidvector", "oidvector"},
}

// Type returns the kind's unconstrained type.
func (k Kind) Type() Type { return Type{Kind: k, Mod: NoMod} }

// ByOID returns the kind of a built-in type, or Opaque.
func ByOID(oid uint32) Kind {
	for k := range Enum {
		switch {
		case kinds[k].oid == oid:
			return k
		case kinds[k].arrayOID == oid && oid != 0:
			return Array | k
		}
	}
	return Opaque
}

// ByName returns the built-in kind that pg_type knows by this name, or Opaque.
func ByName(name string) Kind {
	for k := range Kinds {
		switch {
		case k.IsDefined():
		case k.Name() == name:
			return k
		case k != Unknown && (Array|k).Name() == name:
			return Array | k
		}
	}
	return Opaque
}

// Name is the kind's name in pg_type, such as int4 or _int4.
func (k Kind) Name() string {
	if k.IsArray() {
		return "_" + k.Element().Name()
	}
	return kinds[k].name
}

// IsArray reports whether the kind is an array of any other.
func (k Kind) IsArray() bool { return k&Array != 0 }

// Element returns the kind of an array's elements, and any other kind as it is.
func (k Kind) Element() Kind { return k &^ Array }

// IsDefined reports whether the types of this kind have a Def.
func (k Kind) IsDefined() bool { return Enum <= k.Element() && k.Element() <= Opaque }

// IsCollatable reports whether the kind is a character string or an array of them.
func (k Kind) IsCollatable() bool { return k.Element().IsText() }

// IsText reports whether the kind is a character string.
func (k Kind) IsText() bool { return Text <= k && k <= Name }

// IsInteger reports whether the kind is smallint, integer or bigint.
func (k Kind) IsInteger() bool { return Int2 <= k && k <= Int8 }

// IsFloat reports whether the kind is real or double precision.
func (k Kind) IsFloat() bool { return k == Float4 || k == Float8 }

// Array returns the type of arrays of t, which for an array is t.
func (t Type) Array() Type {
	t.Kind |= Array
	return t
}

// Element returns the type of an array's elements, and any other type as it is.
func (t Type) Element() Type {
	t.Kind = t.Kind.Element()
	return t
}

// OID identifies the type to a client.
func (t Type) OID() uint32 {
	oid, arrayOID := kinds[t.Kind.Element()].oid, kinds[t.Kind.Element()].arrayOID
	if t.Def != nil {
		oid, arrayOID = t.Def.OID, t.Def.ArrayOID
	}
	if t.Kind.IsArray() {
		return arrayOID
	}
	return oid
}

// Size is pg_type.typlen.
func (t Type) Size() int16 {
	if t.Kind.IsArray() {
		return -1
	}
	return kinds[t.Kind].size
}

// String is the type's name in error messages, such as integer.
func (t Type) String() string {
	switch {
	case t.Kind.IsArray():
		return t.Element().String() + "[]"
	case t.Def != nil:
		return t.Def.Name
	default:
		return kinds[t.Kind].sqlName
	}
}

// Contains reports whether test holds for t, or for a type that its values are made of.
func (t Type) Contains(test func(Type) bool) bool {
	return test(t) || t.Kind.IsArray() && t.Element().Contains(test) ||
		t.Kind == Record && slices.ContainsFunc(t.Def.Fields, func(f Field) bool { return f.Type.Contains(test) })
}

// HasSynonyms reports whether two equal values can print differently, as 1.0 and 1.00 do.
func (t Type) HasSynonyms() bool {
	return t.Contains(func(t Type) bool {
		return (t.Kind == Numeric || t.Kind == Bpchar) && t.Mod == NoMod || t.Kind.IsFloat() || t.Kind == Interval || t.Kind == JSONB
	})
}

// Pick returns the types of some columns, given the type of each by its number.
func Pick(types []Type, columns []int) []Type {
	picked := make([]Type, len(columns))
	for i, column := range columns {
		picked[i] = types[column]
	}
	return picked
}
