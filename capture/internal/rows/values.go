// Package rows turns the rows that the source sends, by COPY or in the stream, into vectors.
package rows

import (
	"errors"
	"fmt"
	"time"

	"daybreak/capture/internal/source"
	"daybreak/internal/codec"
	"daybreak/internal/rewrite"
	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// ErrUnreadable says that a value cannot be decoded or computed.
var ErrUnreadable = errors.New("a value cannot be read")

func newBatch(t *source.Table) *vec.Batch {
	types := make([]sqltype.Type, len(t.Columns))
	for i, c := range t.Columns {
		types[i] = c.Type
	}
	return vec.NewBatch(types...)
}

// binaryDecoder reads what COPY sends for a column, which for one that is TextOnly was cast to text.
func binaryDecoder(c source.Column) codec.Decoder {
	decode := appendVerbatim
	switch c.Wire {
	case source.TextOnly:
		return textDecoder(c)
	case source.Native:
		decode = codec.BinaryDecoder(c.Type.Element())
	case source.JSONB:
		decode = codec.JSONBDecoder(decode)
	}
	if c.Type.Kind.IsArray() {
		return codec.ArrayBinaryDecoder(c.Type, decode)
	}
	return decode
}

// textDecoder reads what the server's output function printed. Strings are taken as they are.
func textDecoder(c source.Column) codec.Decoder {
	decode := appendVerbatim
	if c.Wire == source.Native && !c.Type.Kind.IsCollatable() {
		decode = codec.TextDecoder(c.Type.Element(), time.UTC)
	}
	if c.Type.Kind.IsArray() {
		return codec.ArrayTextDecoder(c.Type, decode)
	}
	return decode
}

func appendVerbatim(dst *vec.Vector, src []byte) error {
	dst.AppendBytes(src)
	return nil
}

// newRunner returns nil for a table that passes as it is.
func newRunner(t *source.Table) rewrite.Runner {
	if t.Plan == nil {
		return nil
	}
	if t.IsShardedOutsideKey() {
		return t.Plan.New(t.Shard.Column)
	}
	return t.Plan.New()
}

func columnError(t *source.Table, column int, err error) error {
	if t.Private() {
		err = errors.New("the cause is withheld, since it may quote the value")
	}
	return fmt.Errorf("%w: column %s: %w", ErrUnreadable, source.Quote(t.Columns[column].Name), err)
}
