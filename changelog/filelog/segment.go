package filelog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"daybreak/changelog"
	"daybreak/internal/frame"
)

// The bytes are described in docs/formats.md.
const (
	magic            = "daybrk"
	version          = 1
	headerSize       = 28
	recordHeaderSize = 8
	suffix           = ".log"
	// readAhead is the least that is asked of the file at a time.
	readAhead = 32 << 10
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	// errBroken says that the bytes at a place are not a whole record: it is being written, or torn, or damaged.
	errBroken = errors.New("no whole record")
)

// segment is an open file of records, named after the offset of its first.
type segment struct {
	file  *os.File
	first int64
	// limit is the size at which it is full. The record that reaches it is the last.
	limit int64
}

// place is the offset of a record and its position in its segment.
type place struct {
	offset, position int64
}

func segmentPath(dir string, first int64) string {
	return filepath.Join(dir, fmt.Sprintf("%020d%s", first, suffix))
}

// listSegments returns the first offset of each segment, in order.
func listSegments(dir string) (firsts []int64, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if digits, ok := strings.CutSuffix(entry.Name(), suffix); ok {
			if first, err := strconv.ParseInt(digits, 10, 64); err == nil {
				firsts = append(firsts, first)
			}
		}
	}
	return firsts, err
}

// createSegment makes an empty segment appear whole or not at all.
func createSegment(dir string, first, limit int64) error {
	file, err := os.OpenFile(filepath.Join(dir, "next"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	s := segment{file: file, limit: limit}
	if err := errors.Join(s.setDurable(headerSize), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), segmentPath(dir, first))
}

func syncDir(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// openSegment needs the stream's lock, without which the header may be half written.
func openSegment(dir string, first int64) (*segment, error) {
	file, err := os.OpenFile(segmentPath(dir, first), os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	s := &segment{file: file, first: first}
	if s.limit, _, err = s.header(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return s, nil
}

// header returns the segment's limit, and a position up to which it is known to be durable.
func (s *segment) header() (limit, durable int64, err error) {
	var h [headerSize]byte
	if _, err := s.file.ReadAt(h[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return 0, 0, err
	}
	if string(h[:6]) != magic || le.Uint32(h[24:]) != crc32.Checksum(h[:24], castagnoli) {
		return 0, 0, s.damagedAt(0)
	}
	if found := le.Uint16(h[6:]); found != version {
		return 0, 0, fmt.Errorf("%s has format version %d and this daybreak reads version %d: upgrade it", s.file.Name(), found, version)
	}
	return int64(le.Uint64(h[8:])), int64(le.Uint64(h[16:])), nil
}

// setDurable rewrites the header. That need not be durable itself: an older position is still true.
func (s *segment) setDurable(position int64) error {
	h := le.AppendUint64(le.AppendUint64(le.AppendUint16([]byte(magic), version), uint64(s.limit)), uint64(position))
	_, err := s.file.WriteAt(le.AppendUint32(h, crc32.Checksum(h, castagnoli)), 0)
	return err
}

func (s *segment) damagedAt(position int64) error {
	return fmt.Errorf("%w: %s cannot be read at byte %d: restore the file, or start again with an empty log",
		frame.ErrDamaged, s.file.Name(), position)
}

func (s *segment) start() place { return place{s.first, headerSize} }

func (s *segment) isFullAt(p place) bool { return p.position >= s.limit }

func appendRecord(b []byte, offset int64, record []byte) []byte {
	return append(le.AppendUint32(le.AppendUint32(b, uint32(len(record))), recordChecksum(offset, record)), record...)
}

// recordChecksum depends on the offset, so that neither a run of zeros nor a misplaced record passes.
func recordChecksum(offset int64, record []byte) uint32 {
	return crc32.Update(^uint32(offset), castagnoli, record)
}

// cursor reads a segment's records in turn.
type cursor struct {
	*segment
	place
	// ahead is the file's bytes from position on, as far as they were read. They lie in buffer.
	ahead, buffer []byte
}

// next returns a record that the caller owns, io.EOF at the end of the file, errSealed or errBroken.
func (c *cursor) next() ([]byte, error) {
	if len(c.ahead) < recordHeaderSize {
		c.buffer = slices.Grow(c.buffer[:0], readAhead)[:readAhead]
		n, err := c.file.ReadAt(c.buffer, c.position)
		if c.ahead = c.buffer[:n]; n == 0 || err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	ahead := c.ahead
	c.ahead = nil // What is broken may be cut off and written anew, so it is read again.
	if len(ahead) >= recordHeaderSize && le.Uint32(ahead) == sealLength && le.Uint32(ahead[4:]) == recordChecksum(c.offset, nil) {
		return nil, errSealed
	}
	if len(ahead) < recordHeaderSize || le.Uint32(ahead) > changelog.MaxRecord {
		return nil, errBroken
	}
	record := make([]byte, le.Uint32(ahead))
	copied := copy(record, ahead[recordHeaderSize:])
	if copied < len(record) {
		if err := c.readRest(ahead[:recordHeaderSize], record, copied); err != nil {
			return nil, err
		}
	}
	if le.Uint32(ahead[4:]) != recordChecksum(c.offset, record) {
		return nil, errBroken
	}
	c.ahead, c.place = ahead[recordHeaderSize+copied:], c.after(record)
	return record, nil
}

// readRest completes a record whose header and first bytes were read earlier. Since then it may have been cut off as
// torn. If its successor has the bytes that it lacked, the checksum would pass, so the header is read again.
func (c *cursor) readRest(header, record []byte, known int) error {
	var again [recordHeaderSize]byte
	_, err := c.file.ReadAt(record[known:], c.position+recordHeaderSize+int64(known))
	if err == nil {
		_, err = c.file.ReadAt(again[:], c.position)
	}
	if errors.Is(err, io.EOF) || err == nil && !bytes.Equal(again[:], header) {
		return errBroken
	}
	return err
}

// after returns the place that follows a record at p.
func (p place) after(record []byte) place {
	return place{p.offset + 1, p.position + recordHeaderSize + int64(len(record))}
}
