package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"daybreak/e2e/rig"
)

// shell runs a script in a directory, and returns its output. It may compile all of daybreak, so only the test's own limit applies.
func shell(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	return outputOf(t, command)
}

func TestInstall(t *testing.T) {
	t.Parallel()
	binary(t) // This fills Go's cache, and has go test notice a change of any file.
	const version = "v0.1.2"
	dir := t.TempDir()
	clone := filepath.Join(dir, "clone")
	// The repository is made of the files as they are, committed or not.
	shell(t, "..", `export GIT_DIR=$DIR/origin.git GIT_WORK_TREE=$PWD
		git init --quiet && git add --all && git -c user.name=test -c user.email= commit --quiet --message=All && git tag `+version+`
		unset GIT_DIR GIT_WORK_TREE
		git clone --quiet "file://$DIR/origin.git" "$DIR/clone"`, "DIR="+dir, "GIT_CONFIG_GLOBAL=/dev/null")
	shell(t, clone, "go install ./cmd/daybreak", "CGO_ENABLED=0", "GOBIN="+filepath.Join(dir, "bin"))
	buildAsTheImageDoes(t, clone)
	shell(t, dir, "mv clone/dist . && rm -rf clone origin.git && cd dist && sha256sum --check SHA256SUMS && tar -xzf *.tar.gz")

	unpacked := filepath.Join(dir, "dist", "daybreak_"+version+"_linux_"+runtime.GOARCH)
	notices, err := os.ReadFile(filepath.Join(unpacked, "THIRD_PARTY_LICENSES.txt"))
	must(t, err)
	owners := []string{"Go: LICENSE", "daybreak: aggregator/internal/webui/static/lib/LICENSES.txt"}
	for _, linked := range regexp.MustCompile(`dep\t(\S+)\t(\S+)`).FindAllStringSubmatch(shell(t, unpacked, "go version -m daybreak"), -1) {
		owners = append(owners, linked[1]+" "+linked[2]+": ")
	}
	for _, owner := range owners {
		if !strings.Contains(string(notices), "==== "+owner) {
			t.Errorf("the archive has no licence for %s", owner)
		}
	}

	for way, installed := range map[string]string{"archive": unpacked, "go install": filepath.Join(dir, "bin")} {
		t.Run(way, func(t *testing.T) {
			if printed := shell(t, installed, "./daybreak --version"); !strings.HasPrefix(printed, "daybreak "+version+" ") {
				t.Errorf("--version: %s", printed)
			}
			demo, err := rig.Spawn(nil, "env", "--chdir", t.TempDir(), filepath.Join(installed, "daybreak"), "demo", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0")
			must(t, err)
			defer func() { must(t, demo.End(syscall.SIGINT)) }()
			printed, err := demo.Await(patience(t), regexp.MustCompile(`(?s)http://(\S+)/\n.*Market Making +\d+`))
			must(t, err)
			if _, script := fetchPage(t, printed[0], "/static/app.js"); !strings.Contains(script, "trading") {
				t.Errorf("the dashboard's script is missing: %s", script)
			}
		})
	}
}

// buildAsTheImageDoes runs the Dockerfile's one command, which makes this machine's archive, and finds what it then copies.
func buildAsTheImageDoes(t *testing.T, clone string) {
	text, err := os.ReadFile(filepath.Join(clone, "deploy/Dockerfile"))
	must(t, err)
	dockerfile := strings.ReplaceAll(string(text), "\\\n", "")
	shell(t, clone, regexp.MustCompile(`(?m)^RUN (?:--\S+ +)*(.*)`).FindStringSubmatch(dockerfile)[1], "TARGETARCH="+runtime.GOARCH)
	for _, copied := range regexp.MustCompile(` /src/(\S+)`).FindAllStringSubmatch(dockerfile, -1) {
		_, err := os.Stat(filepath.Join(clone, copied[1]))
		must(t, err)
	}
}
