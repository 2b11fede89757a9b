package testenv

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// Conda returns the path of a program in one of conda-forge's packages, given as "name=version". The first call on
// a machine installs it.
func Conda(ctx context.Context, pinned, program string) (string, error) {
	dir, err := Cached("conda-"+strings.Replace(pinned, "=", "-", 1), func(dir string) error {
		// Installs share micromamba's index and its unpacked packages, so they take turns.
		_, lock, err := lockCached("conda")
		if err != nil {
			return err
		}
		defer lock.Close()
		return Run(ctx, "micromamba", "create", "--quiet", "--yes", "--prefix", filepath.Join(dir, "prefix"), "--channel", "conda-forge", pinned)
	})
	if err != nil {
		return "", fmt.Errorf("install %s, which needs micromamba: %w", pinned, err)
	}
	return filepath.Join(dir, "prefix", "bin", program), nil
}
