package rig

import (
	"context"
	"errors"
)

// Serve starts a command that serves queries, apart from any pipeline, and returns the address of its SQL.
func Serve(ctx context.Context, binary, command, data string, more ...string) (*Process, string, error) {
	process, err := Spawn(nil, binary, append([]string{command, "--data", data, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"}, more...)...)
	if err != nil {
		return nil, "", err
	}
	addrs, err := process.Await(ctx, listening)
	if err != nil {
		return nil, "", errors.Join(err, process.Kill())
	}
	return process, addrs[0], nil
}
