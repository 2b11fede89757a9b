package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// Cached returns a directory in the user's cache, which fill has filled, now or in an earlier process.
// The name must hold the versions of what is in it. One process at a time fills a directory, and does
// so in place, since a Python environment cannot be made elsewhere and renamed.
func Cached(name string, fill func(dir string) error) (string, error) {
	dir, lock, err := lockCached(name)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	complete := filepath.Join(dir, "complete")
	if _, err := os.Stat(complete); !errors.Is(err, os.ErrNotExist) {
		return dir, err
	}
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		return "", err
	}
	if err := fill(dir); err != nil {
		return "", err
	}
	return dir, os.WriteFile(complete, nil, 0o600)
}

// lockCached waits until no process holds a name in the cache, and holds it until the lock is closed.
func lockCached(name string) (path string, lock *os.File, err error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", nil, err
	}
	path = filepath.Join(root, "daybreak", name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", nil, err
	}
	if lock, err = os.Create(path + ".lock"); err != nil {
		return "", nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", nil, errors.Join(err, lock.Close())
	}
	return path, lock, nil
}

// Run runs a program to its end. If it fails, the error holds what it printed.
func Run(ctx context.Context, program string, args ...string) error {
	if output, err := exec.CommandContext(ctx, program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(program), err, output)
	}
	return nil
}
