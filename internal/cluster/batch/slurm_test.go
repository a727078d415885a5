package batch

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// clusterWith reads a cluster that has these keys, and gives a pilot for it.
func clusterWith(t *testing.T, keys string) (system, batchJob) {
	t.Helper()
	config, err := parse("f", []byte("version: 1\nclusters:\n  a: {max_workers: 1, "+keys+"}"))
	if err != nil {
		t.Fatal(err)
	}
	access := filepath.Join(t.TempDir(), "access")
	if err := os.WriteFile(access, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}

	c := config.Clusters[0]
	return c.system, batchJob{size: c.size, cluster: c, site: &Site{Access: access}, name: namePrefix + "a"}
}

// standIns puts scripts in place of a batch system's commands, and gives a function that lists their calls.
func standIns(t *testing.T, scripts map[string]string) (calls func() string) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	for name, script := range scripts {
		text := fmt.Sprintf("#!/bin/sh\necho \"%s $*\" >>%q\n%s", name, dir+"/calls", script)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return func() string {
		text, _ := os.ReadFile(dir + "/calls")
		return string(text)
	}
}

func TestOnlyARequestForGPUsTakesThePlaceOfOurs(t *testing.T) {
	for options, want := range map[string]string{
		"":                                   "gpu:a100_80gb:2",
		"--gres=lscratch:10":                 "lscratch:10,gpu:a100_80gb:2",
		"--gres gpumem:8g --gres=tmp:1,fpga": "gpumem:8g,tmp:1,fpga,gpu:a100_80gb:2",
		"--gres=none -p gpu --gres-flags=x":  "gpu:a100_80gb:2",
		"--gres=lscratch:10,gpu:2":           "lscratch:10,gpu:2",
		"--gres=shard:4":                     "shard:4",
		"--gpus-per-node=2 --gres=tmp:1":     "tmp:1",
		"--tres-per-task=gres/gpu:1":         "",
	} {
		s, j := clusterWith(t, "system: slurm, gpus: 2, gpu_model: a100_80gb, options: '"+options+"'")
		if got := strings.Join(s.(slurm).gresFor(j.GPUs), ","); got != want {
			t.Errorf("%s: got %q, want %q", options, got, want)
		}
	}
	for options, want := range map[string]bool{"-l mem_per_gpu=4G": false, "-l h_rt=60,gpu=1": true} {
		g, _ := clusterWith(t, "system: gridengine, gpus: 1, options: '"+options+"'")
		if g.(gridEngine).asksFor("gpu") != want {
			t.Errorf("%s: want %t", options, want)
		}
	}
}

func TestOnlyReasonsThatNeverPassAreHopeless(t *testing.T) {
	for want, reasons := range map[state]string{
		stuck: `PartitionConfig PartitionTimeLimit MaxMemPerLimit QOSNotAllowed AccountNotAllowed QOSMinGRES
			QOSMinCpuNotSatisfied QOSMaxCpuPerJobLimit QOSMaxMemoryPerNode AssocMaxGRESMinutesPerJob
			AssocMaxWallDurationPerJobLimit`,
		queued: `Priority Resources PartitionNodeLimit PartitionDown QOSMaxJobsPerUserLimit QOSMaxGRESPerUser
			QOSMaxNodePerUserLimit AssocMaxJobsLimit AssocGrpCpuLimit MaxNodePerAccount JobHeldAdmin`,
	} {
		for reason := range strings.FieldsSeq(reasons) {
			if got := parseSqueue("1|PENDING|" + reason + "|a")[0]; got.state != want {
				t.Errorf("got %+v", got)
			}
		}
	}
}

func TestPilotIsFollowedAndCancelledInItsOwnCluster(t *testing.T) {
	calls := standIns(t, map[string]string{
		"sbatch": "echo '7;west'", "squeue": `echo "8|PENDING|$SLURM_CLUSTERS|surtune-b"`, "scancel": "",
	})
	t.Setenv("SLURM_CLUSTERS", "")
	t.Setenv("SBATCH_CLUSTERS", "east,west")
	s, j := clusterWith(t, "system: slurm")

	id, submitErr := s.submit(t.Context(), j)
	jobs, listErr := s.list(t.Context(), "")
	if submitErr != nil || listErr != nil || jobs[0].reason != "east,west" {
		t.Fatalf("got %v, %v, %+v", submitErr, listErr, jobs)
	}

	err := s.cancel(t.Context(), []string{id, jobs[0].id, "9;east", "10;west"})
	want := "--name=surtune-b\nscancel --clusters=east 9\nscancel --clusters=west 7 10\n"
	if err != nil || !strings.HasSuffix(calls(), want) {
		t.Errorf("got %v after:\n%s", err, calls())
	}
}
