// Command release builds daybreak's archives, and their checksums, in dist. Run it in the repository's root:
//
//	go run ./deploy/release [OS/ARCH ...]
package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	dist    = "dist"
	program = "./cmd/daybreak"
	// tags leave out the gRPC modules of Google's storage client, which daybreak does not use: a sixth of the binary.
	tags = "-tags=disable_grpc_modules"
)

var (
	targets = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64"}
	// beside is what an archive holds of the repository.
	beside = []string{"LICENSE", "README.md", "docs", "deploy/chart", "deploy/monitoring", "deploy/systemd"}
)

func main() {
	log.SetFlags(0)
	chosen := targets
	if len(os.Args) > 1 {
		chosen = os.Args[1:]
	}
	if err := release(chosen); err != nil {
		log.Fatal("release: ", err)
	}
}

func release(chosen []string) error {
	var sums bytes.Buffer
	for _, target := range chosen {
		if !slices.Contains(targets, target) {
			return fmt.Errorf("%s is not one of %s", target, strings.Join(targets, ", "))
		}
		name, archive, err := build(target)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		if err := errors.Join(os.MkdirAll(dist, 0o755), os.WriteFile(filepath.Join(dist, name), archive, 0o644)); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(dist, name))
	}
	return os.WriteFile(filepath.Join(dist, "SHA256SUMS"), sums.Bytes(), 0o644)
}

// build returns a target's archive, and the name of its file.
func build(target string) (name string, archive []byte, err error) {
	temp, err := os.MkdirTemp("", "daybreak-release-")
	if err != nil {
		return "", nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(temp)) }()
	binary := filepath.Join(temp, "daybreak")
	if _, err := goFor(target, "build", tags, "-trimpath", "-ldflags=-s -w", "-o", binary, program); err != nil {
		return "", nil, err
	}
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return "", nil, err
	}
	files, err := gather(target, binary)
	if err != nil {
		return "", nil, err
	}
	name = fmt.Sprintf("daybreak_%s_%s", strings.Trim(info.Main.Version, "()"), strings.Replace(target, "/", "_", 1))
	archive, err = pack(name, files)
	return name + ".tar.gz", archive, err
}

// goFor runs the go command for a target, and returns its output.
func goFor(target string, args ...string) ([]byte, error) {
	system, architecture, _ := strings.Cut(target, "/")
	command := exec.Command("go", args...)
	command.Env, command.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture), os.Stderr
	return command.Output()
}

type file struct {
	name    string
	mode    int64
	content []byte
}

func gather(target, binary string) ([]file, error) {
	content, binaryErr := os.ReadFile(binary)
	notices, err := licences(target)
	files := []file{{"daybreak", 0o755, content}, {"THIRD_PARTY_LICENSES.txt", 0o644, notices}}
	for _, root := range beside {
		err = errors.Join(err, filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := os.ReadFile(name)
			files = append(files, file{name, 0o644, content})
			return err
		}))
	}
	return files, errors.Join(binaryErr, err)
}

// pack leaves out owners and times, so that the same files give the same archive.
func pack(dir string, files []file) ([]byte, error) {
	var archive bytes.Buffer
	compressor := gzip.NewWriter(&archive)
	packer := tar.NewWriter(compressor)
	for _, f := range files {
		header := &tar.Header{Name: path.Join(dir, f.name), Mode: f.mode, Size: int64(len(f.content)), ModTime: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
		if err := packer.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := packer.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(packer.Close(), compressor.Close())
	return archive.Bytes(), err
}
