package e2e

import (
	"bytes"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"daybreak/internal/testenv"
)

// kubernetes is a real API server. It checks and stores objects, and has no controller or node to run them.
type kubernetes struct {
	*testing.T
	url, token string
	// cert and key are the server's, and do for daybreak too. client trusts them.
	cert, key string
	client    *http.Client
}

func startKubernetes(t *testing.T) *kubernetes {
	dir, addr, store := t.TempDir(), testenv.UnusedAddr(t), "http://"+testenv.UnusedAddr(t)
	k := &kubernetes{T: t, url: "https://" + addr, token: rand.Text()}
	var err error
	k.cert, k.key, err = testenv.Certificate(dir)
	must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(k.read(k.cert)))
	k.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	tokens := filepath.Join(dir, "tokens.csv")
	must(t, os.WriteFile(tokens, []byte(k.token+",test,1,system:masters\n"), 0o600))

	peer := "http://" + testenv.UnusedAddr(t)
	background(t, nil, condaTool(t, "etcd=3.4.16", "etcd"), "--data-dir", filepath.Join(dir, "etcd"), "--logger=zap", "--log-level=error",
		"--listen-client-urls", store, "--advertise-client-urls", store,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	host, port, _ := net.SplitHostPort(addr)
	server := background(t, nil, condaTool(t, "kubernetes-server=1.34.3", "kube-apiserver"), "--etcd-servers", store,
		"--bind-address", host, "--advertise-address", host, "--secure-port", port, "--endpoint-reconciler-type=none",
		"--tls-cert-file", k.cert, "--tls-private-key-file", k.key, "--token-auth-file", tokens, "--anonymous-auth=false",
		"--service-account-issuer", k.url, "--service-account-key-file", k.cert, "--service-account-signing-key-file", k.key,
		"--service-cluster-ip-range=10.0.0.0/24")
	// A workload that falls short of the strictest of the Pod Security Standards gets a warning in this namespace.
	awaitFrom(t, server, "the API server to make a namespace", func() bool {
		_, err := k.request(http.MethodPost, "/api/v1/namespaces", `{"metadata": {"name": "test", "labels": {"pod-security.kubernetes.io/warn": "restricted"}}}`)
		return err == nil
	})
	awaitFrom(t, server, "the API server to be ready", func() bool {
		_, err := k.request(http.MethodGet, "/readyz", "")
		return err == nil
	})
	return k
}

func (k *kubernetes) read(path string) string {
	content, err := os.ReadFile(path)
	must(k.T, err)
	return string(content)
}

func (k *kubernetes) request(method, path, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(patience(k.T), method, k.url+path, bytes.NewBufferString(body))
	must(k.T, err)
	request.Header = http.Header{"Authorization": {"Bearer " + k.token}, "Content-Type": {"application/json"}}
	response, err := k.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode >= 300 {
		err = fmt.Errorf("%s %s: %s", method, path, reply)
	}
	return reply, err
}

// helm runs Helm against this server alone, with values as its input. Anything on its standard error is an error.
func (k *kubernetes) helm(values string, args ...string) error {
	program := condaTool(k.T, "kubernetes-helm=4.2.0", "helm")
	helm := exec.CommandContext(patience(k.T), program, append(args, "../deploy/chart", "--values", "-")...)
	helm.Env = []string{"HOME=" + k.TempDir(), "HELM_KUBEAPISERVER=" + k.url, "HELM_KUBETOKEN=" + k.token, "HELM_KUBECAFILE=" + k.cert, "HELM_NAMESPACE=test"}
	var complaints bytes.Buffer
	helm.Stdin, helm.Stderr = bytes.NewBufferString(values), &complaints
	if output, err := helm.Output(); err != nil || complaints.Len() > 0 {
		return fmt.Errorf("helm %s: %s%s", args, output, &complaints)
	}
	return nil
}
