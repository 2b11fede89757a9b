package checkpoint

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"slices"

	"daybreak/aggregator/internal/store"
	"daybreak/internal/sqltype"
)

// An object is a header, a payload and a checksum. The header's size keeps the payload aligned.
const (
	magic        = "daybck"
	version      = 2
	headerSize   = 8
	checksumSize = 4
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	errDamaged = errors.New("it is damaged")
	errVersion = errors.New("it cannot be read")
	// ErrErased means that a chunk was written again after the checkpoint was removed.
	ErrErased = errors.New("rows that the checkpoint has were erased from it, since retention has passed them")
)

// isUseless tells an object that will never load from one that cannot be read just now.
func isUseless(err error) bool {
	return slices.ContainsFunc([]error{errDamaged, ErrErased, store.ErrImage, fs.ErrNotExist}, func(cause error) bool { return errors.Is(err, cause) })
}

// beginObject returns a header, in b's memory, for the caller to append a payload to.
func beginObject(b []byte) []byte { return le.AppendUint16(append(b[:0], magic...), version) }

func endObject(name string, b []byte) []byte { return le.AppendUint32(b, checksum(name, b)) }

// checksum covers the name, so that no object passes for another.
func checksum(name string, b []byte) uint32 {
	return crc32.Update(crc32.Checksum([]byte(name), castagnoli), castagnoli, b)
}

func payloadOf(name string, object []byte) ([]byte, error) {
	end := len(object) - checksumSize
	if end < headerSize || string(object[:len(magic)]) != magic || le.Uint32(object[end:]) != checksum(name, object[:end]) {
		return nil, errDamaged
	}
	if found := le.Uint16(object[len(magic):]); found != version {
		return nil, fmt.Errorf("it has format version %d and this daybreak reads version %d: %w", found, version, errVersion)
	}
	return object[headerSize:end], nil
}

// chunkObject returns, in b's memory, a bitmap of the rows whose values are left out, and the piece's image.
func chunkObject(b []byte, name string, piece store.Piece) []byte {
	erased := piece.Deleted()
	b = append(le.AppendUint64(beginObject(b), uint64(len(erased))), erased...)
	return endObject(name, piece.AppendImage(append(b, make([]byte, -len(erased)&7)...)))
}

func splitChunk(payload []byte) (erased, image []byte, err error) {
	if len(payload) < 8 || len(payload)%8 != 0 || le.Uint64(payload) > uint64(len(payload)-8) {
		return nil, nil, errDamaged
	}
	size, rest := int(le.Uint64(payload)), payload[8:]
	return rest[:size], rest[size+-size&7:], nil
}

// piece returns the chunk as its manifest has it, in the payload's memory.
func (c chunk) piece(types []sqltype.Type, payload []byte) (store.Piece, error) {
	erased, image, err := splitChunk(payload)
	if err != nil {
		return store.Piece{}, err
	} else if !covers(c.Deleted, erased) {
		return store.Piece{}, ErrErased
	}
	return store.ReadPiece(types, image, c.Deleted, c.Open)
}

// covers reports whether a bitmap has all the bits of another.
func covers(bitmap, other []byte) bool {
	for i, flags := range other {
		if i < len(bitmap) {
			flags &^= bitmap[i]
		}
		if flags != 0 {
			return false
		}
	}
	return true
}
