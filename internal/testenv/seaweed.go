package testenv

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

const (
	seaweedPackage = "seaweedfs=4.18"
	// S3Bucket is the one that exists, and S3Secret the key to it.
	S3Bucket = "test"
	S3Secret = "secret-only-for-tests"
	s3KeyID  = "daybreak"
)

// seaweedUsers lets anyone write, so that no signature is needed to see that the server is up.
const seaweedUsers = `{"identities": [{"name": "anonymous", "actions": ["Write"]}, {"name": "daybreak", "actions": ["Admin", "Read", "Write", "List"],
	"credentials": [{"accessKey": "` + s3KeyID + `", "secretKey": "` + S3Secret + `"}]}]}`

// Seaweed is one SeaweedFS server on loopback.
type Seaweed struct {
	// Addr speaks S3.
	Addr string

	server
	addrs    map[string]*net.TCPAddr
	prefixes atomic.Int64
}

var sharedSeaweed = shared(StartSeaweed)

// S3 returns the process's shared server.
func S3(t testing.TB) *Seaweed {
	t.Helper()
	return sharedSeaweed(t)
}

// URL returns that of a prefix under which there is nothing yet.
func (s *Seaweed) URL() string {
	return fmt.Sprintf("s3://%s/place-%d?region=local&use_path_style=true&endpoint=http://%s", S3Bucket, s.prefixes.Add(1), s.Addr)
}

// StartSeaweed starts a server with an empty bucket, which lives until Stop or the end of this process. From then on
// this process and its children have its credentials and no others, and AWS's SDK looks for none.
func StartSeaweed(ctx context.Context) (*Seaweed, error) {
	program, err := Conda(ctx, seaweedPackage, "weed")
	if err != nil {
		return nil, err
	}
	s := new(Seaweed)
	if s.dir, err = os.MkdirTemp("", "daybreak-seaweed-"); err != nil {
		return nil, err
	}
	if err := errors.Join(useOnlyTestCredentials(), s.start(ctx, program)); err != nil {
		return nil, errors.Join(fmt.Errorf("start SeaweedFS: %w", err), s.Stop())
	}
	return s, nil
}

func useOnlyTestCredentials() (err error) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": s3KeyID, "AWS_SECRET_ACCESS_KEY": S3Secret,
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}

func (s *Seaweed) start(ctx context.Context, program string) error {
	if err := os.WriteFile(filepath.Join(s.dir, "users.json"), []byte(seaweedUsers), 0o600); err != nil {
		return err
	}
	addrs, err := reserve("master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port", "s3.port.grpc")
	if err != nil {
		return err
	}
	s.addrs = addrs
	cmd := exec.Command(program, "-logtostderr", "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-dir="+s.dir,
		"-master.peers=none", "-master.volumeSizeLimitMB=1024", "-volume.max=64", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock",
		"-s3", "-s3.config=users.json", "-s3.localSocket=s3.sock", "-s3.port.iceberg=0", "-s3.iam=false")
	for flag, addr := range addrs {
		cmd.Args = append(cmd.Args, fmt.Sprintf("-%s=%d", flag, addr.Port))
	}
	cmd.Env = []string{"HOME=" + s.dir}
	s.Addr = addrs["s3.port"].String()
	return s.launch(ctx, cmd, func(ctx context.Context) bool {
		// To the filer a bucket is a directory. An object in it shows that there are volumes, unless it is tiny.
		probe := "/" + S3Bucket + "/probe"
		return isPut(ctx, "http://"+addrs["filer.port"].String()+"/buckets"+probe) && isPut(ctx, "http://"+s.Addr+probe)
	})
}

func isPut(ctx context.Context, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, url, strings.NewReader(strings.Repeat("x", 1<<16)))
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode < http.StatusMultipleChoices
}

// Stop kills the server and removes its data.
func (s *Seaweed) Stop() error {
	err := s.server.Stop()
	for flag, addr := range s.addrs {
		if part, isGRPC := strings.CutSuffix(flag, ".port.grpc"); isGRPC { // No flag moves these.
			err = errors.Join(err, os.RemoveAll(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", part, addr.Port)))
		}
	}
	return err
}
