package testenv

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"daybreak/internal/child"
	"daybreak/internal/loopback"
)

// server is a process, and the directory that has its files.
type server struct {
	dir     string
	process *child.Process
}

// launch starts the process, and waits until it answers. If it never does, the error holds its output.
func (s *server) launch(ctx context.Context, cmd *exec.Cmd, answers func(context.Context) bool) error {
	output, err := os.Create(filepath.Join(s.dir, "output"))
	if err != nil {
		return err
	}
	defer output.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, output, output
	if s.process, err = child.Start(cmd, syscall.SIGKILL); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	for !answers(ctx) {
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-s.process.Exited():
		case <-ctx.Done():
		}
		text, err := os.ReadFile(output.Name())
		return errors.Join(ctx.Err(), err, fmt.Errorf("the server did not come up:\n%s", text))
	}
	return nil
}

func (s *server) kill() {
	if s.process != nil {
		_ = s.process.End(syscall.SIGKILL) // The error only says that it was killed.
	}
}

// Stop kills the server and removes its data.
func (s *server) Stop() error {
	s.kill()
	return os.RemoveAll(s.dir)
}

// UnusedAddr returns a loopback address that refuses connections, until the test starts a server there.
func UnusedAddr(t testing.TB) string {
	t.Helper()
	addr, err := loopback.Reserve()
	if err != nil {
		t.Fatal(err)
	}
	return addr.String()
}

// reserve returns an address for each name.
func reserve(names ...string) (addrs map[string]*net.TCPAddr, err error) {
	addrs = map[string]*net.TCPAddr{}
	for _, name := range names {
		if addrs[name], err = loopback.Reserve(); err != nil {
			return nil, err
		}
	}
	return addrs, nil
}
