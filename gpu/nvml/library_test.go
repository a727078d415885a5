//go:build linux && cgo

package nvml

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/surtune/surtune/internal/dev/testneed"
	"github.com/surtune/surtune/internal/runner"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// TestMain lets the test binary play surtune-gpu.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && (os.Args[1] == "list" || os.Args[1] == "watch") {
		Main()
		return
	}
	os.Exit(m.Run())
}

func TestRunGetsTheHealthyGPUAndIsMeasuredThroughTheLibrary(t *testing.T) {
	dir := t.TempDir()
	cc := exec.Command(testneed.Program(t, "gcc", "gcc"), "-shared", "-fPIC", "-o",
		filepath.Join(dir, "libnvidia-ml.so.1"), "testdata/nvml.c")
	if out, err := cc.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	self, _ := os.Executable()
	for name, value := range map[string]string{
		"SURTUNE_GPU": self, "LD_LIBRARY_PATH": dir, "LD_BIND_NOW": "1", "CUDA_VISIBLE_DEVICES": "1,0",
	} {
		t.Setenv(name, value)
	}
	s, err := spec.Parse("a.yaml", dir,
		[]byte("run: sh -c 'printenv CUDA_VISIBLE_DEVICES; sleep 0.5'\nresources: {gpu_model: x1}\nminimize: gpu_joules"))
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	runner := runner.Runner{Spec: s, Traceless: true, Stdout: &out}
	key := runner.DetectMachine(func(message string) { t.Error(message) })
	if d := runner.Offer.Devices; len(d) != 2 || d[0].Fault == "" || !slices.Equal(d[0].NearCores, []int{64, 65}) ||
		d[1].Memory != 8<<30 || !strings.HasSuffix(key.Kind, "+stand-in-x1") {
		t.Fatalf("got %+v", runner.Offer)
	}
	outcome, err := runner.Execute(t.Context(), record.Assignment{Run: record.New("a", record.Call, nil)})
	run := outcome.Run
	if got := show(run.Objective, run.GPUJoules, run.GPUMemory, run.GPUUse); err != nil || out.String() != "0\n" ||
		got != "50 50 2147483648 -" {
		t.Errorf("got %v, %q, %s, %q", err, out.String(), got, outcome.Warnings)
	}
}
