package main

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"
)

// period is a flag's value such as 90m or 36h.
type period time.Duration

func (p *period) UnmarshalText(text []byte) error {
	d, err := time.ParseDuration(string(text))
	if err != nil || d <= 0 {
		return fmt.Errorf("%q is not a time such as 90m or 36h", text)
	}
	*p = period(d)
	return nil
}

// byteSize is a flag's value such as 512MB or 16GiB.
type byteSize int64

func (s *byteSize) UnmarshalText(text []byte) error {
	// The library drops commas, and would read 1,5GB as 15GB.
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n == 0 || n > math.MaxInt64 || bytes.ContainsRune(text, ',') {
		return fmt.Errorf("%q is not a size such as 512MB or 1.5GiB", text)
	}
	*s = byteSize(n)
	return nil
}

// trimmed drops the spaces and the empty items of a list such as "a, b,".
func trimmed(patterns []string) []string {
	patterns = slices.Clone(patterns)
	for i := range patterns {
		patterns[i] = strings.TrimSpace(patterns[i])
	}
	return slices.DeleteFunc(patterns, func(pattern string) bool { return pattern == "" })
}

// section is a flag with a structure: a nested part of the YAML file, or the same YAML as an argument or a variable.
type section[T any] struct{ value T }

// structured tells a section from other flags.
type structured interface{ isSection() }

func (section[T]) isSection() {}

// Decode implements kong.MapperValue.
func (s *section[T]) Decode(ctx *kong.DecodeContext) error {
	token, err := ctx.Scan.PopValue("YAML")
	if err != nil {
		return err
	}
	*s = section[T]{}
	if node, fromFile := token.Value.(*yaml.Node); fromFile {
		return node.Decode(&s.value)
	}
	return yaml.Unmarshal(fmt.Append(nil, token.Value), &s.value)
}
