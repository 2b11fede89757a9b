package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// KafkaAsItsImage starts a broker for this test alone, set up from variables by the class that does so in the image
// apache/kafka. They must have it listen at addr.
func KafkaAsItsImage(t testing.TB, addr string, variables []string) *Broker {
	t.Helper()
	return ownBroker(t, &Broker{Addr: addr}, func(b *Broker, ctx context.Context) error {
		defaults := filepath.Join(b.dir, "defaults")
		if err := os.Mkdir(defaults, 0o700); err != nil {
			return err
		}
		setUp := exec.CommandContext(ctx, "java", slices.Concat(b.java, []string{"kafka.docker.KafkaDockerWrapper", "setup",
			"--default-configs-dir", defaults, "--mounted-configs-dir", defaults, "--final-configs-dir", b.dir})...)
		setUp.Env = variables
		if output, err := setUp.CombinedOutput(); err != nil {
			return fmt.Errorf("set it up from its variables: %w\n%s", err, output)
		}
		return nil
	})
}
