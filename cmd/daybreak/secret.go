package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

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

var (
	passwordInURL = regexp.MustCompile(`(:/+[^\s:/]*:)\S*@`)
	// These are how the flag parser quotes a variable, and YAML a value that begins with a star.
	quotedSetting     = regexp.MustCompile(`(\(from envar \w+)=".*"|(unknown anchor) '.*'`)
	passwordInKeyword = regexp.MustCompile(`(?i)(password\s*=\s*)('(\\.|[^'])*'|[^\s"]+)`)
)

// withoutPasswords covers the errors that quote what the user typed, such as a URL where a flag belongs.
func withoutPasswords(message string) string {
	message = quotedSetting.ReplaceAllString(message, "$1$2")
	message = passwordInURL.ReplaceAllStringFunc(message, func(login string) string {
		if strings.HasSuffix(login, "user:password@") {
			return login // The message is showing a URL's form.
		}
		return passwordInURL.ReplaceAllString(login, "${1}xxxxx@")
	})
	return passwordInKeyword.ReplaceAllString(message, "${1}xxxxx")
}
