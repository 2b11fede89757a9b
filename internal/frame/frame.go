package frame

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// The bytes are described in docs/formats.md.
const (
	magic      = "db"
	version    = 1
	headerSize = 24
	// MaxPayload keeps a frame, with Kafka's own headers, under a broker's default limit of 1 MiB.
	MaxPayload = 960 << 10
)

// ErrDamaged is wrapped by every error about bytes that this package did not write.
var ErrDamaged = errors.New("the log is damaged")

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// Kind says what a frame's body is.
type Kind uint8

// The values are stored.
const (
	KindFence   Kind = 'F' // Begins an epoch. Its body is random, to tell apart two writers that claim the same.
	KindEntries Kind = 'E' // Entries.
	KindSummary Kind = 'S' // A Summary.
)

// Frame is one record of a partition: a body, or a part of a body that is too large for one record.
type Frame struct {
	Kind  Kind
	Epoch uint32
	// Sequence counts the frames of an epoch on one partition, from 0. A fence is not counted.
	Sequence uint64
	// Part counts from 0 up to Parts.
	Part, Parts uint16
	Payload     []byte
}

// Append appends the frame's bytes.
func (f Frame) Append(b []byte) []byte {
	start := len(b)
	b = append(append(b, magic...), version, byte(f.Kind), 0, 0, 0, 0)
	b = le.AppendUint64(le.AppendUint32(b, f.Epoch), f.Sequence)
	b = append(le.AppendUint16(le.AppendUint16(b, f.Part), f.Parts), f.Payload...)
	le.PutUint32(b[start+4:], checksum(b[start:]))
	return b
}

func checksum(record []byte) uint32 {
	return crc32.Update(crc32.Checksum(record[:4], castagnoli), castagnoli, record[8:])
}

// Parse checks a record and returns its frame, whose Payload is a part of record.
func Parse(record []byte) (Frame, error) {
	switch {
	case len(record) < headerSize || string(record[:2]) != magic:
		return Frame{}, damaged("a record was not written by daybreak")
	case le.Uint32(record[4:]) != checksum(record):
		return Frame{}, damaged("a frame does not match its checksum")
	case record[2] != version:
		return Frame{}, fmt.Errorf("the log has format version %d and this daybreak reads version %d: upgrade it", record[2], version)
	}
	f := Frame{
		Kind: Kind(record[3]), Epoch: le.Uint32(record[8:]), Sequence: le.Uint64(record[12:]),
		Part: le.Uint16(record[20:]), Parts: le.Uint16(record[22:]), Payload: record[headerSize:],
	}
	if f.Part >= f.Parts || f.Kind != KindFence && f.Kind != KindEntries && f.Kind != KindSummary {
		return Frame{}, damaged("a frame is part %d of %d of the kind %q", f.Part, f.Parts, f.Kind)
	}
	return f, nil
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

func (extents Extents) append(b []byte) []byte {
	b = le.AppendUint16(b, uint16(len(extents)))
	for _, e := range extents {
		b = le.AppendUint64(le.AppendUint64(le.AppendUint16(b, uint16(e.Partition)), uint64(e.Start)), e.Frames)
	}
	return b
}

func (in *input) extents() (extents Extents) {
	for n := in.uint16(); n > 0 && !in.short; n-- {
		e := Extent{Partition: int(in.uint16()), Start: int64(in.uint64()), Frames: in.uint64()}
		extents, in.short = append(extents, e), in.short || e.Partition == 0
	}
	return extents
}

// Summary stands for the records of partition 0 before Offset, so that a new writer need not read them.
type Summary struct {
	Offset int64
	// Sequence is that of the epoch's first frame from Offset on.
	Sequence uint64
	// Extents has one for each of the other partitions, in order, with the frames that those records count.
	Extents Extents
	// Entries is a body of the tables, catalogs and mark that were in force.
	Entries []byte
}

// Append appends the summary's bytes.
func (s Summary) Append(b []byte) []byte {
	return append(s.Extents.append(le.AppendUint64(le.AppendUint64(b, uint64(s.Offset)), s.Sequence)), s.Entries...)
}

// ParseSummary reads what Append wrote.
func ParseSummary(body []byte) (Summary, error) {
	in := input{rest: body}
	s := Summary{Offset: int64(in.uint64()), Sequence: in.uint64(), Extents: in.extents(), Entries: in.all()}
	return s, in.end("summary")
}
