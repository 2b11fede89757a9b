package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var licenceName = regexp.MustCompile(`(?i)^(licen[cs]es?|copying|notice|patents)([-._].*)?$`)

func isLicence(name string) bool {
	return licenceName.MatchString(filepath.Base(name)) && filepath.Ext(name) != ".go"
}

// linkedPackage is what go list says of a package.
type linkedPackage struct {
	Dir, Root  string
	EmbedFiles []string
	// Module is nil in the standard library.
	Module *struct {
		Path, Version string
		Main          bool
	}
}

// licences returns the licences and notices of all that a target's binary has from others.
func licences(target string) ([]byte, error) {
	listed, err := goFor(target, "list", tags, "-deps", "-json=Dir,Root,EmbedFiles,Module", program)
	if err != nil {
		return nil, err
	}
	paths := map[string]string{} // by title
	for decoder := json.NewDecoder(bytes.NewReader(listed)); decoder.More(); {
		var p linkedPackage
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		owner, found := "Go", p.licences()
		if p.Module != nil {
			owner = strings.TrimSpace(p.Module.Path + " " + p.Module.Version)
		}
		if len(found) == 0 && !p.isOurs() {
			return nil, fmt.Errorf("%s has no licence file", owner)
		}
		for _, path := range found {
			paths[owner+": "+strings.TrimPrefix(path, p.Root+"/")] = path
		}
	}
	var text bytes.Buffer
	for _, title := range slices.Sorted(maps.Keys(paths)) {
		content, err := os.ReadFile(paths[title])
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&text, "==== %s ====\n\n%s\n\n", title, bytes.TrimSpace(content))
	}
	return text.Bytes(), nil
}

func (p linkedPackage) isOurs() bool { return p.Module != nil && p.Module.Main }

// licences lists those that the package embeds and, unless it is ours, those in its directory and above it in its module.
func (p linkedPackage) licences() (paths []string) {
	for _, name := range p.EmbedFiles {
		paths = append(paths, filepath.Join(p.Dir, name))
	}
	for dir := p.Dir; !p.isOurs() && len(dir) >= len(p.Root); dir = filepath.Dir(dir) {
		entries, _ := os.ReadDir(dir) // The caller misses a licence that cannot be found.
		for _, entry := range entries {
			if !entry.IsDir() {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !isLicence(path) })
}
