package checkpoint

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"daybreak/aggregator/internal/objectstore"
)

// Archive is a place for the checkpoints of one log. It may not exist yet, and aggregators may be at work in it.
type Archive struct {
	objects objectstore.Store
	// top is nil unless this is a partition's archive, under that.
	top *Archive
	// linger is how long a checkpoint stays after a newer one is written, for those who are still loading it.
	linger   time.Duration
	isRemote bool
}

const (
	sharedLinger = 2 * time.Hour
	// probePatience is how long a store that is away can delay a start.
	probePatience = 5 * time.Second
)

// Directory returns an archive that is meant for one aggregator, and so keeps no more than that needs.
func Directory(path string) Archive { return Archive{objects: objectstore.Directory(path)} }

// Open returns the archive in a directory or at a bucket's URL. A store that refuses to be read is an error, and one
// that is away only a warning.
func Open(ctx context.Context, place string, logger *slog.Logger) (a Archive, err error) {
	a = Archive{objects: objectstore.Directory(place), linger: sharedLinger, isRemote: objectstore.IsURL(place)}
	if a.isRemote {
		if a.objects, err = objectstore.Bucket(ctx, place); err != nil {
			return Archive{}, err
		}
	}
	probing, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	if _, err = a.manifests(probing); errors.Is(err, context.DeadlineExceeded) {
		err = objectstore.ErrAway
	}
	if errors.Is(err, objectstore.ErrAway) {
		logger.Warn("the checkpoints cannot be reached", "place", a.String(), "cause", err)
		return a, nil
	}
	return a, err
}

// under returns another archive, under a prefix of this one.
func (a Archive) under(name string) Archive {
	a.objects = a.objects.Under(name)
	return a
}

func (a Archive) isShared() bool { return a.linger > 0 }

// IsRemote reports whether it is a bucket.
func (a Archive) IsRemote() bool { return a.isRemote }

// String says where it is, without a secret.
func (a Archive) String() string { return a.objects.String() }

// manifests returns their names, oldest first.
func (a Archive) manifests(ctx context.Context) (names []string, err error) {
	entries, err := a.objects.List(ctx, manifestPrefix)
	for _, entry := range entries {
		if isManifest(entry.Name) {
			names = append(names, entry.Name)
		}
	}
	return names, err
}

func (a Archive) manifest(ctx context.Context, name string) (*manifest, error) {
	text, err := a.get(ctx, name)
	if err != nil {
		return nil, err
	}
	return parseManifest(text)
}

// get returns an object's payload.
func (a Archive) get(ctx context.Context, name string) ([]byte, error) {
	object, err := a.objects.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	return payloadOf(name, object)
}

func (a Archive) put(ctx context.Context, name string, payload []byte) error {
	return a.objects.Put(ctx, name, endObject(name, append(beginObject(nil), payload...)))
}
