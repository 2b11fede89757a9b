package frame

import (
	"bytes"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"

	"daybreak/internal/sqltype"
	"daybreak/internal/vec"
)

// sample has an entry of each kind, and a field of each code.
func sample() []Entry {
	table, rows := &Table{ID: 1<<32 | 1, Key: []int{0}}, &vec.Batch{Len: 3}
	add := func(name string, kind sqltype.Kind, values ...vec.Value) {
		table.Columns, rows.Cols = append(table.Columns, Column{Name: name, Type: kind.Type()}), append(rows.Cols, vec.Of(kind.Type(), values...))
	}
	add("id", sqltype.Int4, vec.Value{Int: 1}, vec.Value{Int: -2}, vec.Value{Int: 70_000})
	add("price", sqltype.Numeric, vec.Value{Int: 150, Scale: 2}, vec.Null, vec.Value{Int: 3})
	add("wide", sqltype.Numeric, vec.Value{Text: "NaN"}, vec.Value{Int: 10, Scale: 1}, vec.Value{Text: "-Infinity"})
	add("ratio", sqltype.Float8, vec.FloatValue(0.5), vec.FloatValue(-1), vec.Null)
	add("code", sqltype.Bpchar, vec.Value{Text: "ab"}, vec.Value{Text: "c "}, vec.Value{Text: "é"})
	add("note", sqltype.Text, vec.Value{Text: "first"}, vec.Value{}, vec.Null)
	return []Entry{
		table, &CopyRows{Table: table.ID, Rows: rows}, &CopyEnd{Table: table.ID},
		&Changes{
			Table: table.ID, Ops: []Op{Insert, Before, Update}, LSNs: []LSN{1 << 33, 1 << 34, 1 << 34}, Ordinals: []uint64{0, 0, 0},
			Times: []int64{1 << 49, 1 << 50, 1 << 50}, Rows: rows, Unchanged: [][]bool{5: {false, false, true}},
		},
		&Catalog{Database: "shop", Collation: sqltype.C, Relations: []Relation{{Schema: "public", Name: "items", Columns: table.Columns, PrimaryKey: []int{0}, Own: table.ID}}},
		&Mark{Generation: 1, LSN: 1 << 35, Last: 1 << 34, Time: 1 << 51, Barriers: []Barrier{{Reader: 7, Number: 8}}},
	}
}

func sampleFrame(t failer) Frame {
	bodies, err := new(Encoder).Encode(sample()...)
	must(t, err)
	return Frame{Kind: KindEntries, Epoch: 1, Sequence: 2, Parts: 1, Payload: bodies[0]}
}

// decodeAll also reads every value, so that a vector that is not sound panics here.
func decodeAll(body []byte) (entries []any, err error) {
	tables := map[TableID]*Table{}
	err = Decode(body, tables, func(entry Entry) error {
		switch entry := entry.(type) {
		case *Table:
			tables[entry.ID] = entry
		case *CopyRows, *Changes:
			entries = append(entries, flatten(entry))
			return nil
		}
		entries = append(entries, entry)
		return nil
	})
	return entries, err
}

// The stored frame must never be rewritten: logs outlive releases.
func TestVersion1StaysReadable(t *testing.T) {
	stored, err := os.ReadFile("testdata/version1.frame")
	must(t, err)
	f, err := Parse(stored)
	must(t, err)
	got, err := decodeAll(f.Payload)
	must(t, err)
	s := sample()
	if want := []any{s[0], flatten(s[1]), s[2], flatten(s[3]), s[4], s[5]}; !reflect.DeepEqual(got, want) || f.Epoch != 1 || f.Sequence != 2 {
		t.Fatalf("epoch %d, sequence %d\ngot  %+v\nwant %+v", f.Epoch, f.Sequence, got, want)
	}
}

func TestEveryTruncationAndFlipOfAFrameIsNoticed(t *testing.T) {
	whole := sampleFrame(t).Append(nil)
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 1 << (i % 8)
		for _, bad := range [][]byte{whole[:i], flipped} {
			if _, err := Parse(bad); !errors.Is(err, ErrDamaged) {
				t.Fatalf("byte %d: got %v", i, err)
			}
		}
	}
}

func TestNewerVersionIsNamed(t *testing.T) {
	newer := sampleFrame(t).Append(nil)
	newer[2]++
	le.PutUint32(newer[4:], checksum(newer))
	if _, err := Parse(newer); err == nil || !strings.Contains(err.Error(), "format version 2") {
		t.Fatalf("got %v", err)
	}
}

// Behind a good checksum, a body or an entry that is cut short never yields other entries than the whole one does.
func TestEveryTruncationOfABody(t *testing.T) {
	body := sampleFrame(t).Payload
	whole, err := decodeAll(body)
	must(t, err)
	for start, n := 0, 0; start < len(body); n++ {
		end := start + 5 + int(le.Uint32(body[start+1:]))
		for cut := start + 1; cut < end; cut++ {
			if _, err := decodeAll(body[:cut]); !errors.Is(err, ErrDamaged) {
				t.Fatalf("body cut at %d: got %v", cut, err)
			}
			if cut < start+5 || body[start] == markTag && cut == end-16 { // That is a mark with one barrier fewer.
				continue
			}
			short := bytes.Clone(body[:cut])
			le.PutUint32(short[start+1:], uint32(cut-start-5))
			if got, err := decodeAll(short); !errors.Is(err, ErrDamaged) && !reflect.DeepEqual(got, whole[:n+1]) {
				t.Fatalf("entry cut at %d: got %v, %v", cut, got, err)
			}
		}
		start = end
	}
}

func TestEveryChangedByteOfABody(t *testing.T) {
	body := sampleFrame(t).Payload
	for i, was := range body {
		for _, body[i] = range []byte{0, 0x7f, 0xff, was + 1, was - 1} {
			if _, err := decodeAll(body); err != nil && !errors.Is(err, ErrDamaged) {
				t.Fatalf("byte %d: got %v", i, err)
			}
		}
		body[i] = was
	}
}

func FuzzDecode(f *testing.F) {
	frame := sampleFrame(f)
	f.Add(frame.Payload)
	f.Add(frame.Append(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		if parsed, err := Parse(data); err == nil && !bytes.Equal(parsed.Append(nil), data) {
			t.Fatalf("%+v is not what was parsed", parsed)
		}
		_, badSummary := ParseSummary(data)
		_, badBody := decodeAll(data)
		for _, err := range []error{badSummary, badBody} {
			if err != nil && !errors.Is(err, ErrDamaged) {
				t.Fatal(err)
			}
		}
	})
}
