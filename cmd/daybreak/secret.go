package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/alecthomas/kong"
)

// readSecret takes one from the file that a flag names, or else from a variable. No flag has the secret itself, because
// other users of the machine can read a command line.
func readSecret(flag, file, variable string) (secret []byte, err error) {
	if secret = []byte(os.Getenv(variable)); file != "" {
		if len(secret) > 0 {
			return nil, fmt.Errorf("both %s and %s are set: leave one", flag, variable)
		}
		if secret, err = os.ReadFile(kong.ExpandPath(file)); err != nil {
			return nil, fmt.Errorf("%s: %w", flag, errors.Unwrap(err)) // The path could be a secret in the wrong place.
		}
	}
	return bytes.TrimSpace(bytes.TrimPrefix(secret, []byte("\ufeff"))), nil
}
