package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"daybreak/e2e/rig"
	"daybreak/internal/testenv"
)

// condaTool returns the path of a program from conda-forge. Installing it can outlast the patience for a step.
func condaTool(t *testing.T, pinned, program string) string {
	t.Helper()
	path, err := testenv.Conda(t.Context(), pinned, program)
	must(t, err)
	return path
}

// outputOf runs a program that must succeed, and returns its standard output.
func outputOf(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, output, &complaints)
	}
	return string(output)
}

// background starts a program that is killed at the end of the test, whose failure shows its output.
func background(t *testing.T, env []string, program string, args ...string) *rig.Process {
	t.Helper()
	process, err := rig.Spawn(env, program, args...)
	must(t, err)
	t.Cleanup(func() {
		_ = process.Kill() // The test may have ended it.
		if t.Failed() {
			t.Logf("the output of %s %s:\n%s", filepath.Base(program), args, process.Output())
		}
	})
	return process
}

// awaitFrom is await, but fails at once if the process has ended.
func awaitFrom(t *testing.T, process *rig.Process, what string, happened func() bool) {
	t.Helper()
	await(t, what, func() bool {
		select {
		case <-process.Exited():
			t.Fatalf("the process ended before %s", what)
		default:
		}
		return happened()
	})
}

// mounts stand in for a container's volumes: they have a directory of this machine for each path.
type mounts map[string]string

// apply moves the path that a setting is, or that follows its equals sign.
func (m mounts) apply(setting string) string {
	for path, dir := range m {
		setting = regexp.MustCompile(`(^|=)`+regexp.QuoteMeta(path)+`(/|$)`).ReplaceAllString(setting, "${1}"+dir+"${2}")
	}
	return setting
}

func mapped(texts []string, change func(string) string) []string {
	texts = slices.Clone(texts)
	for i := range texts {
		texts[i] = change(texts[i])
	}
	return texts
}

// startContainer runs daybreak as its image would, but natively, with each argument and variable passed through relocate.
func startContainer(t *testing.T, args, env []string, relocate func(string) string) *rig.Process {
	t.Helper()
	// The relocated addresses are on loopback, where daybreak would not insist on this.
	settings := strings.Join(slices.Concat(args, env), " ")
	if strings.Contains(settings, "0.0.0.0") && !regexp.MustCompile(`(?s)(--tls-cert|--allow-cleartext).* DAYBREAK_USERS=`).MatchString(settings) {
		t.Errorf("daybreak would refuse to listen beyond loopback: %s", args)
	}
	root := t.TempDir()
	t.Cleanup(func() {
		if written, _ := os.ReadDir(root); len(written) > 0 {
			t.Errorf("daybreak %s wrote %v outside its volumes, which are all that is not read-only", args[0], written)
		}
	})
	return background(t, nil, "env", slices.Concat([]string{"--ignore-environment", "--chdir", root, "HOME=" + root, "TMPDIR=" + root},
		mapped(env, relocate), []string{binary(t)}, mapped(args, relocate))...)
}
