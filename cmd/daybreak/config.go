package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v3"
)

const configFlag = "config"

// tidyVariables drops the line end that a secret made from a file has, and the variables that a template left empty.
func tidyVariables() (err error) {
	for _, variable := range os.Environ() {
		switch name, value, _ := strings.Cut(strings.TrimRight(variable, "\r\n"), "="); {
		case !strings.HasPrefix(name, envPrefix+"_"):
		case value == "":
			err = errors.Join(err, os.Unsetenv(name))
		default:
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	return err
}

// applyConfigFile has the file named by --config supply the flags that no argument or variable has set.
func applyConfigFile(ctx *kong.Context, step *kong.Path) error {
	if step.App == nil {
		return nil
	}
	flags := flagsOfAllCommands(ctx.Model.Node)
	path := ctx.FlagValue(flags[configFlag]).(string)
	if path == "" {
		return nil
	}
	delete(flags, configFlag)
	delete(flags, ctx.Model.HelpFlag.Name)
	delete(flags, "version")

	file, err := os.Open(kong.ExpandPath(path))
	if err != nil {
		return fmt.Errorf("--config: %w", err)
	}
	defer file.Close()
	values, err := readConfig(file, flags)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	ctx.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		if slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" }) {
			return nil, nil
		}
		return values[flag.Name], nil
	}))
	return nil
}

func flagsOfAllCommands(node *kong.Node) map[string]*kong.Flag {
	flags := map[string]*kong.Flag{}
	for _, flag := range node.Flags {
		flags[flag.Name] = flag
	}
	for _, command := range node.Children {
		maps.Copy(flags, flagsOfAllCommands(command))
	}
	return flags
}

// readConfig returns a file's values by the names of their flags.
func readConfig(file io.Reader, flags map[string]*kong.Flag) (map[string]any, error) {
	values, lines := map[string]any{}, map[string]int{}
	for decoder := yaml.NewDecoder(file); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return nil, fmt.Errorf("%w; look there or just before for a tab, a no-break space, a code fence, or a value that needs quotes", err)
		}
		settings := document.Content[0]
		if settings.Kind != yaml.MappingNode && settings.ShortTag() != "!!null" {
			return nil, fmt.Errorf(`line %d: expected a key, a colon, a space and a value, as in "listen: 127.0.0.1:7432"`, settings.Line)
		}
		for setting := range slices.Chunk(settings.Content, 2) {
			key, node := setting[0], setting[1]
			name := strings.ReplaceAll(strings.ToLower(key.Value), "_", "-")
			flag := flags[name]
			if flag == nil {
				return nil, fmt.Errorf("line %d: unknown key %q; the keys are %s", key.Line, key.Value,
					strings.Join(slices.Sorted(maps.Keys(flags)), ", "))
			}
			if first := lines[name]; first != 0 {
				return nil, fmt.Errorf("line %d: %s is already set on line %d", key.Line, name, first)
			}
			value, err := flagValue(flag, node)
			if err != nil {
				return nil, fmt.Errorf("line %d: %s: %w", key.Line, name, err)
			}
			values[name], lines[name] = value, key.Line
		}
	}
}

// flagValue returns a node in the form that kong takes from a resolver, or nil if it is empty.
// A scalar keeps its spelling, so that a table called 007 or true is not taken for a number or a boolean.
func flagValue(flag *kong.Flag, node *yaml.Node) (any, error) {
	// A value is tried now, while its line is known.
	tried := func(value any) (any, error) {
		scan := kong.Scan().PushTyped(value, kong.FlagValueToken)
		return value, flag.Mapper.Decode(&kong.DecodeContext{Value: flag.Value, Scan: scan}, reflect.New(flag.Target.Type()).Elem())
	}
	var text string
	var list []string
	switch {
	case node.Decode(&text) == nil:
		if text == "" {
			return nil, nil
		}
		return tried(text)
	case flag.Target.Type().Implements(reflect.TypeFor[structured]()):
		return tried(node)
	case !flag.IsSlice():
		return nil, errors.New("expected a single value")
	case node.Decode(&list) != nil:
		return nil, errors.New("expected a list of names")
	}
	return kong.JoinEscaped(list, flag.Tag.Sep), nil
}
