package main

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const sampleConfig = `# One file serves every command.
source: postgres://reader@db.example/shop

tables:
  - orders
  - "007"
  - a,b
exclude-tables: audit_*, scratch
allow-unbounded-wal: true
memory-limit: 1.5GiB
listen: 127.0.0.1:6000
views: views.sql
take-over: [nightly, "reports.*"]
log:
`

func parseWith(t *testing.T, config string, args ...string) (*commandLine, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "daybreak.yaml")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("DAYBREAK_CONFIG", path)
	parsed := new(commandLine)
	_, err := parse(parsed, args)
	return parsed, err
}

func TestConfigAsPeopleSaveIt(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sampleConfig)
	var defaults commandLine
	if _, err := parse(&defaults, []string{"run", "--source=postgres://reader@db.example/shop"}); err != nil {
		t.Fatal(err)
	}
	want := defaults.Run
	want.Tables, want.ExcludeTables, want.AllowUnboundedWAL = []string{"orders", "007", "a,b"}, []string{"audit_*", "scratch"}, true
	want.Listen, want.Views, want.TakeOver, want.MemoryLimit = "127.0.0.1:6000", "views.sql", []string{"nightly", "reports.*"}, 3<<29
	for name, config := range map[string]string{
		"plain":       sampleConfig,
		"CRLF":        strings.ReplaceAll(sampleConfig, "\n", "\r\n"),
		"BOM":         "\uFEFF" + sampleConfig,
		"UTF-16":      utf16,
		"empty lines": strings.ReplaceAll(sampleConfig, "\n", "\n  \n\n"),
		"markers":     "---\n" + sampleConfig + "---\n",
		"spelling":    strings.NewReplacer("source", "Source", "memory-limit", "MEMORY_LIMIT", "true", "Yes", `"007"`, "007").Replace(sampleConfig),
	} {
		parsed, err := parseWith(t, config, "run")
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		parsed.Run.ExcludeTables = trimmed(parsed.Run.ExcludeTables)
		if !reflect.DeepEqual(parsed.Run, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, parsed.Run, want)
		}
	}
}

func TestOneFileServesEveryCommand(t *testing.T) {
	for _, command := range []string{"run", "capture", "aggregate", "demo", "doctor", "status", "verify", "teardown"} {
		if _, err := parseWith(t, sampleConfig, command); err != nil {
			t.Errorf("%s: %v", command, err)
		}
	}
}

func TestFlagsBeatVariablesBeatTheFile(t *testing.T) {
	t.Setenv("DAYBREAK_NAME", "variable")
	t.Setenv("DAYBREAK_DATA", "variable\r\n")
	t.Setenv("DAYBREAK_TABLES", "variable")
	t.Setenv("DAYBREAK_ALLOW_UNBOUNDED_WAL", "false")
	t.Setenv("DAYBREAK_LISTEN", "")
	t.Setenv("DAYBREAK_HTTP", "")
	parsed, err := parseWith(t, sampleConfig+"name: file\ndata: file\n", "run", "--name=flag", "--exclude-tables=flag")
	if err != nil {
		t.Fatal(err)
	}
	run := parsed.Run
	got := []any{run.Name, run.ExcludeTables, run.Data, run.Tables, run.AllowUnboundedWAL, run.Listen, run.HTTP}
	want := []any{"flag", []string{"flag"}, "variable", []string{"variable"}, false, "127.0.0.1:6000", "127.0.0.1:7480"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFaultsInTheFileNameTheirLine(t *testing.T) {
	for config, want := range map[string]string{
		"source: x\n\nlisen: y":           `line 3: unknown key "lisen"`,
		"source: x\n---\nlisen: y":        `line 3: unknown key "lisen"`,
		"config: other.yaml":              `line 1: unknown key "config"`,
		"source: x\nSOURCE: y":            "line 2: source is already set on line 1",
		"source: [x, y]":                  "line 1: source: expected a single value",
		"source: x\ntables: {a: b}":       "line 2: tables: expected a list",
		"\nallow-unbounded-wal: possibly": "line 2: allow-unbounded-wal: ",
		"memory-limit: 1,5GB":             `line 1: memory-limit: "1,5GB" is not a size`,
		"source=x":                        "line 1: expected a key",
		"source: x\n\tname: y":            "line 2",
		"```yaml\nsource: x\n```":         "a code fence",
		"":                                "--source",
		"source: x\ntables: ' , '":        "--tables names no table",
	} {
		if _, err := parseWith(t, config, "run"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", config, err, want)
		}
	}
}

// Only what parse refuses ends with the status for a fault in the flags.
func TestFlagsThatNeedAnotherAreRefusedAtOnce(t *testing.T) {
	for line, want := range map[string]string{
		"run --source=x --sink-only=events":           "needs --clickhouse",
		"aggregate --cluster=a --checkpoints=shared":  "needs --log",
		"aggregate --cluster=a --log=kafka://b:1/log": "needs --checkpoints",
	} {
		if _, err := parseWith(t, "", strings.Fields(line)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestEveryFlagIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	ctx, err := parse(new(commandLine), []string{"demo"})
	if err != nil {
		t.Fatal(err)
	}
	for name := range flagsOfAllCommands(ctx.Model.Node) {
		if !strings.Contains(string(manual), "`--"+name) {
			t.Errorf("docs/configuration.md lacks --%s", name)
		}
	}
}

func TestRulesAsPeopleSaveThem(t *testing.T) {
	const config = "source: x\ntransform:\n  t:\n    keep:\n      - id\n\n    mask: [no]\n    filter: |\n      id > 0\n      and id < 9\n"
	want, err := parseWith(t, config, "run")
	if err != nil || len(want.Run.Transform.value.Names()) != 1 {
		t.Fatal(want.Run.Transform, err)
	}
	for _, variant := range []string{"\ufeff" + strings.ReplaceAll(config, "\n", "\r\n"), strings.NewReplacer("transform", "Transform", "mask", "MASK").Replace(config)} {
		if got, err := parseWith(t, variant, "run"); err != nil || !reflect.DeepEqual(got.Run.Transform, want.Run.Transform) {
			t.Errorf("%q: got %+v, %v", variant, got.Run.Transform, err)
		}
	}
}
