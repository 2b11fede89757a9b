package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"daybreak/aggregator/internal/objectstore"
	"daybreak/aggregator/internal/store"
	"daybreak/changelog"
	"daybreak/internal/frame"
)

// A named checkpoint is an archive under this one, with one manifest and all its chunks. It is kept for good.
const namedFolder = "named"

func (a Archive) named(name string) Archive { return a.under(namedFolder).under(name) }

// CheckFree returns an error if a checkpoint has the name.
func (a Archive) CheckFree(ctx context.Context, name string) error { return a.checkFree(ctx, name, "") }

func (a Archive) checkFree(ctx context.Context, name, own string) error {
	manifests, err := a.named(name).manifests(ctx)
	if slices.ContainsFunc(manifests, func(manifest string) bool { return manifest != own }) {
		return fmt.Errorf("a checkpoint is already named %s: choose another name, or remove %s", name, a.named(name))
	}
	return err
}

// Keep writes a checkpoint under a name, whole or not at all. Of two that want a name at once, at most one gets it.
func (a Archive) Keep(ctx context.Context, name string, at *changelog.Position, tables map[frame.TableID]*store.Snapshot) error {
	if err := a.CheckFree(ctx, name); err != nil {
		return err
	}
	d := a.named(name).newDraft(1, at, parent{})
	err := d.write(ctx, tables)
	if err == nil {
		err = a.checkFree(ctx, name, d.name)
	}
	if err == nil {
		return nil
	}
	cleaning := context.WithoutCancel(ctx)
	if undone := d.archive.remove(cleaning, []string{d.name}); undone != nil {
		return errors.Join(err, undone)
	}
	return errors.Join(err, d.archive.remove(cleaning, d.written))
}

// sweepNamed removes what a Keep that was killed has left.
func (s *Shelf) sweepNamed(ctx context.Context) error {
	folders, err := s.under(namedFolder).objects.List(ctx, "")
	for _, folder := range folders {
		if !folder.IsFolder {
			continue
		}
		named := s.named(folder.Name)
		entries, err := named.objects.List(ctx, "")
		if err != nil {
			return err
		}
		c := census{listing: map[string]time.Time{}, now: s.now}
		for _, entry := range entries {
			id, _ := saveOf(entry.Name)
			_, isWhole := slices.BinarySearchFunc(entries, manifestPrefix+id, func(e objectstore.Entry, name string) int { return strings.Compare(e.Name, name) })
			if id != "" && !isWhole {
				c.listing[entry.Name] = entry.Written
			}
		}
		if err := named.remove(ctx, c.litter(longestSilence)); err != nil {
			return err
		}
	}
	return err
}

// Named returns the checkpoint that was kept under a name.
func (a Archive) Named(ctx context.Context, name string) (*Checkpoint, error) {
	named := a.named(name)
	manifests, err := named.manifests(ctx)
	if err != nil {
		return nil, err
	} else if len(manifests) == 0 {
		return nil, a.unknown(ctx, name)
	}
	m, err := named.manifest(ctx, manifests[0])
	if err != nil {
		return nil, fmt.Errorf("checkpoint %s: %w", name, err)
	}
	return named.opened(manifests[0], m), nil
}

func (a Archive) unknown(ctx context.Context, name string) error {
	folders, err := a.under(namedFolder).objects.List(ctx, "")
	if err != nil {
		return err
	}
	var names []string
	for _, folder := range folders {
		if manifests, _ := a.named(folder.Name).manifests(ctx); len(manifests) > 0 {
			names = append(names, folder.Name)
		}
	}
	return fmt.Errorf("%q is not an LSN, a time, an offset or the name of a checkpoint in %s, which has %s", name, a, cmp.Or(strings.Join(names, ", "), "none"))
}
