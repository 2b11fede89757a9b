package objectstore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// directory has a file for each object, private to the user. Unlike gocloud's fileblob, it syncs them.
type directory struct{ root, path string }

// Directory returns the store at a path, which is created when it is first written to.
func Directory(path string) Store { return directory{filepath.Clean(path), filepath.Clean(path)} }

func (d directory) String() string { return d.path }

func (d directory) Under(name string) Store { return directory{d.root, filepath.Join(d.path, name)} }

func (d directory) Get(_ context.Context, name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(d.path, name))
}

func (d directory) Put(_ context.Context, name string, object []byte) error {
	if err := os.MkdirAll(d.path, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(d.path, name+".partial-")
	if err != nil {
		return err
	}
	_, err = file.Write(object)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), filepath.Join(d.path, name))
	}
	if err != nil {
		return errors.Join(err, unlessMissing(os.Remove(file.Name())))
	}
	return nil
}

func (d directory) Remove(_ context.Context, name string) error {
	return unlessMissing(os.Remove(filepath.Join(d.path, name)))
}

// Sync covers the directories above too, since Put may have created this one.
func (d directory) Sync() error {
	for path := d.path; ; path = filepath.Dir(path) {
		dir, err := os.Open(path)
		if err == nil {
			err = errors.Join(dir.Sync(), dir.Close())
		}
		if err != nil || path == d.root {
			return unlessMissing(err)
		}
	}
}

func (d directory) List(_ context.Context, prefix string) (entries []Entry, err error) {
	files, err := os.ReadDir(d.path)
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), prefix) {
			continue
		}
		if info, err := file.Info(); err == nil {
			entries = append(entries, Entry{file.Name(), file.IsDir(), info.ModTime()})
		} else if unlessMissing(err) != nil {
			return nil, err
		}
	}
	return entries, unlessMissing(err)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
