//go:build cluster

package batch

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/dev/testcluster"
)

// submitted submits a pilot under a name to a cluster that has these keys, and gives its ID.
func submitted(t *testing.T, name, keys string) (system, string) {
	t.Helper()
	s, j := clusterWith(t, keys)
	j.name = name
	id, err := s.submit(t.Context(), j)
	if err != nil {
		t.Fatal(err)
	}
	return s, id
}

// awaitListed waits until a job is listed in a state, with a reason that holds a text.
func awaitListed(t *testing.T, s system, name string, want state, says string) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(300 * time.Millisecond) {
		jobs, err := s.list(t.Context(), (&Site{}).tag())
		if slices.ContainsFunc(jobs, func(job listed) bool {
			return job.name == name && job.state == want && strings.Contains(job.reason, says)
		}) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s never had state %d and the reason %q: %+v, %v", name, want, says, jobs, err)
		}
	}
}

func TestRealSlurmGrantsGPUsBesideScratchAndShowsAHopelessPilot(t *testing.T) {
	testcluster.Isolated(t, func() {
		testcluster.Slurm(t)
		s, id := submitted(t, "surtune-gpu",
			"system: slurm, gpus: 1, gpu_model: a100, options: --gres=lscratch:10, setup: sleep 600")
		testcluster.Await(t, "lscratch:10,gres:gpu:a100:1", "squeue", "--jobs="+id, "--states=running", "--format=%b")

		submitted(t, "surtune-next", "system: slurm, options: --hold")
		submitted(t, "surtune-large", "system: slurm, options: --nodes=3")
		awaitListed(t, s, "surtune-large", stuck, "PartitionConfig")

		if err := s.cancel(t.Context(), []string{id, "surtune-large"}); err != nil {
			t.Error(err)
		}
		awaitListed(t, s, "surtune-gpu", ended, "CANCELLED")
		awaitListed(t, s, "surtune-large", ended, "CANCELLED")
		awaitListed(t, s, "surtune-next", queued, "JobHeld")
	})
}

func TestRealKubernetesRefusesAndAdmitsPods(t *testing.T) {
	testcluster.Isolated(t, func() {
		testcluster.Kubernetes(t)
		testcluster.Run(t, "kubectl", "label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted")

		k, _ := submitted(t, "as-root", "system: kubernetes, image: x")
		submitted(t, "as-user", "system: kubernetes, image: x, run_as_user: 1000")
		awaitListed(t, k, "as-root", stuck, "run_as_user")
		awaitListed(t, k, "as-user", queued, "taint")

		// No controller here counts a quota's use.
		testcluster.Run(t, "kubectl", "create", "quota", "lab", "--hard=pods=1")
		testcluster.Run(t, "kubectl", "patch", "quota", "lab", "--subresource=status",
			`--patch={"status": {"hard": {"pods": "1"}, "used": {"pods": "1"}}}`)
		submitted(t, "one-more", "system: kubernetes, image: x, run_as_user: 1000")
		awaitListed(t, k, "one-more", queued, "exceeded quota")
	})
}
