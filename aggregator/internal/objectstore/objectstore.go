// Package objectstore keeps named objects in a directory, or in a bucket of S3, Google Cloud Storage or Azure.
package objectstore

import (
	"context"
	"errors"
	"time"
)

// Store is a flat folder of objects. Any number of goroutines and processes may use it at once, and each sees what the
// others have finished. Its errors have no secrets.
type Store interface {
	// Get fails with fs.ErrNotExist if there is no such object.
	Get(ctx context.Context, name string) ([]byte, error)
	// Put makes an object appear, or replaces it, whole or not at all. One that is killed may leave another behind,
	// whose name begins with this one's.
	Put(ctx context.Context, name string, object []byte) error
	// Remove succeeds if there is no such object.
	Remove(ctx context.Context, name string) error
	// Sync makes durable what has been put and removed.
	Sync() error
	// List returns, in order, what has a name that begins with prefix.
	List(ctx context.Context, prefix string) ([]Entry, error)
	// Under returns a folder in this one, which need not exist.
	Under(name string) Store
	// String says where it is.
	String() string
}

// Entry is an object or a folder.
type Entry struct {
	Name     string
	IsFolder bool
	// Written is by the store's clock.
	Written time.Time
}

// ErrAway marks the errors of a store that does not answer, or not just now.
var ErrAway = errors.New("the store is not answering")
