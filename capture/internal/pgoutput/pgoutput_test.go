package pgoutput

import (
	"errors"
	"reflect"
	"testing"
)

const (
	oid  = "\x00\x00\x40\x01"
	word = "\x00\x00\x00\x00\x00\x00\x00"
)

var samples = map[string]Message{
	"B" + word + "\x05" + word + "\x06" + "\x00\x00\x00\x07":      {Kind: Begin, LSN: 5, Time: 6, XID: 7},
	"C\x00" + word + "\x05" + word + "\x08" + word + "\x06":       {Kind: Commit, LSN: 8, Time: 6},
	"T\x00\x00\x00\x02\x01" + oid + oid:                           {Kind: Truncate, Tables: []uint32{16385, 16385}},
	"M\x01" + word + "\x05" + "p\x00" + "\x00\x00\x00\x02" + "12": {Kind: Logical, Prefix: []byte("p"), Content: []byte("12")},
	"I" + oid + "N\x00\x02" + "b\x00\x00\x00\x01x" + "n":          {Kind: Insert, Table: 16385, New: []Value{{Binary, []byte("x")}, {Format: Null}}},
	"D" + oid + "O\x00\x01" + "t\x00\x00\x00\x01x":                {Kind: Delete, Table: 16385, Old: []Value{{Text, []byte("x")}}},
	"U" + oid + "K\x00\x01n" + "N\x00\x01u":                       {Kind: Update, Table: 16385, Old: []Value{{Format: Null}}, New: []Value{{Format: Unchanged}}},
	"R" + oid + "s\x00t\x00d\x00\x01" + "\x01id\x00\x00\x00\x00\x17\xff\xff\xff\xff": {
		Kind: Describe, Table: 16385, Relation: &Relation{[]Column{{"id", 23, -1, true}}}},
}

func TestDecode(t *testing.T) {
	for sample, want := range samples {
		var got Message
		if err := got.Decode([]byte(sample)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", sample, got, err)
		}
		for end := range len(sample) + 2 {
			if err := got.Decode([]byte((sample + "x")[:end])); end != len(sample) && !errors.Is(err, ErrMalformed) {
				t.Errorf("%d bytes of %q: got %v", end, sample, err)
			}
		}
	}
}

func TestRowsAreDecodedWithoutAllocating(t *testing.T) {
	var m Message
	update := []byte("U" + oid + "K\x00\x01t\x00\x00\x00\x01x" + "N\x00\x01t\x00\x00\x00\x01y")
	if n := testing.AllocsPerRun(10, func() { _ = m.Decode(update) }); n != 0 || string(m.New[0].Data) != "y" {
		t.Errorf("%v allocations for %+v", n, m)
	}
}

func FuzzDecode(f *testing.F) {
	for sample := range samples {
		f.Add([]byte(sample))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		var m Message
		if err := m.Decode(b); err != nil && !errors.Is(err, ErrMalformed) {
			t.Errorf("got %v", err)
		}
		if len(m.Old)+len(m.New)+len(m.Tables) > len(b) {
			t.Errorf("%d bytes made %+v", len(b), m)
		}
	})
}
