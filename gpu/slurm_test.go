package gpu

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestSlurmJobWithNoSelectingVariableGetsTheGPUsThatItHolds(t *testing.T) {
	probe := filepath.Join(t.TempDir(), probeName)
	script := "#!/bin/sh\n" + `echo '{"protocol": 1, "gpus": [{"uuid": "GPU-a"}, {"uuid": "GPU-b"}]}'`
	if err := os.WriteFile(probe, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SURTUNE_GPU", probe)
	root := fstest.MapFS{}
	for _, name := range []string{"cpu0", "cpu1", "cpufreq"} {
		root["sys/devices/system/cpu/"+name+"/uevent"] = &fstest.MapFile{}
	}

	for variables, want := range map[string]string{
		"SLURM_CPUS_ON_NODE=1":                        "[] true",
		"SLURM_CPUS_ON_NODE=1 CUDA_VISIBLE_DEVICES=":  "[] false",
		"SLURM_CPUS_ON_NODE=2":                        "[GPU-a GPU-b] false",
		"SLURM_CPUS_ON_NODE=2 SLURM_JOB_GPUS=1":       "[1] false",
		"SLURM_JOB_GPUS=0,1 SLURM_STEP_GPUS=0":        "[0] false",
		"SLURM_JOB_GPUS=2,3":                          "[GPU-a GPU-b] false",
		"SLURM_GPUS_ON_NODE=2":                        "[GPU-a GPU-b] false",
		"SLURM_GPUS_ON_NODE=1":                        "[] true",
		"SLURM_GPUS_ON_NODE=2 CUDA_VISIBLE_DEVICES=1": "[1] false",
	} {
		devices, err := devicesOf(root, strings.Fields("SLURM_JOB_ID=7 "+variables))
		var ids []string
		for _, d := range devices {
			ids = append(ids, d.ID)
		}
		if got := fmt.Sprint(ids, errors.Is(err, ErrNotGranted)); got != want {
			t.Errorf("%s: got %s, want %s", variables, got, want)
		}
	}
}
