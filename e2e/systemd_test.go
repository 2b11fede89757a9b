package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"daybreak/e2e/rig"
	"daybreak/internal/testenv"
)

func TestSystemdUnit(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("../deploy/systemd/daybreak@.service")
	must(t, err)
	dir := t.TempDir()
	unit := mounts{"/usr/local/bin": filepath.Dir(binary(t))}.apply(string(text))
	must(t, os.WriteFile(filepath.Join(dir, "daybreak@.service"), []byte(unit), 0o644))
	instance := filepath.Join(dir, "daybreak@run.service")
	// A misspelt key is only a warning.
	if warnings, err := exec.CommandContext(patience(t), "systemd-analyze", "verify", instance).CombinedOutput(); err != nil || len(warnings) > 0 {
		t.Errorf("systemd-analyze verify: %v\n%s", err, warnings)
	}
	outputOf(t, exec.CommandContext(patience(t), "systemd-analyze", "security", "--offline=true", "--threshold=20", instance))
	users, err := filepath.Abs("../deploy/systemd/sysusers.conf")
	must(t, err)
	outputOf(t, exec.CommandContext(patience(t), "systemd-sysusers", "--dry-run", "--root", dir, users))

	// Two instances share the file and the directory.
	source, addr := testenv.Database(t), testenv.UnusedAddr(t)
	must(t, rig.Exec(patience(t), connect(t, source), "create table t (id int primary key); insert into t values (7)"))
	must(t, os.WriteFile(filepath.Join(dir, "daybreak.yaml"), fmt.Appendf(nil, "source: %s\nlisten: %s\nhttp: 127.0.0.1:0\n", source, addr), 0o600))
	start := func(command string) *rig.Process {
		line := strings.ReplaceAll(regexp.MustCompile(`(?m)^ExecStart=(.*)`).FindStringSubmatch(unit)[1], "%i", command)
		return background(t, nil, "env", append([]string{"--chdir", dir}, mapped(strings.Fields(line), mounts{"/etc/daybreak": dir}.apply)...)...)
	}
	start("capture")
	_, err = start("aggregate").Await(patience(t), regexp.MustCompile("listening"))
	must(t, err)
	if id := value(t, connect(t, rig.URL(addr, rig.Strict)), "select id from t"); id != "7" {
		t.Errorf("the row is %s", id)
	}
}
