package changelog

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
)

// Origin is the database whose changes a log holds. It is recorded among the definitions, which are kept for ever,
// so that a log whose frames have all expired still refuses another.
type Origin struct {
	// System identifies the cluster, and Database is the OID in it of the database that was called Name.
	System   string
	Database uint32
	Name     string
	// Log is a random word from ClaimOrigin, which tells this log from others of the same database or of its clones.
	Log string
}

// IsOfDatabase reports whether another has the same one.
func (o Origin) IsOfDatabase(other Origin) bool {
	return o.System == other.System && o.Database == other.Database
}

const originVersion = 1

type storedOrigin struct {
	Origin  Origin `json:"origin"`
	Version int    `json:"version"`
}

// IsOrigin reports whether a record among the definitions is an Origin, and so none of a reader's concern.
func IsOrigin(record []byte) bool { return bytes.HasPrefix(record, []byte(`{"origin":`)) }

// ReadOrigin returns nil if the log has none yet.
func ReadOrigin(ctx context.Context, log Log) (origin *Origin, err error) {
	first, end, err := log.Definitions().Bounds(ctx)
	if err != nil {
		return nil, err
	}
	err = readRange(ctx, log.Definitions(), first, end, func(offset int64, record []byte) error {
		if !IsOrigin(record) {
			return nil
		}
		var stored storedOrigin
		if json.Unmarshal(record, &stored) != nil || stored.Version != originVersion {
			return fmt.Errorf("definition %d in the log is not an origin of version %d", offset, originVersion)
		}
		origin = &stored.Origin
		return ErrEnough
	})
	return origin, err
}

// ClaimOrigin gives a log an origin unless it has one, and returns the one that counts, which is the first.
func ClaimOrigin(ctx context.Context, log Log, origin Origin) (*Origin, error) {
	if found, err := ReadOrigin(ctx, log); found != nil || err != nil {
		return found, err
	}
	origin.Log = rand.Text()
	record, _ := json.Marshal(storedOrigin{origin, originVersion}) // Numbers and strings cannot fail.
	if err := log.Definitions().Append(ctx, record); err != nil {
		return nil, err
	}
	if err := log.Definitions().Sync(ctx); err != nil {
		return nil, err
	}
	return ReadOrigin(ctx, log)
}
