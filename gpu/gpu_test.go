package gpu

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/surtune/surtune/gpu/internal/inventory"
)

func machineWith(devices ...string) fstest.MapFS {
	root := fstest.MapFS{}
	for _, name := range devices {
		root["dev/"+name] = &fstest.MapFile{}
	}
	return root
}

func TestGrantIsReadFromEachBatchSystem(t *testing.T) {
	for variables, want := range map[string]string{
		"HOME=/":                                              "[] false",
		"CUDA_VISIBLE_DEVICES=":                               "[] true",
		"CUDA_VISIBLE_DEVICES=NoDevFiles":                     "[] true",
		"CUDA_VISIBLE_DEVICES=3, 1,3,-1,0":                    "[3 1] true",
		"CUDA_VISIBLE_DEVICES=GPU-8932,MIG-GPU-8932/1/0":      "[GPU-8932 MIG-GPU-8932/1/0] true",
		"SLURM_JOB_ID=7;CUDA_VISIBLE_DEVICES=1":               "[1] true",
		"SGE_HGR_gpu=gpu0 gpu12;SGE_HGR_TASK_gpu=gpu0":        "[0 12] true",
		"SGE_HGR_gpu_card=/dev/nvidia2 GPU-ab":                "[2 GPU-ab] true",
		"SGE_HGR_gpu=1.000000;SGE_HGR_gpu_mem=8;SGE_HGR_a=0":  "[] false",
		"SGE_HGR_gpu=2;CUDA_VISIBLE_DEVICES=0":                "[0] true",
		"ROCR_VISIBLE_DEVICES=2,3":                            "[2 3] true",
		"ROCR_VISIBLE_DEVICES=2,3;HIP_VISIBLE_DEVICES=1,9":    "[3] true",
		"ROCR_VISIBLE_DEVICES=;CUDA_VISIBLE_DEVICES=0,1,2,3,": "[0 1 2 3] true",
	} {
		env := strings.Split(variables, ";")
		if got := fmt.Sprintln(granted(env, isAMD(machineWith(), env))); got != want+"\n" {
			t.Errorf("%s: got %s", variables, got)
		}
	}
}

func TestConfinedRunSeesOnlyItsOwnDevices(t *testing.T) {
	slurm := []string{"CUDA_VISIBLE_DEVICES=0,1", "ROCR_VISIBLE_DEVICES=0,1", "GPU_DEVICE_ORDINAL=0,1"}
	for _, driver := range []string{"nvidiactl", "kfd"} {
		amd := isAMD(machineWith(driver), slurm)
		for _, ids := range [][]string{{"1"}, nil} {
			env := confine(slurm, ids, amd)
			if got, limited := granted(env, amd); !limited || !slices.Equal(got, ids) {
				t.Errorf("%s, %v: got %q", driver, ids, env)
			}
			// HIP would apply CUDA's list to the one device that ROCr leaves, and find none.
			if isSet(env, cudaVariable) == (driver == "kfd" && ids != nil) {
				t.Errorf("%s, %v: got %q", driver, ids, env)
			}
		}
	}
}

func TestGrantedDevicesAreMatchedWithCards(t *testing.T) {
	cards := []inventory.Card{
		{UUID: "GPU-aa", Model: "T4"},
		{
			UUID:      "GPU-bb",
			Model:     "A100",
			MIG:       true,
			Fault:     "hot",
			Instances: []inventory.Card{{UUID: "MIG-1", Model: "1g"}, {UUID: "MIG-2", Model: "2g"}},
		},
		{UUID: "GPU-cc", Model: "A100", MIG: true},
	}
	for variables, want := range map[string]string{
		"HOME=/":                           "GPU-aa T4 true, MIG-1 1g false, MIG-2 2g false, GPU-cc A100 false, ",
		"CUDA_VISIBLE_DEVICES=MIG-2,GPU-a": "MIG-2 2g false, GPU-a T4 true, ",
		"CUDA_VISIBLE_DEVICES=0;CUDA_DEVICE_ORDER=PCI_BUS_ID": "0 T4 true, ",
		"CUDA_VISIBLE_DEVICES=0;SURTUNE_GPU_MODEL=x":          "0 x true, ", // CUDA's order of unlike GPUs is its own
	} {
		env, got := strings.Split(variables, ";"), ""
		ids, limited := granted(env, false)
		for _, d := range match(ids, limited, cards, env) {
			got += fmt.Sprintf("%s %s %t, ", d.ID, d.Model, d.Fault == "")
		}
		if got != want {
			t.Errorf("%s: got %s", variables, got)
		}
	}
}

func TestDeviceKeepsItsClustersTypeAndItsComputeMode(t *testing.T) {
	cards := []inventory.Card{{UUID: "GPU-aa", Model: "NVIDIA A100", Exclusive: true}}
	d := match(nil, false, cards, []string{"SURTUNE_GPU_MODEL=ampere"})[0]
	if d.Model != "NVIDIA A100" || !d.Is("ampere") || !d.Is("a100") || !d.Exclusive {
		t.Errorf("got %+v", d)
	}
}

func TestKernelModuleNamesTheGPUsThatWeMayOpen(t *testing.T) {
	root := fstest.MapFS{}
	for minor, uuid := range []string{"GPU-aa", "GPU-bb", "GPU-????"} {
		text := fmt.Sprintf("Model: \t\t Tesla T4\nIRQ:   \t\t 10\nGPU UUID: \t %s\nDevice Minor: \t %d\n", uuid, minor)
		root[fmt.Sprintf("proc/driver/nvidia/gpus/0000:0%d:00.0/information", minor)] = &fstest.MapFile{Data: []byte(text)}
	}
	got := driverCards(root, func(path string) bool { return path != "/dev/nvidia0" })
	if len(got) != 1 || got[0].UUID != "GPU-bb" || got[0].Model != "Tesla T4" {
		t.Errorf("got %+v", got)
	}
}

func TestBrokenProbeLeavesTheGrantedDevicesUsable(t *testing.T) {
	t.Setenv(cudaVariable, "0,1")
	usual := probeTimeout
	t.Cleanup(func() { probeTimeout = usual })
	for script, want := range map[string]string{
		"":                           "no such file",
		"exec sleep 600":             "did not answer",
		"kill -SEGV $$":              "ended with no answer",
		"echo no driver >&2; exit 1": "no driver",
		`echo '{"protocol": 2}'`:     "another release",
		"echo " + inventory.Ready + "; echo junk ": "another release",
	} {
		path := filepath.Join(t.TempDir(), probeName)
		t.Setenv("SURTUNE_GPU", path)
		if script != "" && os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700) != nil {
			t.Fatal("cannot write", path)
		}
		probeTimeout = usual
		if strings.Contains(script, "sleep") {
			probeTimeout = 20 * time.Millisecond
		}
		if devices, err := Devices(); len(devices) != 2 || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v", script, devices, err)
		}
		if used := Watch([]string{"0"})(); used != (Usage{}) {
			t.Errorf("%q: got %+v", script, used)
		}
	}
}

func FuzzGranted(f *testing.F) {
	f.Add("CUDA_VISIBLE_DEVICES=0,GPU-a", "SGE_HGR_gpu=gpu1")
	f.Add("ROCR_VISIBLE_DEVICES=0,1", "HIP_VISIBLE_DEVICES=1,7")
	f.Fuzz(func(t *testing.T, a, b string) {
		env := []string{a, b}
		ids, _ := granted(env, isAMD(machineWith(), env))
		if slices.ContainsFunc(ids, func(id string) bool { return id == "" || strings.Contains(id, ",") }) {
			t.Errorf("got %q", ids)
		}
	})
}
