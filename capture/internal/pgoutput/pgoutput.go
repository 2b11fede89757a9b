// Package pgoutput decodes version 1 of PostgreSQL's logical replication messages, without copying their rows.
package pgoutput

import (
	"errors"
	"fmt"

	"daybreak/internal/frame"
)

// Kind is a message's first byte.
type Kind byte

// Origin and Type messages are recognised, but say nothing that is needed.
const (
	Begin    Kind = 'B'
	Commit   Kind = 'C'
	Describe Kind = 'R'
	Insert   Kind = 'I'
	Update   Kind = 'U'
	Delete   Kind = 'D'
	Truncate Kind = 'T'
	Logical  Kind = 'M'
	Origin   Kind = 'O'
	Type     Kind = 'Y'
)

// Format says how a value was sent.
type Format byte

// Unchanged stands for a large value that an update kept.
const (
	Null      Format = 'n'
	Unchanged Format = 'u'
	Text      Format = 't'
	Binary    Format = 'b'
)

// Value is a column of a row.
type Value struct {
	Format Format
	Data   []byte
}

// Relation describes the rows that follow for a table. It owns its memory.
type Relation struct {
	Columns []Column
}

// Column is a column that the server sends.
type Column struct {
	Name string
	Type uint32
	Mod  int32
	// Identity says that it is part of the replica identity.
	Identity bool
}

// Message is any message. Only the fields of its Kind are meaningful, and they point into the decoded bytes.
type Message struct {
	Kind Kind
	// LSN is the start of the commit record in a Begin, and its end in a Commit. Time is the commit's.
	LSN  frame.LSN
	Time int64
	XID  uint32
	// Table is the OID that a Describe, Insert, Update or Delete is about. Tables are those of a Truncate.
	Table    uint32
	Tables   []uint32
	Relation *Relation
	// Old is empty in an Update that sent none. Outside the replica identity its values are Null.
	Old, New []Value
	// Prefix and Content are the arguments of pg_logical_emit_message.
	Prefix, Content []byte
}

// ErrMalformed is the cause of every error of Decode.
var ErrMalformed = errors.New("malformed pgoutput message")

// Decode sets m to the message in b, reusing m's buffers.
func (m *Message) Decode(b []byte) error {
	c := cursor{rest: b}
	m.Kind, m.Old, m.New = Kind(c.uint8()), m.Old[:0], m.New[:0]
	switch m.Kind {
	case Begin:
		m.LSN, m.Time, m.XID = frame.LSN(c.uint64()), int64(c.uint64()), c.uint32()
	case Commit:
		c.take(1 + 8) // Flags, and the start that the Begin has told.
		m.LSN, m.Time = frame.LSN(c.uint64()), int64(c.uint64())
	case Insert, Update, Delete:
		m.decodeRows(&c)
	case Truncate:
		n := c.uint32()
		c.take(1) // CASCADE and RESTART IDENTITY.
		for m.Tables = m.Tables[:0]; n > 0 && !c.failed; n-- {
			m.Tables = append(m.Tables, c.uint32())
		}
	case Describe:
		m.Table, m.Relation = c.uint32(), c.relation()
	case Logical:
		c.take(1 + 8) // Flags and position.
		m.Prefix = c.cstring()
		m.Content = c.counted()
	case Origin, Type:
		return nil
	default:
		c.fail()
	}
	if c.failed || len(c.rest) > 0 {
		return fmt.Errorf("%w: kind %q, %d bytes", ErrMalformed, byte(m.Kind), len(b))
	}
	return nil
}

func (m *Message) decodeRows(c *cursor) {
	m.Table = c.uint32()
	tag := c.uint8()
	if m.Kind != Insert && (tag == 'K' || tag == 'O') {
		if m.Old = c.tuple(m.Old); m.Kind == Delete {
			return
		}
		tag = c.uint8()
	}
	if m.Kind == Delete || tag != 'N' {
		c.fail()
	}
	m.New = c.tuple(m.New)
}

func (c *cursor) tuple(values []Value) []Value {
	for n := c.uint16(); n > 0 && !c.failed; n-- {
		value := Value{Format: Format(c.uint8())}
		switch value.Format {
		case Text, Binary:
			value.Data = c.counted()
		case Null, Unchanged:
		default:
			c.fail()
		}
		values = append(values, value)
	}
	return values
}

func (c *cursor) relation() *Relation {
	c.cstring() // Schema.
	c.cstring() // Name.
	c.take(1)   // Kind of replica identity.
	r := new(Relation)
	for n := c.uint16(); n > 0 && !c.failed; n-- {
		r.Columns = append(r.Columns, Column{Identity: c.uint8()&1 != 0, Name: string(c.cstring()), Type: c.uint32(), Mod: int32(c.uint32())})
	}
	return r
}
