// Package checkpoint saves the source's tables at a position of the log, so that a restart need not read what
// precedes it.
//
// A checkpoint is a manifest and the chunks that it lists. Each is an object, and later checkpoints share the chunks
// that have not changed. The manifest is written last, so a checkpoint is whole or absent.
//
// Any number of aggregators use one archive without a lock, and any may be killed or stall at any point:
//
//   - No name is used twice, so nobody overwrites another's checkpoint.
//   - A chunk is written again only to erase deleted rows, and says which it lacks. So whatever has become of the
//     archive, a reader gets the rows of its manifest or an error.
//   - A new checkpoint shares chunks with one other, its parent. Its writer puts the manifest, and then looks whether
//     the parent is still there. Whoever removes a manifest then looks at the others, before it touches a chunk. So
//     either the remover sees the new manifest, or the writer sees that the parent is gone and writes every chunk anew.
//   - A chunk that no manifest has had is left alone while its save shows signs of life.
package checkpoint

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"daybreak/changelog"
	"daybreak/internal/frame"
)

// An object's name is one of these, the ID of the save that first wrote it and, for a chunk, a suffix. The ID is a
// number and a random word. The number is the position's offset, or more if that is what puts it after all the others.
const (
	manifestPrefix = "manifest-"
	chunkPrefix    = "chunk-"
)

var objectName = regexp.MustCompile(`^(?:manifest|chunk)-((\d{20})-[A-Z2-7]{16})[\w.-]*$`)

func newSaveID(number uint64) string { return fmt.Sprintf("%020d-%s", number, rand.Text()[:16]) }

// saveOf returns "" for an object that is none of a checkpoint's.
func saveOf(name string) (id string, number uint64) {
	parts := objectName.FindStringSubmatch(name)
	if parts == nil {
		return "", 0
	}
	number, _ = strconv.ParseUint(parts[2], 10, 64)
	return parts[1], number
}

func isManifest(name string) bool {
	id, _ := saveOf(name)
	return id != "" && name == manifestPrefix+id
}

type manifest struct {
	// Origin is zero for a log that has none, as one that a replay wrote.
	Origin   changelog.Origin `json:",omitzero"`
	Position *changelog.Position
	// Tables leaves out those of Position whose rows the aggregator lacked.
	Tables map[frame.TableID][]chunk
	// Rows lets an index be given its size before the chunks arrive.
	Rows        map[frame.TableID]int
	Definitions definitions `json:",omitzero"`
}

type chunk struct {
	Object string
	Size   int64
	// Deleted has a bit for each row.
	Deleted []byte `json:",omitempty"`
	Open    bool   `json:",omitempty"`
}

// definitions is a chunk that has the first records of the log's stream of that name, for those who have no log.
type definitions struct {
	Object  string
	Records int64
}

func parseManifest(text []byte) (*manifest, error) {
	m := new(manifest)
	if err := json.Unmarshal(text, m); err != nil || m.Position == nil || m.Position.Mark == nil || m.Position.Catalog == nil || len(m.Position.Partitions) == 0 {
		return nil, errDamaged
	}
	for _, t := range m.Position.Tables {
		if t == nil || slices.ContainsFunc(t.Key, func(column int) bool { return column < 0 || column >= len(t.Columns) }) {
			return nil, errDamaged
		}
	}
	if slices.ContainsFunc(m.chunks(), func(name string) bool { return !objectName.MatchString(name) }) {
		return nil, errDamaged
	}
	return m, nil
}

// chunks returns their names.
func (m *manifest) chunks() (names []string) {
	if m.Definitions.Object != "" {
		names = append(names, m.Definitions.Object)
	}
	for _, chunks := range m.Tables {
		for _, c := range chunks {
			names = append(names, c.Object)
		}
	}
	return names
}
