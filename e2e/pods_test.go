package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"daybreak/e2e/rig"
	"daybreak/internal/testenv"
)

// workload is a part of a Deployment or a StatefulSet.
type workload struct {
	Spec struct {
		Replicas             int
		Template             struct{ Spec podSpec }
		VolumeClaimTemplates []struct{ Metadata struct{ Name string } }
	}
}

type podSpec struct {
	Containers []containerSpec
	Volumes    []struct {
		Name      string
		ConfigMap struct{ Name string }
		Secret    struct{ SecretName string }
	}
}

type containerSpec struct {
	Args []string
	Env  []struct {
		Name, Value string
		ValueFrom   struct {
			FieldRef     struct{ FieldPath string }
			SecretKeyRef struct {
				Name, Key string
				Optional  bool
			}
		}
	}
	Ports []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts                  []struct{ Name, MountPath string }
	LivenessProbe, ReadinessProbe probe
}

type probe struct {
	HTTPGet struct{ Path, Port, Scheme string }
}

// pod is a native process in place of one.
type pod struct {
	*rig.Process
	containerSpec
	// addrs has its ports by name.
	addrs map[string]string
}

func (k *kubernetes) get(path string, into any) {
	reply, err := k.request(http.MethodGet, path, "")
	must(k.T, err)
	must(k.T, json.Unmarshal(reply, into))
}

func (k *kubernetes) putSecret(name string, keys map[string]string) {
	secret, err := json.Marshal(map[string]any{"metadata": map[string]string{"name": name}, "stringData": keys})
	must(k.T, err)
	_, err = k.request(http.MethodPost, "/api/v1/namespaces/test/secrets", string(secret))
	must(k.T, err)
}

func (k *kubernetes) secret(name string) map[string]string {
	var secret struct{ Data map[string][]byte }
	k.get("/api/v1/namespaces/test/secrets/"+name, &secret)
	keys := map[string]string{}
	for key, content := range secret.Data {
		keys[key] = string(content)
	}
	return keys
}

// run starts the pods of a release's component, from what the API server has stored.
func (k *kubernetes) run(release, component string) (pods []*pod) {
	for _, kind := range []string{"deployments", "statefulsets"} {
		var list struct{ Items []workload }
		k.get(fmt.Sprintf("/apis/apps/v1/namespaces/test/%s?labelSelector=app.kubernetes.io/instance=%s,app.kubernetes.io/component=%s", kind, release, component), &list)
		for _, w := range list.Items {
			for range w.Spec.Replicas {
				pods = append(pods, k.start(w))
			}
		}
	}
	return pods
}

func (k *kubernetes) start(w workload) *pod {
	p := &pod{containerSpec: w.Spec.Template.Spec.Containers[0], addrs: map[string]string{}}
	var moves []string
	for _, port := range p.Ports {
		p.addrs[port.Name] = testenv.UnusedAddr(k.T)
		moves = append(moves, fmt.Sprint("0.0.0.0:", port.ContainerPort), p.addrs[port.Name])
	}
	dirs, volumes := k.volumes(w), mounts{}
	for _, mount := range p.VolumeMounts {
		if volumes[mount.MountPath] = dirs[mount.Name]; dirs[mount.Name] == "" {
			k.Fatalf("there is no volume %s", mount.Name)
		}
	}
	p.Process = startContainer(k.T, p.Args, k.variables(p.containerSpec), func(text string) string {
		if text = volumes.apply(strings.NewReplacer(moves...).Replace(text)); strings.Contains(text, "0.0.0.0") {
			k.Fatalf("%s is not one of the container's ports", text)
		}
		return text
	})
	return p
}

// volumes makes a directory for each of a pod's.
func (k *kubernetes) volumes(w workload) map[string]string {
	dirs := map[string]string{}
	for _, claim := range w.Spec.VolumeClaimTemplates {
		dirs[claim.Metadata.Name] = k.TempDir()
	}
	for _, volume := range w.Spec.Template.Spec.Volumes {
		var files struct{ Data map[string]string }
		if name := volume.ConfigMap.Name; name != "" {
			k.get("/api/v1/namespaces/test/configmaps/"+name, &files)
		} else if name := volume.Secret.SecretName; name != "" {
			files.Data = k.secret(name)
		}
		dirs[volume.Name] = k.TempDir()
		for name, content := range files.Data {
			must(k.T, os.WriteFile(filepath.Join(dirs[volume.Name], name), []byte(content), 0o400))
		}
	}
	return dirs
}

func (k *kubernetes) variables(container containerSpec) (variables []string) {
	for _, variable := range container.Env {
		text, found := variable.Value, true
		if key := variable.ValueFrom.SecretKeyRef; key.Name != "" {
			if text, found = k.secret(key.Name)[key.Key]; !found && !key.Optional {
				k.Fatalf("the Secret lacks %s", key.Key)
			}
		} else if variable.ValueFrom.FieldRef.FieldPath == "status.podIP" {
			text = "127.0.0.1"
		}
		if found {
			variables = append(variables, variable.Name+"="+text)
		}
	}
	return variables
}

// answers asks a pod as the kubelet does: without a login.
func (k *kubernetes) answers(p *pod, question probe) bool {
	response, err := k.client.Get(strings.ToLower(question.HTTPGet.Scheme) + "://" + p.addrs[question.HTTPGet.Port] + question.HTTPGet.Path)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func (k *kubernetes) awaitReady(pods ...*pod) {
	for _, p := range pods {
		_, err := p.Await(patience(k.T), regexp.MustCompile("listening"))
		must(k.T, err)
		awaitFrom(k.T, p.Process, p.Args[0]+" to be ready", func() bool { return k.answers(p, p.LivenessProbe) && k.answers(p, p.ReadinessProbe) })
	}
}
