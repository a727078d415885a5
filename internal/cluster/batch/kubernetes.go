package batch

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/surtune/surtune/internal/spec/yamlread"
)

// kubernetes makes a Job for each pilot, through kubectl.
type kubernetes struct {
	*Cluster
	kubectl            []string
	image, gpuResource string
	pod                podSpec // what the file sets of it
	mounts             []mount
}

const serverLabel = "surtune/server"

func readKubernetes(p *parser, at *yaml.Node, m yamlread.Mapping, c *Cluster) system {
	k := kubernetes{
		Cluster: c, kubectl: []string{"kubectl"}, gpuResource: cmp.Or(p.word(m, "gpu_resource"), "nvidia.com/gpu"),
		image: p.required(at, m, "image", "a container image that holds surtune and your programs"),
		pod: podSpec{
			RestartPolicy:      "Never",
			NodeSelector:       map[string]string{},
			ServiceAccountName: p.word(m, "service_account"),
		},
	}
	for _, key := range []string{"context", "namespace"} {
		if value := p.word(m, key); value != "" {
			k.kubectl = append(k.kubectl, "--"+key+"="+value)
		}
	}
	k.pod.AutomountServiceAccountToken = k.pod.ServiceAccountName != ""
	k.pod.SecurityContext = securityOf(p.count(m, "run_as_user", math.MaxInt32), p.count(m, "fs_group", math.MaxInt32))
	for _, pair := range p.Mapping(m.Get("node_selector"), "node_selector") {
		k.pod.NodeSelector[p.Text(pair.Key, "node_selector")] = p.optional(pair.Value, "node_selector")
	}
	for _, taint := range p.list(m, "tolerate") {
		k.pod.Tolerations = append(k.pod.Tolerations, toleration{taint, "Exists"})
	}
	for _, name := range p.list(m, "pull_secret") {
		k.pod.ImagePullSecrets = append(k.pod.ImagePullSecrets, metadata{Name: name})
	}
	for i, pair := range p.Mapping(m.Get("volumes"), "volumes") {
		name := fmt.Sprint("volume-", i)
		k.pod.Volumes = append(k.pod.Volumes, volume{Name: name, Claim: claimSource{p.Text(pair.Key, "a volume claim")}})
		k.mounts = append(k.mounts, mount{Name: name, MountPath: p.Text(pair.Value, "a volume's path")})
	}
	return k
}

func (k kubernetes) call(ctx context.Context, stdin []byte, words ...string) (string, error) {
	return k.run(ctx, string(stdin), slices.Concat(k.kubectl, words)...)
}

// submit makes the Job and then its Secret, which the Job owns, so that both are deleted together.
func (k kubernetes) submit(ctx context.Context, j batchJob) (string, error) {
	access, err := os.ReadFile(j.site.Access)
	if err != nil {
		return "", err
	}
	manifest, err := json.Marshal(k.job(j))
	if err != nil {
		return "", err
	}
	uid, err := k.call(ctx, manifest, "create", "--filename=-", "--output=jsonpath={.metadata.uid}")
	if err != nil {
		return "", err
	}
	manifest, err = json.Marshal(secretOf(j, strings.TrimSpace(uid), access))
	if err == nil {
		_, err = k.call(ctx, manifest, "create", "--filename=-")
	}
	if err != nil {
		return "", errors.Join(withoutSecret(err, access), k.cancel(context.WithoutCancel(ctx), []string{j.name}))
	}
	return j.name, nil
}

// withoutSecret withholds a message that quotes any of a file, plain or in base64, as a webhook's may.
func withoutSecret(err error, secret []byte) error {
	const piece = 16
	for _, form := range []string{string(secret), base64.StdEncoding.EncodeToString(secret)} {
		for i := 0; i+piece <= len(form); i++ {
			if strings.Contains(err.Error(), form[i:i+piece]) {
				return errors.New("kubectl could not create the Secret; its message is withheld, since it quotes the access file")
			}
		}
	}
	return err
}

func (k kubernetes) cancel(ctx context.Context, ids []string) error {
	_, err := k.call(ctx, nil, append([]string{"delete", "jobs", "--ignore-not-found", "--wait=false"}, ids...)...)
	return err
}

// logFolder gives none, since `kubectl logs` has what a pod printed.
func (kubernetes) logFolder(*Site) string { return "" }
